"""Counts wrong rows from broken pairs: one wrong row can break every pair that reads it.

A pair is known by its step t, and its *footprint* is the rows that it reads.
"""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array

# A group is made of about this many stretches, so that it sees the whole recording.
_STRETCHES = 8
# The pairs between two stretches belong to neither. This keeps their share below a fifth.
_SHORTEST_STRETCH = 4


class Footprints(NamedTuple):
    reads: list[int]
    """The rows that pair t reads, relative to t and in order."""

    def rows_of(self, pairs: Iterable[int]) -> Array:
        rows: Array = np.unique(np.add.outer(np.fromiter(pairs, int), self.reads))
        return rows

    def readers(self, rows: Iterable[int]) -> Array:
        """The pairs that read any of `rows`."""
        pairs: Array = np.unique(np.subtract.outer(np.fromiter(rows, int), self.reads))
        return pairs

    def disjoint(self, pairs: Iterable[int]) -> list[int]:
        """Many of `pairs` that share no row. To break them all takes as many wrong rows."""
        chosen: list[int] = []
        blocked: set[int] = set()
        gaps = {one - other for one in self.reads for other in self.reads if one >= other}
        for pair in sorted(map(int, pairs)):
            if pair not in blocked:
                chosen.append(pair)
                blocked.update([pair + gap for gap in gaps])
        return chosen

    def fewest_rows(self, pairs: Iterable[int]) -> list[int]:
        """As few rows as can be, such that each of `pairs` reads one. Later rows are preferred."""
        ordered = sorted(map(int, pairs))
        apart = self.disjoint(ordered)
        if len(self.reads) == 1 + self.reads[-1] - self.reads[0]:
            # Without holes in the footprints, the last row of each is as good as any.
            return [pair + self.reads[-1] for pair in apart]
        rows, left = [], set(ordered)
        for pair in ordered:
            if pair in left:
                options = [
                    (sum(pair + own - other in left for other in self.reads), pair + own)
                    for own in self.reads
                ]
                rows.append(max(options)[1])
                left.difference_update(rows[-1] - row for row in self.reads)
        return rows if len(rows) == len(apart) else self._set_cover(ordered)

    def worst_rows(self, pairs: Array, gauges: Array, most: int) -> list[int]:
        """At most `most` rows that excuse the pairs with the largest gauges, as many as can be."""
        order = pairs[np.argsort(-gauges)]
        counts = range(min(len(order), most * len(self.reads)) + 1)
        excusable = bisect_right(
            counts, most, key=lambda count: len(self.fewest_rows(order[:count]))
        )
        return self.fewest_rows(order[: excusable - 1])

    def possible_rows(self, pairs: Iterable[int]) -> Array:
        """Rows among which every choice of `fewest_rows` lies."""
        ordered = sorted(map(int, pairs))
        apart = self.disjoint(ordered)
        if len(apart) < len(self.fewest_rows(ordered)):
            return self.rows_of(ordered)
        # Each disjoint pair then has exactly one wrong row, and there is no other. So a pair that
        # meets the rows of only one of them must read that very row.
        owner = {pair + row: pair for pair in apart for row in self.reads}
        others = sorted(set(ordered) - set(apart))
        for pair in [*others, *reversed(others)]:
            footprint = {pair + row for row in self.reads}
            if len(met := {owner[row] for row in footprint if row in owner}) == 1:
                (only,) = met
                for row in {only + row for row in self.reads} - footprint:
                    owner.pop(row, None)
        return np.array(sorted(owner), dtype=int)

    def groups(self, pairs: Array, count: int, stretches: int = _STRETCHES) -> list[Array]:
        """Indices into the sorted `pairs` of `count` groups, no two of which read the same row."""
        width = self.reads[-1] - self.reads[0]
        length = len(pairs) // (count * stretches) if width else 1
        length = max(length, min(_SHORTEST_STRETCH * width, len(pairs) // count), 1)
        stretch = np.arange(len(pairs)) // length
        # In a random order, or a periodic input could show each group a single value.
        group = np.random.default_rng(0).permutation(len(pairs) // length + 1) % count
        if len(pairs) // length < 2 * count:
            group = np.arange(len(group)) % count
        before = np.append(-np.inf, pairs)[stretch * length]
        apart = np.flatnonzero(pairs - before > width)
        order = apart[np.argsort(group[stretch[apart]], kind="stable")]
        return np.split(order, np.cumsum(np.bincount(group[stretch[apart]], minlength=count))[:-1])

    def _set_cover(self, pairs: list[int]) -> list[int]:
        """Holes in the footprints, which a delay leaves, can defeat the greedy choice."""
        from scipy.optimize import LinearConstraint, milp
        from scipy.sparse import csr_array

        rows, columns = np.unique(np.add.outer(pairs, self.reads).ravel(), return_inverse=True)
        starts = len(self.reads) * np.arange(len(pairs) + 1)
        covered = LinearConstraint(csr_array((np.ones(len(columns)), columns, starts)), lb=1)
        ones = np.ones(len(rows))
        best = milp(ones, integrality=ones, constraints=covered, options={"mip_rel_gap": 0})
        return list(rows[best.x > 0.5].tolist())
