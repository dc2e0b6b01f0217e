"""Whitening by weighted QR factors, an output at a time, for data that defeat Cholesky."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms
from setmember.engine.coordinates.faint import with_faint_part
from setmember.engine.coordinates.frames import Frame, Whitening, known_entries, refined_origin
from setmember.engine.coordinates.magnitude import (
    NearlyDependent,
    Output,
    distance_to_members,
    feedback,
    rough_magnitude,
    tightened,
)
from setmember.engine.coordinates.rank import Rank, find_rank, inverse_triangle
from setmember.geometry.programs import nearest_point
from setmember.model.errors import InputError
from setmember.model.mode_data import ModeData
from setmember.model.prior import Prior

_MOST_REWEIGHTINGS = 50
# Weights within this factor of those that the allowance calls for are good enough.
_WEIGHT_RATIO = 1.25
_DENORMAL = 1e-320
# Above this feedback, other weights are tried for a better first M.
_SMALL_FEEDBACK = 0.1
_MOST_LEVELLINGS = 10
# Weights that span more than this factor are the mark of exploding data, where the largest
# samples pin their entries of Θ and a tighter M would gain nothing.
_EXPLODING_WEIGHTS = 100.0
# A regressor is named in a refusal if it has this share of the worst one's part in the feedback.
_NAMED_SHARE = 0.01
# In the slide towards a prior, moving along a determined direction costs this much more.
_DETERMINED_COST = 1e4
_MOST_SLIDES = 3


class _Axes(NamedTuple):
    """The whitening of the regressors under some weights."""

    weights: Array | None
    basis: Array
    null: Array
    Q: Array
    """r×n: the weighted samples in that basis."""

    @property
    def scale(self) -> Array | float:
        return 1.0 if self.weights is None else self.weights


def whiten_by_qr(
    data: ModeData,
    centre: Array | None,
    half: Array,
    rate: float,
    unknown: Array | None,
    imposed: Array | None,
) -> Whitening:
    """`unknown` flags the columns of Θ that are not known, and `imposed` is a given M."""
    X = data.X
    rank = _rank_of_unknown_entries(X, data.Y / half[:, None], unknown, data.precision)
    unweighted = cache(partial(_axes, X, rank, None))

    def axes_for(weights: Array | None) -> _Axes:
        return unweighted() if weights is None else _axes(X, rank, weights)

    origin, magnitude = known_entries(data, unknown), np.empty((len(half), len(X)))
    frames, size = [], 0.0
    for j in range(len(half)):
        output = Output.of(data, j, centre, half, rate)
        if imposed is None:
            axes = _first_axes(output, rank, axes_for)
            origin[j] = _origin(output, axes, origin[j])
            magnitude[j] = _first_magnitude(output, axes, origin[j], data.precision)
            axes, origin[j], magnitude[j] = _settled(
                output, axes, origin[j], magnitude[j], axes_for
            )
        else:
            magnitude[j] = imposed[j]
            axes = axes_for(_weights(output.margins(imposed[j]), output.half))
            origin[j] = _origin(output, axes, origin[j])
        margins = output.margins(magnitude[j])
        frame = _frame(output, axes, magnitude[j], margins)
        if not (np.isfinite(origin[j]).all() and frame.radius < np.inf):
            raise InputError(
                f"Output {j} cannot be fitted in double precision: the sizes of the data and of "
                "the noise are too far apart, so rescale them."
            )
        if frame.null.size:
            frame, covering = with_faint_part(frame, output, origin[j], magnitude[j], axes.scale)
            if imposed is None:
                magnitude[j], margins = covering, output.margins(covering)
        frames.append(frame)
        size = max(size, float(margins.max() / output.half) / rate)
    return Whitening(origin, frames, magnitude.copy, size, rate)


def _first_axes(output: Output, rank: Rank, axes_for: Callable[[Array | None], _Axes]) -> _Axes:
    """Any weights give a valid M, so these are chosen to keep the feedback small."""
    weights = _weights(output.margins(np.zeros(len(output.X))), output.half)
    if rank.weights is not None:
        weights = rank.weights if weights is None else np.minimum(weights, rank.weights)
    best = axes = axes_for(weights)
    least = feedback(output.X, output.rate, axes.basis, axes.scale)
    for _ in range(_MOST_LEVELLINGS):
        if least < _SMALL_FEEDBACK:
            break
        # Shrinking the samples that feed back most leaves the others to tell the regressors apart.
        shares = norms(axes.basis) @ np.abs(output.X * axes.scale)
        typical = np.quantile(shares[shares > 0], 0.1)
        if not shares.max() > 2 * typical:
            break
        axes = axes_for(axes.scale * typical / np.maximum(shares, typical))
        if (gain := feedback(output.X, output.rate, axes.basis, axes.scale)) < least:
            best, least = axes, gain
    return best


def _first_magnitude(output: Output, axes: _Axes, origin: Array, precision: float) -> Array:
    distance = distance_to_members(output, origin, axes.basis, axes.scale)
    if distance == np.inf and np.isfinite(origin).all():
        parts = norms(axes.basis) * norms(output.X * axes.scale)
        raise NearlyDependent.among(np.flatnonzero(parts > _NAMED_SHARE * parts.max()), precision)
    spread = norms(axes.basis) + norms(axes.null)
    magnitude = rough_magnitude(output.prior, origin, distance * spread)
    if np.max(axes.scale) > _EXPLODING_WEIGHTS * np.min(axes.scale):
        return magnitude
    return tightened(output, magnitude, origin, axes.basis, axes.null, axes.scale)


def _settled(
    output: Output,
    axes: _Axes,
    origin: Array,
    magnitude: Array,
    axes_for: Callable[[Array | None], _Axes],
) -> tuple[_Axes, Array, Array]:
    """Weights depend on M and M on the weights. Each M bounds the set, so the least is kept."""
    margins = output.margins(magnitude)
    for _ in range(_MOST_REWEIGHTINGS):
        wanted = _weights(margins, output.half)
        if _about_equal(axes.weights, wanted):
            break
        axes = axes_for(wanted)
        origin = _origin(output, axes, origin)
        spread = norms(axes.basis) + norms(axes.null)
        distance = norms(axes.scale * (output.half + margins)) * spread
        magnitude = np.minimum(magnitude, rough_magnitude(output.prior, origin, distance))
        margins = output.margins(magnitude)
    return axes, origin, magnitude


def _origin(output: Output, axes: _Axes, start: Array) -> Array:
    centre = np.array([output.centre]) if output.centre else None
    origin: Array = refined_origin(
        output.X, output.y, centre, axes.basis, axes.Q, axes.weights, start[None]
    )[0][0]
    if output.prior is None or not axes.null.size:
        return origin
    return _towards_prior(origin, output.half * axes.basis, output.half * axes.null, output.prior)


def _frame(output: Output, axes: _Axes, magnitude: Array, margins: Array) -> Frame:
    weights, basis, null, Q = axes
    radius = 2 * float(norms(axes.scale * (output.half + margins))) / output.half
    level = Q.sum(axis=1) if weights is None else Q @ weights
    frame = Frame(basis, null, radius, level, int(np.count_nonzero(np.less(axes.scale, 1))))
    if not null.size:
        return frame
    stride = float(magnitude @ norms(output.X * axes.scale)) / output.half
    return frame._replace(stride=max(1.0, stride))


def _rank_of_unknown_entries(X: Array, Y: Array, unknown: Array | None, precision: float) -> Rank:
    if unknown is None or unknown.all():
        return find_rank(X, Y, precision)
    lift = np.eye(len(X))[:, unknown]
    if not unknown.any():
        return Rank(np.empty(0, dtype=int), lift, lift, None)
    rank = find_rank(X[unknown], Y, precision)
    independent = np.flatnonzero(unknown)[rank.independent]
    return Rank(independent, lift @ rank.least_norm, lift @ rank.null, rank.weights)


def _axes(X: Array, rank: Rank, weights: Array | None) -> _Axes:
    weighted = X if weights is None else X * weights
    lengths = nonzero_or_one(norms(weighted))
    kept = rank.independent
    R = np.linalg.qr((weighted[kept] / lengths[kept, None]).T, mode="r")
    basis = rank.least_norm @ (inverse_triangle(R) / lengths[kept, None])
    basis = basis @ inverse_triangle(np.linalg.qr(weighted.T @ basis, mode="r"))
    null = rank.null / np.abs(rank.null * lengths[:, None]).max(axis=0)
    return _Axes(weights, basis, null, basis.T @ weighted)


def _towards_prior(origin: Array, basis: Array, null: Array, prior: Prior) -> Array:
    """Slides along the free directions to the prior, which may be 1e9 units of z away."""
    axes = np.hstack([basis / _DETERMINED_COST, null])
    lengths = norms(axes)
    moved = lengths > 0
    G = axes[moved] / lengths[moved, None]
    for _ in range(_MOST_SLIDES):
        lower, upper = (
            (limit - origin)[moved] / lengths[moved] for limit in (prior.lower, prior.upper)
        )
        gap = max(lower.max(), -upper.min())
        step = nearest_point(np.zeros(len(G.T)), G, lower / gap, upper / gap) if gap > 0 else None
        if step is None:
            break
        origin = origin + null @ (gap * step[len(basis.T) :])
    return origin


def _weights(margins: Array, half: float) -> Array | None:
    """A sample whose allowance exceeds W counts as much less as it is less precise."""
    return None if margins.max() <= half else half / np.maximum(margins, half)


def _about_equal(weights: Array | None, wanted: Array | None) -> bool:
    if weights is None or wanted is None:
        return weights is wanted
    larger, smaller = np.maximum(weights, wanted), np.minimum(weights, wanted)
    return bool((larger <= _WEIGHT_RATIO * smaller + _DENORMAL).all())
