"""Noise in an ellipsoid."""

from typing import Any, Self

import numpy as np

from setmember.arrays import Array, norms, read_only
from setmember.model.checks import finite_array, positive_number
from setmember.model.errors import InputError
from setmember.model.labels import column_names, in_order_of
from setmember.model.noise import NoiseSet
from setmember.model.noise_geometry import Geometry

# As a correlation: an S that was printed and read back may be this far from symmetric.
_ASYMMETRY = 1e-6
# A smaller eigenvalue of the correlation matrix cannot be told from zero.
_FLAT = 1e-14


class Ellipsoid(NoiseSet):
    """w' S⁻¹ w <= 1, for a symmetric positive definite S."""

    def __init__(self, S: Any) -> None:
        self.labels = column_names(S) if hasattr(S, "columns") else None
        S = in_order_of(S, self.labels, "The index of S")
        self.S = read_only(np.atleast_2d(finite_array(S, "S")))
        if self.S.ndim != 2 or not self.S.size or self.S.shape[0] != self.S.shape[1]:
            raise InputError(f"An Ellipsoid needs a square matrix S, not shape {self.S.shape}.")
        flat = InputError("The noise ellipsoid is flat or empty: S must be positive definite.")
        if (self.S.diagonal() <= 0).any():
            raise flat
        self.half_width = self.upper = read_only(np.sqrt(self.S.diagonal()))
        self.lower, self.centre = read_only(-self.upper), read_only(np.zeros(len(self.S)))
        correlation = self.S / self.half_width / self.half_width[:, None]
        if np.abs(correlation - correlation.T).max() > _ASYMMETRY:
            raise InputError("An Ellipsoid's matrix S must be symmetric.")
        correlation = (correlation + correlation.T) / 2
        if np.linalg.eigvalsh(correlation)[0] < _FLAT:
            raise flat
        self._root = np.linalg.cholesky(correlation)
        self.rounder = read_only(np.linalg.inv(self._root))
        """W is ‖rounder @ (w / half_width)‖ <= 1."""

    @property
    def geometry(self) -> Geometry:
        return Geometry(self.rounder[:0], self.rounder)

    def scaled(self, factor: float) -> Self:
        return self._labelled(type(self)(self.S * positive_number(factor, "factor") ** 2))

    def reach(self, directions: Array) -> Array:
        return norms(directions * self.half_width @ self._root)

    def _sample(self, count: int, rng: "np.random.Generator") -> Array:
        size = len(self.S)
        ball = rng.standard_normal((count, size))
        ball *= (rng.random(count) ** (1 / size) / norms(ball))[:, None]
        points: Array = ball @ self._root.T * self.half_width
        return points

    def _reordered(self, order: Array) -> Self:
        return type(self)(self.S[np.ix_(order, order)])

    def _gauge(self, centred: Array) -> Array:
        return norms(centred / self.half_width @ self.rounder.T)

    def definition(self) -> dict[str, Array]:
        return {"S": self.S}
