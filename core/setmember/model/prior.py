"""What is known of Θ before the data."""

from typing import Any

import numpy as np

from setmember.arrays import Array, read_only
from setmember.model.checks import real_array
from setmember.model.errors import InputError
from setmember.model.labels import Names, applies, column_names, positions, row_names
from setmember.model.layout import Layout
from setmember.model.storable import Storable


class Prior(Storable):
    """lower <= Θ <= upper: d×p arrays, ±inf where free and equal where known.

    A scalar holds for every entry, and a limit that is left out is infinite. Data frames, and for
    one output series, go by label; the entries that they do not name are free.
    """

    _rows: Names | None = None
    _columns: Names | None = None

    def __init__(self, lower: Any = -np.inf, upper: Any = np.inf) -> None:
        if hasattr(lower, "iloc") or hasattr(upper, "iloc"):
            lower, upper = self._take_labels(lower, upper)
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

    def _take_labels(self, lower: Any, upper: Any) -> tuple[Any, Any]:
        """Keeps the labels, and returns the two limits in their order."""
        tables = [limit for limit in (lower, upper) if hasattr(limit, "iloc")]
        if len(tables) == 2 and lower.ndim == upper.ndim:
            if not any(map(_axis_names, tables)):
                return lower, upper
            lower, upper = (
                lower.align(upper, fill_value=-np.inf)[0],
                lower.align(upper, fill_value=np.inf)[1],
            )
            tables = [lower]
        self._rows, self._columns = _axis_names(tables[0]) or (None, None)
        return lower, upper

    def arranged(self, layout: Layout) -> "Prior":
        """With the shape of Θ, and its rows and columns in Θ's order."""
        named = layout.output_names is not None, layout.input_names is not None
        rows = _places(self._rows, layout.row_labels, named[0]) if self._rows else None
        columns = None
        if self._columns:
            columns = _places(self._columns, layout.column_labels, named[not layout.lags])
        if rows is None and columns is None:
            return self.sized(layout.outputs, layout.regressors)
        at = np.ix_(rows or range(layout.outputs), columns or range(layout.regressors))
        limits = np.full((2, layout.outputs, layout.regressors), np.inf) * [[[-1]], [[1]]]
        given = self.sized(*limits[0][at].shape)
        limits[0][at], limits[1][at] = given.lower, given.upper
        return Prior(*limits)

    def sized(self, outputs: int, regressors: int) -> "Prior":
        """This prior for a Θ with so many `outputs` and `regressors`."""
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


def optional_prior(prior: Any, layout: Layout) -> Prior | None:
    if prior is None:
        return None
    if not isinstance(prior, Prior):
        raise InputError(f"prior must be a sm.Prior(lower=, upper=), not {prior!r}.")
    return prior.arranged(layout)


def _axis_names(table: Any) -> tuple[Names | None, Names | None] | None:
    """The labels of Θ's rows and columns that a frame, or a series for one row, gives."""
    names = (row_names(table), column_names(table)) if table.ndim == 2 else (None, row_names(table))
    return names if any(names) else None


def _places(labels: Names, wanted: list[str], named: bool) -> list[int] | None:
    return positions(labels, wanted, "The prior") if applies(labels, wanted, named) else None
