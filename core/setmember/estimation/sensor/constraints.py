"""Linear constraints that every Θ which fits the readings must obey."""

from typing import NamedTuple

import numpy as np

from setmember.arrays import EPSILON, Array
from setmember.model.box import Box
from setmember.model.mode_data import ModeData
from setmember.model.prior import Prior

UNIT_NOISE = Box([1.0])
"""The noise set that goes with `Constraints.as_samples`."""
# Covers the rounding of the bounds themselves, which are sums of up to a million terms.
_PADDING = 1 + 1e-9
_LEAST_BOUND = 1e-200


class Constraints(NamedTuple):
    """|y − G @ theta| <= bound, where theta is some rows of Θ, flattened."""

    G: Array
    y: Array
    bound: Array
    first: Array
    last: Array
    """The samples that each constraint sums, ends included; −1 if it follows from others."""

    @classmethod
    def between(cls, directions: Array, lower: Array, upper: Array) -> "Constraints":
        """lower <= directions @ theta <= upper, wherever both limits are finite."""
        finite = np.isfinite(upper - lower)
        lower, upper, none = lower[finite], upper[finite], np.full(np.count_nonzero(finite), -1)
        room = 2 * EPSILON * np.maximum(np.abs(lower), np.abs(upper))
        half = np.abs(upper - lower) / 2 + room
        return cls(directions[finite], (lower + upper) / 2, half, none, none)

    def join(self, *others: "Constraints") -> "Constraints":
        return Constraints(*map(np.concatenate, zip(self, *others, strict=True)))

    def padded(self, unknowns: int) -> "Constraints":
        """With further unknowns, up to so many, that these constraints say nothing of."""
        return self._replace(G=np.pad(self.G, ((0, 0), (0, unknowns - self.G.shape[1]))))

    def take(self, chosen: Array) -> "Constraints":
        return Constraints(*(field[chosen] for field in self))

    def as_samples(self, prior: Prior | None) -> ModeData:
        """Samples of a model with one output and the noise set UNIT_NOISE."""
        # Without a bound to speak of, a constraint only pins a known entry, as the prior does.
        usable = self.bound > _LEAST_BOUND
        weights = np.divide(1, self.bound * _PADDING, np.zeros(len(self.y)), where=usable)
        X, Y = np.ascontiguousarray(self.G.T) * weights, self.y[None] * weights
        return ModeData(X, Y, prior, EPSILON)
