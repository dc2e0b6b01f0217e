"""The member that minimises the user's own convex loss, which may tie all the blocks together."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from setmember.arrays import Array
from setmember.backends.interface import QP, QPResult
from setmember.engine.constraints import Candidate, Constraints
from setmember.engine.points.least_squares import sessions_near_origin
from setmember.engine.prepared import Prepared
from setmember.engine.solving.backend_solver import BackendSolver
from setmember.engine.solving.curvature import Curvature, follow_curvature
from setmember.engine.solving.screening import Solve, without_distant_limits
from setmember.engine.solving.session import Session, add_cuts, settled_theta
from setmember.model.errors import BackendError, Unsupported

# How far the free directions may go on each try, in multiples of the size of Θ.
_FENCES = (4.0, 1e3)
# A point beyond this share of the way to a fence may have been held by it.
_AT_THE_FENCE = 0.9

Loss = Callable[[Any, Any], Any]
"""From expressions for the n×d residuals and for Θ, an expression to minimise."""


def minimise_loss(prepared: Prepared, solver: BackendSolver, loss: Loss) -> Array:
    """Where the loss is level along a free direction a solver drifts, so it is fenced in first."""
    if prepared.origin.shape != (len(prepared.data.Y), len(prepared.data.X)):
        raise Unsupported("Shared parameters take no loss of your own.")
    prepared = prepared.varied(prepared.variant._replace(all_axes=True))
    free = np.concatenate([block.coordinates.free for block in prepared.blocks])
    if not len(free):
        return prepared.origin.copy()
    for fence in _FENCES if free.any() else ():
        with suppress(BackendError):
            z, theta = _fenced(prepared, solver, loss, fence)
            if np.abs(z[free]).max() < _AT_THE_FENCE * fence:
                return theta
    return _fenced(prepared, solver, loss, np.inf)[1]


def _fenced(
    prepared: Prepared, solver: BackendSolver, loss: Loss, fence: float
) -> tuple[Array, Array]:
    """The minimiser, as the z of all the blocks and as Θ."""
    sessions = sessions_near_origin(prepared, solver)
    for session in sessions:
        session.add(session.block.coordinates.outer_box(fence))
    solve = partial(without_distant_limits, _solver_of_loss(prepared, solver, loss))
    most = max(session.most_cuts() for session in sessions)
    while True:
        candidates = _solve_together(sessions, solve)
        if not add_cuts(prepared, sessions, candidates, most):
            z = np.concatenate([candidate.x for candidate in candidates])
            return z, settled_theta(prepared, sessions)


def _solver_of_loss(prepared: Prepared, solver: BackendSolver, loss: Loss) -> Solve:
    from scipy.linalg import block_diag

    origin, X = prepared.origin, prepared.data.X.T
    whole, seen = (
        block_diag(*(block.coordinates.jacobian(seen_only) for block in prepared.blocks))
        for seen_only in (False, True)
    )
    size, at_origin = whole.shape[1], prepared.data.Y.T - X @ origin.T

    def cost(z: Any) -> Any:
        change, felt = ((each @ z).reshape(origin.shape, order="C") for each in (whole, seen))
        return loss(at_origin - X @ felt.T, origin + change)

    def solve(constraints: Constraints, start: Candidate | None) -> Candidate:
        no_cost = np.zeros((size, size)), np.zeros(size)
        qp = QP(*no_cost, *constraints[:3], solver.tolerance, solver.options)
        x = solver.call(solver.backend.solve_loss, qp, cost)
        if isinstance(x, QPResult):
            solver.info.update(x.info or ())
            x = x.x
        return Candidate(solver.array(x, (size,), "x"))

    return solve


def _solve_together(sessions: list[Session], solve: Solve) -> list[Candidate]:
    from scipy.linalg import block_diag

    first = sessions[0]

    def step(constraints: Constraints, curvature: Curvature | None) -> Candidate:
        return Candidate(solve(constraints.at_scale(first.scale), None).x, first.scale)

    if len(sessions) == 1:
        return [follow_curvature(first.block, first.constraints, step, accuracy=0.0)]
    each = [session.constraints.at_scale(session.scale) for session in sessions]
    limits = Constraints.join(*(own._replace(G=own.G[:, :0]) for own in each))
    z = solve(limits._replace(G=block_diag(*(own.G for own in each))), None).x
    pieces = np.split(z, np.cumsum([own.G.shape[1] for own in each])[:-1])
    return [Candidate(x, session.scale) for x, session in zip(pieces, sessions, strict=True)]
