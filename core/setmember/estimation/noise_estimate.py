"""What is known about an estimated noise bound."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, largest
from setmember.engine.prepared import Prepared
from setmember.engine.smallest_scale import SmallestScale
from setmember.estimation.noise_bound import Bound, samples_needed, smallest_bounds
from setmember.model.layout import Layout
from setmember.model.mode_data import ModeData

_MOST_DROPPED = 3
_SUSPECTS = 3


class Outliers(NamedTuple):
    """A few rows on which an output's bound rests."""

    output: int
    rows: list[int]
    """The user's rows, to pass to `Problem.without`."""
    smallest: float
    """The smallest bound that fits without them."""


@dataclass(eq=False, repr=False)
class NoiseEstimate:
    _found: Bound
    _prepared: Prepared
    _layout: Layout

    @property
    def smallest(self) -> Array:
        """Per output, the smallest bound that fits the data."""
        return self._found.smallest.copy()

    @property
    def bound(self) -> Array:
        """Per output, the bound in use: the smallest plus the margin."""
        return self._found.bound.copy()

    def widened(self, factor: float) -> "NoiseEstimate":
        return replace(self, _found=self._found._replace(bound=factor * self._found.bound))

    @property
    def setters(self) -> list[list[int]]:
        """Per output, the user's rows of the few samples that set the smallest bound."""
        minimax = self._found.minimax
        return [
            self._prepared.data.user_rows(minimax.setters(j)) for j in range(len(minimax.scales))
        ]

    @cached_property
    def outliers(self) -> list[Outliers]:
        """For each output whose bound would shrink a lot without up to three rows, those rows."""
        with np.errstate(all="ignore"):
            found = (self._outliers(j) for j in range(len(self._found.bound)))
            return [each for each in found if each is not None]

    def _outliers(self, output: int) -> Outliers | None:
        whole = self._prepared.data.of_outputs(slice(output, output + 1))
        regressors, reads = self._layout.regressors, self._layout.reads
        if self._prepared.count < 2 * samples_needed(regressors):
            return None
        # The search runs on the samples with large residuals, and its result is confirmed on all.
        minimax, most = self._found.minimax, 100 + 20 * regressors
        gauges = (
            minimax.prepared.gauges(theta)[output]
            for theta in (minimax.theta, minimax.prepared.origin)
        )
        at_minimax, at_origin = gauges
        near = np.union1d(largest(at_minimax, -np.inf, most), largest(at_origin, -np.inf, most))
        pool = whole.take(near)
        size = dict(zip(whole.user_rows(near), at_origin[near], strict=True))
        dropped: list[int] = []
        found: Outliers | None = None
        fit = smallest_bounds(pool)
        # What counts as "a lot" for one row: 25% of 100 samples, whose extremes lie far apart
        # anyway, falling to 12% of many.
        share = 0.88 - 13 / self._prepared.count
        for _ in range(_MOST_DROPPED):
            setters = fit.prepared.data.user_rows(fit.setters(0))
            suspects = sorted(setters, key=lambda row: -size[row])[:_SUSPECTS]
            rows = [row + step for row in suspects for step in reversed(reads[-2:])]
            tries = {row: smallest_bounds(_without(pool, [*dropped, row], reads)) for row in rows}
            if not tries:
                break
            row, fit = min(tries.items(), key=lambda item: _bound(item[1]))
            dropped.append(row)
            # Beyond a first find, each further row must shrink the bound a lot by itself.
            before = found or Outliers(output, [], self._found.smallest[output])
            limit = share ** (len(dropped) - len(before.rows)) * before.smallest
            if _bound(fit) < limit:
                confirmed = _bound(smallest_bounds(_without(whole, dropped, reads)))
                found = Outliers(output, sorted(dropped), confirmed) if confirmed < limit else found
        return found

    def __repr__(self) -> str:
        return (
            f"<NoiseEstimate: bound {self.bound}, where the smallest that fits is {self.smallest}>"
        )


def _without(data: ModeData, rows: list[int], reads: list[int]) -> ModeData:
    samples = np.arange(data.X.shape[1])
    readers = np.subtract.outer(rows, reads)
    return data.take(samples[~np.isin(data.user_rows(samples), readers)])


def _bound(minimax: SmallestScale) -> float:
    return minimax.scales[0] * float(minimax.prepared.noise.half_width[0])
