"""results.jsonl: a JSON line per trial, on disk as soon as the trial ends."""

import json
import math
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from setmember.model.errors import InputError

FORMAT = 2
FILE_NAME = "results.jsonl"
Row = dict[str, Any]

FIELDS_OF_FORMAT_1 = (
    *("format", "case", "backend", "status", "seconds", "spread", "repeats", "backend_share"),
    *("peak_memory", "violation", "distance", "error", "error_ratio", "width", "unbounded_entries"),
    *("inconsistent", "determined", "finished_by_core", "message", "phase", "suite", "family"),
    *("n", "d", "objective", "solver", "options", "tolerance", "timeout", "memory", "threads"),
    *("jobs", "machine", "versions", "finished", "command", "case_digest", "backend_digest"),
    "theta",
)
FIELDS = (
    *FIELDS_OF_FORMAT_1,
    *("task", "seed", "series", "solver_seconds", "iterations", "programs", "yardstick"),
    *("disturbance", "latency_mean", "latency_999", "latency_worst", "state_bytes", "remaining"),
    *("judge_digest", "deviation"),
)
"""Every line has all of these; one that does not apply is null. Stored files must stay readable, so
a new field needs a new format, and a step in `_completed` that brings older lines up to it."""
_FIELDS_BY_FORMAT = {1: FIELDS_OF_FORMAT_1, FORMAT: FIELDS}
_START_OF_A_LINE = b'{"format": '


def trial_key(row: Row) -> tuple[str, float, str, str]:
    """A later line with the same key replaces an earlier one."""
    return row["task"], row["tolerance"], row["case"], row["backend"]


def read_results(folder: str | Path, tolerance: float | None = None) -> list[Row]:
    """The newest result of each trial in `folder`.

    A result on an older definition of its case is left out. With `tolerance`, so are those at any
    other tolerance.
    """
    path = Path(folder) / FILE_NAME
    try:
        rows = _parse(path.read_bytes(), path)[0]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if not rows:
        raise InputError(f"{path} has no results yet.")
    rows = [row for row in rows if tolerance in (None, row["tolerance"])]
    if not rows:
        raise InputError(f"{path} has no results at tolerance {tolerance:g}.")
    definitions = {trial_key(row)[:3]: row["case_digest"] for row in rows}
    newest = {trial_key(row): row for row in rows}
    return [row for key, row in newest.items() if row["case_digest"] == definitions[key[:3]]]


def latest(rows: Iterable[Row]) -> Row:
    """The trial that ended last. It tells which judge is today's, and whether its run ended."""
    return max(rows, key=lambda row: (row["finished"] or "", -(row["remaining"] or 0)))


class ResultLog:
    """The results file of a run, locked against other runs."""

    def __init__(self, folder: Path) -> None:
        import fcntl

        path = folder / FILE_NAME
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._file = path.open("a+b")
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None
        try:
            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"Another run is writing to {folder}.") from None
            self._file.seek(0)
            self.earlier, whole = _parse(content := self._file.read(), path)
        except BaseException:
            self._file.close()
            raise
        self._file.truncate(whole)
        if whole and not content[:whole].endswith(b"\n"):
            self._file.write(b"\n")

    def append(self, fields: Row) -> Row:
        row = {name: _finite_or_none(fields.get(name)) for name in FIELDS} | {"format": FORMAT}
        self._file.write(json.dumps(row, allow_nan=False).encode() + b"\n")
        self._file.flush()
        os.fsync(self._file.fileno())
        return row

    def close(self) -> None:
        self._file.close()


def _finite_or_none(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _parse(content: bytes, path: Path) -> tuple[list[Row], int]:
    """The rows, and how many bytes they fill: a last line that a kill has torn is not counted."""
    rows: list[Row] = []
    lines = content.splitlines(keepends=True)
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except ValueError:
            if number == len(lines) and (rows or line.startswith(_START_OF_A_LINE)):
                return rows, len(content) - len(line)
            raise InputError(f"Line {number} of {path} is not JSON.") from None
        if not isinstance(row, dict) or not any(
            row.get("format") == version and row.keys() >= {*fields}
            for version, fields in _FIELDS_BY_FORMAT.items()
        ):
            raise InputError(f"Line {number} of {path} is not a result in format 1 to {FORMAT}.")
        rows.append(row if row["format"] == FORMAT else _completed(row))
    return rows, len(content)


def _completed(row: Row) -> Row:
    """A line of format 1 as it is, with what follows from it for the fields that it lacks."""
    seed = re.search(r"-seed(\d+)$", str(row["case"]))
    timed = row["seconds"] is not None and row["backend_share"] is not None
    derived = {
        "task": "estimate",
        "seed": int(seed[1]) if seed else 0,
        "series": row["backend"],
        "solver_seconds": row["seconds"] * row["backend_share"] if timed else None,
    }
    return dict.fromkeys(FIELDS) | derived | row
