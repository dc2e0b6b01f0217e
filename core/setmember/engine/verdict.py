"""Decides whether any Θ fits. "No" comes only with a certificate that has been checked here."""

import numpy as np

from setmember.arrays import Array
from setmember.engine.coordinates.magnitude import NearlyDependent
from setmember.engine.prepared import Prepared
from setmember.engine.smallest_scale import FAILED, SmallestScale, fitting_scale, smallest_nearby
from setmember.model.errors import BackendError, InconsistentData, Label

# A scale this many negligible differences above one, without a certificate, is a solver's failure.
_FAR_FROM_THIN = 1e3


def require_consistent(prepared: Prepared, label: Label, inset: float = 0.0) -> SmallestScale:
    """Raises InconsistentData for the mode `label` if that can be proved; a thin set passes.

    The point returned keeps `inset` inside the prior, if the set has room for that.
    """
    smallest = smallest_nearby(prepared)
    scales = smallest.scales
    for block in sorted(range(len(scales)), key=lambda block: -scales[block]):
        if _proves_empty(smallest, block):
            samples = prepared.data.user_rows(_conflict(*_in_all_digits(smallest, block)))
            raise InconsistentData(label, samples, fitting_scale(prepared, smallest))
    if max(scales) > 1 + _FAR_FROM_THIN * prepared.tolerances.negligible:
        raise BackendError(FAILED)
    if inset and prepared.prior:
        within = smallest_nearby(prepared, inset)
        if max(within.scales) <= max(reachable_scales(smallest)):
            return within
    return smallest


def reachable_scales(smallest: SmallestScale) -> list[float]:
    """For each block, a scale of W at which the set has an interior, well within the tolerance."""
    return [max(1.0, scale + smallest.prepared.tolerances.opening) for scale in smallest.scales]


def _in_all_digits(smallest: SmallestScale, block: int) -> tuple[SmallestScale, int]:
    """The conflict again, with the directions that only the last digits of the data see."""
    prepared = smallest.prepared.with_faint_axes()
    if prepared is smallest.prepared:
        return smallest, block
    whole = smallest_nearby(prepared)
    for each in [block, *range(len(prepared.blocks))]:
        if _proves_empty(whole, each):
            return whole, each
    frames = prepared.blocks[block].coordinates.frames
    free = np.hstack([frame.null for frame in frames]).any(axis=1)
    raise NearlyDependent.among(np.flatnonzero(free), prepared.data.precision)


def _proves_empty(smallest: SmallestScale, block: int = 0) -> bool:
    """Farkas: the multipliers bound 0 @ z by a negative number."""
    prepared, best = smallest.prepared, smallest.deepest[block]
    scale, allowance = 1 + prepared.tolerances.empty, prepared.allowance
    if best.scale <= scale or best.constraints is None or best.multipliers is None:
        return False
    constraints, coordinates = best.constraints.at_scale(scale), prepared.blocks[block].coordinates
    # An outlier can drag the origin beyond M, which rounds the limits more than was allowed for.
    beyond = (np.abs(coordinates.origin) / coordinates.magnitude).max()
    if beyond > 1:
        extra = beyond * allowance.slack / allowance.rate * (1 - constraints.growth) / 2
        upper = constraints.upper + np.where(constraints.fixed, 0.0, extra)
        constraints = constraints._replace(upper=upper)
    active = np.flatnonzero(best.multipliers)
    nothing, weights = np.zeros((1, len(best.x))), best.multipliers[None, active]
    bound = constraints.proved_bounds(
        nothing, active, weights, coordinates.radius, coordinates.free
    )
    return bool(bound[0] < 0)


def _conflict(smallest: SmallestScale, index: int) -> Array:
    """Few samples of one block that conflict without the help of any other.

    The multipliers can miss a sample whose share is below rounding, such as the late one that
    pins an exploding direction. So the choice is proved again by itself, and grown until it holds.
    """
    prepared = smallest.prepared
    block, samples = prepared.blocks[index], smallest.setters(index)
    setters, most = samples, block.coordinates.unknowns + 1
    for _ in range(3 * most + 10):
        alone = _smallest_of(prepared, index, samples)
        if _proves_empty(alone):
            break
        gauges = block.gauges(alone.theta, block.terms.screening_rate)
        gauges[samples] = -np.inf
        samples = np.union1d(samples, block.worst_samples(gauges, -np.inf, 1))
    else:
        return np.arange(prepared.count)
    # Samples that were added on the way may be spare.
    added = np.setdiff1d(samples, setters)
    for sample in [*added, *setters]:
        rest = samples[samples != sample]
        doubtful = sample in added or len(samples) > most
        if doubtful and _proves_empty(_smallest_of(prepared, index, rest)):
            samples = rest
    return samples


def _smallest_of(prepared: Prepared, block: int, samples: Array) -> SmallestScale:
    subset = prepared.subset(block, samples)
    return smallest_nearby(subset.with_faint_axes() if prepared.variant.faint_axes else subset)
