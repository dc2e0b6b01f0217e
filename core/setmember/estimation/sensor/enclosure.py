"""A polytope round every Θ that fits the readings: first a box that holds them, then less."""

import itertools
from collections.abc import Callable

import numpy as np

from setmember.arrays import Array
from setmember.estimation.sensor.box import StateBox
from setmember.estimation.sensor.constraints import UNIT_NOISE, Constraints
from setmember.estimation.sensor.equations import FilteredEquations
from setmember.estimation.sensor.output_error import output_errors
from setmember.model.errors import InconsistentData
from setmember.model.noise import NoiseSet
from setmember.model.prior import Prior
from setmember.sets.exact import set_of_samples

# The first box reaches this many standard errors of the pilot, which is usually enough.
_FIRST_RADIUS = 60.0
# Each later one is so many times what the last needed. By the end, only its shape matters.
_INFLATIONS = (2.0, 3.0, 5.0, 10.0, 30.0, 100.0, 100.0, 100.0)
# "Strictly inside" leaves this much of the radius for rounding.
_INSIDE = 1 - 1e-6
_LEAST_RADIUS = 1e-100
# Shrinking stops when a round takes less than this share off the box's typical side.
_LEAST_GAIN = 0.05
_MOST_ROUNDS = 40
# Up to so many unknowns, output errors are also bounded along the diagonals of the pilot's axes.
_MOST_FOR_DIAGONALS = 6


class Conflict(Exception):
    """These constraints have no solution, by a certificate that the engine has checked."""

    def __init__(self, constraints: Constraints, prior: Prior | None) -> None:
        self.constraints, self.prior = constraints, prior


Limits = Callable[[Constraints, Prior | None, Array], tuple[Array, Array]]
"""Proved lower and upper limits on each row of `directions` times theta. Raises Conflict."""


def exact_limits(
    constraints: Constraints, prior: Prior | None, directions: Array
) -> tuple[Array, Array]:
    """The `Limits` of the theta that obey every constraint."""
    try:
        members = set_of_samples(constraints.as_samples(prior), UNIT_NOISE)
        below, above = np.split(members.row_support(0, np.vstack([-directions, directions])), 2)
    except InconsistentData:
        raise Conflict(constraints, prior) from None
    return -below, above


def enclose(
    equations: FilteredEquations, noise: NoiseSet, sensor: Array, limits: Limits = exact_limits
) -> Constraints | None:
    """Constraints on the equations' rows of Θ that every Θ which fits obeys; None if the readings
    cannot be shown to bound the state matrices. Raises Conflict if they prove that none fits."""
    process = equations.process_noise(noise)
    box = first_box(equations, process, sensor, limits)
    if box is None:
        return None
    axes, near = box.directions(equations.regressors), equations.theta
    for _ in range(_MOST_ROUNDS):
        constraints = equations.within(box, process, sensor, near).join(_sides(box, axes))
        before, box = box, box.within(*limits(constraints, equations.prior, axes))
        if _settled(before, box):
            break
    if len(equations.rows) == equations.readings.outputs:
        before = box
        box, cuts = _by_output_errors(equations, box, noise, sensor, limits)
        if box is not before:
            constraints = equations.within(box, process, sensor, near).join(cuts)
    return constraints


def first_box(
    equations: FilteredEquations, process: tuple[Array, Array], sensor: Array, limits: Limits
) -> StateBox | None:
    """A box that holds the state matrices of every Θ that fits, however far from the pilot.

    The set of those Θ is not convex, so it is not enough that the ones in a box lie well inside
    it. But take one that needs the box grown s >= 1 times about the pilot. Its sums are within
    b + s·c, where c is what the box itself adds, and the pilot's are within b. So the point 1/s of
    the way from the pilot to it is within b + c, and lies on the box's boundary. If the
    constraints b + c keep strictly inside the box, there is no such Θ.
    """
    box = equations.standard_box
    axes, middle = box.directions(equations.regressors), box.middle.ravel()
    needed = box.radius
    for inflation in (_FIRST_RADIUS, *_INFLATIONS):
        box = box._replace(radius=inflation * needed + _LEAST_RADIUS)
        lower, upper = limits(equations.round_centre(box, process, sensor), equations.prior, axes)
        needed = np.maximum(upper - middle, middle - lower).reshape(needed.shape)
        if (needed < _INSIDE * box.radius).all():
            return box.within(lower, upper)
        if not np.isfinite(needed).all():
            break
    return None


def _by_output_errors(
    equations: FilteredEquations, box: StateBox, noise: NoiseSet, sensor: Array, limits: Limits
) -> tuple[StateBox, Constraints]:
    """A smaller box, and limits on Θ in many directions: the free responses are projected out."""
    axes, unknowns = box.directions(equations.regressors), len(equations.theta)
    directions, cuts = axes, _sides(box, axes)
    for _ in range(_MOST_ROUNDS):
        errors = output_errors(equations, box, noise, sensor)
        if errors is None:
            break
        responses = ((0, 0), (0, errors.G.shape[1] - unknowns))
        prior = equations.prior and Prior(
            np.pad(equations.prior.lower, responses, constant_values=-np.inf),
            np.pad(equations.prior.upper, responses, constant_values=np.inf),
        )
        program = errors.join(cuts._replace(G=np.pad(cuts.G, responses)))
        lower, upper = limits(program, prior, np.pad(directions, responses))
        before, box = box, box.within(lower[: len(axes)], upper[: len(axes)])
        cuts = _sides(box, axes)
        if directions is not axes:
            return box, cuts.join(Constraints.between(directions, lower, upper))
        if _settled(before, box):
            directions = np.vstack([axes, np.eye(unknowns), _round_directions(equations)])
    return box, cuts


def _round_directions(equations: FilteredEquations) -> Array:
    """Directions spread evenly in the coordinates in which the set is about round."""
    axes = equations.pilot.root
    pairs = itertools.combinations(axes, 2) if len(axes) <= _MOST_FOR_DIAGONALS else ()
    return np.vstack([axes, *(one + side * other for one, other in pairs for side in (1, -1))])


def _sides(box: StateBox, axes: Array) -> Constraints:
    middle, radius = box.middle.ravel(), box.radius.ravel()
    wide = radius > _LEAST_RADIUS
    return Constraints.between(axes[wide], (middle - radius)[wide], (middle + radius)[wide])


def _settled(before: StateBox, after: StateBox) -> bool:
    shares = (after.radius + _LEAST_RADIUS) / (before.radius + _LEAST_RADIUS)
    return bool(np.log(shares).mean() > np.log(1 - _LEAST_GAIN))
