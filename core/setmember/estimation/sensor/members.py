"""The enclosure as a set of matrices."""

import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.engine.points.nearest import Distance
from setmember.engine.rounding import allowance
from setmember.engine.solving.solver import Solver
from setmember.estimation.fit_mode import fit_mode
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.estimation.sensor.bounds import Bounds
from setmember.estimation.sensor.constraints import UNIT_NOISE
from setmember.estimation.sensor.pilot import Pilot
from setmember.model.errors import InconsistentData
from setmember.model.mode_data import ModeData
from setmember.model.prior import Prior
from setmember.sets.theta_set import Extremes, ThetaSet


class EnclosedRows(ThetaSet):
    """Some rows of Θ, whose constraints were written on them laid end to end."""

    def __init__(self, fit: ModeEstimate, rows: list[int], pilot: Pilot, bounds: Bounds) -> None:
        """`fit` is to the constraints, as samples of a model with one output."""
        self._flat, self.constraints = fit.set.members, fit.data
        self._rows, self._magnitude = rows, pilot.magnitude[rows]
        self._noise, self._sensor = bounds
        self._readings = pilot.readings
        self.shape = self._magnitude.shape

    def support(self, directions: Array) -> Array:
        return self._flat.support(self._flattened(directions))

    def extremes(self, directions: Array) -> Extremes:
        values, points = self._flat.extremes(self._flattened(directions))
        return Extremes(values, None if points is None else points.reshape(directions.shape))

    def contains(self, theta: Array) -> bool:
        return self._flat.contains(theta.reshape(1, -1))

    def using(self, solver: Solver) -> "EnclosedRows":
        other = copy.copy(self)
        other._flat = self._flat.using(solver)
        vars(other).pop("_bounds", None)
        return other

    def row_axes(self, row: int) -> Array:
        axes = np.split(self._flat.row_axes(0), self.shape[0])[row]
        return np.transpose(np.linalg.qr(axes.T, mode="r")) if axes.size else axes

    def bounds(self) -> tuple[Array, Array]:
        lower, upper = self._bounds
        return lower.reshape(self.shape).copy(), upper.reshape(self.shape).copy()

    def row(self, row: int) -> ThetaSet:
        return _Shadow(self, row)

    def rounding(self, X: Array) -> Array:
        largest = np.maximum(np.abs(self._noise.lower), np.abs(self._noise.upper)) + self._sensor
        rate = self._readings.rounding_rate
        return allowance(rate, 2 * self._magnitude, X, largest[self._rows, None])

    def reading_error(self) -> Array:
        noisy = self._sensor > 0
        gains = self._readings.state_part(np.abs(self.bounds()).max(axis=0)).sum(axis=2)
        error: Array = self._sensor[self._rows] + gains[:, noisy] @ self._sensor[noisy]
        return error

    def halfspaces(self) -> tuple[Array, Array]:
        return self._flat.halfspaces()

    def vertices(self) -> Array:
        return self._flat.vertices().reshape(-1, *self.shape)

    def sample(self, count: int, rng: "np.random.Generator") -> Array:
        return self._flat.sample(count, rng).reshape(count, *self.shape)

    @cached_property
    def _bounds(self) -> tuple[Array, Array]:
        return self._flat.bounds()

    def _flattened(self, directions: Array) -> Array:
        return directions.reshape(len(directions), *self._flat.shape)


class _Shadow(ThetaSet):
    """The values that one row takes, as the others range over the enclosure."""

    def __init__(self, whole: EnclosedRows, row: int) -> None:
        self._whole, self._row, self.shape = whole, row, (1, whole.shape[1])

    def support(self, directions: Array) -> Array:
        return self._whole.row_support(self._row, directions[:, 0])

    def extremes(self, directions: Array) -> Extremes:
        own = np.arange(self._whole.shape[0]) == self._row
        values, points = self._whole.extremes(directions * own[:, None])
        return Extremes(values, None if points is None else points[:, own])

    def contains(self, theta: Array) -> bool:
        data = self._whole.constraints
        prior = data.prior or Prior().sized(1, len(data.X))
        lower, upper = np.reshape([prior.lower, prior.upper], (2, *self._whole.shape))
        if ((theta < lower[self._row]) | (theta > upper[self._row])).any():
            return False
        lower[self._row] = upper[self._row] = theta[0]
        pinned = data._replace(prior=Prior(lower.reshape(1, -1), upper.reshape(1, -1)))
        try:
            fit_mode(pinned, UNIT_NOISE)
        except InconsistentData:
            return False
        return True

    def row_axes(self, row: int) -> Array:
        return self._whole.row_axes(self._row)

    def rounding(self, X: Array) -> Array:
        return self._whole.rounding(X)[[self._row]]

    def reading_error(self) -> Array:
        return self._whole.reading_error()[[self._row]]


class Group(NamedTuple):
    """Rows of Θ that share their filtered equations."""

    rows: list[int]
    theta: Array
    """Their estimate, flattened."""
    loss: Distance
    members: EnclosedRows
    fit: ModeEstimate
    """To the constraints, as samples of a model with one output."""
    sums: ModeData | None
    """Those of them that are filtered equations; None if the rows could not be bounded."""
