"""The time in the index of a pandas table."""

from itertools import pairwise
from typing import Any

import numpy as np

from setmember.arrays import Array
from setmember.model.errors import InputError
from setmember.model.timeline import (
    OutOfOrder,
    find_clock,
    require_one_period,
    runs_one_way,
    seconds,
)


def index_clock(index: Any, name: str) -> tuple[float | None, Array | None]:
    """The period of a pandas index, and flags for the steps that span a gap; None for no such.

    In an index of several levels the last is the time, and the others tell recordings apart.
    """
    if len(index) < 2 or getattr(index, "step", 0) > 0 or getattr(index, "freq", None) == "B":
        return None, None
    periods = []
    times = _index_times(index.get_level_values(-1), name)
    breaks = np.zeros(len(index) - 1, dtype=bool)
    for codes in index.codes[:-1] if index.nlevels > 1 else ():
        breaks |= np.diff(codes) != 0
    if times is not None:
        for first, end in pairwise([0, *np.flatnonzero(breaks) + 1, len(index)]):
            try:
                period, breaks[first : end - 1] = find_clock(times[first:end])
            except OutOfOrder as fault:
                before, row = first + fault.before, first + fault.row
                raise InputError(
                    f"The index of {name} has {index[row]} in row {row}, which is not later than "
                    f"{index[before]} in row {before}; put the rows in order, join recordings "
                    "with Problem.concat, or pass arrays if the index is no time."
                ) from None
            periods.append((period, f"{name} from row {first}"))
    # Whole numbers and calendar periods count rows, in no unit of time.
    if index.get_level_values(-1).inferred_type in ("integer", "period"):
        periods = []
    require_one_period(periods)
    return next((period for period, _ in periods if period), None), breaks if breaks.any() else None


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
