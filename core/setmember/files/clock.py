"""Time columns: recognising one, and finding the gaps in it."""

import re
import warnings
from typing import Any

import numpy as np

from setmember.arrays import Array
from setmember.files import spelling
from setmember.files.table import Table
from setmember.model.errors import InputError
from setmember.model.timeline import Clock, OutOfOrder, find_clock, seconds

_UNIT = r"(\s*[(\[].*|[\s_/.-]+(in )?([mµun]?s|sec|secs|seconds|min|minutes|h|hours|utc))?"
_TIME = re.compile(
    rf"(?i)((sampl(e|ing)|elapsed|unix|date)[\s_]?)?(time([\s_]?stamp)?|zeit|tiempo){_UNIT}"
)
_PERHAPS_TIME = re.compile(
    rf"(?i).*(time|date).*|(t|ts|tout|k|n|step|sample|index|sec|seconds|ms|millis|epoch){_UNIT}"
)


def is_time(table: Table, column: int) -> bool:
    """Whether the column plainly holds times or a row count, by its name and its values."""
    name, kind = table.names[column], table.kind(column)
    if kind == "numbers" and _TIME.fullmatch(name):
        return True
    if kind in ("empty", "flags") or len(table.lines) < 3:
        return False
    try:
        # A stray cell must not hide the column: `read_clock` will name it.
        all_steps = np.diff(_times(table, column, strict=False))
    except InputError:
        return False
    # A step over lines that were left out says nothing of the rate.
    spacing = np.diff(table.lines)
    steps = all_steps[np.isfinite(all_steps) & (spacing <= np.median(spacing))]
    if not len(steps) or not (period := np.median(steps)):
        return False
    off = np.abs(steps - period) / abs(period)
    if kind != "numbers":
        return bool(np.mean(off < 0.25) >= 0.7)
    if re.fullmatch(f"t{_UNIT}", name) and (steps > 0).all():
        return True
    if not name and any(table.names) and (steps % 1 == 0).all() and np.mean(steps > 0) >= 0.9:
        # The index of a pandas table, from which any rows may have been filtered.
        return True
    if period < 0 and column > 0:
        return False
    # T is as likely a temperature, so it has to pass the stricter tests below.
    hinted = _PERHAPS_TIME.fullmatch(name) and not re.match(r"T\b|T_", name)
    if hinted and np.mean(off < 0.25) >= 0.7:
        return True
    if len(steps) < 4 or len(table.columns) == 1:
        return False
    jitter = 0.1 if column == 0 and (not name or name.endswith("[1]")) else 1e-4
    return bool(np.mean(off < jitter) >= 0.8 and np.mean(steps * period > 0) >= 0.9)


def read_clock(table: Table, column: int, skipped: Array, chosen: bool) -> Clock:
    """Rows out of order are an error. `chosen` says that the user named the column."""
    try:
        return find_clock(np.where(skipped, np.nan, _times(table, column)), may_repeat=not chosen)
    except OutOfOrder as fault:
        raise table.fault(
            column,
            fault.row,
            f"is not later than {table.cell(column, fault.before)!r} on {table.unit} "
            f"{table.lines[fault.before]}; put the rows in order, with one recording to a file, "
            "or pass --time none if the column wraps round",
        ) from None


def _times(table: Table, column: int, strict: bool = True) -> Array:
    """In the column's own unit, or in seconds for dates; NaN where missing."""
    cells, kind = table.columns[column], table.kind(column)
    if kind == "dates":
        return seconds(cells)
    if kind != "text":
        return table.numbers(column).astype(float, copy=False)
    filled = ~spelling.matches(cells, spelling.BLANK)
    readings = _readings(cells.filter(filled))
    times = np.full(len(filled), np.nan)
    if readings:
        times[filled] = min(readings, key=_disorder)
    wrong = np.isnan(times) & filled
    if wrong.any() and (strict or 2 * wrong.sum() > filled.sum()):
        raise table.fault(column, int(wrong.argmax()), "is not a time like the others")
    return times


def _readings(cells: Any) -> list[Array]:
    """The times under each format that suits a typical cell: day first, or month first."""
    middle = len(cells) // 2
    if not re.search(r"\d[-/:. ]\w", cells[middle].as_py()):
        return []
    import pandas as pd
    from pandas.tseries.api import guess_datetime_format

    text = cells.to_pandas().str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True)
    typical = text[middle]
    if re.fullmatch(r"\d+(:\d\d){1,2}(\.\d+)?", typical):
        # Whether 10:30 counts hours or minutes changes the unit alone.
        text, day = (text, 86_400) if typical.count(":") == 2 else ("0:" + text, 1440)
        times = seconds(pd.to_timedelta(text, errors="coerce").to_numpy())
        steps = np.diff(times, prepend=np.nan)
        midnights = (-day < steps) & (steps < -0.95 * day)
        return [times + day * np.cumsum(midnights)]
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        guesses = [guess_datetime_format(typical, dayfirst=order) for order in (False, True)]
        formats = ["ISO8601"] if re.match(r"\d{4}-\d\d-", typical) else dict.fromkeys(guesses)
        parsed = (
            pd.to_datetime(text, format=form or "mixed", errors="coerce", utc=True)
            for form in formats
        )
        return [seconds(times.dt.tz_localize(None).to_numpy()) for times in parsed]


def _disorder(times: Array) -> tuple[int, int, int]:
    steps = np.diff(times[~np.isnan(times)])
    uneven = np.abs(steps - np.median(steps)) > np.abs(steps) / 4 if len(steps) else steps
    return int(np.isnan(times).sum()), int((steps < 0).sum()), int(uneven.sum())
