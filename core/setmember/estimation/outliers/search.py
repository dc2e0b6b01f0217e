"""Looks for few rows without which the rest of the samples fit. It proves nothing of the set."""

from collections.abc import Iterable
from itertools import count as counting

import numpy as np

from setmember.arrays import Array
from setmember.engine.coordinates.magnitude import NearlyDependent
from setmember.estimation.fit_mode import UNCHECKED, Settings, fit_mode
from setmember.estimation.outliers.certain import Explained, beyond_set
from setmember.estimation.outliers.footprints import Footprints
from setmember.estimation.outliers.robust_fit import robust_fit
from setmember.estimation.outliers.samples import INSIDE, Samples
from setmember.model.errors import InconsistentData

# The robust fit misses by less than this many √(p/n) half-widths.
_PILOT_ERROR = 6.0
# Each of these is a fit that fails, which takes some milliseconds.
_MOST_CONFLICTS, _MOST_RETURNS, _MOST_SEARCH_FITS = 200, 40, 1500
CENTRAL = Settings(point="minimax", check=False)


class Undecided(Exception):
    """The search ran out of patience."""


def explain_most(samples: Samples, budget: int, footprints: Footprints) -> Explained:
    """A Θ that breaks few of the samples; it gives up on a few more rows than `budget`."""
    spoilt = budget * len(footprints.reads)
    pilot = robust_fit(samples.data, spoilt, samples.noise.centre)
    gauges = samples.gauges(pilot)
    near = gauges <= 1 + _PILOT_ERROR * (len(samples.data.X) / samples.count) ** 0.5
    kept, limit = samples.take(near), 2.0
    # Outliers just outside W hide among the sound samples, and show only as conflicts.
    for conflicts in counting():
        try:
            theta = fit_mode(kept.fittable(), kept.noise, settings=CENTRAL).theta
            break
        except InconsistentData as conflict:
            kept = kept.without(conflict.samples)
        if conflicts >= min(budget, _MOST_CONFLICTS):
            # W may be far too small. Keep less and less of what the robust fit explains.
            limit = limit / 2 if limit > 0.1 else -1.0
            kept = kept.take(kept.gauges(pilot) <= limit)
    return _with_returns(samples, kept, theta)


def _with_returns(samples: Samples, kept: Samples, theta: Array) -> Explained:
    """Takes back the samples that some other Θ can explain as well, the nearest first."""
    gauges = samples.gauges(theta)
    sound = np.isin(samples.pairs, kept.pairs) | (gauges <= INSIDE)
    suspects = np.flatnonzero(~sound)
    nearest = suspects[np.argsort(gauges[suspects])[:_MOST_RETURNS]]
    if len(nearest):
        members, some = kept.exact_set(theta), samples.take(nearest)
        nearest = nearest[~beyond_set(Explained(theta, kept, some), members)]
    for suspect in nearest:
        if not sound[suspect]:
            trial = sound.copy()
            trial[suspect] = True
            try:
                theta = fit_mode(samples.take(trial).data, samples.noise, settings=CENTRAL).theta
            except (InconsistentData, NearlyDependent):
                continue
            sound = trial | (samples.gauges(theta) <= INSIDE)
    return Explained(theta, samples.take(sound), samples.take(~sound))


def explain_without(samples: Samples, pairs: Iterable[int]) -> Explained:
    """Split by a Θ that explains all but `pairs`, which is known to be possible."""
    kept = samples.without(pairs)
    theta = fit_mode(kept.fittable(), kept.noise, settings=CENTRAL).theta
    sound = np.isin(samples.pairs, kept.pairs) | (samples.gauges(theta) <= INSIDE)
    return Explained(theta, samples.take(sound), samples.take(~sound))


class Exhaustive:
    """One row of each conflict is wrong, so each is tried in turn."""

    def __init__(self, modes: list[Samples], thetas: list[Array], footprints: Footprints) -> None:
        """The rows that `thetas`, one for each mode, explain worst are tried first."""
        self._modes, self._footprints = modes, footprints
        self._tried: set[frozenset[int]] = set()
        self._fits = 0
        self._gauges: dict[int, float] = {}
        for samples, theta in zip(modes, thetas, strict=True):
            self._gauges |= zip(samples.pairs.tolist(), samples.gauges(theta).tolist(), strict=True)
        self.conflicting: set[int] = set()
        """Every pair that the search has found in a conflict."""

    def rows(self, budget: int, wrong: frozenset[int] = frozenset()) -> frozenset[int] | None:
        """`wrong` and at most `budget` more rows, without which all fits; or None if none do."""
        if wrong in self._tried:
            return None
        self._tried.add(wrong)
        conflicts = self._disjoint_conflicts(self._footprints.readers(wrong), budget)
        if not conflicts:
            return wrong
        if len(conflicts) <= budget:
            smallest = min(conflicts, key=len)
            options = self._footprints.rows_of(smallest).tolist()
            for row in sorted(options, key=self._suspicion, reverse=True):
                if (found := self.rows(budget - 1, wrong | {row})) is not None:
                    return found
        return None

    def _suspicion(self, row: int) -> float:
        return max(self._gauges.get(row - read, 0.0) for read in self._footprints.reads)

    def _disjoint_conflicts(self, excused: Array, most: int) -> list[list[int]]:
        """They share no row, so each needs a wrong row of its own. It stops past `most`."""
        conflicts: list[list[int]] = []
        for samples in self._modes:
            while len(conflicts) <= most and (conflict := self._conflict(samples.without(excused))):
                conflicts.append(conflict)
                sharing = self._footprints.readers(self._footprints.rows_of(conflict))
                excused = np.append(excused, sharing)
        self.conflicting.update(*conflicts)
        return conflicts

    def _conflict(self, samples: Samples) -> list[int]:
        self._fits += 1
        if self._fits > _MOST_SEARCH_FITS:
            raise Undecided
        try:
            fit_mode(samples.fittable(), samples.noise, settings=UNCHECKED)
        except InconsistentData as conflict:
            return conflict.samples
        return []
