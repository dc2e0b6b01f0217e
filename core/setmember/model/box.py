"""Noise with its own bounds on each output."""

from functools import lru_cache
from typing import Any, Self

import numpy as np

from setmember.arrays import Array, read_only
from setmember.model.checks import finite_array, positive_number, real_array
from setmember.model.errors import InputError
from setmember.model.labels import in_order_of, row_names
from setmember.model.noise import NoiseSet
from setmember.model.noise_geometry import Geometry


class Box(NoiseSet):
    """|w| <= bound, or lower <= w <= upper, entry by entry.

    A scalar fits any dimension, and a pandas series goes by label.
    """

    independent_outputs = True

    def __init__(self, bound: Any = None, *, lower: Any = None, upper: Any = None) -> None:
        if not (lower is None) == (upper is None) == (bound is not None):
            raise InputError("Box takes either a bound, or both lower= and upper=.")
        if type(bound) in (float, int):
            limits = _scalar_limits(bound)
        elif bound is None:
            self.labels = row_names(lower) or row_names(upper)
            upper = in_order_of(upper, self.labels, "upper")
            limits = _limits(real_array(lower, "lower"), real_array(upper, "upper"))
        else:
            self.labels = row_names(bound)
            bounds = real_array(bound, "The Box's bound")
            limits = _limits(-bounds, bounds)
        self.lower, self.upper, self.centre, self.half_width = limits

    def sized(self, outputs: int) -> Self:
        if self.centre.ndim:
            return super().sized(outputs)
        cube: Self = _cube(type(self), float(self.lower), float(self.upper), outputs)
        return cube

    @property
    def geometry(self) -> Geometry:
        identity = np.eye(self.centre.size)
        return Geometry(np.vstack([identity, -identity]))

    def inequalities(self) -> tuple[Array, Array, Array]:
        return np.eye(self.centre.size), self.lower, self.upper

    def scaled(self, factor: Any) -> Self:
        """The box grown about its midpoint by one factor, or by one for each output."""
        factors = finite_array(factor, "factor")
        for each in factors.ravel():
            positive_number(each, "factor")
        if factors.ndim and self.centre.ndim and factors.shape != self.centre.shape:
            raise InputError(f"A box of dimension {len(self.centre)} got {factors.size} factors.")
        reach = self.half_width * factors
        return self._labelled(type(self)(lower=self.centre - reach, upper=self.centre + reach))

    def reach(self, directions: Array) -> Array:
        reach: Array = (np.abs(directions) * self.half_width).sum(axis=-1)
        return reach

    def _sample(self, count: int, rng: "np.random.Generator") -> Array:
        return rng.uniform(self.lower, self.upper, (count, self.lower.size))

    def _reordered(self, order: Array) -> Self:
        return type(self)(lower=self.lower[order], upper=self.upper[order])

    def _gauge(self, centred: Array) -> Array:
        result: Array = (np.abs(centred) / self.half_width).max(axis=-1)
        return result

    def definition(self) -> dict[str, Array]:
        if self.centre.any():
            return {"lower": self.lower, "upper": self.upper}
        return {"bound": self.upper}


def interval(noise: NoiseSet, output: int) -> Box:
    """The range of one output's noise, as a box of dimension one."""
    own = slice(output, output + 1)
    return Box(lower=noise.lower[own], upper=noise.upper[own])


def _limits(lower: Array, upper: Array) -> tuple[Array, ...]:
    """The read-only lower, upper, centre and half-width."""
    if max(lower.ndim, upper.ndim) > 1 or (lower.ndim and upper.ndim and lower.size != upper.size):
        raise InputError(
            "A Box's limits must be numbers or equally long lists, "
            f"not shapes {lower.shape} and {upper.shape}."
        )
    limits = np.empty((4, *(lower.shape or upper.shape)))
    limits[0], limits[1] = lower, upper
    if not (limits.size and np.isfinite(limits[:2]).all() and (lower < upper).all()):
        raise InputError(_fault(limits[0].ravel(), limits[1].ravel()))
    low, high = limits[0] / 2, limits[1] / 2
    limits[2], limits[3] = low + high, high - low
    return tuple(read_only(limits)[k, ...] for k in range(4))


# Monte Carlo studies make the same box again for every fit, and making it costs 5% of a small fit.
@lru_cache(maxsize=64)
def _scalar_limits(bound: float) -> tuple[Array, ...]:
    bounds = real_array(bound, "The Box's bound")
    return _limits(-bounds, bounds)


@lru_cache(maxsize=64)
def _cube(kind: Any, lower: float, upper: float, outputs: int) -> Any:
    return kind(lower=np.full(outputs, lower), upper=np.full(outputs, upper))


def _fault(lower: Array, upper: Array) -> str:
    for output, (low, high) in enumerate(zip(lower, upper, strict=True)):
        limits = f"[{low + 0:g}, {high:g}]" + (f" for output {output}" if len(lower) > 1 else "")
        if np.isnan(low) or np.isnan(high):
            return f"The noise box has a limit that is not a number: {limits}."
        if np.isinf(low) or np.isinf(high):
            return f"The noise box is unbounded: it is {limits}, and limits must be finite."
        if low > high:
            return f"The noise box is empty: it is {limits}, and a bound must be positive."
        if low == high:
            return f"The noise box is flat: it is {limits}, and W needs an interior."
    return "The noise box has no limits: give one for each output."
