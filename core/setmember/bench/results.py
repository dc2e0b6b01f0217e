"""results.jsonl: a JSON line per trial, on disk as soon as the trial ends."""

import json
import math
import os
from pathlib import Path
from typing import Any

from setmember.model.errors import InputError

FORMAT = 1
FILE_NAME = "results.jsonl"
STATUSES = ("solved", "wrong", "failed", "timeout", "out-of-memory", "unsupported", "skipped")
Row = dict[str, Any]

FIELDS = (
    *("format", "case", "backend", "status", "seconds", "spread", "repeats", "backend_share"),
    *("peak_memory", "violation", "distance", "error", "error_ratio", "width", "unbounded_entries"),
    *(
        "inconsistent",
        "determined",
        "finished_by_core",
        "message",
        "phase",
        "suite",
        "family",
        "n",
        "d",
    ),
    *("objective", "solver", "options", "tolerance", "timeout", "memory", "threads", "jobs"),
    *("machine", "versions", "finished", "command", "case_digest", "backend_digest", "theta"),
)
"""Every line has all of these; one that does not apply is null. Stored files must stay readable, so
a new field needs a new format, and a step in `_parse` that brings older lines up to it."""


def read_results(folder: str | Path, tolerance: float | None = None) -> list[Row]:
    """The newest result of each backend on each case, leaving out what cannot be compared.

    That is a result on an older definition of its case, or at another tolerance than the given
    one, which defaults to that of the last line.
    """
    path = Path(folder) / FILE_NAME
    try:
        rows = _parse(path.read_bytes(), path)[0]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if not rows:
        raise InputError(f"{path} has no results yet.")
    tolerance = tolerance or rows[-1]["tolerance"]
    rows = [row for row in rows if row["tolerance"] == tolerance]
    if not rows:
        raise InputError(f"{path} has no results at tolerance {tolerance:g}.")
    definitions = {row["case"]: row["case_digest"] for row in rows}
    newest = {(row["case"], row["backend"]): row for row in rows}
    return [row for row in newest.values() if row["case_digest"] == definitions[row["case"]]]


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
            if number == len(lines) and (rows or line.startswith(b"{")):
                return rows, len(content) - len(line)
            raise InputError(f"Line {number} of {path} is not JSON.") from None
        if not isinstance(row, dict) or row.get("format") != FORMAT or not row.keys() >= {*FIELDS}:
            raise InputError(f"Line {number} of {path} is not a result in format {FORMAT}.")
        rows.append(row)
    return rows, len(content)
