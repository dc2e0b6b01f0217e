"""Optimal bounding ellipsoids of least volume, after Fogel and Huang: the classical enclosure.

Each output's ellipsoid takes the samples in order, and is replaced by the smallest member of a
family that holds its meet with the sample's strip. Other noise sets count as their bounding box.
"""

from typing import Any

import numpy as np

import setmember as sm

_WORST_CONDITION = 1e7
_LOOK_AHEAD = 256
# Online, the first ellipsoids wait for so many samples for each regressor, and then for twice as
# many as often as those are ill-conditioned.
_FIRST_SAMPLES = 4


class _Ellipsoids:
    """For each output, c and P of (z − c)'P⁻¹(z − c) <= 1, which holds its row of every member.

    That row is origin + half·basis·z, in coordinates that whiten the first samples X and Y.
    """

    def __init__(self, stream: sm.Stream, X: Any, Y: Any) -> None:
        units = np.abs(X).max(axis=0)
        Q, values, V = np.linalg.svd(X / np.where(units > 0, units, 1.0), full_matrices=False)
        if len(X) < X.shape[1] or not values[-1] > values[0] / _WORST_CONDITION:
            raise sm.Unsupported("bounding ellipsoids need well-conditioned regressors.")
        noise = stream.noise.sized(stream.outputs)
        self._middle, self._half = (noise.lower + noise.upper) / 2, (noise.upper - noise.lower) / 2
        self._basis = V.T / values / units[:, None]
        self._origin = (Y - self._middle).T @ Q @ self._basis.T
        reach = np.sqrt(len(X)) * np.outer(self._half, np.linalg.norm(self._basis, axis=1))
        self._sizes, self._prior = np.abs(self._origin) + reach, stream.prior
        # Generous room for rounding, so that the enclosure also holds the core's widened set.
        self._rounding = 10 * (X.shape[1] + 3) * stream.precision
        # Q is orthonormal and the origin is least squares, so these balls hold every member.
        squared_radii = np.square(self._bounds(X, Y)).sum(axis=0)
        self._shapes = squared_radii[:, None, None] * np.eye(X.shape[1])
        self._centres = np.zeros_like(self._origin)

    def take(self, X: Any, Y: Any) -> bool:
        """Shrinks them to these samples; False, with no change, if one becomes empty."""
        Q, bounds = X @ self._basis, self._bounds(X, Y)
        targets = (Y - self._middle - X @ self._origin.T) / self._half
        centres, shapes = self._centres.copy(), self._shapes.copy()
        for j in range(len(centres)):
            found = _shrunk(centres[j], shapes[j], Q, targets[:, j], bounds[:, j])
            if found is None:
                return False
            centres[j], shapes[j] = found
        self._centres, self._shapes = centres, shapes
        return True

    def solution(self) -> sm.Solution:
        basis, half = self._basis, self._half[:, None]
        theta = self._origin + half * (self._centres @ basis.T)
        reach = half * np.sqrt(np.einsum("ik,jkl,il->ji", basis, self._shapes, basis))
        limits = np.array([theta - reach, theta + reach])
        if self._prior is not None:
            limits = limits.clip(self._prior.lower, self._prior.upper)
        return sm.Solution(theta, *limits)

    def _bounds(self, X: Any, Y: Any) -> Any:
        room = self._rounding * (np.abs(Y) + np.abs(X) @ self._sizes.T) / self._half
        if not (room <= 1).all():
            raise sm.Unsupported(
                "bounding ellipsoids need finite data whose rounding is far below the noise."
            )
        return 1 + room


class OnlineEllipsoids:
    """Until the first samples determine Θ, `theta` is least squares and the bounds are infinite."""

    def __init__(self, stream: sm.Stream) -> None:
        self._stream, self._count = stream._replace(options={}), 0
        self._waiting: list[Any] = []
        self._next_start = _FIRST_SAMPLES * stream.regressors
        self._ellipsoids: _Ellipsoids | None = None

    def update(self, x: Any, y: Any) -> None:
        X, Y = np.reshape(x, (1, self._stream.regressors)), np.reshape(y, (1, self._stream.outputs))
        if not (np.isfinite(X).all() and np.isfinite(Y).all()):
            raise sm.InputError("x and y must be finite.")
        if self._ellipsoids is None:
            self._wait(np.append(X, Y))
        elif not self._ellipsoids.take(X, Y):
            raise self._conflict()
        self._count += 1

    @property
    def theta(self) -> Any:
        if self._ellipsoids is None:
            return np.linalg.lstsq(*self._split(self._waiting))[0].T
        return self._ellipsoids.solution().theta

    def bounds(self) -> tuple[Any, Any]:
        if self._ellipsoids is None:
            unlimited = np.full(self._stream[:2], np.inf)
            return -unlimited, unlimited
        return self._ellipsoids.solution()[1:3]

    def _wait(self, sample: Any) -> None:
        if self._count + 1 == self._next_start:
            X, Y = self._split([*self._waiting, sample])
            try:
                first = _Ellipsoids(self._stream, X, Y)
            except sm.Unsupported:
                self._next_start *= 2
            else:
                if not first.take(X, Y):
                    raise self._conflict()
                self._ellipsoids, self._waiting = first, []
                return
        self._waiting.append(sample)

    def _split(self, samples: list[Any]) -> list[Any]:
        outputs, regressors = self._stream[:2]
        return np.hsplit(np.reshape(samples, (-1, regressors + outputs)), [regressors])

    def _conflict(self) -> sm.InconsistentData:
        return sm.InconsistentData(0, [self._count], 1.0, scale_is_lower_bound=True)


def solve(group: sm.Group) -> sm.Solution | None:
    ellipsoids = _Ellipsoids(sm.Stream.of(group), group.X, group.Y)
    return ellipsoids.solution() if ellipsoids.take(group.X, group.Y) else None


def _shrunk(centre: Any, shape: Any, Q: Any, targets: Any, bounds: Any) -> tuple[Any, Any] | None:
    """An ellipsoid that holds every z of the given one with |target − q z| <= bound."""
    size, start = Q.shape[1], 0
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
    return [
        sm.Backend(
            "obe",
            solve,
            "enclosure",
            about,
            libraries=("numpy",),
            takes_options=False,
            online=OnlineEllipsoids,
        )
    ]
