"""An enclosure of every Θ that explains the samples but for those of a few rows, yet unknown.

Two facts make it. A Θ beyond the bound that some samples prove must break one of them, so each is
left out in turn: that is tight, and costly. And of g groups that share no row, some group holds at
most a g-th of the wrong rows: that is cheap, and about g times as wide.
"""

from collections import defaultdict
from functools import cached_property, lru_cache
from math import ceil, comb

import numpy as np

from setmember.arrays import Array, square_axes
from setmember.estimation.outliers.footprints import Footprints
from setmember.estimation.outliers.samples import Samples
from setmember.model.box import interval
from setmember.sets.exact import ExactSet
from setmember.sets.product import Product
from setmember.sets.theta_set import ThetaSet
from setmember.sets.union import Union

MOST_PROGRAMS = 150
"""About how many linear programs one bound may cost."""
_MOST_SAMPLES = 2000
_REMEMBERED_SETS = 256


def spare_set(
    samples: Samples, spare: int, footprints: Footprints, member: Array, programs: int
) -> ThetaSet:
    """Holds each Θ that explains `samples` but for `spare` rows.

    `member` explains them all. `programs` is how many a bound may cost, if fewer than the
    `spare` + 1 that it must.
    """
    outputs, regressors = member.shape
    if spare and outputs > 1 and samples.noise.independent_outputs:
        # Each output may then spend all the spare rows. That is wider only along sums of outputs.
        rows = []
        for own in map(slice, range(outputs), range(1, outputs + 1)):
            box = interval(samples.noise, own.start)
            alone = Samples(samples.label, samples.data.of_outputs(own), box)
            rows.append(spare_set(alone, spare, footprints, member[own], programs))
        return Product(rows)
    if not spare or spare >= samples.count:
        return samples.take(np.arange(0 if spare else samples.count)).exact_set(member)
    depth, count = _plan(spare, outputs * regressors, programs)
    if count == 1:
        return _Branched(samples, depth, footprints, member)
    groups = map(samples.take, footprints.groups(samples.pairs, count))
    return Union(
        [
            _Branched(group, depth, footprints, member) if depth else group.exact_set(member)
            for group in groups
        ]
    )


def _plan(spare: int, unknowns: int, programs: int) -> tuple[int, int]:
    """How many rows to leave out of each group, and how many groups that takes."""

    def groups(depth: int) -> int:
        return ceil((spare + 1) / (depth + 1))

    affordable = [
        depth
        for depth in range(1, min(spare, programs) + 1)
        if groups(depth) * comb(unknowns + depth, depth) <= programs
    ]
    count = groups(max(affordable, default=0))
    return spare // count, count


class _Branched(ThetaSet):
    """The union of the exact sets that lack any `depth` rows."""

    def __init__(self, samples: Samples, depth: int, footprints: Footprints, member: Array) -> None:
        self._samples, self._depth, self._footprints = samples, depth, footprints
        self._member, self.shape = member, member.shape
        self._whole = samples.exact_set(member)
        self._without = lru_cache(_REMEMBERED_SETS)(self._set_without)

    def support(self, directions: Array) -> Array:
        values = np.full(len(directions), -np.inf)
        level = {frozenset[int](): set(range(len(directions)))}
        for left in range(self._depth, -1, -1):
            following: dict[frozenset[int], set[int]] = defaultdict(set)
            for broken, members in level.items():
                which = np.array(sorted(members), dtype=int)
                found, binding = self._without(broken).binding(directions[which])
                values[which] = np.maximum(values[which], found)
                for index, pairs in zip(which.tolist(), binding, strict=True):
                    if left and values[index] < np.inf:
                        for pair in pairs[pairs >= 0].tolist():
                            following[broken | {pair}].add(index)
            level = following
        return values

    def contains(self, theta: Array) -> bool:
        return len(self._footprints.fewest_rows(self._samples.broken(theta))) <= self._depth

    def row_axes(self, row: int) -> Array:
        return self._whole.row_axes(row)

    def rounding(self, X: Array) -> Array | float:
        return self._whole.rounding(X)

    def _set_without(self, broken: frozenset[int]) -> ExactSet:
        """Any row of a broken pair may be the wrong one, so all that share one are excused."""
        excused = self._footprints.readers(self._footprints.rows_of(broken))
        return self._near_edge.without(excused).exact_set(self._member)

    @cached_property
    def _near_edge(self) -> Samples:
        """The samples that are likely to bind. Any choice is sound."""
        samples = self._samples
        if samples.count <= _MOST_SAMPLES:
            return samples
        swing = swings(self._whole, self._member, samples.data.X) / samples.scale
        nearness = samples.gauges(self._member)
        nearness += (self._depth + 1) * (swing / samples.noise.half_width[:, None]).max(axis=0)
        return samples.take(np.sort(np.argpartition(-nearness, _MOST_SAMPLES)[:_MOST_SAMPLES]))


def swings(members: ThetaSet, member: Array, X: Array) -> Array:
    """d×n bounds on |(Θ − member) x| over the set, from a box along its own axes."""
    rows = []
    for row, own in enumerate(member):
        axes, coordinates = square_axes(members.row_axes(row))
        both_ways = np.vstack([coordinates, -coordinates])
        reach = (members.row_support(row, both_ways) - both_ways @ own).reshape(2, -1).max(axis=0)
        rows.append(np.nan_to_num(reach @ np.abs(axes.T @ X), nan=np.inf, posinf=np.inf))
    return np.array(rows)
