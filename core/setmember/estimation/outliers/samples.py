"""One mode's samples under a given W, as the search for outliers cuts and judges them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.engine.rounding import allowance, allowance_rate
from setmember.model.errors import Label
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet
from setmember.sets.exact import ExactSet, set_of_samples

INSIDE = 1 + 1e-7
"""A gauge up to this is inside W: it covers the tolerance to which estimates are verified."""
AMPLE = 4.0
"""So many rounding allowances also cover those of a somewhat larger Θ."""


class Samples(NamedTuple):
    label: Label
    data: ModeData
    noise: NoiseSet

    @property
    def count(self) -> int:  # type: ignore[override]
        return int(self.data.X.shape[1])

    @property
    def pairs(self) -> Array:
        """The step t of each sample."""
        return np.arange(self.count) if self.data.rows is None else self.data.rows

    @property
    def scale(self) -> Array | float:
        return 1.0 if self.data.scale is None else self.data.scale

    def take(self, chosen: Array) -> "Samples":
        """`chosen` holds indices or flags."""
        indices = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return self._replace(data=self.data.take(indices))

    def without(self, pairs: Iterable[int]) -> "Samples":
        return self.take(~np.isin(self.pairs, np.fromiter(pairs, int)))

    def residuals(self, theta: Array) -> Array:
        """y − Θx about W's centre, d×n."""
        residuals: Array = self.data.Y - theta @ self.data.X
        return residuals - self.noise.centre[:, None] * self.scale

    def rounding(self, theta: Array) -> Array:
        """d×n: the rounding allowance of each residual under `theta`."""
        data = self.data
        rate = allowance_rate(len(data.X), data.precision)
        return allowance(rate, np.abs(theta), data.X, data.Y)

    def gauges(self, theta: Array, allowances: float = 1.0) -> Array:
        """The factor on W that each sample needs under `theta`, after its allowances."""
        residuals = self.residuals(theta)
        room = allowances * self.rounding(theta)
        beyond = np.sign(residuals) * (np.abs(residuals) - room).clip(0)
        gauges = self.noise.gauge((beyond / self.scale).T + self.noise.centre)
        return np.nan_to_num(gauges, nan=np.inf)

    def broken(self, theta: Array) -> Array:
        """The pairs that `theta` surely does not explain."""
        if self.noise.independent_outputs:
            return self.pairs[self.gauges(theta, AMPLE) > INSIDE]
        # In a slanted W, rounding may help by moving an output away from the centre.
        steps, centre = np.diag(self.noise.half_width), self.noise.centre
        worst = np.maximum(self.noise.gauge(centre + steps), self.noise.gauge(centre - steps))
        room = (worst / self.noise.half_width) @ (AMPLE * self.rounding(theta) / self.scale)
        return self.pairs[self.gauges(theta, 0.0) > INSIDE + room]

    def fittable(self) -> ModeData:
        """The data, or in place of no samples one that says nothing."""
        if self.count:
            return self.data
        X, Y = np.zeros((len(self.data.X), 1)), self.noise.centre[:, None]
        return ModeData(X, Y, self.data.prior, self.data.precision, np.array([-1]))

    def exact_set(self, member: Array | None = None) -> ExactSet:
        return set_of_samples(self.fittable(), self.noise, self.label, member)
