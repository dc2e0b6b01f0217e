"""Maximises many directions over the rows of a working set, and proves each bound."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.engine.curvature import follow_curvature
from setmember.engine.region import Region
from setmember.engine.rows import Rows, Trial
from setmember.geometry.programs import LinearProgram
from setmember.geometry.vertices import some_vertices

# Trying a vertex on a direction costs about this share of a solve.
_REUSE_COST = 1 / 500
# If so many solves leave as many directions to go, listing all the vertices is quicker.
_SOLVES_BEFORE_LISTING = 32
_MOST_UNKNOWNS_FOR_LISTING = 5
_VERTICES_PER_SOLVE, _MOST_LISTED = 25, 30_000


class Extremes(NamedTuple):
    values: Array
    """Proved upper bounds; inf where the set is unbounded."""
    points: Array
    """The z of a member that reaches each finite bound, to the solver's accuracy."""


class Unsolved(Exception):
    """The set is empty, or too thin for the solver."""


def _newton_step(
    direction: Array, scale: float, rows: Rows, bend: Array | None, anchor: Array | None
) -> Trial:
    program = LinearProgram(*rows.at_scale(scale)[:3], bend)
    best = program.maximise(direction, 0 * direction if anchor is None else anchor)
    if best is None:
        raise Unsolved
    return Trial(best.x, scale, rows, best.multipliers)


class Search:
    """Solves for some of the directions on given rows, and writes down what it finds."""

    def __init__(self, region: Region, part: int, units: Array, found: Extremes) -> None:
        self._region, self._units, self._found = region, units, found
        self._radius, self._free = region.radius(part), region.free(part)
        self._may_list = 2 <= len(self._free) <= _MOST_UNKNOWNS_FOR_LISTING and not self._free.any()
        self.sources = np.arange(len(units))
        """For each direction, the one whose solve found its point."""

    def on_flat(self, rows: Rows, scale: float, todo: Array) -> None:
        rows = rows.at_scale(scale)
        program = LinearProgram(rows.G, rows.lower, rows.upper)
        size = rows.G.shape[1]
        x, credit = np.zeros(size), 20.0
        may_list = self._may_list
        solved, multipliers = [], []
        while len(todo):
            index, todo = todo[0], todo[1:]
            best = program.maximise(self._units[index], x)
            if best is None:
                raise Unsolved
            x = self._found.points[index] = best.x
            self.sources[index] = index
            solved.append(index)
            multipliers.append(best.multipliers)
            # In few dimensions one vertex serves many directions, so try it while that pays.
            if len(todo) > 4 * size and credit > 0 and np.count_nonzero(best.multipliers) == size:
                served = self._reuse(rows, best.multipliers, index, todo)
                credit += np.count_nonzero(served) - 1 - len(todo) * _REUSE_COST
                todo = todo[~served]
            if may_list and len(solved) == _SOLVES_BEFORE_LISTING < len(todo):
                inside, may_list = self._found.points[solved].mean(axis=0), False
                todo = todo[~self._from_list(rows, inside, todo)]
            if len(solved) == 256 or not len(todo):
                self._prove(rows, np.array(solved), np.array(multipliers))
                solved, multipliers = [], []

    def on_curved(self, rows: Rows, scale: float, todo: Array) -> None:
        for index in todo:
            step = partial(_newton_step, self._units[index], scale)
            trial = follow_curvature(self._region, rows, step, True, accuracy=1e-11)
            self._found.points[index] = trial.x
            assert trial.rows is not None
            rows_used, chosen = trial.rows.at_scale(scale), np.array([index])
            assert trial.multipliers is not None
            self._prove(rows_used, chosen, trial.multipliers[None])
            if self._found.values[index] - self._units[index] @ trial.x > 1e-9:
                # Newton's method has not settled, but the planes that it left give a good bound.
                self._prove(rows_used, chosen, np.array([step(trial.rows, None, None).multipliers]))

    def _reuse(self, rows: Rows, multipliers: Array, index: int, todo: Array) -> Array:
        active = np.flatnonzero(multipliers)
        try:
            weights = self._units[todo] @ np.linalg.inv(rows.G[active])
        except np.linalg.LinAlgError:
            return np.zeros(len(todo), dtype=bool)
        served: Any = (weights * multipliers[active] >= 0).all(axis=1)
        chosen = todo[served]
        self._found.points[chosen], self.sources[chosen] = self._found.points[index], index
        self._bound(rows, chosen, active, weights[served])
        return np.asarray(served)

    def _from_list(self, rows: Rows, inside: Array, todo: Array) -> Array:
        """The list is only a hint: a direction is served once its proved bound meets its point."""
        most = min(_VERTICES_PER_SOLVE * len(todo), _MOST_LISTED)
        vertices = some_vertices(rows.G, rows.lower, rows.upper, inside, most)
        if vertices is None:
            self._may_list = False
            return np.zeros(len(todo), dtype=bool)
        units, best = self._units[todo], vertices.farthest(self._units[todo])
        weights = np.einsum("ki,kij->kj", units, vertices.inverses[best])
        self._bound(rows, todo, vertices.active[best], weights)
        gaps = self._found.values[todo] - np.einsum("ki,ki->k", units, vertices.points[best])
        served: Array = gaps <= 1e-11 * np.abs(weights).sum(axis=1).clip(max=self._radius)
        chosen, best = todo[served], best[served]
        _, first, shared = np.unique(best, return_index=True, return_inverse=True)
        self._found.points[chosen] = vertices.points[best]
        self.sources[chosen] = chosen[first][shared]
        return served

    def _prove(self, rows: Rows, chosen: Array, multipliers: Array) -> None:
        active = np.flatnonzero(multipliers.any(axis=0))
        self._bound(rows, chosen, active, multipliers[:, active])

    def _bound(self, rows: Rows, chosen: Array, active: Array, weights: Array) -> None:
        bounds = rows.bounds(self._units[chosen], active, weights, self._radius, self._free)
        self._found.values[chosen] = np.minimum(self._found.values[chosen], bounds)
