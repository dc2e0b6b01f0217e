"""What one column adds to a time: a date, a clock, or a field such as the hour."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from setmember.arrays import Array
from setmember.files import spelling
from setmember.files.table import Table
from setmember.model import spelt_times
from setmember.model.timeline import DAY, seconds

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
_PACKED_DATE = r"(19|20)\d\d[01]\d[0-3]\d(\d{4}|\d{6})?"
_NO_DATE = r"\d+\.(00|[3-5][2-9]|[45]\d)\..*"
_DATE_NAME, _CLOCK_NAME = re.compile("(?i)date|datum"), re.compile("(?i)time|zeit")
_SERIAL_DATES = 20_000, 80_000
"""A spreadsheet counts days from 1900; these are the years 1954 to 2119."""


def part_of_time(table: Table, column: int) -> str | None:
    """ "date", "clock", a field such as "hour", or None."""
    name, kind = table.names[column], table.kind(column)
    if (text := spelt_time(table, column)) is not None:
        typical = spelt_times.typical_cell(text)
        if not spelt_times.is_clock(typical):
            after_midnight = re.search(r":(?!00\b)|[1-9]\d?:", typical)
            return "date" if typical and not after_midnight else None
        # 14.03.25 is a date unless some middle number is neither a month nor a day.
        dates = ":" not in typical and not spelling.matches(text, _NO_DATE).any()
        return "date" if dates and not _CLOCK_NAME.search(name) else "clock"
    if kind == "dates":
        cells = table.columns[column]
        whole_days = not np.any(seconds(cells) % DAY > 0)
        return "clock" if cells.dtype.kind == "m" else "date" if whole_days else None
    if kind != "numbers":
        return None
    if _DATE_NAME.fullmatch(name):
        values = table.numbers(column)
        return "date" if _within(values, *_SERIAL_DATES) and not np.any(values % 1 > 0) else None
    if _CLOCK_NAME.fullmatch(name):
        # A time that never steps back needs no date.
        return "clock" if np.any(np.diff(table.numbers(column)) < 0) else None
    for field, (names, low, high) in _FIELDS.items():
        if re.fullmatch(names, name.lower()) and _within(table.numbers(column), low, high):
            return field
    return None


def spelt_time(table: Table, column: int) -> Any:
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


def numeric_clocks(values: Array) -> list[Array]:
    """Seconds since midnight, under each way to write them as a number: 6.5, 390, 630, 6.30."""

    def packed(hhmmss: Array) -> Array:
        clock: Array = hhmmss // 10_000 * 3600 + hhmmss // 100 % 100 * 60 + hhmmss % 100
        return np.where(hhmmss // 100 % 100 < 60, clock, np.inf)

    scaled = [values * unit for unit in (DAY, 3600, 60, 1)]
    found = scaled + [packed(np.round(values * shift, 3)) for shift in (10_000, 100, 1)]
    return [clock for clock in found if not np.any(np.isfinite(values) & ~(clock <= DAY))]


def _within(values: Array, low: int, high: int) -> bool:
    return not np.any((values < low) | (values >= high + 1))
