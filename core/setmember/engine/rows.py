"""Linear constraints on z, and a candidate answer to them."""

from typing import Any, NamedTuple

import numpy as np

from setmember.arrays import Array

FIXED = -1
"""The key of a row that comes from no sample, such as a prior's."""


class Rows(NamedTuple):
    """lower <= G z <= upper, in half-widths of W widened by the allowance."""

    G: Array
    lower: Array
    upper: Array
    reach: Array
    """How far each limit moves when W's scale grows by one."""
    keys: Array
    """sample · facets + facet, or FIXED."""

    def take(self, chosen: Any) -> "Rows":
        return Rows(*(field[chosen] for field in self))

    def join(self, *others: "Rows") -> "Rows":
        return Rows(*map(np.concatenate, zip(self, *others, strict=True)))

    def at_scale(self, scale: float) -> "Rows":
        if scale == 1:
            return self
        extra = (scale - 1) * self.reach
        return self._replace(lower=self.lower - extra, upper=self.upper + extra)

    def excess(self, z: Array) -> Array:
        """By how much `z` breaks each row."""
        values = self.G.dot(z)
        excess: Array = np.maximum(values - self.upper, self.lower - values)
        return excess

    def one_sided(self) -> "Rows":
        """The same constraints with upper limits only."""
        both = self.join(self._replace(G=-self.G, upper=-self.lower))
        both = both.take(both.upper < np.inf)
        return both._replace(lower=np.full(len(both.G), -np.inf))

    def bound(self, direction: Array, multipliers: Array, radius: float, free: Array) -> float:
        """A proved upper bound on direction @ z over these rows and ‖z[~free]‖ <= radius.

        Any multipliers give a valid bound, so the solver that found them need not be trusted.
        """
        used = np.flatnonzero(multipliers)
        weights, G = multipliers[used], self.G[used]
        limits = np.where(weights > 0, self.upper[used], self.lower[used])
        leftover = np.abs(direction - weights @ G)
        terms = np.abs(direction) + np.abs(weights) @ np.abs(G)
        if (leftover[free] > 1e-9 * terms.max(initial=0.0)).any():
            return np.inf
        rounding = 1e-15 * (np.abs(weights) @ (np.abs(limits) + 1))
        value = weights @ limits + radius * np.linalg.norm(leftover[~free]) + rounding
        return float(value) if value > -np.inf else np.inf


def fixed_rows(G: Array, lower: Array, upper: Array) -> Rows:
    return Rows(G, lower, upper, np.zeros(len(G)), np.full(len(G), FIXED))


class Trial(NamedTuple):
    """What a solve on the working set found."""

    x: Array
    """One point z, or a row for each of several objectives."""
    scale: float = 1.0
    """The factor on W within which the samples must lie."""
    rows: Rows | None = None
    multipliers: Array | None = None


def largest(values: Array, floor: float, most: int) -> Array:
    """Indices of the `most` largest values above `floor`."""
    chosen = (values > floor).nonzero()[0]
    if len(chosen) > most:
        everything = len(chosen) == len(values)
        best = np.argpartition(values if everything else values[chosen], -most)[-most:]
        chosen = np.sort(chosen[best])
    return chosen
