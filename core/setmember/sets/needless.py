"""Two tests for the samples that a box round the set cannot rule out, as under a loose W.

Each is first tried on a few samples, and runs on them all only if it drops enough to pay.
"""

from collections.abc import Callable, Generator
from typing import TypeVar

import numpy as np

from setmember.arrays import Array, largest
from setmember.engine.blocks.block import Enclosure
from setmember.engine.tolerances import BROKEN
from setmember.geometry.inside import surely_inside
from setmember.sets.support import Support

_Result = TypeVar("_Result")
Steps = Generator[None, None, _Result]
"""Work that pauses after each short step, so that it can be spread over many updates."""

# The hull of the faces nearest the centre stands in for that of all. More cost more than they find.
_CORNERS_PER_UNKNOWN = 32
# In half-widths: a constraint this near the set touches it.
_TOUCHING = 2 * BROKEN
# So many constraints make one step.
_PER_STEP = 1024
# Each trial is a number of samples, and the share of them that must go for the test to go on.
_HULL_TRIALS = ((128, 1 / 3),)
# A linear program costs as much as thirty hull tests, so it waits for a far larger gain.
_PROGRAM_TRIALS = ((8, 3 / 4), (64, 7 / 8))


class Candidates:
    """One block's constraints that may bound its set, as G z <= upper."""

    def __init__(self, support: Support, box: Enclosure, extremes: Array, keys: Array) -> None:
        """`extremes` are the members that touch the sides of `box`."""
        constraints = support.block.keyed(keys).at_scale(support.session.scale).one_sided()
        reach = constraints.G @ box.middle + np.abs(constraints.G) @ box.radii
        self._G, _, self._upper, _, keys = constraints.take(reach >= constraints.upper - _TOUCHING)
        self.samples = keys // support.block.faces
        """The sample of each constraint."""
        self._support = support
        # Of three guesses at a centre, the deepest; the last is least squares.
        guesses = np.array(
            [extremes.sum(axis=0) / max(len(extremes), 1), box.middle, 0 * box.middle]
        )
        slacks = self._upper - guesses @ self._G.T
        deepest = slacks.min(axis=1, initial=np.inf).argmax()
        centre, slack = guesses[deepest], slacks[deepest]
        # At an ordinary vertex, as many constraints meet as there are unknowns.
        meeting = (np.abs(extremes @ self._G.T - self._upper) <= _TOUCHING).sum(axis=1)
        self.tied = bool((slack <= _TOUCHING).any() or (meeting > 2 * len(centre)).any())
        """True if many constraints touch the set without bounding it, which neither test sees."""
        # About the centre, in units that put the set within the unit cube, each reads a @ z <= 1.
        self._points = self._G * (np.abs(box.middle - centre) + box.radii) / slack[:, None]
        lengths = np.einsum("ij,ij->i", self._points, self._points)
        self._corners = self._points[largest(lengths, 0.0, _CORNERS_PER_UNKNOWN * len(centre))]

    def implied_by_hull(self, rows: Array) -> Array:
        return surely_inside(self._points[rows], self._corners)

    def implied_by_program(self, rows: Array) -> Array:
        implied = self.implied_by_hull(rows)
        rest = rows[~implied]
        implied[~implied] = self._support.of(self._G[rest]).values < self._upper[rest] - _TOUCHING
        return implied


Test = Callable[[Candidates, Array], Array]
"""Flags those of a block's constraints that hold strictly all over its set."""


def without_needless(blocks: list[Candidates], samples: Array, enough: int) -> Steps[Array]:
    """Those of `samples`, which are in order, that no test was worth running on or could drop."""
    end = int(samples[-1]) + 1
    for test, trials in (
        (Candidates.implied_by_hull, _HULL_TRIALS),
        (Candidates.implied_by_program, _PROGRAM_TRIALS),
    ):
        if len(samples) <= enough:
            break
        for count, least_share in (*trials, (len(samples), 0)):
            tried = samples[:: max(len(samples) // count, 1)]
            dropped = yield from _needless(test, blocks, tried, end)
            if len(dropped) < least_share * len(tried):
                break
        samples = np.setdiff1d(samples, dropped, assume_unique=True)
    return samples


def _needless(test: Test, blocks: list[Candidates], samples: Array, end: int) -> Steps[Array]:
    """Those of `samples` whose constraints all pass. One that fails spares the later blocks."""
    passing = np.zeros(end, dtype=bool)
    passing[samples] = True
    for block in blocks:
        rows = np.flatnonzero(passing[block.samples])
        for start in range(0, len(rows), _PER_STEP):
            some = rows[start : start + _PER_STEP]
            passing[block.samples[some[~test(block, some)]]] = False
            yield
    return np.flatnonzero(passing)
