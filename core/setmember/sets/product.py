"""The product of sets: each holds some rows of Θ, and no row says anything of another's."""

import itertools
from collections.abc import Sequence

import numpy as np

from setmember.arrays import Array
from setmember.engine.solving.solver import Solver
from setmember.model.errors import InputError
from setmember.sets.theta_set import Extremes, ThetaSet

MOST_VERTICES = 200_000
"""A longer list would take seconds to make, and be of no use."""


class Product(ThetaSet):
    def __init__(self, factors: Sequence[ThetaSet]) -> None:
        """Θ stacks a member of each of `factors`, in order."""
        self._factors = [each for factor in factors for each in factor.factors()]
        ends = list(itertools.accumulate(factor.shape[0] for factor in self._factors))
        self._spans = list(zip(self._factors, map(slice, [0, *ends], ends), strict=True))
        self._by_row = [(each, row) for each in self._factors for row in range(each.shape[0])]
        self.shape = ends[-1], self._factors[0].shape[1]

    def support(self, directions: Array) -> Array:
        total: Array = np.sum([each.support(directions[:, rows]) for each, rows in self._spans], 0)
        return total

    def contains(self, theta: Array) -> bool:
        return all(factor.contains(theta[rows]) for factor, rows in self._spans)

    def extremes(self, directions: Array) -> Extremes:
        found = [factor.extremes(directions[:, rows]) for factor, rows in self._spans]
        points = [each.points for each in found if each.points is not None]
        values = np.sum([each.values for each in found], axis=0)
        return Extremes(values, np.concatenate(points, 1) if len(points) == len(found) else None)

    def row_support(self, row: int, directions: Array) -> Array:
        factor, own_row = self._by_row[row]
        return factor.row_support(own_row, directions)

    def row_axes(self, row: int) -> Array:
        factor, own_row = self._by_row[row]
        return factor.row_axes(own_row)

    def bounds(self) -> tuple[Array, Array]:
        lower, upper = zip(*(factor.bounds() for factor in self._factors), strict=True)
        return np.concatenate(lower), np.concatenate(upper)

    def factors(self) -> list[ThetaSet]:
        return list(self._factors)

    def rounding(self, X: Array) -> Array:
        rounding = np.empty((self.shape[0], X.shape[1]))
        for factor, rows in self._spans:
            rounding[rows] = factor.rounding(X)
        return rounding

    def reading_error(self) -> Array:
        return np.concatenate([factor.reading_error() for factor in self._factors])

    def using(self, solver: Solver) -> "Product":
        return Product([factor.using(solver) for factor in self._factors])

    def halfspaces(self) -> tuple[Array, Array]:
        from scipy.linalg import block_diag

        normals, limits = zip(*(factor.halfspaces() for factor in self._factors), strict=True)
        return block_diag(*normals), np.concatenate(limits)

    def vertices(self) -> Array:
        corners, count = [], 1
        for factor in self._factors:
            corners.append(factor.vertices())
            count *= len(corners[-1])
            if count > MOST_VERTICES:
                raise InputError(
                    f"The set has over {MOST_VERTICES:,} vertices, since every vertex of one row "
                    "of Θ pairs with those of the others; use row(i).vertices() or halfspaces()."
                )
        choices = np.indices([len(each) for each in corners]).reshape(len(corners), -1)
        return np.concatenate([each[pick] for each, pick in zip(corners, choices, strict=True)], 1)

    def sample(self, count: int, rng: "np.random.Generator") -> Array:
        return np.concatenate([factor.sample(count, rng) for factor in self._factors], axis=1)
