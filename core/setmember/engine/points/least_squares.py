"""The member with the least sum of squared residuals, by a QP solver on the working set."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from setmember.arrays import Array
from setmember.engine.blocks.block import Quadratic, unit_loss
from setmember.engine.constraints import Candidate, Constraints
from setmember.engine.one_pass import PreparedBox
from setmember.engine.points.free_directions import minimise_within_prior
from setmember.engine.points.stages import minimise_in_stages
from setmember.engine.prepared import Prepared
from setmember.engine.solving.screening import FEW_CONSTRAINTS
from setmember.engine.solving.session import (
    Session,
    open_sessions,
    sessions_on,
    settle,
    settled_theta,
)
from setmember.engine.solving.solver import Solver
from setmember.engine.tolerances import PRIOR_INSET

# Least squares misses the set's boundary by about this many √(p/n) half-widths.
_SCREEN_DEPTH = 1.6


def least_squares(
    prepared: Prepared,
    solver: Solver,
    losses: Sequence[Quadratic] | None = None,
    sessions: list[Session] | None = None,
) -> Array:
    """The minimiser Θ, which the caller is to verify.

    Args:
        prepared: The problem, in the variant to be solved.
        solver: Of the quadratic programs.
        losses: For each block, a loss in z to take the place of its samples' own.
        sessions: To carry on from, as `sessions_near` opens them. They are updated in place.
    """
    solved = None
    if not sessions and not losses and isinstance(prepared, PreparedBox) and prepared.is_small():
        theta, sessions, solved = _first_round(prepared, solver)
        if theta is not None:
            return theta
    sessions = sessions or sessions_near_origin(prepared, solver)
    given = dict(zip(sessions, losses, strict=True)) if losses else None
    plain = prepared.prior is None and sessions[0].block.faces == 1
    centred = plain and not any(prepared.noise.centre.tolist())

    def solve(session: Session) -> Candidate:
        constraints, scale = session.constraints, session.scale
        if given:
            P, q = given[session]
        else:
            P, q = unit_loss(constraints.G.shape[1]) if centred else session.block.loss()
        if plain:
            best = _minimise(solver, P, q, constraints.at_scale(scale), session.best)
            return best if scale == 1 else best._replace(scale=scale)
        minimise = partial(minimise_in_stages, session, P, q)
        if session.block.coordinates.free.any():
            minimise = partial(minimise_within_prior, session.block.coordinates, minimise=minimise)
        return Candidate(minimise(constraints), scale)

    settle(prepared, sessions, solve, solved)
    return settled_theta(prepared, sessions)


def unconstrained(prepared: Prepared) -> Array:
    """Ordinary least squares, as accurate on hard data as the coordinates are."""
    blocks = prepared.blocks
    points = (np.linalg.solve(P, -q) for P, q in (block.loss() for block in blocks))
    return np.concatenate([b.coordinates.theta(z) for b, z in zip(blocks, points, strict=True)])


def screen_depth(regressors: int, count: Array | int) -> Array | float:
    """Only samples within this many half-widths of W's edge are likely to bind the minimiser."""
    depth: Array | float = _SCREEN_DEPTH * (regressors / count) ** 0.5
    return depth


def sessions_near_origin(prepared: Prepared, solver: Solver) -> list[Session]:
    """Sessions on the samples that may bind a member close to ordinary least squares."""
    # The share of a polytope within some depth of its edge grows with the dimension.
    coupled = len(prepared.origin) // len(prepared.blocks)
    floor, most = _screen(prepared, coupled, 1 if prepared.blocks[0].curved else min(coupled, 2))
    return open_sessions(prepared, solver, most, floor=floor, inset=PRIOR_INSET)


def sessions_near(
    prepared: Prepared, solver: Solver, theta: Array, per_unknown: int
) -> list[Session]:
    """Sessions on a few samples for each unknown, for a minimiser that is close to `theta`."""
    most = 8 + per_unknown * prepared.unknowns
    return open_sessions(prepared, solver, most, near=theta, inset=PRIOR_INSET)


def _screen(prepared: Prepared, coupled: int, crowding: int) -> tuple[float, int]:
    """The least gauge and the most samples to start from, for blocks of `coupled` outputs."""
    regressors, count = prepared.origin.shape[1], prepared.count
    depth = float(screen_depth(regressors, count))
    return 1 - depth, max(int(1.5 * crowding * depth * count), 100) + 4 * coupled * regressors


def _first_round(
    prepared: PreparedBox, solver: Solver
) -> tuple[Array | None, list[Session], list[Candidate]]:
    """Θ if one round settles it, or else the sessions to go on with and their candidates.

    One round usually does, and making blocks and sessions would add a quarter to a small fit.
    """
    first = prepared.first_constraints(None, *_screen(prepared, 1, 1))
    P, q = unit_loss(first[0].G.shape[1])
    candidates = [_minimise(solver, P, q, constraints) for constraints in first]
    if (theta := prepared.member_at(candidates)) is not None:
        return theta, [], []
    return None, sessions_on(prepared, solver, first), candidates


def _minimise(
    solver: Solver, P: Array, q: Array, constraints: Constraints, start: Candidate | None = None
) -> Candidate:
    """Without a prior, a short working set needs neither screening nor care for its limits."""
    method = solver.solve if len(constraints.G) <= FEW_CONSTRAINTS else solver.minimise
    return method(P, q, constraints, start)
