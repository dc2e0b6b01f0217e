"""Linear constraints on z, and a candidate answer to them."""

from typing import Any, NamedTuple

import numpy as np

from setmember.arrays import Array

# A free coordinate of one moves Θ by about M, so this is far beyond what the guarantee covers.
FREE_REACH = 1e3


class Rows(NamedTuple):
    """lower <= G z <= upper, in half-widths of W widened by the allowance."""

    G: Array
    lower: Array
    upper: Array
    reach: Array
    """How far each limit moves when W's scale grows by one."""
    keys: Array
    """sample · facets + facet; negative for a row that comes from no sample, such as a prior's."""

    @property
    def fixed(self) -> Array:
        return self.keys < 0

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

    def bounds(
        self, directions: Array, active: Array, weights: Array, radius: float, free: Array
    ) -> Array:
        """Proved upper bounds on each direction @ z, over these rows and ‖z[~free]‖ <= radius.

        `weights` has a row of multipliers for each direction, on the rows `active`: one list, or
        one for each. Any multipliers give a valid bound, so their source need not be trusted.
        """
        G, sizes = self.G[active], np.abs(weights)
        limits = np.where(weights > 0, self.upper[active], self.lower[active])
        limits[weights == 0] = 0.0
        leftover = np.abs(directions - _combined(weights, G))
        values: Array = (weights * limits + 1e-15 * sizes * (np.abs(limits) + 1)).sum(axis=1)
        values += radius * np.sqrt((leftover * leftover) @ ~free)
        if free.any():
            terms = np.abs(directions) + _combined(sizes, np.abs(G))
            noise = 1e-9 * terms + 1e-12 * terms.max(axis=1, keepdims=True)
            values += FREE_REACH * (leftover @ free)
            values[(leftover > noise)[:, free].any(axis=1)] = np.inf
        values[np.isnan(values)] = np.inf
        return values


def _combined(weights: Array, G: Array) -> Array:
    rows: Array = weights @ G if G.ndim == 2 else np.einsum("ki,kij->kj", weights, G)
    return rows


def fixed_rows(G: Array, lower: Array, upper: Array) -> Rows:
    return Rows(G, lower, upper, np.zeros(len(G)), -1 - np.arange(len(G)))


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
