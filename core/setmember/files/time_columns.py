"""Recognises the columns that hold the time, by their names and their values."""

import re

import numpy as np

from setmember.arrays import Array
from setmember.files.clock import read_times
from setmember.files.spelling import is_number
from setmember.files.table import Table
from setmember.files.time_parts import part_of_time
from setmember.model.errors import InputError
from setmember.model.spelt_times import typical_cell
from setmember.model.timeline import OutOfOrder, find_clock, runs_one_way

_UNIT = r"(\s*[(\[,].*|[\s_/.-]+(in )?([mµun]?s|sec|secs|seconds|min|minutes|h|hours|utc))?"
_TIME = re.compile(
    rf"(?i)((sampl(e|ing)|elapsed|unix|date)[\s_/]?)?(time([\s_]?stamp)?|zeit|tiempo){_UNIT}"
)
_PERHAPS_TIME = re.compile(
    r"(?i).*(time|date).*"
    rf"|(t|ts|tout|k|n|step|sample|index|sec|seconds?|ms|millis|epoch|x_value){_UNIT}"
)
_COUNT = re.compile(r"(?i)|#|k|n|no\.?|nr\.?|id|row|record|index|step|sample")
_ROWS_JUDGED = 2_000
_COVERED = {"date": ("year", "month", "day"), "clock": ("hour", "minute", "second")}

# How far a step may be from the usual one, as a share of it.
_NAMED_JITTER, _FIRST_COLUMN_JITTER, _JITTER = 0.25, 0.1, 1e-4


def find_times(table: Table, free: list[int]) -> tuple[list[int], list[int]]:
    """Of the `free` columns, those that serve as the time, and all that hold a time or a count."""
    head = table.head(_ROWS_JUDGED)
    single = [column for column in free if _is_time(head, column)]
    if joint := _joint_time(head, free):
        return joint, single + joint
    readable = [column for column in single if _times(head, column) is not None] or single
    if len(readable) < 2:
        return readable, single
    for column in readable:
        times = _times(head, column)
        fine = times is None or np.mean(np.diff(times) == 0) < 0.5
        if fine and not _COUNT.fullmatch(head.names[column]):
            return [column], single
    # A count of the rows may hide a pause, and a coarse stamp a lost row.
    return [max(readable, key=lambda column: _gaps(table, column))], single


def _joint_time(table: Table, free: list[int]) -> list[int]:
    """Columns that add up to a time, such as a date and a clock; the finest comes last."""
    try:
        parts = {part: k for k in reversed(free) if (part := _readable_part(table, k))}
        for whole, fields in _COVERED.items():
            parts = {p: k for p, k in parts.items() if whole not in parts or p not in fields}
        columns = sorted(parts.values(), key=lambda column: (column != parts.get("date"), column))
        return columns if len(parts) > 1 and runs_one_way(read_times(table, columns, False)) else []
    except InputError:
        return []


def _readable_part(table: Table, column: int) -> str | None:
    part = part_of_time(table, column)
    return None if part == "date" and _times(table, column) is None else part


def _times(table: Table, column: int) -> Array | None:
    """None if most cells cannot be read. A stray one does not hide the column."""
    try:
        return read_times(table, [column], strict=False)
    except InputError:
        return None


def _gaps(table: Table, column: int) -> int:
    times = _times(table, column)
    try:
        return -1 if times is None else int(find_clock(times).breaks.sum())
    except OutOfOrder:
        return -1


def _is_time(table: Table, column: int) -> bool:
    name, kind, cells = table.names[column], table.kind(column), table.columns[column]
    typical = "" if isinstance(cells, np.ndarray) else typical_cell(cells)
    if kind == "numbers" and _TIME.fullmatch(name):
        return True
    if kind in ("empty", "flags") or len(table.lines) < 3:
        return False
    named = bool(_TIME.fullmatch(name) or re.fullmatch("(?i)date|datum", name))
    if (times := _times(table, column)) is None:
        # Then reading it is an error, as its gaps must not pass unseen.
        return bool(named and typical and len(cells.unique()) > 2)
    if named and runs_one_way(times):
        return True
    if kind != "numbers" or (typical and not is_number(typical)):
        return runs_one_way(times)
    return _counts_evenly(table, column, times)


def _counts_evenly(table: Table, column: int, times: Array) -> bool:
    name = table.names[column]
    # A step over lines that were left out says nothing of the rate.
    steps, spacing = np.diff(times), np.diff(table.lines)
    steps = steps[np.isfinite(steps) & (spacing <= np.median(spacing))]
    if not len(steps) or not (period := np.median(steps)):
        return False
    if re.fullmatch(f"t{_UNIT}", name) and (steps > 0).all():
        return True
    if not name and any(table.names) and (steps % 1 == 0).all() and np.mean(steps > 0) >= 0.9:
        # The index of a pandas table, from which any rows may have been filtered.
        return True
    if period < 0 and column > 0:
        return False
    off = np.abs(steps - period) / abs(period)
    # T is as likely a temperature, so it has to pass the stricter tests below.
    hinted = _PERHAPS_TIME.fullmatch(name) and not re.match(r"T\b|T_", name)
    if hinted and np.mean(off < _NAMED_JITTER) >= 0.7:
        return True
    if len(steps) < 4 or len(table.columns) == 1:
        return False
    first = all(table.kind(k) != "numbers" for k in range(column))
    jitter = _FIRST_COLUMN_JITTER if first and (not name or name.endswith("[1]")) else _JITTER
    jitter = max(jitter, min(1.5 * _grain(times, first) / abs(period), _NAMED_JITTER))
    return bool(np.mean(off < jitter) >= 0.8 and np.mean(steps * period > 0) >= 0.9)


@np.errstate(all="ignore")
def _grain(times: Array, first: bool) -> float:
    """How far rounding may move a step: to single precision or, in the `first` column of numbers,
    to the decimals that are written. A slow ramp elsewhere could look as even as that."""
    known = times[np.isfinite(times)]
    single = float(np.spacing(np.abs(known).max().astype(np.float32)))
    units = (10.0**-digits for digits in range(1, 10) if (known.round(digits) == known).all())
    return max(single, next(units, 0.0) if first and (known % 1).any() else 0.0)
