"""The set of Θ = base + Σ θₖ·Eₖ, as the parameters θ range over a set of their own."""

from collections.abc import Callable

import numpy as np

from setmember.arrays import EPSILON, Array
from setmember.engine.solving.solver import Solver
from setmember.model.linear_map import LinearMap
from setmember.sets.theta_set import Extremes, ThetaSet


class Image(ThetaSet):
    def __init__(
        self,
        parameters: ThetaSet,
        mapping: LinearMap,
        outer: ThetaSet,
        reaches: Callable[[Array], bool],
    ) -> None:
        """
        Args:
            parameters: The set of θ, as 1×K matrices.
            mapping: From θ to Θ.
            outer: A set that holds this one, and knows the rounding and the sensor noise.
            reaches: Whether some member θ gives this Θ.
        """
        self._parameters, self._mapping, self._outer = parameters, mapping, outer
        self._reaches, self.shape = reaches, mapping.base.shape
        self._columns = mapping.matrices.reshape(len(mapping.matrices), -1).T

    def support(self, directions: Array) -> Array:
        return self.extremes(directions).values

    def extremes(self, directions: Array) -> Extremes:
        flat = directions.reshape(len(directions), len(self._columns))
        base = self._mapping.base.ravel()
        values, points = self._parameters.extremes((flat @ self._columns)[:, None])
        # The sums of products above and below are rounded.
        sizes = np.abs(flat) @ np.abs(base) + np.abs(values)
        values = values + flat @ base + (flat != 0).sum(axis=1) * EPSILON * sizes
        return Extremes(values, None if points is None else self._moves(points))

    def contains(self, theta: Array) -> bool:
        return self._reaches(theta)

    def bounds(self) -> tuple[Array, Array]:
        known, base = ~self._mapping.matrices.any(axis=0), self._mapping.base
        lower, upper = super().bounds()
        return np.where(known, base, lower), np.where(known, base, upper)

    def row_axes(self, row: int) -> Array:
        axes: Array = self._mapping.matrices[:, row].T @ self._parameters.row_axes(0)
        return axes

    def rounding(self, X: Array) -> Array | float:
        return self._outer.rounding(X)

    def reading_error(self) -> Array:
        return self._outer.reading_error()

    def using(self, solver: Solver) -> "Image":
        return Image(self._parameters.using(solver), self._mapping, self._outer, self._reaches)

    def halfspaces(self) -> tuple[Array, Array]:
        """Those of θ, and two opposite ones for each direction in which Θ cannot move."""
        if not self._one_to_one():
            return super().halfspaces()
        G, g = self._parameters.halfspaces()
        fixed = np.linalg.qr(self._columns, mode="complete")[0][:, len(self._columns.T) :].T
        normals = np.vstack([G @ np.linalg.pinv(self._columns), fixed, -fixed])
        return normals, np.pad(g, (0, 2 * len(fixed))) + normals @ self._mapping.base.ravel()

    def vertices(self) -> Array:
        if not self._one_to_one():
            return super().vertices()
        return self._mapping.base + self._moves(self._parameters.vertices())

    def sample(self, count: int, rng: "np.random.Generator") -> Array:
        """Uniform in θ."""
        return self._mapping.base + self._moves(self._parameters.sample(count, rng))

    def _moves(self, parameters: Array) -> Array:
        return np.tensordot(parameters[:, 0], self._mapping.matrices, 1)

    def _one_to_one(self) -> bool:
        return bool(np.linalg.matrix_rank(self._columns) == len(self._columns.T))
