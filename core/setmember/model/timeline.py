"""Gaps in time, by one rule for a file's time column and for a table's index."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.model.errors import InputError

DAY = 86_400
"""In seconds."""
# Stamps that repeat on this share of the steps are coarser than the sampling.
_REPEATING = 0.1
# A clock may step the wrong way this often, which is then an error.
_STRAY = 0.15


class Clock(NamedTuple):
    period: float | None
    """The usual step; None if the stamps are too coarse to tell."""
    breaks: Array
    """Flags the steps from row t to t+1 that are not one period long."""


class OutOfOrder(Exception):
    """The time of `row` is not later than that of `before`. Callers name the two their own way."""

    def __init__(self, before: int, row: int) -> None:
        self.before, self.row = before, row


def find_clock(times: Array, *, may_repeat: bool = True) -> Clock:
    """The period and the gaps of `times`, in which NaN is unknown.

    A stamp in whole seconds repeats at faster rates: it shows the order, but no short gap.
    """
    known = np.flatnonzero(~np.isnan(times))
    advance, steps = np.diff(times[known]), np.diff(times)
    coarse = may_repeat and len(advance) > 0 and np.mean(advance == 0) > _REPEATING
    if (wrong := advance < 0 if coarse else advance <= 0).any():
        raise OutOfOrder(*known[wrong.argmax() :][:2].tolist())
    if not (forward := steps[steps > 0]).size:
        return Clock(None, np.isnan(steps))
    period = float(np.quantile(forward, 0.5, method="lower"))
    if coarse:
        return Clock(None, ~(steps < 1.5 * period))
    return Clock(period, ~(np.abs(steps - period) < period / 2))


def seconds(stamps: Array) -> Array:
    """Dates or durations, as seconds since the first that is known."""
    if np.datetime_data(stamps.dtype)[0] in ("Y", "M"):
        # Months differ in length, so numpy does not divide them by a second.
        stamps = stamps.astype(f"{stamps.dtype.kind}8[D]")
    elapsed: Array = (stamps - stamps[np.isnat(stamps).argmin()]) / np.timedelta64(1, "s")
    return elapsed


def runs_one_way(times: Array) -> bool:
    """Whether stamps are a record's clock, newest last or first, and not just any dates."""
    steps = np.diff(times)
    forward, back, level = (np.count_nonzero(flags) for flags in (steps > 0, steps < 0, steps == 0))
    if 2 * (forward + back + level) < len(steps):
        # An occasional stamp says nothing of the rows between.
        return False
    rising = forward and back <= _STRAY * forward
    return bool(rising or (back > level and forward <= _STRAY * back))


def index_breaks(index: Any, name: str) -> Array | None:
    """Flags the steps between rows of a pandas index that span a gap; None if it shows none.

    In an index of several levels the last is the time, and the others tell recordings apart.
    """
    if len(index) < 2 or getattr(index, "step", 0) > 0 or getattr(index, "freq", None) == "B":
        return None
    times = _index_times(index.get_level_values(-1), name)
    breaks = np.zeros(len(index) - 1, dtype=bool)
    for codes in index.codes[:-1] if index.nlevels > 1 else ():
        breaks |= np.diff(codes) != 0
    if times is not None:
        for first, end in pairwise([0, *np.flatnonzero(breaks) + 1, len(index)]):
            try:
                breaks[first : end - 1] = find_clock(times[first:end]).breaks
            except OutOfOrder as fault:
                before, row = first + fault.before, first + fault.row
                raise InputError(
                    f"The index of {name} has {index[row]} in row {row}, which is not later than "
                    f"{index[before]} in row {before}; put the rows in order, join recordings "
                    "with Problem.concat, or pass arrays if the index is no time."
                ) from None
    return breaks if breaks.any() else None


def _index_times(index: Any, name: str) -> Array | None:
    """None for labels that are no times."""
    import pandas as pd

    if isinstance(index, pd.PeriodIndex):
        return np.where(index.isna(), np.nan, index.asi8)
    if isinstance(index, pd.CategoricalIndex):
        index = pd.Index(np.asarray(index))
    kind = index.inferred_type
    if kind in ("integer", "floating", "mixed-integer-float"):
        # Nanoseconds since 1970 have more digits than a float.
        return np.asarray((index - index.min()).to_numpy(dtype=float, na_value=np.nan))
    if kind in ("datetime64", "datetime", "date"):
        return seconds(pd.to_datetime(pd.Index(index), utc=True).tz_convert(None).to_numpy())
    if kind in ("timedelta64", "timedelta", "time"):
        return seconds(pd.to_timedelta(index.map(str) if kind == "time" else index).values)
    return _spelt_index_times(index, name) if kind == "string" else None


def _spelt_index_times(index: Any, name: str) -> Array | None:
    """As `read_csv(index_col=0)` leaves them."""
    import pyarrow as pa

    from setmember.model.spelt_times import AmbiguousTimes, readings, steadiest

    text = pa.chunked_array([pa.array(index.fillna("").str.strip().tolist(), pa.string())])
    try:
        times = steadiest(found) if (found := readings(text)) else None
    except AmbiguousTimes as doubt:
        raise InputError(
            f"The index of {name} has {index[doubt.row]} in row {doubt.row}, which follows a gap "
            "or not, as the day comes first or not; convert it with pandas.to_datetime."
        ) from None
    return times if times is not None and runs_one_way(times) else None
