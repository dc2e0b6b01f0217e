"""Coordinates z in which the loss is ‖z − pull‖² and every constraint is of order one.

Row j of Θ is origin[j] + half_width[j] · axes @ z. The change of variables need not be exact:
constraints are built from the data and these axes, so its rounding costs no feasibility.
"""

from collections.abc import Callable
from functools import cache, partial
from operator import truediv
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms
from setmember.engine.rank import Rank, find_rank, inverse_triangle
from setmember.engine.rounding import allowance, allowance_rate
from setmember.geometry.programs import nearest_point
from setmember.model.errors import InputError
from setmember.model.prior import Prior
from setmember.model.problem import ModeData

# One Cholesky factor is good to ε·condition², and a second one repairs that while it is below 1.
_ONE_PASS_CONDITION = 1e4
_TWO_PASS_CONDITION = 3e6
_SMALL_GRAM = 16
_MOST_REWEIGHTINGS = 50
_MOST_REFINEMENTS = 30
_SMALLEST_MAGNITUDE = 1e-307


class Frame(NamedTuple):
    """The coordinates of one row of Θ. Known entries have none."""

    basis: Array
    """p×r: the directions that the data determine, whitened."""
    null: Array
    """p×k: the directions that they leave free."""
    radius: float
    """No member has a larger ‖z‖ along `basis`."""
    level: Array | None = None
    """The z that fits a constant 1; an off-centre W pulls the loss's minimiser along it."""
    down_weighted: int = 0


class Whitening(NamedTuple):
    origin: Array
    """d×p: least squares about W's centre, of least norm."""
    frames: list[Frame]
    magnitude: Callable[[], Array]
    """Makes M, which most fits never need."""
    size: float
    """A bound on (|y| + M|x|) / half_width over the samples."""


def whiten(
    data: ModeData, centre: Array | None, half: Array, magnitude: Array | None = None
) -> Whitening:
    """`centre` is None where W is centred on zero. `magnitude` imposes M."""
    prior = data.prior
    if prior is None and magnitude is None:
        return _by_cholesky(data, centre, half) or _by_qr(data, centre, half, None, None)
    shape = (len(half), len(data.X))
    known = np.zeros(shape, dtype=bool) if prior is None else prior.lower == prior.upper
    patterns: dict[bytes, list[int]] = {}
    for output, pattern in enumerate(known):
        patterns.setdefault(pattern.tobytes(), []).append(output)
    origin, bound = np.empty(shape), np.empty(shape)
    frames: dict[int, Frame] = {}
    size = 0.0
    for outputs in patterns.values():
        part = data if len(patterns) == 1 else data.of_outputs(outputs)
        place = (part, None if centre is None else centre[outputs], half[outputs])
        given = None if magnitude is None else magnitude[outputs]
        free = ~known[outputs[0]]
        found = (given is None and _by_cholesky(*place, free)) or _by_qr(*place, free, given)
        origin[outputs], bound[outputs], size = (
            found.origin,
            found.magnitude(),
            max(size, found.size),
        )
        frames.update(zip(outputs, found.frames, strict=True))
    return Whitening(origin, [frames[output] for output in range(len(half))], bound.copy, size)


def _by_cholesky(
    data: ModeData, centre: Array | None, half: Array, free: Array | None = None
) -> Whitening | None:
    """The quick way, for well-conditioned data whose rounding is far below W."""
    if data.widening is not None:
        return None
    X, Y = data.X, data.Y
    regressors, count = X.shape
    gram = X.dot(X.T)
    lengths = np.sqrt(gram.diagonal())
    try:
        if free is None:
            basis = _inverse_factor(gram)
        else:
            basis = np.zeros((regressors, np.count_nonzero(free)))
            basis[free] = _inverse_factor(gram[free][:, free])
    except np.linalg.LinAlgError:
        return None
    spread = np.sqrt(np.add.reduce(basis * basis, 1))
    condition = float(spread.dot(lengths))
    halves = half.tolist()
    # The second test keeps products of the data clear of underflow.
    if not (condition < _TWO_PASS_CONDITION and min(lengths.tolist()) * min(1, *halves) > 1e-140):
        return None
    if condition < _ONE_PASS_CONDITION:
        moments = Y.dot(X.T) if free is None else Y.dot(X.T) - _known_entries(data, free) @ gram
        level = None if centre is None else X.sum(axis=1) @ basis
        fit = moments.dot(basis)
        if centre is not None and level is not None:
            fit -= centre[:, None] * level
        origin = fit.dot(basis.T) if free is None else _known_entries(data, free) + fit @ basis.T
    else:
        Q = basis.T @ X
        repair = _inverse_factor(Q @ Q.T)
        basis, Q = basis @ repair, repair.T @ Q
        origin, level = _least_squares(X, Y, centre, basis, Q, None, _known_entries(data, free))
    radius = count**0.5
    magnitude = partial(_quick_magnitude, data.prior, origin, half, radius, spread)
    sizes = _entry_sizes(data.prior, origin).dot(lengths)
    shares = list(
        map(truediv, (sizes if centre is None else sizes + np.abs(centre)).tolist(), halves)
    )
    size = 1 + 4 * max(shares) + 2 * radius * condition
    if not (allowance_rate(regressors, data.precision) * size < 0.5 and sum(shares) < np.inf):
        return None
    frame = Frame(basis, basis[:, :0], 2 * radius, level)
    return Whitening(origin, [frame] * len(half), magnitude, size)


