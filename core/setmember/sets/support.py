"""The support function: the largest value of a linear function of Θ over the set."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms
from setmember.engine.coupled_region import CoupledRegion
from setmember.engine.curvature import follow_curvature
from setmember.engine.region import Region
from setmember.engine.rows import Rows, Trial
from setmember.engine.verdict import reachable_scales, require_consistent
from setmember.engine.working_set import Trials, Working, first_rows, settle
from setmember.geometry.programs import LinearProgram, nearest_point
from setmember.model.errors import BackendError, Label

_BLOCK = 1 << 14
# Trying a vertex on a direction costs about this share of a solve.
_REUSE_COST = 1 / 500
_MOST_RELAXATIONS = 6


class Extremes(NamedTuple):
    values: Array
    """Proved upper bounds; inf where the set is unbounded."""
    points: Array
    """The z of a member that reaches each finite bound, to the solver's accuracy."""


class _Unsolved(Exception):
    pass


class Support:
    """Keeps each part's working set from one query to the next."""

    def __init__(self, region: Region, label: Label, member: Array | None) -> None:
        self.region, self.label, self.member = region, label, member
        self.scales = [1.0] * len(region.parts)
        """W is relaxed by a hair where the set is too thin for the solver, which only widens it."""
        self.rough = False
        """Whether to answer from the working set alone: still sound, quicker, and looser."""
        self._working: Working = {}

    def working_rows(self, part: int) -> Rows:
        if not self._working:
            region = self.region
            most = 20 + 30 * region.unknowns(0)
            first = first_rows(region, most, True, near=self.member)
            self._working = {k: rows.join(region.radius_rows(k)) for k, rows in first.items()}
        return self._working[part]

    def of_theta(self, part: int, directions: Array) -> Extremes:
        """Each direction is a row that multiplies the part's entries of Θ, row after row."""
        region = self.region
        outputs, sizes = region.outputs(part), np.abs(directions)
        in_z = directions @ region.jacobian(part)
        unseen = self._along_null(part, directions, in_z)
        finite = np.flatnonzero(unseen < np.inf)
        found = self.of_z(part, in_z[finite])
        values, points = unseen, np.zeros((len(directions), region.unknowns(part)))
        values[finite] += found.values
        points[finite] = found.points
        values += directions @ region.origin[outputs].ravel()
        values += sizes @ (region.slack_rate * region.magnitude[outputs].ravel())
        values[np.isnan(values)] = np.inf
        return Extremes(values, points)

    def of_z(self, part: int, directions: Array) -> Extremes:
        lengths = norms(directions)
        units = directions / nonzero_or_one(lengths)[:, None]
        values = np.where(self._escapes(part, units), np.inf, 0.0)
        points = np.zeros(directions.shape)
        wanted = np.flatnonzero((lengths > 0) & (values == 0))
        for start in range(0, len(wanted), _BLOCK):
            block = wanted[start : start + _BLOCK]
            values[block], points[block] = self._with_relaxation(part, units[block])
        return Extremes(values * lengths, points)

    def box(self, part: int) -> tuple[Array, Array]:
        """The middle and the reach of a box in z around the set; zero along free directions."""
        axes = np.eye(self.region.unknowns(part)) * ~self.region.free(part)
        above, below = np.split(self.of_z(part, np.vstack([axes, -axes])).values, 2)
        return (above - below) / 2, (above + below) / 2

    def _along_null(self, part: int, directions: Array, in_z: Array) -> Array:
        """What the free directions add outside z: inf, or a trace of rounding, which is then
        cleared from `in_z`."""
        region, added = self.region, np.zeros(len(directions))
        by_output = np.split(directions, len(region.outputs(part)), axis=1)
        for j, own, span in zip(region.outputs(part), by_output, region.spans(part), strict=True):
            basis, null = region.frames[j][:2]
            if not null.size:
                continue
            along, rate = np.abs(own @ null), max(1e-11, 4 * region.allowance_rate)
            real = along > rate * (np.abs(own) @ np.abs(null))
            reach = (region.magnitude[j][:, None] / np.abs(null)).min(axis=0)
            added += np.where(real, 0.0, along) @ reach
            if region.axes[j].shape == basis.shape:
                added[real.any(axis=1)] = np.inf
            else:
                in_z[:, span.start + basis.shape[1] : span.stop] *= real
        return added

    def _escapes(self, part: int, units: Array) -> Array:
        """Flags the directions in which a prior leaves a ray open."""
        free = self.region.free(part)
        escapes = np.zeros(len(units), dtype=bool)
        if free.any():
            rows = self.working_rows(part)
            rows = rows.take(rows.G[:, free].any(axis=1))
            G = rows.G[:, free] / norms(rows.G[:, free])[:, None]
            lower, upper = (np.where(np.isinf(limit), limit, 0.0) for limit in rows[1:3])
            for index in np.flatnonzero(norms(units[:, free]) > 1e-12):
                along = units[index, free]
                ray = nearest_point(along / norms(along), G, lower, upper)
                escapes[index] = ray is None or ray @ ray > 1e-18
        return escapes

    def _with_relaxation(self, part: int, units: Array) -> Extremes:
        for attempt in range(_MOST_RELAXATIONS):
            try:
                return self._maximise(part, units)
            except _Unsolved:
                scale = reachable_scales(require_consistent(self.region, self.label))[part]
                self.scales[part] = scale + 1e-10 * 10**attempt
        raise BackendError("A linear program over the feasible set could not be solved.")

    def _maximise(self, part: int, units: Array) -> Extremes:
        region, scale = self.region, self.scales[part]
        found = Extremes(np.full(len(units), np.inf), np.zeros(units.shape))
        search = _Search(region, part, units, found)
        working = {part: self.working_rows(part)}
        checked = 0

        def solve(working: Working) -> Trials:
            nonlocal checked
            rows = working[part]
            todo = np.arange(len(units))
            if checked:
                new = rows.take(slice(checked, None)).at_scale(scale)
                todo = todo[_breaks(region, new, found.points, scale)]
            checked = len(rows.G)
            (search.on_curved if region.curved else search.on_flat)(rows, scale, todo)
            return {part: Trial(found.points[np.unique(search.sources)], scale)}

        if self.rough:
            solve(working)
        else:
            settle(region, working, solve, True)
        self._working[part] = working[part]
        return found


