"""Reads the time of each row from one column or several, and finds its gaps."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from setmember.arrays import Array
from setmember.files import spelling
from setmember.files.table import Table
from setmember.model import spelt_times
from setmember.model.errors import InputError
from setmember.model.timeline import DAY, Clock, OutOfOrder, find_clock, seconds

_FIELDS = {
    "year": ("year|yyyy|yy|yr|jahr", 1, 9999),
    "month": ("month|mo|mon|monat", 1, 12),
    "day": ("day|dd|doy|tag", 1, 366),
    "hour": ("hours?|hh|hr|stunde", 0, 24),
    "minute": ("minutes?|min|mi|mn", 0, 59),
    "second": ("seconds?|sec|ss|sekunde", 0, 60),
    "millisecond": ("milliseconds?|millis|msec|ms", 0, 999),
}
"""The names and the range of each column of numbers that may be a part of the time."""
_SECONDS = {"day": DAY, "hour": 3600, "minute": 60, "second": 1, "millisecond": 1e-3}
_PACKED_DATE = r"(19|20)\d\d[01]\d[0-3]\d(\d{4}|\d{6})?"
_ROUNDED = 0.05
"""Steps that differ by less than this share of the period differ by rounding alone."""


def read_clock(table: Table, columns: list[int], skipped: Array, chosen: bool) -> Clock:
    """Rows out of order are an error. `chosen` says that the user named the columns."""
    times = np.where(skipped, np.nan, read_times(table, columns))
    column = columns[-1]
    try:
        period, breaks = find_clock(times, may_repeat=not chosen)
    except OutOfOrder as fault:
        spelt = "--date-format if the dates are misread, or " * (_text(table, column) is not None)
        raise table.fault(
            column,
            fault.row,
            f"is not later than {table.cell(column, fault.before)!r} on {table.unit} "
            f"{table.lines[fault.before]}; put the rows in order, with one recording to a file, "
            f"or pass {spelt}--time none if the column wraps round",
        ) from None
    return Clock(period and _nominal(period, np.diff(times)[~breaks]), breaks)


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


def part_of_time(table: Table, column: int) -> str | None:
    """What the column would add to a time: "date", "clock" or a field such as "hour"."""
    text, cells = _text(table, column), table.columns[column]
    if text is not None:
        typical = spelt_times.typical_cell(text)
        if not spelt_times.is_clock(typical):
            return "date" if typical and not re.search(r":(?!00\b)|[1-9]\d?:", typical) else None
        # 14.03.25 is a date if it can be one.
        dates = ":" not in typical and spelling.matches(text, r".*\.0?0(\..*)?").mean() == 0
        return "date" if dates and not re.search("(?i)time|zeit", table.names[column]) else "clock"
    if table.kind(column) == "dates":
        whole_days = not np.any(seconds(cells) % DAY > 0)
        return "clock" if cells.dtype.kind == "m" else "date" if whole_days else None
    for field, (names, low, high) in _FIELDS.items():
        if table.kind(column) == "numbers" and re.fullmatch(names, table.names[column].lower()):
            values = table.numbers(column)
            return None if np.any((values < low) | (values >= high + 1)) else field
    return None


def _text(table: Table, column: int) -> Any:
    """The cells as text if they spell a time; None if they are plain numbers or typed times."""
    cells, kind = table.columns[column], table.kind(column)
    spelt = not isinstance(cells, np.ndarray)
    if kind != "numbers":
        return cells if spelt else None
    if spelt and not spelling.is_number(spelt_times.typical_cell(cells)):
        return cells
    first = table.cell(column, 0).removesuffix(".0")
    if re.search("(?i)dat[eu]|time", table.names[column]) and re.fullmatch(_PACKED_DATE, first):
        whole = pa.chunked_array([pa.array(table.numbers(column), from_pandas=True)])
        return pc.cast(pc.cast(whole, pa.int64(), safe=False), pa.string()).fill_null("")
    return None


def _readings(table: Table, column: int, date_format: str | None, strict: bool) -> list[Array]:
    if table.kind(column) == "dates":
        return [seconds(table.columns[column])]
    if (text := _text(table, column)) is None:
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
        year, month = (table.numbers(parts[f]) if f in parts else 1.0 for f in ("year", "month"))
        months = np.array(12 * (year - 1970) + month - 1, dtype="timedelta64[M]")
        total += seconds(np.datetime64("1970-01") + months)
    for field in _SECONDS.keys() & parts:
        total += _SECONDS[field] * table.numbers(parts[field])
    if (clock := parts.get("clock")) is not None:
        if (text := _text(table, clock)) is None:
            total += seconds(table.columns[clock])
        else:
            total += _checked(table, clock, text, [spelt_times.time_of_day(text)], strict)[0]
    if "date" not in parts:
        return [total]
    stated = table.reading.date_format
    date_format = stated and re.split(r"[ T]*%[HI]", stated)[0]
    return [dates + total for dates in _readings(table, parts["date"], date_format, strict)]


def _nominal(period: float, steps: Array) -> float:
    """The period with the rounding of the stamps averaged away, to the digits that are left."""
    spread = float(np.ptp(steps))
    if not 0 < spread < _ROUNDED * period:
        return period
    mean = float(steps.mean())
    rounded = (float(f"{mean:.{digits}g}") for digits in range(1, 18))
    return next(value for value in rounded if abs(value - mean) <= spread / len(steps))