def _inverse_factor(gram: Array) -> Array:
    """L⁻ᵀ, where gram = L Lᵀ."""
    size = len(gram)
    if size > _SMALL_GRAM:
        return np.linalg.inv(np.linalg.cholesky(gram).T)
    # A call costs more than its arithmetic here, and the factor of [[gram, I], [I, ∞]] has L⁻ᵀ.
    bordered = _border(size).copy()
    bordered[:size, :size] = gram
    return np.linalg.cholesky(bordered)[size:, :size].copy()


@cache
def _border(size: int) -> Array:
    return np.kron([[0, 1], [1, 1e300]], np.eye(size))


def _by_qr(
    data: ModeData, centre: Array | None, half: Array, free: Array | None, given: Array | None
) -> Whitening:
    """The careful way, for deficient, ill-conditioned or exploding data."""
    X, Y = data.X, data.Y
    rank = _rank_of_free_entries(X, Y / half[:, None], free, data.precision)
    rate = allowance_rate(len(X), data.precision)
    origin, magnitude = _known_entries(data, free), np.empty((len(Y), len(X)))
    frames, size = [], 0.0
    unweighted = None
    for j, (y, width) in enumerate(zip(Y, half, strict=True)):
        bound = None if given is None else given[j]
        margin = rate * np.abs(y) if bound is None else allowance(rate, bound, X, y)
        extra = 0.0 if data.widening is None else data.widening[j]
        margin += extra
        weights = _weights(margin, width)
        if bound is None and rank.weights is not None:
            weights = rank.weights if weights is None else np.minimum(weights, rank.weights)
        prior = data.prior and Prior(data.prior.lower[j], data.prior.upper[j])
        # Weights depend on M and M on the weights. Each M bounds the set, so take the least.
        for _ in range(_MOST_REWEIGHTINGS):
            if weights is None:
                unweighted = unweighted or _whitened(X, rank, None)
            basis, null, Q = unweighted if weights is None else _whitened(X, rank, weights)  # type: ignore[misc]
            middle = None if centre is None else centre[j : j + 1]
            (origin[j],), level = _least_squares(X, y, middle, basis, Q, weights, origin[j : j + 1])
            if prior is not None and null.size:
                origin[j] = _towards_prior(origin[j], width * basis, width * null, prior)
            scale = 1.0 if weights is None else weights
            if bound is None:
                margin = allowance(rate, 2 * np.abs(origin[j]), X, y) + extra
            if given is None:
                reach = norms(scale * (width + margin)) * (norms(basis) + norms(null))
                least = _magnitude(prior, origin[j], reach)
                bound = least if bound is None else np.minimum(bound, least)
            assert bound is not None
            margin = allowance(rate, bound, X, y) + extra
            wanted = _weights(margin, width)
            if _about_equal(weights, wanted):
                break
            weights = wanted
        magnitude[j] = bound
        radius = 2 * float(norms(scale * (width + margin))) / width
        if not (_finite(origin[j]) and radius < np.inf):
            raise InputError(
                f"Output {j} cannot be fitted in double precision: the sizes of the data and of "
                "the noise are too far apart, so rescale them."
            )
        lightened = int(np.count_nonzero(np.less(scale, 1)))
        frames.append(Frame(basis, null, radius, level, lightened))
        size = max(size, float(margin.max() / width) / rate)
    return Whitening(origin, frames, magnitude.copy, size)


