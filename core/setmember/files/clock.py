"""Reads the time of each row from one column or several, and finds its gaps."""

import re
from typing import Any

import numpy as np

from setmember.arrays import Array
from setmember.files.table import Table
from setmember.files.time_parts import numeric_clocks, part_of_time, spelt_time
from setmember.model import spelt_times
from setmember.model.errors import InputError
from setmember.model.timeline import DAY, Clock, OutOfOrder, find_clock, seconds

_SECONDS = {"day": DAY, "hour": 3600, "minute": 60, "second": 1, "millisecond": 1e-3}
_ROUNDED = 0.05
"""Steps that differ by less than this share of the period differ by rounding alone."""


def read_clock(table: Table, columns: list[int], skipped: Array, chosen: bool) -> Clock:
    """Rows out of order are an error. `chosen` says that the user named the columns."""
    times = np.where(skipped, np.nan, read_times(table, columns))
    column = columns[-1]
    try:
        period, breaks = find_clock(times, may_repeat=not chosen)
    except OutOfOrder as fault:
        spelt = "--date-format if the dates are misread, or " * (
            spelt_time(table, column) is not None
        )
        raise table.fault(
            column,
            fault.row,
            f"is not later than {table.cell(column, fault.before)!r} on {table.unit} "
            f"{table.lines[fault.before]}; put the rows in order, with one recording to a file, "
            f"or pass {spelt}--time none if the column wraps round",
        ) from None
    return Clock(period and _nominal(period, np.diff(times)[~breaks]), breaks)


def is_in_seconds(table: Table, columns: list[int]) -> bool:
    """Dates and clocks are read in seconds. A plain number has a unit that only the user knows."""
    return len(columns) > 1 or any(
        table.kind(column) == "dates" or spelt_time(table, column) is not None for column in columns
    )


def read_times(table: Table, columns: list[int], strict: bool = True) -> Array:
    """In the column's own unit, or in seconds for dates and clocks; NaN where missing.

    Several columns, such as a date and a clock, are added up. Unless `strict`, a stray cell is NaN.
    """
    if len(columns) == 1:
        candidates = _readings(table, columns[0], table.reading.date_format, strict)
    else:
        candidates = _summed(table, columns, strict)
    try:
        return spelt_times.steadiest(candidates)
    except spelt_times.AmbiguousTimes as doubt:
        if not strict:
            return candidates[0]
        remedy = "follows a gap or not, as the day comes first or not; pass --date-format"
        raise table.fault(columns[0], doubt.row, f"{remedy}, as in '%d/%m/%y %H:%M'") from None


def _readings(table: Table, column: int, date_format: str | None, strict: bool) -> list[Array]:
    if table.kind(column) == "dates":
        return [seconds(table.columns[column])]
    if (text := spelt_time(table, column)) is None:
        return [table.numbers(column).astype(float, copy=False)]
    try:
        candidates = spelt_times.readings(text, date_format)
    except (ValueError, re.error) as error:
        raise InputError(f"--date-format {date_format!r} cannot be used: {error}.") from None
    return _checked(table, column, text, candidates, strict)


def _checked(
    table: Table, column: int, text: Any, candidates: list[Array], strict: bool
) -> list[Array]:
    """Raises an error for a cell that the best of the readings cannot read."""
    candidates = candidates or [np.full(len(text), np.nan)]
    unread = min(map(np.isnan, candidates), key=np.count_nonzero)
    wrong = unread & ~table.blank(text) if unread.any() else unread
    if wrong.any() and (strict or wrong.sum() > np.count_nonzero(~unread)):
        remedy = "correct it, or pass --date-format, as in '%d/%m/%y %H:%M', or --time none"
        raise table.fault(column, int(wrong.argmax()), f"is not a time like the others; {remedy}")
    return candidates


def _summed(table: Table, columns: list[int], strict: bool) -> list[Array]:
    parts = {part_of_time(table, column): column for column in columns}
    if None in parts or len(parts) < len(columns):
        raise InputError(
            "--time takes one column, or a date and a clock, or columns named year, month, day, "
            "hour, minute and second."
        )
    total = np.zeros(len(table.lines))
    if "year" in parts or "month" in parts:
        # A leap year admits every day.
        year = table.numbers(parts["year"]) if "year" in parts else 2000.0
        month = table.numbers(parts["month"]) if "month" in parts else 1.0
        months = np.array(12 * (year - 1970) + month - 1, dtype="timedelta64[M]")
        total += seconds(np.datetime64("1970-01") + months)
    for field in _SECONDS.keys() & parts:
        total += _SECONDS[field] * table.numbers(parts[field])
    clocks = _clocks(table, parts["clock"], strict) if "clock" in parts else [np.zeros(1)]
    if "date" in parts:
        dates = _dates(table, parts["date"], strict)
        return [date + clock + total for date in dates for clock in clocks]
    if parts.keys() & {"year", "month", "day"}:
        return [clock + total for clock in clocks]
    turn = DAY if parts.keys() & {"clock", "hour"} else 3600 if "minute" in parts else 60
    return [spelt_times.unwrapped(clock + total, turn) for clock in clocks]


def _dates(table: Table, column: int, strict: bool) -> list[Array]:
    if table.kind(column) == "numbers" and spelt_time(table, column) is None:
        return [DAY * table.numbers(column).astype(float)]
    stated = table.reading.date_format
    return _readings(table, column, stated and re.split(r"[ T]*%[HI]", stated)[0], strict)


def _clocks(table: Table, column: int, strict: bool) -> list[Array]:
    if (text := spelt_time(table, column)) is not None:
        return _checked(table, column, text, [spelt_times.time_of_day(text)], strict)
    if table.kind(column) == "dates":
        return [seconds(table.columns[column])]
    values = table.numbers(column).astype(float)
    return numeric_clocks(values) or [values]


def _nominal(period: float, steps: Array) -> float:
    """The period with the rounding of the stamps averaged away, to the digits that are left."""
    spread = float(np.ptp(steps))
    if not 0 < spread < _ROUNDED * period:
        return period
    mean = float(steps.mean())
    rounded = (float(f"{mean:.{digits}g}") for digits in range(1, 18))
    return next(value for value in rounded if abs(value - mean) <= spread / len(steps))
