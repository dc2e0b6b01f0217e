"""A polytope round every Θ that fits the readings: first a box that holds them, then less."""

import numpy as np

from setmember.arrays import Array
from setmember.estimation.sensor.box import LEAST_RADIUS, StateBox
from setmember.estimation.sensor.constraints import Constraints
from setmember.estimation.sensor.equations import FilteredEquations
from setmember.estimation.sensor.limits import limits, shrunk
from setmember.estimation.sensor.output_error import by_output_errors
from setmember.estimation.sensor.slices import by_slices
from setmember.model.noise import NoiseSet

# The first box reaches this many standard errors of the pilot, which is usually enough.
_FIRST_RADIUS = 60.0
# Each later one is so many times what the last needed. By the end, only its shape matters.
_INFLATIONS = (2.0, 3.0, 5.0, 10.0, 30.0, 100.0, 100.0, 100.0)
# "Strictly inside" leaves this much of the radius for rounding.
_INSIDE = 1 - 1e-6


def enclose(equations: FilteredEquations, noise: NoiseSet, sensor: Array) -> Constraints | None:
    """Constraints on the equations' rows of Θ that every Θ which fits obeys.

    None if the readings cannot be shown to bound the state matrices. Raises Conflict if they
    prove that no Θ fits.
    """
    box = first_box(equations, noise, sensor)
    if box is None:
        return None
    constraints, box = shrunk(equations, box, noise, sensor)
    if not equations.unknown.any():
        return constraints
    cuts = by_output_errors(equations, box, noise, sensor)
    if cuts is None:
        cuts = by_slices(equations, box, constraints, noise, sensor)
    if cuts is None:
        return constraints
    box = box.within(*limits(cuts, equations.prior, box.directions(equations.regressors)))
    return equations.within(box, equations.process_noise(noise), sensor).join(cuts)


def first_box(equations: FilteredEquations, noise: NoiseSet, sensor: Array) -> StateBox | None:
    """A box that holds the state matrices of every Θ that fits, however far from the pilot.

    The set of those Θ is not convex, so it is not enough that the ones in a box lie well inside
    it. But take one that needs the box grown s >= 1 times about the pilot. Its sums are within
    b + s·c, where c is what the box itself adds, and the pilot's are within b. So the point 1/s of
    the way from the pilot to it is within b + c, and lies on the box's boundary. If the
    constraints b + c keep strictly inside the box, there is no such Θ.
    """
    box, process = equations.standard_box, equations.process_noise(noise)
    axes, middle = box.directions(equations.regressors), box.middle.ravel()
    needed = box.radius
    for inflation in (_FIRST_RADIUS, *_INFLATIONS):
        box = box._replace(radius=inflation * needed + LEAST_RADIUS)
        lower, upper = limits(equations.round_centre(box, process, sensor), equations.prior, axes)
        needed = np.maximum(upper - middle, middle - lower).reshape(needed.shape)
        if (needed < _INSIDE * box.radius).all():
            return box.within(lower, upper)
        if not np.isfinite(needed).all():
            break
    return None