def _rank_of_free_entries(X: Array, Y: Array, free: Array | None, precision: float) -> Rank:
    if free is None or free.all():
        return find_rank(X, Y, precision)
    lift = np.eye(len(X))[:, free]
    if not free.any():
        return Rank(np.empty(0, dtype=int), lift, lift, None)
    rank = find_rank(X[free], Y, precision)
    independent = np.flatnonzero(free)[rank.independent]
    return Rank(independent, lift @ rank.least_norm, lift @ rank.null, rank.weights)


def _whitened(X: Array, rank: Rank, weights: Array | None) -> tuple[Array, Array, Array]:
    """The basis, the scaled null directions, and the weighted samples in that basis (r×n)."""
    weighted = X if weights is None else X * weights
    lengths = nonzero_or_one(norms(weighted))
    kept = rank.independent
    R = np.linalg.qr((weighted[kept] / lengths[kept, None]).T, mode="r")
    basis = rank.least_norm @ (inverse_triangle(R) / lengths[kept, None])
    basis = basis @ inverse_triangle(np.linalg.qr(weighted.T @ basis, mode="r"))
    null = rank.null / np.abs(rank.null * lengths[:, None]).max(axis=0)
    return basis, null, basis.T @ weighted


def _least_squares(
    X: Array,
    Y: Array,
    centre: Array | None,
    basis: Array,
    Q: Array,
    weights: Array | None,
    start: Array,
) -> tuple[Array, Array | None]:
    """Refines until it stalls: near the rounding limit a pass gains only a digit or two."""
    origin, last = start, np.array(np.inf)
    for _ in range(_MOST_REFINEMENTS):
        residuals = Y - origin @ X
        if centre is not None:
            residuals -= centre[:, None]
        if weights is not None:
            residuals *= weights
        step = residuals @ Q.T
        origin = origin + step @ basis.T
        size = norms(step)
        if ((size >= last / 2) | (size <= 1e-5 * np.abs(residuals).max(axis=-1))).all():
            break
        last = size
    if centre is None:
        return origin, None
    return origin, Q.sum(axis=1) if weights is None else Q @ weights


def _towards_prior(origin: Array, basis: Array, null: Array, prior: Prior) -> Array:
    """Slides along the free directions to the prior, which may be 1e9 units of z away."""
    axes = np.hstack([1e-4 * basis, null])
    lengths = norms(axes)
    moved = lengths > 0
    G = axes[moved] / lengths[moved, None]
    for _ in range(3):
        lower, upper = (
            (limit - origin)[moved] / lengths[moved] for limit in (prior.lower, prior.upper)
        )
        gap = max(lower.max(), -upper.min())
        step = nearest_point(np.zeros(len(G.T)), G, lower / gap, upper / gap) if gap > 0 else None
        if step is None:
            break
        origin = origin + null @ (gap * step[len(basis.T) :])
    return origin


def _known_entries(data: ModeData, free: Array | None) -> Array:
    if free is None or data.prior is None:
        return np.zeros((len(data.Y), len(data.X)))
    return np.where(free, 0.0, data.prior.lower)


def _entry_sizes(prior: Prior | None, origin: Array) -> Array:
    sizes: Array = np.abs(origin)
    return (
        sizes if prior is None else np.maximum(sizes, np.abs(origin.clip(prior.lower, prior.upper)))
    )


def _magnitude(prior: Prior | None, origin: Array, reach: Array) -> Array:
    magnitude: Array = 2 * _entry_sizes(prior, origin) + reach + _SMALLEST_MAGNITUDE
    return magnitude


def _quick_magnitude(
    prior: Prior | None, origin: Array, half: Array, radius: float, spread: Array
) -> Array:
    return _magnitude(prior, origin, np.outer(half, radius * spread))


def _weights(margin: Array, half: float) -> Array | None:
    """A sample whose allowance exceeds W counts as much less as it is less precise."""
    return None if margin.max() <= half else half / np.maximum(margin, half)


def _about_equal(weights: Array | None, wanted: Array | None) -> bool:
    if weights is None or wanted is None:
        return weights is wanted
    return bool(((weights <= 1.25 * wanted + 1e-320) & (wanted <= 1.25 * weights + 1e-320)).all())


def _finite(values: Array) -> bool:
    return bool(np.vdot(values, values) < np.inf or np.isfinite(values).all())
