"""The union of sets of the same shape. It need not be convex."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from setmember.arrays import Array
from setmember.engine.solving.solver import Solver
from setmember.sets.theta_set import ThetaSet


class Union(ThetaSet):
    def __init__(self, parts: Sequence[ThetaSet]) -> None:
        self._parts, self.shape = parts, parts[0].shape

    def support(self, directions: Array) -> Array:
        largest: Array = np.max([part.support(directions) for part in self._parts], axis=0)
        return largest

    def row_support(self, row: int, directions: Array) -> Array:
        largest: Array = np.max([part.row_support(row, directions) for part in self._parts], axis=0)
        return largest

    def bounds(self) -> tuple[Array, Array]:
        lower, upper = zip(*(part.bounds() for part in self._parts), strict=True)
        return np.min(lower, axis=0), np.max(upper, axis=0)

    def contains(self, theta: Array) -> bool:
        return any(part.contains(theta) for part in self._parts)

    def using(self, solver: Solver) -> "Union":
        return Union([part.using(solver) for part in self._parts])

    def row_axes(self, row: int) -> Array:
        return self._parts[0].row_axes(row)

    def reading_error(self) -> Array:
        largest: Array = np.max([part.reading_error() for part in self._parts], axis=0)
        return largest

    def rounding(self, X: Array) -> Array | float:
        largest: Array | float = reduce(np.maximum, [part.rounding(X) for part in self._parts])
        return largest
