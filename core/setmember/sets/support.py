"""The support function of one block, in its coordinates z."""

from functools import cached_property

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms
from setmember.engine.blocks.block import Block, Enclosure
from setmember.engine.constraints import Candidate, Constraints
from setmember.engine.prepared import Prepared
from setmember.engine.solving.session import Session, open_sessions
from setmember.engine.solving.solver import CORE_SOLVER, Solver
from setmember.engine.tolerances import BROKEN
from setmember.engine.verdict import reachable_scales, require_consistent
from setmember.engine.verify import verified
from setmember.geometry.programs import nearest_point
from setmember.model.errors import BackendError, Label, Unsupported
from setmember.sets.search import Found, Search

# So many directions at a time keep the work arrays small.
_BATCH = 1 << 14
_MOST_RELAXATIONS = 6
# Of so many directions, one in so many goes first.
_MANY, _SCOUTING = 1000, 16
# A unit direction with less than this along the free coordinates has only rounding there.
_TRACE = 1e-12
# The same for the length of its projection on the rays that the prior leaves open.
_NO_RAY = 1e-9
# A point that is inside the prior by this much can start a walk or a barrier.
_START_INSET = 1e-10


class Sessions:
    """What the blocks of one set share: one pass over the data opens all of their sessions."""

    def __init__(
        self, prepared: Prepared, label: Label, member: Array | None, solver: Solver = CORE_SOLVER
    ) -> None:
        """`label` names the mode in errors. `member` is a Θ in or near the set, if one is known."""
        self.prepared, self.label, self.member, self.solver = prepared, label, member, solver

    def using(self, solver: Solver) -> "Sessions":
        return Sessions(self.prepared, self.label, self.member, solver)

    def supports(self) -> "list[Support]":
        return [Support(self, index) for index in range(len(self.prepared.blocks))]

    @cached_property
    def by_block(self) -> list[Session]:
        most = 20 + 30 * self.prepared.unknowns
        sessions = open_sessions(self.prepared, self.solver, most, near=self.member)
        for session in sessions:
            session.constraints = session.constraints.join(session.block.coordinates.outer_box())
        if self.member is not None:
            # The estimate of a thin set needed a hair of room, and the bounds must still hold it.
            tolerances = self.prepared.tolerances
            gauges = self.prepared.gauges(self.member).max(axis=1).tolist()
            for session, gauge in zip(sessions, gauges, strict=True):
                if BROKEN < gauge - 1 < 2 * tolerances.opening:
                    session.scale = max(session.scale, gauge)
        return sessions

    @cached_property
    def deepest(self) -> list[Candidate]:
        """For each block, the member that needs the least of W, a little inside the prior."""
        smallest = require_consistent(self.prepared, self.label, _START_INSET)
        self.member = verified(self.prepared, smallest.theta, "The search for a member")
        return smallest.deepest


class Support:
    """It keeps its working set from one query to the next."""

    def __init__(self, sessions: Sessions, index: int) -> None:
        self.sessions, self._index = sessions, index
        self.block: Block = sessions.prepared.blocks[index]

    @property
    def session(self) -> Session:
        return self.sessions.by_block[self._index]

    @property
    def deepest(self) -> Candidate:
        return self.sessions.deepest[self._index]

    def of(self, directions: Array, *, rough: bool = False, proofs: bool = False) -> Found:
        """The largest direction @ z for each row of `directions`.

        A `rough` answer comes from the working set alone: still sound, quicker, and looser. With
        `proofs`, the answer names the constraints that prove each bound.
        """
        lengths = norms(directions)
        units = directions / nonzero_or_one(lengths)[:, None]
        found = Found.blank(np.where(self._escapes(units), np.inf, 0.0), units.shape, proofs)
        wanted = np.flatnonzero((lengths > 0) & (found.values == 0))
        for start in range(0, len(wanted), _BATCH):
            batch = wanted[start : start + _BATCH]
            found.put(batch, self._with_relaxation(units[batch], rough, proofs))
        return found._replace(values=found.values * lengths)

    def enclosure(self, *, rough: bool = False) -> Enclosure:
        """A box in z around the set; flat along free directions."""
        axes = np.diag(~self.block.coordinates.free).astype(float)
        above, below = np.split(self.of(np.vstack([axes, -axes]), rough=rough).values, 2)
        return Enclosure((above - below) / 2, (above + below) / 2)

    def _escapes(self, units: Array) -> Array:
        """Flags the directions in which a prior leaves a ray open."""
        free, escapes = self.block.coordinates.free, np.zeros(len(units), dtype=bool)
        if free.any():
            limits = self.session.constraints
            limits = limits.take(limits.G[:, free].any(axis=1))
            G = limits.G[:, free] / norms(limits.G[:, free])[:, None]
            lower, upper = (np.where(np.isinf(limit), limit, 0.0) for limit in limits[1:3])
            for index in np.flatnonzero(norms(units[:, free]) > _TRACE):
                along = units[index, free]
                ray = nearest_point(along / norms(along), G, lower, upper)
                escapes[index] = ray is None or norms(ray) > _NO_RAY
        return escapes

    def _with_relaxation(self, units: Array, rough: bool, proofs: bool) -> Found:
        """W is relaxed by a hair where the set is too thin for the solver, which only widens it."""
        for attempt in range(_MOST_RELAXATIONS):
            try:
                return self._maximise(units, rough, proofs)
            except Unsupported:
                raise
            except BackendError as error:
                failure = error
            smallest = require_consistent(self.sessions.prepared, self.sessions.label)
            self.session.scale = reachable_scales(smallest)[self._index] + BROKEN * 10**attempt
        raise failure

    def _maximise(self, units: Array, rough: bool, proofs: bool) -> Found:
        search = Search(self.session, units, proofs)
        if rough:
            search.solve(np.arange(len(units)))
        elif len(units) < _MANY:
            self._settle(search, np.arange(len(units)))
        else:
            # A few directions find most of the faces, so the others are solved for only once.
            scouts = np.arange(len(units)) % _SCOUTING == 0
            self._settle(search, np.flatnonzero(scouts))
            self._settle(search, np.flatnonzero(~scouts))
        return search.found

    def _settle(self, search: Search, chosen: Array) -> None:
        solved_on, points = 0, search.found.points[:0]

        def solve(session: Session) -> Candidate:
            nonlocal solved_on, points
            todo, new = chosen, session.constraints.take(slice(solved_on, None))
            if solved_on:
                todo = chosen[_breaks(session, new, search.found.points[chosen])]
                points = points[~_breaks(session, new, points)]
            solved_on, points = len(session.constraints.G), np.vstack([points, search.solve(todo)])
            return Candidate(
                points if len(points) else search.found.points[chosen[:1]], session.scale
            )

        self.session.settle(solve)


def _breaks(session: Session, constraints: Constraints, points: Array) -> Array:
    """Flags the points that break any of these constraints, or the cones that they touch."""
    block, (G, lower, upper, _, keys) = session.block, constraints.at_scale(session.scale)
    values = points @ G.T
    broken: Array = np.any((values > upper + BROKEN) | (values < lower - BROKEN), axis=1)
    if block.curved:
        cones = block.cones(np.sort(keys[block.is_tangent(constraints)]) // block.faces)
        limits = 1 + (session.scale - 1) * cones.growth + BROKEN
        broken |= np.array([(cones.at(z)[1] > limits).any() for z in points], dtype=bool)
    return broken
