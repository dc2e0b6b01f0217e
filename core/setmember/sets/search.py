"""Maximises many directions over one working set, and proves each bound."""

from functools import partial
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.engine.constraints import Candidate, Constraints
from setmember.engine.solving.curvature import Curvature, follow_curvature
from setmember.engine.solving.session import Session
from setmember.engine.solving.solver import CoreSolver, Maximiser
from setmember.geometry.programs import LinearProgram, Optimum
from setmember.geometry.vertices import some_vertices
from setmember.model.errors import BackendError

# Trying a vertex on a direction costs about this share of a solve, and may waste so many solves.
_REUSE_COST, _FIRST_CREDIT = 1 / 500, 20.0
# If so many solves leave as many directions to go, listing all the vertices is quicker.
_SOLVES_BEFORE_LISTING = 32
_MOST_UNKNOWNS_FOR_LISTING = 5
_VERTICES_PER_SOLVE, _MOST_LISTED = 25, 30_000
# So many bounds are proved at once, which is quicker and keeps the multipliers' table small.
_PROOFS_AT_ONCE = 256
# The error of the core's solver: a bound this near its point, for each unit of weight, is tight.
_TIGHT = 1e-11
# A bound further than this from its point comes from Newton steps that have not settled.
_UNSETTLED = 1e-9


class Found(NamedTuple):
    values: Array
    """Proved upper bounds; inf where the set is unbounded."""
    points: Array
    """The z of a member that reaches each finite bound, to the solver's accuracy."""
    proofs: list[Array] | None
    """If asked for: the keys of the constraints whose multipliers prove each bound."""

    @classmethod
    def blank(cls, values: Array, shape: tuple[int, ...], proofs: bool) -> "Found":
        no_keys = [np.empty(0, dtype=int)] * len(values) if proofs else None
        return cls(values, np.zeros(shape), no_keys)

    def put(self, chosen: Array, some: "Found") -> None:
        """Writes `some` in at the places `chosen`."""
        self.values[chosen], self.points[chosen] = some.values, some.points
        if self.proofs and some.proofs:
            for index, keys in zip(chosen, some.proofs, strict=True):
                self.proofs[index] = keys


