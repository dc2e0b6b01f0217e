"""The set of every Θ that explains all but k of the user's rows, and a Θ that does."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from setmember.arrays import Array
from setmember.estimation.outliers.certain import Budget, Explained, spend_on_suspects
from setmember.estimation.outliers.footprints import Footprints
from setmember.estimation.outliers.samples import Samples
from setmember.estimation.outliers.search import (
    Exhaustive,
    Undecided,
    explain_most,
    explain_without,
)
from setmember.estimation.outliers.spare import MOST_PROGRAMS, spare_set
from setmember.model.errors import InconsistentData, InputError, Label
from setmember.model.text import counted, listed, rounded_up
from setmember.sets.theta_set import ThetaSet


class TooManyOutliers(InconsistentData):
    """No Θ explains all but `budget` rows. `needed` rows would do, and so would `scale` times W.

    The `samples` are those that were found broken or in conflict, given the others.
    """

    def __init__(
        self, mode: Label, samples: Sequence[int], scale: float, budget: int, needed: int
    ) -> None:
        super().__init__(mode, samples, scale)
        self.budget, self.needed = budget, needed
        self.args = (
            f"No Θ explains all but {counted(budget, 'row')}: see samples "
            f"{listed(list(map(str, self.samples)), 30)}. outliers={needed} would fit, and so "
            f"would {rounded_up(scale)} times W. A W that only just fits gives false intervals, so "
            "leave a margin.",
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.mode, self.samples, self.scale, self.budget, self.needed)


def explain_within(
    modes: list[Samples], budget: int, footprints: Footprints
) -> tuple[list[Explained], Budget]:
    """A Θ for each mode, which together break at most `budget` rows, and what is proved of those.

    Raises InconsistentData if it is proved that there are none.
    """
    explained = [explain_most(samples, budget, footprints) for samples in modes]
    proved = spend_on_suspects(explained, budget, footprints)
    if (needed := _rows_needed(explained, footprints)) <= budget:
        return explained, proved
    if proved.spare < 0:
        raise _too_many(proved.certain, modes, explained, budget, footprints)
    thetas = [mode.theta for mode in explained]
    try:
        # Leaving out all that the certain rows may excuse can only make it easier to fit.
        rest = [samples.without(proved.excused) for samples in modes]
        search = Exhaustive(rest, thetas, footprints)
        if (rows := search.rows(proved.spare)) is None:
            conflicting = [*proved.certain, *search.conflicting]
            raise _too_many(conflicting, modes, explained, budget, footprints)
        excused = np.append(proved.excused, footprints.readers(rows))
        explained = [explain_without(samples, excused) for samples in modes]
        if _rows_needed(explained, footprints) > budget:
            search = Exhaustive(modes, thetas, footprints)
            if (rows := search.rows(budget)) is None:
                raise _too_many([*search.conflicting], modes, explained, budget, footprints)
            explained = [explain_without(samples, footprints.readers(rows)) for samples in modes]
    except Undecided:
        raise InputError(
            f"Too many samples lie just outside W to decide whether {counted(budget, 'outlier')} "
            f"can explain them; {needed:,} can, so allow that many, or a larger W."
        ) from None
    return explained, spend_on_suspects(explained, budget, footprints)


def _rows_needed(modes: list[Explained], footprints: Footprints) -> int:
    return len(footprints.fewest_rows(np.concatenate([mode.suspects.pairs for mode in modes])))


def _too_many(
    pairs: list[int],
    modes: list[Samples],
    explained: list[Explained],
    budget: int,
    footprints: Footprints,
) -> InconsistentData:
    suspects = np.concatenate([mode.suspects.pairs for mode in explained])
    gauges = np.concatenate([mode.suspects.gauges(mode.theta) for mode in explained])
    excused = footprints.readers(footprints.worst_rows(suspects, gauges, budget))
    scale = gauges[~np.isin(suspects, excused)].max(initial=1.0) * (1 + 1e-6)
    worst = max(modes, key=lambda samples: np.isin(pairs, samples.pairs).sum())
    needed = _rows_needed(explained, footprints)
    return TooManyOutliers(worst.label, sorted(set(pairs)), scale, budget, needed)


class BudgetedSet(ThetaSet):
    """One mode's set while some of the budget is spare: exact membership, enclosing bounds."""

    def __init__(
        self,
        samples: Samples,
        mode: Explained,
        budget: int,
        proved: Budget,
        footprints: Footprints,
        fitted: ThetaSet,
    ) -> None:
        """`fitted` is the exact set without the rows that the fit named, a part of this one."""
        self._fitted = fitted
        self._samples, self._budget, self._footprints = samples, budget, footprints
        self._elsewhere = np.setdiff1d(proved.certain, samples.pairs).astype(int)
        sound = mode.sound.without(proved.excused)
        self._enclosure = spare_set(sound, proved.spare, footprints, mode.theta, MOST_PROGRAMS)
        self._exact, self.shape = sound.exact_set(mode.theta), mode.theta.shape

    def support(self, directions: Array) -> Array:
        return self._enclosure.support(directions)

    def row_support(self, row: int, directions: Array) -> Array:
        return self._enclosure.row_support(row, directions)

    def bounds(self) -> tuple[Array, Array]:
        lower, upper = super().bounds()
        if (prior := self._samples.data.prior) is None:
            return lower, upper
        return lower.clip(prior.lower, prior.upper), upper.clip(prior.lower, prior.upper)

    def contains(self, theta: Array) -> bool:
        return self._within_budget(theta) or self._fitted.contains(theta)

    def _within_budget(self, theta: Array) -> bool:
        prior = self._samples.data.prior
        if prior is not None and not np.allclose(
            theta, theta.clip(prior.lower, prior.upper), 1e-8, 0
        ):
            return False
        broken = np.append(self._samples.broken(theta), self._elsewhere)
        if len(broken) > self._budget * len(self._footprints.reads):
            return False
        return len(self._footprints.fewest_rows(broken)) <= self._budget

    def row_axes(self, row: int) -> Array:
        return self._exact.row_axes(row)

    def rounding(self, X: Array) -> Array | float:
        return self._exact.rounding(X)
