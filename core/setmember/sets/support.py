"""The support function: the largest value of a linear function of Θ over the set."""

from typing import Any

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms
from setmember.engine.coupled_region import CoupledRegion
from setmember.engine.region import Region
from setmember.engine.rows import Rows, Trial
from setmember.engine.verdict import reachable_scales, require_consistent
from setmember.engine.working_set import Trials, Working, first_rows, settle
from setmember.geometry.programs import nearest_point
from setmember.model.errors import BackendError, Label
from setmember.sets.search import Extremes, Search, Unsolved

_BLOCK = 1 << 14
_MOST_RELAXATIONS = 6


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
            except Unsolved:
                scale = reachable_scales(require_consistent(self.region, self.label))[part]
                self.scales[part] = scale + 1e-10 * 10**attempt
        raise BackendError("A linear program over the feasible set could not be solved.")

    def _maximise(self, part: int, units: Array) -> Extremes:
        region, scale = self.region, self.scales[part]
        found = Extremes(np.full(len(units), np.inf), np.zeros(units.shape))
        search = Search(region, part, units, found)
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