def _breaks(region: Region, rows: Rows, points: Array, scale: float) -> Array:
    """Flags the points that break any of these rows, or the round constraints that they touch."""
    values = points @ rows.G.T
    broken: Any = ((values > rows.upper + 1e-10) | (values < rows.lower - 1e-10)).any(axis=1)
    if isinstance(region, CoupledRegion) and region.curved:
        cones = region.cones(rows.keys[region.is_tangent(rows)] // region.facets, True)
        limits = 1 + (scale - 1) * cones.reach + 1e-10
        broken |= [(cones.at(z)[1] > limits).any() for z in points]
    return np.asarray(broken)


def _newton_step(
    direction: Array, scale: float, rows: Rows, bend: Array | None, anchor: Array | None
) -> Trial:
    program = LinearProgram(*rows.at_scale(scale)[:3], bend)
    best = program.maximise(direction, 0 * direction if anchor is None else anchor)
    if best is None:
        raise _Unsolved
    return Trial(best.x, scale, rows, best.multipliers)


class _Search:
    """Solves for some of the directions on given rows, and writes down what it finds."""

    def __init__(self, region: Region, part: int, units: Array, found: Extremes) -> None:
        self._region, self._units, self._found = region, units, found
        self._radius, self._free = region.radius(part), region.free(part)
        self.sources = np.arange(len(units))
        """For each direction, the one whose solve found its point."""

    def on_flat(self, rows: Rows, scale: float, todo: Array) -> None:
        rows = rows.at_scale(scale)
        program = LinearProgram(rows.G, rows.lower, rows.upper)
        size = rows.G.shape[1]
        x, credit = np.zeros(size), 20.0
        solved, multipliers = [], []
        while len(todo):
            index, todo = todo[0], todo[1:]
            best = program.maximise(self._units[index], x)
            if best is None:
                raise _Unsolved
            x = self._found.points[index] = best.x
            self.sources[index] = index
            solved.append(index)
            multipliers.append(best.multipliers)
            # In few dimensions one vertex serves many directions, so try it while that pays.
            if len(todo) > 4 * size and credit > 0 and np.count_nonzero(best.multipliers) == size:
                served = self._reuse(rows, best.multipliers, index, todo)
                credit += np.count_nonzero(served) - 1 - len(todo) * _REUSE_COST
                todo = todo[~served]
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

    def _prove(self, rows: Rows, chosen: Array, multipliers: Array) -> None:
        active = np.flatnonzero(multipliers.any(axis=0))
        self._bound(rows, chosen, active, multipliers[:, active])

    def _bound(self, rows: Rows, chosen: Array, active: Array, weights: Array) -> None:
        bounds = rows.bounds(self._units[chosen], active, weights, self._radius, self._free)
        self._found.values[chosen] = np.minimum(self._found.values[chosen], bounds)
