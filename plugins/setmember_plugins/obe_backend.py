"""Optimal bounding ellipsoids of least volume, after Fogel and Huang: the classical enclosure.

Each output's ellipsoid takes the samples in order, and is replaced by the smallest member of a
family that holds its meet with the sample's strip. Other noise sets count as their bounding box.
"""

from typing import Any

import numpy as np

import setmember as sm

_WORST_CONDITION = 1e7
_LOOK_AHEAD = 256


def solve(group: sm.Group) -> sm.Solution | None:
    X, noise = group.X, group.noise
    units = np.abs(X).max(axis=0)
    Q, values, V = np.linalg.svd(X / np.where(units > 0, units, 1.0), full_matrices=False)
    if len(X) < X.shape[1] or not values[-1] > values[0] / _WORST_CONDITION:
        raise sm.Unsupported("bounding ellipsoids need well-conditioned regressors.")
    basis = V.T / values / units[:, None]
    targets = group.Y - (noise.lower + noise.upper) / 2
    theta = targets.T @ Q @ basis.T
    half = (noise.upper - noise.lower) / 2
    # Generous room for rounding, so that the enclosure also holds the core's widened set.
    sizes = np.abs(theta) + np.sqrt(len(X)) * np.outer(half, np.linalg.norm(basis, axis=1))
    room = 10 * (X.shape[1] + 3) * group.precision * (np.abs(group.Y) + np.abs(X) @ sizes.T)
    if (room > half).any():
        raise sm.Unsupported("bounding ellipsoids need data whose rounding is far below the noise.")
    reach = np.empty_like(theta)
    for j, residuals in enumerate((targets - X @ theta.T).T):
        found = _ellipsoid(Q, residuals / half[j], 1 + room[:, j] / half[j])
        if found is None:
            return None
        theta[j] += half[j] * basis @ found[0]
        reach[j] = half[j] * np.sqrt(np.einsum("ik,kl,il->i", basis, found[1], basis))
    lower, upper = theta - reach, theta + reach
    if group.prior is not None:
        lower, upper = (
            limit.clip(group.prior.lower, group.prior.upper) for limit in (lower, upper)
        )
    return sm.Solution(theta, lower, upper)


def _ellipsoid(Q: Any, targets: Any, bounds: Any) -> tuple[Any, Any] | None:
    """c and P of (z − c)'P⁻¹(z − c) <= 1, which holds every z with |target − q z| <= bound."""
    size = Q.shape[1]
    # Q is orthonormal and the targets are its residuals, so this ball holds every such z.
    centre, shape = np.zeros(size), np.eye(size) * (bounds @ bounds)
    start = 0
    while start < len(Q):
        ahead = slice(start, start + _LOOK_AHEAD)
        rows = Q[ahead] / bounds[ahead, None]
        errors = targets[ahead] / bounds[ahead] - rows @ centre
        spreads = ((rows @ shape) * rows).sum(axis=1)
        useful = np.flatnonzero((size * (1 - errors**2) < spreads) & (spreads > 1e-30))
        if not len(useful):
            start += _LOOK_AHEAD
            continue
        first = useful[0]
        start += first + 1
        error, spread = errors[first], spreads[first]
        weight = _best_weight(size, error, spread)
        growth = 1 + weight - weight * error**2 / (1 + weight * spread)
        if growth <= 0:
            return None
        pull = shape @ rows[first]
        gain = weight / (1 + weight * spread)
        centre = centre + gain * error * pull
        shape = growth * (shape - gain * np.outer(pull, pull))
    return centre, shape


def _best_weight(size: int, error: float, spread: float) -> float:
    """The weight on the strip that minimises the volume; any weight gives a valid ellipsoid."""
    a = (size - 1) * spread**2
    b = spread * (2 * size - 1 - spread + error**2)
    c = size * (1 - error**2) - spread
    denominator = b + np.sqrt(b * b - 4 * a * c)
    # The cap keeps the update of the shape free of cancellation.
    return float(min(-2 * c / denominator, 1e4 / spread) if denominator > 0 else 1e4 / spread)


@sm.hookimpl
def setmember_backends() -> list[sm.Backend]:
    about = "baseline: optimal bounding ellipsoids, an enclosure of the set"
    return [sm.Backend("obe", solve, "enclosure", about, libraries=("numpy",), takes_options=False)]
