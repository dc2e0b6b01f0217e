"""Decides whether any Θ fits. "No" comes only with a certificate that has been checked here."""

import numpy as np

from setmember.arrays import Array
from setmember.engine.coordinates.magnitude import NearlyDependent
from setmember.engine.region import Region
from setmember.engine.smallest_scale import FAILED, SmallestScale, fitting_scale, smallest_nearby
from setmember.model.errors import BackendError, InconsistentData, Label


def require_consistent(region: Region, label: Label, inset: float = 0.0) -> SmallestScale:
    """Raises InconsistentData if that can be proved; a set that is only thin passes.

    The point returned keeps `inset` inside the prior, if the set has room for that.
    """
    smallest = smallest_nearby(region)
    scales = smallest.scales
    for part in sorted(region.parts, key=lambda part: -scales[part]):
        if _proves_empty(smallest, part):
            samples = region.data.user_rows(_conflict(*_in_all_digits(smallest, part)))
            raise InconsistentData(label, samples, fitting_scale(region, smallest))
    if max(scales) > 1 + 1e3 * region.negligible:
        raise BackendError(FAILED)
    if inset and region.prior:
        within = smallest_nearby(region, inset)
        if max(within.scales) <= max(reachable_scales(smallest)):
            return within
    return smallest


def reachable_scales(smallest: SmallestScale) -> list[float]:
    """Per part, a scale of W at which the set has an interior, well within the tolerance."""
    room = 3 * smallest.region.negligible
    return [max(1.0, scale + room) for scale in smallest.scales]


def _in_all_digits(smallest: SmallestScale, part: int) -> tuple[SmallestScale, int]:
    """The conflict again, with the directions that only the last digits of the data see."""
    region = smallest.region.with_faint_axes()
    if region is smallest.region:
        return smallest, part
    whole = smallest_nearby(region)
    for each in [part, *region.parts]:
        if _proves_empty(whole, each):
            return whole, each
    free = np.hstack([region.frames[j].null for j in region.outputs(part)]).any(axis=1)
    raise NearlyDependent.among(np.flatnonzero(free), region.data.precision)


def _proves_empty(smallest: SmallestScale, part: int) -> bool:
    """Farkas: the multipliers bound 0 @ z by a negative number."""
    region, trial = smallest.region, smallest.trials[part]
    # A set that is empty by less than solvers can tell counts as thin, whichever of them is used.
    scale = 1 + 2 * region.negligible
    if trial.scale <= scale or trial.rows is None or trial.multipliers is None:
        return False
    rows, outputs = trial.rows.at_scale(scale), region.outputs(part)
    # An outlier can drag the origin beyond M, which rounds the rows more than was allowed for.
    beyond = (np.abs(region.origin[outputs]) / region.magnitude[outputs]).max()
    if beyond > 1:
        extra = beyond * region.slack_rate / region.allowance_rate * (1 - rows.reach)
        rows = rows._replace(upper=rows.upper + np.where(rows.fixed, 0.0, extra) / 2)
    active = np.flatnonzero(trial.multipliers)
    nothing, weights = np.zeros((1, len(trial.x))), trial.multipliers[None, active]
    bounds = rows.bounds(nothing, active, weights, region.radius(part), region.free(part))
    return bool(bounds[0] < 0)


def _conflict(smallest: SmallestScale, part: int) -> Array:
    """Few samples that conflict without the help of any other.

    The multipliers can miss a sample whose share is below rounding, such as the late one that
    pins an exploding direction. So the choice is proved again by itself, and grown until it holds.
    """
    region = smallest.region
    samples = setters = smallest.setters(part)
    most = region.unknowns(part) + 1
    for _ in range(3 * most + 10):
        alone = smallest_nearby(region.subset(part, samples))
        if _proves_empty(alone, 0):
            break
        theta = region.origin.copy()
        theta[region.outputs(part)] = alone.theta
        loads = region.loads(theta, region.screening_rate(True))[part]
        loads[samples] = -np.inf
        samples = np.union1d(samples, region.most_loaded(part, loads, -np.inf, 1))
    else:
        return np.arange(region.count)
    # Samples that were added on the way may be spare.
    added = np.setdiff1d(samples, setters)
    for sample in [*added, *setters]:
        rest = samples[samples != sample]
        if sample in added or len(samples) > most:
            samples = (
                rest if _proves_empty(smallest_nearby(region.subset(part, rest)), 0) else samples
            )
    return samples
