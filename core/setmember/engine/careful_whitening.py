"""Whitening by weighted QR factors, an output at a time, for data that defeat Cholesky."""

from functools import cache, partial

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms
from setmember.engine.frames import (
    Frame,
    Whitening,
    known_entries,
    magnitude_bound,
    refined_origin,
)
from setmember.engine.rank import Rank, find_rank, inverse_triangle
from setmember.engine.rounding import allowance, allowance_rate
from setmember.geometry.programs import nearest_point
from setmember.model.errors import InputError
from setmember.model.mode_data import ModeData
from setmember.model.prior import Prior

_MOST_REWEIGHTINGS = 50


def by_qr(
    data: ModeData, centre: Array | None, half: Array, free: Array | None, given: Array | None
) -> Whitening:
    """`free` flags the entries that are not known, and `given` imposes M."""
    X, Y = data.X, data.Y
    rank = _rank_of_free_entries(X, Y / half[:, None], free, data.precision)
    rate = allowance_rate(len(X), data.precision)
    origin, magnitude = known_entries(data, free), np.empty((len(Y), len(X)))
    frames, size = [], 0.0
    unweighted = cache(partial(_whitened, X, rank, None))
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
            basis, null, Q = unweighted() if weights is None else _whitened(X, rank, weights)
            middle = None if centre is None else centre[j : j + 1]
            (origin[j],), level = refined_origin(X, y, middle, basis, Q, weights, origin[j : j + 1])
            if prior is not None and null.size:
                origin[j] = _towards_prior(origin[j], width * basis, width * null, prior)
            scale = 1.0 if weights is None else weights
            if bound is None:
                margin = allowance(rate, 2 * np.abs(origin[j]), X, y) + extra
            if given is None:
                reach = norms(scale * (width + margin)) * (norms(basis) + norms(null))
                least = magnitude_bound(prior, origin[j], reach)
                bound = least if bound is None else np.minimum(bound, least)
            assert bound is not None
            margin = allowance(rate, bound, X, y) + extra
            wanted = _weights(margin, width)
            if _about_equal(weights, wanted):
                break
            weights = wanted
        magnitude[j] = bound
        radius = 2 * float(norms(scale * (width + margin))) / width
        if not (np.isfinite(origin[j]).all() and radius < np.inf):
            raise InputError(
                f"Output {j} cannot be fitted in double precision: the sizes of the data and of "
                "the noise are too far apart, so rescale them."
            )
        lightened = int(np.count_nonzero(np.less(scale, 1)))
        stride = max(1.0, float(magnitude[j] @ norms(X * scale)) / width) if null.size else 1.0
        frames.append(Frame(basis, null, radius, level, lightened, stride))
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


def _weights(margin: Array, half: float) -> Array | None:
    """A sample whose allowance exceeds W counts as much less as it is less precise."""
    return None if margin.max() <= half else half / np.maximum(margin, half)


def _about_equal(weights: Array | None, wanted: Array | None) -> bool:
    if weights is None or wanted is None:
        return weights is wanted
    return bool(((weights <= 1.25 * wanted + 1e-320) & (wanted <= 1.25 * weights + 1e-320)).all())
