"""One mode's samples, seen as runs of noisy readings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from setmember.arrays import Array, companion, run_edges
from setmember.engine.coordinates.whitening import coarse_at_a_level
from setmember.engine.rounding import allowance_rate, reading_rate
from setmember.model.errors import InputError
from setmember.model.mode_data import ModeData

# Variances are squares, and need room on both sides of that.
_RANGE = 1e120


@dataclass(frozen=True, eq=False)
class Readings:
    """Samples whose residual is w[t] + v[t+1] − A₁·v[t] − … − A_L·v[t+1−L], with w centred on 0.

    Samples with consecutive rows form a run, and neighbours in a run share their v's.
    """

    data: ModeData
    lags: int

    @property
    def outputs(self) -> int:
        return len(self.data.Y)

    @property
    def order(self) -> int:
        """How many regressors, the first ones, are readings."""
        return self.outputs * self.lags

    @property
    def count(self) -> int:
        return int(self.data.X.shape[1])

    @cached_property
    def runs(self) -> tuple[Array, Array]:
        """The first sample of each run, and its length."""
        rows = np.arange(self.count) if self.data.rows is None else self.data.rows
        edges = run_edges(rows)
        return edges[:-1], np.diff(edges)

    @cached_property
    def age(self) -> Array:
        """For each sample, how many of its run come before it."""
        ages: Array = np.arange(self.count) - np.repeat(*self.runs)
        return ages

    @cached_property
    def remaining(self) -> Array:
        """For each sample, how many of its run are left, itself included."""
        lengths = self.runs[1]
        left: Array = np.repeat(lengths, lengths) - self.age
        return left

    @cached_property
    def rounding_rate(self) -> float:
        """Of the rounding allowance. A level is read from a sensor, so it is rounded once."""
        rate = reading_rate if coarse_at_a_level(self.data) else allowance_rate
        return rate(len(self.data.X), self.data.precision)

    def residuals(self, theta: Array) -> Array:
        residuals: Array = self.data.Y - theta @ self.data.X
        return residuals

    def state_part(self, theta: Array) -> Array:
        """The entries that multiply readings, indexed by Θ's row, the state and the lag."""
        shape = len(theta), self.lags, self.outputs, *theta.shape[2:]
        return theta[:, : self.order].reshape(shape).swapaxes(1, 2)

    def polynomial(self, theta: Array) -> Array:
        """I, −A₁, …, −A_L: what v[t+1], v[t], … are multiplied by in the residual."""
        return polynomial_of(self.state_part(theta))


def within_range(data: ModeData) -> ModeData:
    """Without the end of an explosion, whose squares overflow. Fewer samples only widen the set,
    and those say no more than earlier ones, as rounding hid the noise long before."""
    sizes = np.abs(np.vstack([data.X, data.Y]))
    moderate, largest = (sizes < _RANGE).all(axis=0), sizes.max(axis=1)
    if not moderate.any() or ((largest > 0) & (largest < 1 / _RANGE)).any():
        raise InputError(
            f"Under sensor noise, data must lie between {1 / _RANGE:g} and {_RANGE:g} in size; "
            "rescale them."
        )
    return data if moderate.all() else data.take(np.flatnonzero(moderate))


def polynomial_of(state_part: Array) -> Array:
    """I, −A₁, …, −A_L, from the entries indexed by the row, the state and the lag."""
    return np.concatenate([np.eye(len(state_part))[None], -np.moveaxis(state_part, 2, 0)])


def free_responses(polynomial: Array, steps: int) -> Array:
    """steps×d×order: the outputs after 0, 1, … steps without noise, from each unit state."""
    power = companion(-np.hstack(list(polynomial[1:])))
    responses = np.eye(polynomial.shape[1], len(power))[None]
    while len(responses) < steps:
        responses = np.concatenate([responses, responses @ power])
        power = power @ power
    return responses[:steps]
