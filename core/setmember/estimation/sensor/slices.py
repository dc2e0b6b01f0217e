"""Tightens a long box by cutting it into slices, each with filters of its own.

With several lags, a slow plant's box is long in one direction. Filters made for its middle cancel
little of the noise at its ends, and those are where the intervals are decided.
"""

import numpy as np

from setmember.arrays import Array
from setmember.estimation.sensor.box import StateBox
from setmember.estimation.sensor.constraints import Constraints
from setmember.estimation.sensor.equations import FilteredEquations
from setmember.estimation.sensor.limits import Conflict, limits, outline, shrunk
from setmember.model.noise import NoiseSet

# Four slices take up to 40% off the intervals, in three times the time; eight take little more.
_SLICES = 4
# They gain under 4% unless one axis adds this share to the bound of a typical filter.
_LEAST_SHARE = 0.025


def by_slices(
    equations: FilteredEquations,
    box: StateBox,
    constraints: Constraints,
    noise: NoiseSet,
    sensor: Array,
) -> Constraints | None:
    """Limits along the `outline` on every Θ in the box that fits; None if slices would not pay.

    `constraints` are known to hold for them. Raises Conflict if every slice is proved empty.
    """
    axis = _costliest_axis(equations, box, noise, sensor)
    if axis is None:
        return None
    axes, directions = box.directions(equations.regressors), outline(equations, box)
    found, conflicts = [], []
    for piece in box.sliced(axis, _SLICES):
        try:
            inside = constraints.join(piece.sides(equations.regressors))
            piece = piece.within(*limits(inside, equations.prior, axes))
            own = FilteredEquations(equations.rows, equations.pilot, tuned_to=piece)
            tighter = shrunk(own, piece, noise, sensor)[0]
            found.append(limits(tighter.join(constraints), equations.prior, directions))
        except Conflict as conflict:
            conflicts.append(conflict)
    if not found:
        raise conflicts[_SLICES // 2]
    return Constraints.between(directions, np.min(found, axis=0)[0], np.max(found, axis=0)[1])


def _costliest_axis(
    equations: FilteredEquations, box: StateBox, noise: NoiseSet, sensor: Array
) -> int | None:
    if equations.readings.lags == 1:
        return None
    level = equations.process_noise(noise)[1] + equations.paths.over(box, sensor)[0]
    shares = np.median(equations.paths.by_axis(box, sensor) / level, axis=1)
    return int(shares.argmax()) if shares.max() >= _LEAST_SHARE else None
