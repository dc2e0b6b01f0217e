"""Maximises many directions over one working set, and proves each bound."""

from functools import partial
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.engine.constraints import Candidate, Constraints
from setmember.engine.solving.curvature import Curvature, follow_curvature
from setmember.engine.solving.session import Session
from setmember.engine.solving.solver import CoreSolver, Maximiser
from setmember.engine.tolerances import BROKEN
from setmember.geometry.interior_point import MOST_ENTRIES, InteriorPoint
from setmember.geometry.programs import LinearProgram, Optimum
from setmember.geometry.simplex import Simplex
from setmember.model.errors import BackendError

# With fewer directions than this for each unknown, one solve for each is quicker.
_LEAST_FOR_SIMPLEX = 12
# The simplex method starts from so many of the solver's answers.
_FIRST_VERTICES = 4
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
        self._own_methods = (
            isinstance(session.solver, CoreSolver) and not self._coordinates.free.any()
        )
        self._simplex = Simplex(units.shape[1])

    def solve(self, todo: Array) -> Array:
        """Solves for the directions `todo` on the working set as it is now. Returns their points,
        without copies."""
        if self._session.block.curved:
            self._on_curved(todo[~self._by_interior_point(todo)])
            points: Array = self.found.points[todo]
            return points
        return self._on_flat(todo)

    def _on_flat(self, todo: Array) -> Array:
        constraints = self._session.constraints.at_scale(self._session.scale)
        program, size = self._session.solver.maximiser(constraints), constraints.G.shape[1]
        if not (self._own_methods and len(todo) > _LEAST_FOR_SIMPLEX * (size + 1)):
            return self._one_by_one(constraints, program, todo)
        simplex = self._simplex
        simplex.constrain(*constraints[:3])
        for unit in self._units[todo[: max(_FIRST_VERTICES - len(simplex.starts.points), 0)]]:
            simplex.add_start(*_maximum(program, unit, 0 * unit))
        if not len(simplex.starts.points):
            return self._one_by_one(constraints, program, todo)
        vertices, numbers = simplex.maximise(self._units[todo])
        active, weights = vertices.multipliers(self._units[todo])
        self._bound(constraints, todo, active, weights)
        self.found.points[todo] = vertices.points
        served = self._tight(todo, weights) & (numbers >= 0)
        distinct = vertices.points[served][np.unique(numbers[served], return_index=True)[1]]
        return np.vstack([distinct, self._one_by_one(constraints, program, todo[~served])])

    def _tight(self, chosen: Array, weights: Array) -> Array:
        """Flags the bounds that their points reach."""
        reached = np.einsum("ki,ki->k", self._units[chosen], self.found.points[chosen])
        total_weights = np.abs(weights).sum(axis=1).clip(max=self._coordinates.radius)
        flags: Array = np.abs(self.found.values[chosen] - reached) <= _TIGHT * total_weights
        return flags

    def _one_by_one(self, constraints: Constraints, program: Maximiser, todo: Array) -> Array:
        x = np.zeros(constraints.G.shape[1])
        for start in range(0, len(todo), _PROOFS_AT_ONCE):
            batch, multipliers = todo[start : start + _PROOFS_AT_ONCE], []
            for index in batch:
                x, weights = _maximum(program, self._units[index], x)
                self.found.points[index] = x
                multipliers.append(weights)
            self._prove(constraints, batch, np.array(multipliers))
        points: Array = self.found.points[todo]
        return points

    def _by_interior_point(self, todo: Array) -> Array:
        """Flags the directions that it serves. It needs room, so a thin set defeats it."""
        session, block = self._session, self._session.block
        tangent = block.is_tangent(session.constraints)
        samples = np.unique(session.constraints.keys[tangent] // block.faces)
        served = np.zeros(len(todo), dtype=bool)
        affordable = 0 < len(samples) * self._units.shape[1] ** 2 <= MOST_ENTRIES
        if not (self._own_methods and affordable and len(todo)):
            return served
        cones, flat = block.cones(samples), session.constraints.take(~tangent).one_sided()
        limits, scaled = 1 + (session.scale - 1) * cones.growth, flat.at_scale(session.scale)
        answers = InteriorPoint(cones, limits, scaled.G, scaled.upper).maximise(self._units[todo])
        for position in np.flatnonzero(np.isfinite(np.hstack(answers)).all(axis=1)):
            z, weights = answers.points[position], answers.multipliers[position]
            index = todo[position]
            planes = block.tangents(samples, cones, z).join(flat).at_scale(session.scale)
            unit = self._units[index]
            self._prove(planes, np.array([index]), weights[None].clip(0))
            self.found.points[index], gap = z, self.found.values[index] - unit @ z
            served[position] = gap <= _UNSETTLED and planes.excess(z).max() <= BROKEN
        return served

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