class Search:
    """Solves for some of its directions at a time, and keeps the best bound of each."""

    def __init__(self, session: Session, units: Array, proofs: bool) -> None:
        """`units` has a direction of unit length in each row."""
        self._session, self._units, self._coordinates = session, units, session.block.coordinates
        self.found = Found.blank(np.full(len(units), np.inf), units.shape, proofs)
        free = self._coordinates.free
        self._may_list = 2 <= len(free) <= _MOST_UNKNOWNS_FOR_LISTING and not free.any()
        self._sources = np.arange(len(units))
        """For each direction, the one whose solve found its point."""

    def solve(self, todo: Array) -> None:
        """Solves for the directions `todo` on the working set as it is now."""
        (self._on_curved if self._session.block.curved else self._on_flat)(todo)

    def distinct_points(self) -> Array:
        points: Array = self.found.points[np.unique(self._sources)]
        return points

    def _on_flat(self, todo: Array) -> None:
        constraints = self._session.constraints.at_scale(self._session.scale)
        program, size = self._session.solver.maximiser(constraints), constraints.G.shape[1]
        x, credit, may_list = np.zeros(size), _FIRST_CREDIT, self._may_list
        solved, multipliers = [], []
        while len(todo):
            index, todo = todo[0], todo[1:]
            best = _maximum(program, self._units[index], x)
            x = self.found.points[index] = best.x
            self._sources[index] = index
            solved.append(index)
            multipliers.append(best.multipliers)
            # In few dimensions one vertex serves many directions, so try it while that pays.
            if len(todo) > 4 * size and credit > 0 and np.count_nonzero(best.multipliers) == size:
                served = self._reuse(constraints, best.multipliers, index, todo)
                credit += np.count_nonzero(served) - 1 - len(todo) * _REUSE_COST
                todo = todo[~served]
            if may_list and len(solved) == _SOLVES_BEFORE_LISTING < len(todo):
                inside, may_list = self.found.points[solved].mean(axis=0), False
                todo = todo[~self._from_list(constraints, inside, todo)]
            if len(solved) == _PROOFS_AT_ONCE or not len(todo):
                self._prove(constraints, np.array(solved), np.array(multipliers))
                solved, multipliers = [], []

    def _on_curved(self, todo: Array) -> None:
        """The core's Newton steps place the tangent planes, whichever solver proves the bound."""
        session = self._session
        for index in todo:
            unit, chosen = self._units[index], np.array([index])
            step = partial(_newton_step, unit, session.scale)
            best = follow_curvature(session.block, session.constraints, step, _TIGHT)
            assert best.constraints is not None
            assert best.multipliers is not None
            self.found.points[index], planes = best.x, best.constraints.at_scale(session.scale)
            if isinstance(session.solver, CoreSolver):
                self._prove(planes, chosen, best.multipliers[None])
                if self.found.values[index] - unit @ best.x <= _UNSETTLED:
                    continue
            on_planes = _maximum(session.solver.maximiser(planes), unit, 0 * unit)
            self._prove(planes, chosen, on_planes.multipliers[None])

    def _reuse(
        self, constraints: Constraints, multipliers: Array, index: int, todo: Array
    ) -> Array:
        """Flags those of `todo` for which the vertex of direction `index` is optimal too."""
        active = np.flatnonzero(multipliers)
        try:
            weights = self._units[todo] @ np.linalg.inv(constraints.G[active])
        except np.linalg.LinAlgError:
            return np.zeros(len(todo), dtype=bool)
        served = np.asarray((weights * multipliers[active] >= 0).all(axis=1))
        chosen = todo[served]
        self.found.points[chosen], self._sources[chosen] = self.found.points[index], index
        self._bound(constraints, chosen, active, weights[served])
        return served

    def _from_list(self, constraints: Constraints, inside: Array, todo: Array) -> Array:
        """The list is only a hint: a direction is served once its proved bound meets its point."""
        most = min(_VERTICES_PER_SOLVE * len(todo), _MOST_LISTED)
        vertices = some_vertices(*constraints[:3], inside, most)
        if vertices is None:
            self._may_list = False
            return np.zeros(len(todo), dtype=bool)
        units, best = self._units[todo], vertices.farthest(self._units[todo])
        weights = np.einsum("ki,kij->kj", units, vertices.inverses[best])
        self._bound(constraints, todo, vertices.active[best], weights)
        gaps = self.found.values[todo] - np.einsum("ki,ki->k", units, vertices.points[best])
        total_weights = np.abs(weights).sum(axis=1).clip(max=self._coordinates.radius)
        served: Array = gaps <= _TIGHT * total_weights
        chosen, best = todo[served], best[served]
        _, first, shared = np.unique(best, return_index=True, return_inverse=True)
        self.found.points[chosen] = vertices.points[best]
        self._sources[chosen] = chosen[first][shared]
        return served

    def _prove(self, constraints: Constraints, chosen: Array, multipliers: Array) -> None:
        active = np.flatnonzero(multipliers.any(axis=0))
        self._bound(constraints, chosen, active, multipliers[:, active])

    def _bound(
        self, constraints: Constraints, chosen: Array, active: Array, weights: Array
    ) -> None:
        radius, free, found = self._coordinates.radius, self._coordinates.free, self.found
        bounds = constraints.proved_bounds(self._units[chosen], active, weights, radius, free)
        if found.proofs is not None:
            keys = np.broadcast_to(constraints.keys[active], weights.shape)
            for k in np.flatnonzero(bounds <= found.values[chosen]):
                found.proofs[chosen[k]] = keys[k][weights[k] != 0]
        found.values[chosen] = np.minimum(found.values[chosen], bounds)


def _maximum(program: Maximiser, direction: Array, start: Array) -> Optimum:
    best = program.maximise(direction, start)
    if best is None:
        raise BackendError("A linear program over the feasible set could not be solved.")
    return best


def _newton_step(
    direction: Array, scale: float, constraints: Constraints, curvature: Curvature | None
) -> Candidate:
    hessian, anchor = curvature or (None, 0 * direction)
    best = _maximum(LinearProgram(*constraints.at_scale(scale)[:3], hessian), direction, anchor)
    return Candidate(best.x, scale, best.multipliers, constraints)
