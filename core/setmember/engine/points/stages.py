"""Minimises a loss whose outputs differ vastly in size.

No solver resolves weights of 1 and 1e-30 at once, so the lighter terms wait for their turn: each
stage holds the coordinates that the stages before it have settled.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.engine.constraints import Candidate, Constraints
from setmember.engine.solving.backend_solver import BackendSolver
from setmember.engine.solving.curvature import Curvature, follow_curvature
from setmember.engine.solving.session import Session
from setmember.engine.solving.solver import Solver
from setmember.engine.tolerances import BROKEN
from setmember.model.errors import BackendError

# A weight above the first is settled by its stage; one below the second would upset the solver.
_RESOLVED_WEIGHT, _LIGHTEST_WEIGHT = 1e-3, 1e-8
# Newton's method converges quadratically, so a step this short leaves no visible error.
_LAST_STEP = 1e-6
# A later stage may break a constraint as much as the stage before did, up to this.
_MOST_INHERITED = 1e-9
# A constraint this close to its limit may have a multiplier.
_TOUCHING = 1e-7
# Multipliers that leave more than this share of the gradient unexplained are found anew.
_UNEXPLAINED = 1e-6
_STAGED = (
    "The outputs differ so much in width that they were fitted in stages, widest first. Θ is a "
    "member, but the narrow outputs may be about 1% of their width from the minimiser."
)


class _Stage(NamedTuple):
    P: Array
    q: Array
    moving: Array
    """Flags the coordinates that are solved for."""
    held: Array | None
    """The answer of the stage before."""


def minimise_in_stages(session: Session, P: Array, q: Array, constraints: Constraints) -> Array:
    """The z that minimises z'Pz/2 + q'z, each row of Θ being weighted by its half-width squared."""
    coordinates, z = session.block.coordinates, None
    sizes = np.repeat(coordinates.half, [axes.shape[1] for axes in coordinates.axes])
    for moving, weights in _weights_by_stage(sizes):
        if z is not None and isinstance(session.solver, BackendSolver):
            session.solver.info["reduced_accuracy"] = _STAGED
        step = partial(_step, session, _Stage(weights[:, None] * P, weights * q, moving, z))
        try:
            z = follow_curvature(session.block, constraints, step, _LAST_STEP).x
        except BackendError:
            # Later stages often have one point left, which the stage before has found.
            if z is None:
                raise
    assert z is not None
    return z


def _weights_by_stage(sizes: Array) -> Iterator[tuple[Array, Array]]:
    """Which coordinates move at each stage, and their weights in the loss."""
    moving = np.ones(len(sizes), dtype=bool)
    while True:
        weights = (np.where(moving, sizes, 0.0) / (sizes[moving].max(initial=0.0) or 1.0)) ** 2
        yield moving, np.maximum(weights, _LIGHTEST_WEIGHT)
        moving = moving & (weights < _RESOLVED_WEIGHT)
        if not moving.any():
            return


def _step(
    session: Session, stage: _Stage, constraints: Constraints, curvature: Curvature | None
) -> Candidate:
    P, q, moving, held = stage
    start = session.best and Candidate(session.best.x)
    if curvature is not None:
        hessian, anchor = curvature
        P, q, start = P + hessian, q - hessian @ anchor, Candidate(anchor)
    scaled = constraints.at_scale(session.scale)
    if held is None:
        best = session.solver.minimise(P, q, scaled, start)
    else:
        best = Candidate(_minimise_some(session.solver, P, q, scaled, moving, held))
    if not session.block.curved:
        return Candidate(best.x, session.scale)
    multipliers = _multipliers(scaled, best, P @ best.x + q, moving)
    return Candidate(best.x, session.scale, multipliers, constraints)


def _minimise_some(
    solver: Solver, P: Array, q: Array, constraints: Constraints, moving: Array, z: Array
) -> Array:
    """Minimises over the `moving` coordinates, with the rest held as in the feasible point z."""
    held = np.where(moving, 0.0, z)
    felt = constraints.take(constraints.G[:, moving].any(axis=1))
    shift, room = felt.G @ held, np.clip(felt.excess(z) + BROKEN, 0.0, _MOST_INHERITED)
    reduced = felt._replace(
        G=felt.G[:, moving], lower=felt.lower - shift - room, upper=felt.upper - shift + room
    )
    held[moving] = solver.minimise(P[moving][:, moving], (q + P @ held)[moving], reduced).x
    return held


def _multipliers(
    constraints: Constraints, best: Candidate, gradient: Array, moving: Array
) -> Array:
    """The solver's own if they explain the gradient, else found from the limits reached."""
    touched = np.flatnonzero(constraints.excess(best.x) > -_TOUCHING)
    multipliers, G = np.zeros(len(constraints.G)), constraints.G[touched]
    if best.multipliers is not None:
        leftover = gradient + best.multipliers[touched] @ G
        if np.linalg.norm(leftover) <= _UNEXPLAINED * np.linalg.norm(gradient):
            multipliers[touched] = best.multipliers[touched]
            return multipliers
    if len(touched):
        from scipy.optimize import nnls

        sides = np.where(G @ best.x > constraints.upper[touched] - _TOUCHING, 1.0, -1.0)
        weights, _ = nnls((G * sides[:, None]).T[moving], -gradient[moving], maxiter=50 * len(G))
        multipliers[touched] = weights * sides
    return multipliers
