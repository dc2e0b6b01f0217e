"""The one loop behind every answer: solve on a few constraints, check all, add the broken ones."""

from collections.abc import Callable, Sequence

import numpy as np

from setmember.arrays import Array
from setmember.engine.blocks.block import Block, Check
from setmember.engine.constraints import Candidate, Constraints
from setmember.engine.prepared import Prepared
from setmember.engine.solving.solver import Solver


class Session:
    """A solver at work on one block, and its *working set*: the constraints shown to it so far."""

    __slots__ = ("best", "block", "check", "constraints", "scale", "solver")
    check: Check
    """How `best` fared on all the samples."""

    def __init__(self, block: Block, constraints: Constraints, solver: Solver, scale: float = 1.0):
        """`scale` is the factor on W to solve for: a hair above one if the set is too thin."""
        self.block, self.constraints, self.solver, self.scale = block, constraints, solver, scale
        self.best: Candidate | None = None
        """The latest answer, from which the next solve may start."""

    def add(self, more: Constraints | None) -> bool:
        """Adds those that are new, after the others, and tells whether there were any."""
        if more is None:
            return False
        known = np.sort(self.constraints.keys)
        new = known.take(known.searchsorted(more.keys), mode="clip") != more.keys
        if grown := bool(new.any()):
            self.constraints = self.constraints.join(more.take(new))
        return grown

    def settle(self, solve: Callable[["Session"], Candidate]) -> Candidate:
        """Solves until no sample is broken. It ends, as each round adds a new constraint."""
        most = self.most_cuts()
        while True:
            self.best = solve(self)
            self.check = self.block.check(self.best, most)
            if not self.add(self.check.cuts):
                return self.best

    def most_cuts(self) -> int:
        """How many constraints to add in a round."""
        count, unknowns = self.constraints.G.shape
        # Rounding can make constraints that are there look broken; they must not crowd out others.
        return int(50 + 4 * unknowns + (count if self.block.terms.screening_rate else 0))


def open_sessions(
    prepared: Prepared,
    solver: Solver,
    most: int,
    *,
    floor: float = -np.inf,
    near: Array | None = None,
    inset: float = 0.0,
) -> list[Session]:
    """A session for each block, on the prior and on the samples that are likeliest to bind.

    Args:
        prepared: The problem, whose variant gives each session its scale.
        solver: For all the sessions.
        most: How many samples to take for each block: those with the largest gauges.
        floor: No sample with a smaller gauge is taken.
        near: The Θ at which the gauges are measured; by default, least squares.
        inset: How far inside the prior to keep.
    """
    return sessions_on(prepared, solver, prepared.first_constraints(near, floor, most), inset)


def sessions_on(
    prepared: Prepared, solver: Solver, first: list[Constraints], inset: float = 0.0
) -> list[Session]:
    """A session for each block, on its one of `first` and on the prior."""
    blocks = prepared.blocks
    if prepared.prior is not None:
        inset *= prepared.variant.inset
        priors = (block.coordinates.prior_constraints(inset) for block in blocks)
        first = list(map(Constraints.join, first, priors))
    scales = prepared.variant.scales or [1.0] * len(blocks)
    return list(map(Session, blocks, first, [solver] * len(blocks), scales))


def settle(
    prepared: Prepared,
    sessions: list[Session],
    solve: Callable[[Session], Candidate],
    solved: list[Candidate] | None = None,
) -> list[Candidate]:
    """`Session.settle` for all the blocks, with one check of them all in each round.

    `solved` has the first round's candidates, if those are at hand.
    """
    pending, most = sessions, max(sessions, key=_size).most_cuts()
    while pending:
        pending, solved = (
            add_cuts(prepared, pending, solved or list(map(solve, pending)), most),
            None,
        )
    return [session.best for session in sessions if session.best]


def add_cuts(
    prepared: Prepared, sessions: list[Session], candidates: Sequence[Candidate], most: int
) -> list[Session]:
    """Checks each session's new candidate, and returns the sessions that gained constraints."""
    checks, grown = prepared.check([session.block for session in sessions], candidates, most), []
    for session, candidate, check in zip(sessions, candidates, checks, strict=True):
        session.best, session.check = candidate, check
        if check.cuts is not None and session.add(check.cuts):
            grown.append(session)
    return grown


def settled_theta(prepared: Prepared, sessions: list[Session]) -> Array:
    """The very Θ that the sessions last checked, clipped to the prior."""
    theta = np.concatenate([session.check.theta for session in sessions])
    worst = [session.check.worst for session in sessions]
    # The sum is there to pass a NaN on.
    prepared.note_check(theta, max(worst) + 0 * sum(worst))
    return prepared.clipped(theta)


def _size(session: Session) -> int:
    return len(session.constraints.keys)
