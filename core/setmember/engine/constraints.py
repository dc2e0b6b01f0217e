"""Linear constraints on the coordinates z, and a candidate answer to them."""

from typing import Any, NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.engine.tolerances import FREE_REACH

# The rounding of a weighted sum of limits, as a share of its terms.
_SUM_ROUNDING = 1e-15
# Along a free direction multipliers must cancel, to these shares of their terms along it and of
# their largest term along any. What is left is then taken for rounding.
_CANCELLED, _CANCELLED_OVERALL = 1e-9, 1e-12


class Constraints(NamedTuple):
    """lower <= G z <= upper, in half-widths of W widened by the allowance."""

    G: Array
    lower: Array
    upper: Array
    growth: Array
    """How far each limit moves when W's scale grows by one."""
    keys: Array
    """sample · faces + face; negative for a constraint of no sample, such as a prior's."""

    @property
    def fixed(self) -> Array:
        """Flags the constraints that come from no sample."""
        return self.keys < 0

    def take(self, chosen: Any) -> "Constraints":
        return Constraints(*(field[chosen] for field in self))

    def join(self, *others: "Constraints") -> "Constraints":
        return Constraints(*map(np.concatenate, zip(self, *others, strict=True)))

    def at_scale(self, scale: float) -> "Constraints":
        """The same constraints for W grown by the factor `scale`."""
        if scale == 1:
            return self
        extra = (scale - 1) * self.growth
        return self._replace(lower=self.lower - extra, upper=self.upper + extra)

    def excess(self, z: Array) -> Array:
        """By how much `z` breaks each constraint."""
        values = self.G.dot(z)
        excess: Array = np.maximum(values - self.upper, self.lower - values)
        return excess

    def one_sided(self) -> "Constraints":
        """The same constraints with upper limits only: the upper ones, then the lower, negated."""
        both = self.join(self._replace(G=-self.G, upper=-self.lower))
        both = both.take(both.upper < np.inf)
        return both._replace(lower=np.full(len(both.G), -np.inf))

    def proved_bounds(
        self, directions: Array, active: Array, weights: Array, radius: float, free: Array
    ) -> Array:
        """Upper bounds on each direction @ z, under these constraints and ‖z[~free]‖ <= radius.

        `weights` has a row of multipliers for each direction, on the constraints `active`: one
        list, or one for each. Any multipliers give a valid bound, so their source need not be
        trusted: what they fail to explain of a direction is paid for by the radius.
        """
        G, sizes = self.G[active], np.abs(weights)
        limits = np.where(weights > 0, self.upper[active], self.lower[active])
        limits[weights == 0] = 0.0
        leftover = np.abs(directions - _combined(weights, G))
        values: Array = (weights * limits + _SUM_ROUNDING * sizes * (np.abs(limits) + 1)).sum(1)
        values += radius * np.sqrt((leftover * leftover) @ ~free)
        if free.any():
            terms = np.abs(directions) + _combined(sizes, np.abs(G))
            rounding = _CANCELLED * terms + _CANCELLED_OVERALL * terms.max(axis=1, keepdims=True)
            values += FREE_REACH * (leftover @ free)
            values[(leftover > rounding)[:, free].any(axis=1)] = np.inf
        values[np.isnan(values)] = np.inf
        return values


def _combined(weights: Array, G: Array) -> Array:
    rows: Array = weights @ G if G.ndim == 2 else np.einsum("ki,kij->kj", weights, G)
    return rows


def fixed_constraints(G: Array, lower: Array, upper: Array) -> Constraints:
    """Constraints that come from no sample, and so do not move with W's scale."""
    return Constraints(G, lower, upper, np.zeros(len(G)), -1 - np.arange(len(G)))


class Candidate(NamedTuple):
    """What a solve on some of the constraints found."""

    x: Array
    """One point z, or a row for each of several objectives."""
    scale: float = 1.0
    """The factor on W within which the samples must lie."""
    multipliers: Array | None = None
    """Positive where an upper limit holds x back, and negative for a lower one."""
    constraints: Constraints | None = None
    """Those of the multipliers, at W's own scale, for whoever proves a bound with them."""
