"""The least scale s of W on one working set: G z − growth·s <= upper − growth."""

from collections.abc import Callable
from functools import partial

import numpy as np

from setmember.arrays import Array
from setmember.engine.constraints import Candidate, Constraints, fixed_constraints
from setmember.engine.solving.curvature import Curvature, follow_curvature
from setmember.engine.solving.session import Session
from setmember.engine.solving.solver import Solver
from setmember.geometry.programs import LinearProgram

LARGEST_SCALE = 1e3
"""Beyond this the coordinates no longer suit the problem, and are made anew for a larger W."""
# The scale is the unit of the program, unless it is smaller than this.
_SMALLEST_UNIT = 1e-6
# Newton's method stops at a step this short, as verdicts turn on the scale's ninth digit.
_LAST_STEP = 1e-9
# A box this many times as far out as the best point does not hold that point back.
_FAR_OFF = 10.0

_Program = Callable[[Constraints, Array | None, Array], tuple[Array, Array | None]]
"""Minimises the last unknown, given a Hessian and a start. It gives x and any multipliers."""


class _OutOfRange(Exception):
    def __init__(self, constraints: Constraints) -> None:
        self.constraints = constraints


def deepest_in_core(session: Session) -> Candidate:
    """The point that needs the least of W, with multipliers that prove its scale."""
    step = partial(_solve, _core_program, LARGEST_SCALE)
    try:
        best = follow_curvature(session.block, session.constraints, step, _LAST_STEP)
        if not session.block.curved or best.constraints is None:
            return best
        # A Newton step's multipliers are not exact enough for a certificate.
        proof = step(best.constraints, None)
        if proof.scale < (1 + best.scale) / 2 < best.scale:
            # The planes of a search that has not quite settled leave a way out, far off.
            box = session.block.coordinates.outer_box()
            wider = max(1.0, _FAR_OFF * np.abs(best.x).max() / session.block.coordinates.radius)
            box = box._replace(lower=wider * box.lower, upper=wider * box.upper)
            proof = step(best.constraints.join(box), None)
        return proof._replace(x=best.x, scale=best.scale)
    except _OutOfRange as beyond:
        return _far_conflict(beyond.constraints)


def deepest_in_backend(session: Session) -> Candidate:
    """The allowance shrinks along with W here, from half its size. That keeps swamped samples from
    leaving the program flat, and the scale then only tells whether it is below one."""
    program = partial(_backend_program, session.solver)

    def step(constraints: Constraints, curvature: Curvature | None) -> Candidate:
        upper = constraints.one_sided()
        half = np.where(upper.fixed, 0.0, (1 - upper.growth) / 2)
        shrinking = upper._replace(upper=upper.upper - half, growth=upper.growth + half)
        return _solve(program, LARGEST_SCALE, shrinking, curvature)

    return follow_curvature(session.block, session.constraints, step, _LAST_STEP)


def _core_program(
    constraints: Constraints, hessian: Array | None, start: Array
) -> tuple[Array, Array]:
    down = np.zeros(len(start))
    down[-1] = -1.0
    best = LinearProgram(*constraints[:3], hessian).maximise(down, start)
    if best is None:
        raise ArithmeticError
    return best


def _backend_program(
    solver: Solver, constraints: Constraints, hessian: Array | None, start: Array
) -> tuple[Array, None]:
    """A feasibility backend takes no Hessian, so its multipliers are of no use."""
    cost = np.zeros(len(start))
    cost[-1] = 1.0
    return solver.minimise(np.zeros((len(cost), len(cost))), cost, constraints).x, None


def _far_conflict(constraints: Constraints) -> Candidate:
    """With the allowance growing along with W, the program looks the same at every size."""
    even = constraints._replace(growth=np.where(constraints.fixed, 0.0, 1.0))
    try:
        best = _solve(_core_program, np.inf, even, None)
    except _OutOfRange:
        return Candidate(np.zeros(constraints.G.shape[1]), np.inf)
    return best._replace(scale=np.inf, constraints=constraints)


def _solve(
    program: _Program, most: float, constraints: Constraints, curvature: Curvature | None
) -> Candidate:
    """Minimises s <= `most`, in variables of order one."""
    constraints = constraints.one_sided()
    G, limits = constraints.G, constraints.upper - constraints.growth
    size = float(np.clip(-limits.min(initial=0.0), _SMALLEST_UNIT, most))
    unit = 1 / (float(np.linalg.norm(G, axis=1).max(initial=0.0)) or 1.0)
    last = np.eye(1, G.shape[1] + 1, G.shape[1])
    lifted = constraints._replace(
        G=np.column_stack([unit * G, -constraints.growth]), upper=limits / size
    ).join(fixed_constraints(last, np.zeros(1), np.array([most / size])))
    start, hessian = last[0].copy(), None
    if curvature is not None:
        start[:-1] = curvature.anchor / (unit * size)
        hessian = np.pad(curvature.hessian * (unit * unit * size), (0, 1))
    try:
        x, multipliers = program(lifted, hessian, start)
    except ArithmeticError:
        raise _OutOfRange(constraints) from None
    z, scale = x[:-1] * (unit * size), max(float(x[-1]) * size, 0.0)
    if multipliers is None:
        return Candidate(z, scale)
    return Candidate(z, scale, multipliers[:-1], constraints)
