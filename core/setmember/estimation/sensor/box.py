"""Boxes round the entries of Θ that multiply readings, and the noise that they let through."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from setmember.arrays import EPSILON, Array
from setmember.estimation.sensor.constraints import Constraints

LEAST_RADIUS = 1e-100
"""That of a known entry, which must still lie strictly inside its box."""
# Shrinking stops when a round takes less than this share off the box's typical side.
_LEAST_GAIN = 0.05


class StateBox(NamedTuple):
    """For each row of Θ and each state, a box round the L entries that multiply its lags.

    On a slow plant the sum of those entries is known far better than their differences, so each
    box has orthonormal axes of its own.
    """

    axes: Array
    """rows×d×L×L, with an axis in each row of the last two."""
    middle: Array
    """rows×d×L, along the axes."""
    radius: Array

    @classmethod
    def of_errors(cls, entries: Array, spread: Array) -> "StateBox":
        """One standard error round `entries`, whose errors are `spread` times white noise."""
        variances, axes = np.linalg.eigh(spread @ spread.swapaxes(2, 3))
        axes = axes.swapaxes(2, 3)
        return cls(axes, np.einsum("jikl,jil->jik", axes, entries), np.abs(variances) ** 0.5)

    @property
    def centre(self) -> Array:
        """The middle as entries of Θ, indexed by its row, the state and the lag."""
        entries: Array = np.einsum("jik,jikl->jil", self.middle, self.axes)
        return entries

    def directions(self, regressors: int) -> Array:
        """Each axis as a linear function of the flattened rows of Θ."""
        rows, states, lags = self.middle.shape
        stack = np.zeros((rows, states, lags, rows, regressors))
        for j, i in np.ndindex(rows, states):
            stack[j, i, :, j, i : states * lags : states] = self.axes[j, i]
        return stack.reshape(-1, rows * regressors)

    def sides(self, regressors: int) -> Constraints:
        """The box as constraints on the flattened rows of Θ."""
        wide = self.radius > LEAST_RADIUS
        lower, upper = self.middle - self.radius, self.middle + self.radius
        return Constraints.between(
            self.directions(regressors)[wide.ravel()], lower[wide], upper[wide]
        )

    def is_nearly(self, larger: "StateBox") -> bool:
        shares = (self.radius + LEAST_RADIUS) / (larger.radius + LEAST_RADIUS)
        return bool(np.log(shares).mean() > np.log(1 - _LEAST_GAIN))

    def sliced(self, axis: int, count: int) -> Iterator["StateBox"]:
        """So many equal parts along one axis, counted as in `directions`."""
        ends = self.middle.flat[axis] + self.radius.flat[axis] * np.linspace(-1, 1, count + 1)
        for low, high in itertools.pairwise(ends):
            lower, upper = np.full((2, self.middle.size), [[-np.inf], [np.inf]])
            lower[axis], upper[axis] = low, high
            yield self.within(lower, upper)

    def within(self, lower: Array, upper: Array) -> "StateBox":
        """The part of the box between these flat limits along its axes."""
        low = np.maximum(self.middle - self.radius, lower.reshape(self.middle.shape))
        high = np.minimum(self.middle + self.radius, upper.reshape(self.middle.shape))
        # Room for the rounding of the middle, and of the axes' products.
        room = 8 * EPSILON * np.abs([low, high]).max(axis=(0, 3))[..., None]
        return StateBox(self.axes, (low + high) / 2, np.abs(high - low) / 2 + room)


class NoiseGain(NamedTuple):
    """For each filter and Θ in a box, |filtered sensor noise| <= level + tilt @ (Θ − centre)."""

    level: Array
    tilt: Array
    """A row for each filter, which multiplies the flattened rows of Θ."""
    at_centre: Array
    """tilt @ centre."""
    swing: Array
    """The most that the tilt adds or takes away within the box."""


class SensorPaths:
    """How each v reaches each filtered residual: its coefficient is affine in Θ."""

    def __init__(self, filters: list[Array], rows: list[int], axes: Array) -> None:
        """The `filters` act on these `rows` of Θ; `axes` are those of the boxes to come."""
        states, lags = axes.shape[1:3]
        # All filters lie end to end on one line of time, with room for the L earlier readings.
        gap = np.zeros((len(rows), lags))
        line = np.hstack([part for taps in filters for part in (gap, taps)] + [gap])
        self._starts = np.cumsum([0] + [taps.shape[1] + lags for taps in filters[:-1]])
        length = line.shape[1] - lags
        self._direct = np.zeros((states, length))
        self._direct[rows] = line[:, :length]
        self._lagged = np.stack([line[:, lag : lag + length] for lag in range(1, lags + 1)], 1)
        self._along_axes = np.abs(axes @ self._lagged[:, None])

    def over(self, box: StateBox, sensor: Array) -> tuple[Array, Array]:
        """For each filter, the largest sensor noise at the centre, and the most the box adds."""
        central, spread = self._coefficients(box)
        return self._total(sensor, np.abs(central)), self._total(sensor, spread)

    def by_axis(self, box: StateBox, sensor: Array) -> Array:
        """For each axis and each filter, the most that the box adds along that axis."""
        totals = np.add.reduceat(self._along_axes, self._starts, axis=-1)
        added: Array = (box.radius * sensor[:, None])[..., None] * totals
        return added.reshape(box.radius.size, -1)

    def gain(self, box: StateBox, sensor: Array, regressors: int) -> NoiseGain:
        """The chord of each |coefficient| over its range, which is exact if the sign is fixed."""
        central, spread = self._coefficients(box)
        chord = np.maximum(np.abs(central), spread)
        slope = np.divide(central, chord, out=np.zeros_like(chord), where=chord > 0)
        weighted = -sensor[:, None] * slope
        tilt = np.add.reduceat(self._lagged[:, None] * weighted[:, None], self._starts, axis=-1)
        rows, states, lags, filters = tilt.shape
        flat = np.zeros((filters, rows, regressors))
        flat[:, :, : states * lags] = tilt.transpose(3, 0, 2, 1).reshape(filters, rows, -1)
        return NoiseGain(
            self._total(sensor, chord),
            flat.reshape(filters, -1),
            np.einsum("jil,jilf->f", box.centre, tilt),
            np.einsum("jik,jikf->f", box.radius, np.abs(box.axes @ tilt)),
        )

    def _coefficients(self, box: StateBox) -> tuple[Array, Array]:
        """d×time: the coefficient of each v at the centre, and its largest change in the box."""
        central = self._direct - np.einsum("jil,jlt->it", box.centre, self._lagged)
        return central, np.einsum("jik,jikt->it", box.radius, self._along_axes)

    def _total(self, sensor: Array, sizes: Array) -> Array:
        totals: Array = np.add.reduceat(sensor @ sizes, self._starts)
        return totals
