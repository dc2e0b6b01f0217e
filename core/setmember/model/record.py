"""One recording of a system, before a model's lags turn it into pairs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from setmember.arrays import Array
from setmember.model import checks
from setmember.model.errors import InputError, Label
from setmember.model.indexes import index_clock
from setmember.model.labels import Names, column_names, shared_index
from setmember.model.modes import encode_modes


@dataclass(frozen=True, eq=False)
class Record:
    """Every array has a row per time step, with NaN for what is missing. It may share memory."""

    states: Array
    inputs: Array
    """It has no columns if there are no inputs."""
    labels: list[Label]
    codes: Array | None
    """The position in `labels` of each row's mode, or −1 if it is missing; None without modes."""
    precision: float
    """The machine epsilon of the user's data."""
    output_names: Names | None = None
    input_names: Names | None = None
    breaks: Array | None = None
    """Flags the steps from row t to t+1 that span a gap in time."""
    dropped: Array | None = None
    """Flags the rows that the user asked to leave out."""
    period: float | None = None
    """The time from one row to the next, in the user's units (seconds for dates), if known."""

    @classmethod
    def of(cls, states: Any, inputs: Any = None, modes: Any = None) -> "Record":
        """From the user's arrays or tables; T or T+1 inputs and modes go with T+1 states."""
        states, inputs = checks.arrow_as_pandas(states), checks.arrow_as_pandas(inputs)
        x = checks.sample_table(states, "states")
        u = np.empty((len(x), 0)) if inputs is None else checks.sample_table(inputs, "inputs")
        lengths = (len(x) - 1, len(x))
        if len(u) not in lengths:
            require_row_per_sample(x.shape, "states")
            require_row_per_sample(u.shape, "inputs")
            raise InputError(
                f"inputs has {len(u)} rows, but {len(x)} states need {len(x) - 1} or {len(x)}."
            )
        labels: list[Label] = [0]
        codes = None
        if modes is not None:
            try:
                labels, codes = encode_modes(modes, lengths)
            except InputError:
                require_row_per_sample(x.shape, "states")
                raise
        precision = checks.precision(states, x)
        if inputs is not None:
            precision = max(precision, checks.precision(inputs, u))
        index = shared_index(states=states, inputs=inputs, modes=modes)
        period, breaks = (None, None) if index is None else index_clock(index, "the recording")
        return cls(
            x,
            _padded(u, len(x), np.nan),
            labels,
            None if codes is None else _padded(codes, len(x), -1),
            precision,
            column_names(states),
            column_names(inputs),
            None if breaks is None else _padded(breaks, len(x) - 1, False),
            period=period,
        )

    def __len__(self) -> int:
        return len(self.states)


def require_row_per_sample(shape: tuple[int, ...], name: str) -> None:
    """Refuses a table so wide and short that its rows must be the signals."""
    rows, columns = shape
    if columns >= 10 and columns >= 4 * rows:
        raise InputError(
            f"{name} has {rows} rows of {columns:,} values, and needs a row for each time step "
            f"and a column for each signal: transpose it, as in {name}.T."
        ) from None


def _padded(values: Array, rows: int, filler: Any) -> Array:
    if len(values) == rows:
        return values
    return np.concatenate([values, np.full((1, *values.shape[1:]), filler, values.dtype)])
