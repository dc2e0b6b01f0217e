"""Linear programs over constraints, and the boxes that they give."""

import itertools

import numpy as np

from setmember.arrays import Array
from setmember.estimation.sensor.box import StateBox
from setmember.estimation.sensor.constraints import UNIT_NOISE, Constraints
from setmember.estimation.sensor.equations import FilteredEquations
from setmember.estimation.sensor.pilot import with_inverse
from setmember.model.errors import InconsistentData
from setmember.model.noise import NoiseSet
from setmember.model.prior import Prior
from setmember.sets.exact import set_of_samples

MOST_ROUNDS = 40
"""Of shrinking a box. It takes two or three, unless the readings barely bound Θ."""
# Up to so many unknowns, a set is also measured along the diagonals of the pilot's axes.
_MOST_FOR_DIAGONALS = 6


class Conflict(Exception):
    """These constraints have no solution, by a certificate that the engine has checked."""

    def __init__(self, constraints: Constraints, prior: Prior | None) -> None:
        self.constraints, self.prior = constraints, prior


def limits(constraints: Constraints, prior: Prior | None, directions: Array) -> tuple[Array, Array]:
    """Proved lower and upper limits on `directions` @ theta. Raises Conflict if there is none."""
    try:
        members = set_of_samples(constraints.as_samples(prior), UNIT_NOISE)
        below, above = np.split(members.row_support(0, np.vstack([-directions, directions])), 2)
    except InconsistentData:
        raise Conflict(constraints, prior) from None
    return -below, above


def shrunk(
    equations: FilteredEquations, box: StateBox, noise: NoiseSet, sensor: Array
) -> tuple[Constraints, StateBox]:
    """Constraints on the Θ in the box that fit, and a smaller box round them.

    A smaller box lets less noise through, which gives a smaller box again.
    """
    axes, process = box.directions(equations.regressors), equations.process_noise(noise)
    for _ in range(MOST_ROUNDS):
        constraints = equations.within(box, process, sensor).join(box.sides(equations.regressors))
        before, box = box, box.within(*limits(constraints, equations.prior, axes))
        if box.is_nearly(before):
            break
    return constraints, box


def outline(equations: FilteredEquations, box: StateBox) -> Array:
    """Directions whose limits describe a set well: the box's axes, the entries, and some that are
    evenly spread in the coordinates in which the set is about round. None has a known entry."""
    axes = with_inverse(equations.root)[0]
    pairs = itertools.combinations(axes, 2) if len(axes) <= _MOST_FOR_DIAGONALS else ()
    diagonals = [one + side * other for one, other in pairs for side in (1, -1)]
    entries = np.eye(len(equations.theta))
    directions = np.vstack([box.directions(equations.regressors), entries, axes, *diagonals])
    directions *= equations.unknown
    return directions[directions.any(axis=1)]
