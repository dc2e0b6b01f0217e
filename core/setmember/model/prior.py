"""What is known of Θ before the data."""

from typing import Any

import numpy as np

from setmember.arrays import Array, read_only
from setmember.model.checks import real_array
from setmember.model.errors import InputError


class Prior:
    """lower <= Θ <= upper: d×p arrays, ±inf where free and equal where known.

    A scalar holds for every entry, and a limit that is left out is infinite.
    """

    def __init__(self, lower: Any = -np.inf, upper: Any = np.inf) -> None:
        low, high = real_array(lower, "The prior's lower"), real_array(upper, "The prior's upper")
        if low.ndim and high.ndim and low.shape != high.shape:
            raise InputError(f"The prior's limits differ in shape: {low.shape} and {high.shape}.")
        self.lower: Array
        self.upper: Array
        self.lower, self.upper = (
            read_only(a.astype(float)) for a in np.broadcast_arrays(low, high)
        )
        bad = ~((self.lower <= self.upper) & (self.lower < np.inf) & (self.upper > -np.inf))
        if bad.any():
            entry = tuple(map(int, np.argwhere(bad)[0]))
            raise InputError(
                f"The prior allows no value for entry {entry}: its limits are "
                f"{self.lower[entry]} and {self.upper[entry]} (use ±inf for a free entry)."
            )

    def sized(self, outputs: int, regressors: int) -> "Prior":
        shape = (outputs, regressors)
        if self.lower.shape == shape:
            return self
        if self.lower.ndim and (outputs, *self.lower.shape) != (1, regressors):
            raise InputError(f"prior has shape {self.lower.shape}, but Θ has shape {shape}.")
        return Prior(np.broadcast_to(self.lower, shape), np.broadcast_to(self.upper, shape))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Prior)
            and np.array_equal(self.lower, other.lower)
            and np.array_equal(self.upper, other.upper)
        )

    def __repr__(self) -> str:
        return f"Prior(lower={self.lower.tolist()}, upper={self.upper.tolist()})"


def optional_prior(prior: Any, outputs: int, regressors: int) -> Prior | None:
    if prior is None:
        return None
    if not isinstance(prior, Prior):
        raise InputError(f"prior must be a sm.Prior(lower=, upper=), not {prior!r}.")
    return prior.sized(outputs, regressors)
