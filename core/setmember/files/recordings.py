"""From files to a Problem, and from the problem's rows back to the files' lines."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from setmember.arrays import EPSILON, Array
from setmember.files.clock import is_in_seconds, read_clock
from setmember.files.formats import read_table
from setmember.files.reading import Reading
from setmember.files.roles import Choice, Roles, asked_names, assign_roles, describe, same_roles
from setmember.files.stand_ins import stand_in_notes
from setmember.files.table import Table
from setmember.model.errors import InputError
from setmember.model.problem import Problem
from setmember.model.record import Record
from setmember.model.timeline import Clock, require_one_period

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class Column(NamedTuple):
    name: str
    role: str
    """ "state", "input", "mode", "time" or "unused"."""


class Source(NamedTuple):
    """One file."""

    path: str
    lines: Array
    """The line of each row of data, from 1."""
    unit: str
    """What they are called in this kind of file: "line" or "row"."""
    period: float | None
    """The usual step of its time column."""
    gaps: list[int]
    """The lines after which the time does not advance by one period."""
    in_seconds: bool
    """Whether the period is known to be in seconds."""


@dataclass(frozen=True, eq=False)
class Recordings:
    """What `read_problem` found."""

    problem: Problem
    columns: list[Column]
    """Those of the first file, in its order."""
    sources: list[Source]
    records: list[Record]
    """The columns in use, as each file has them."""
    notes: list[str]
    _pattern: tuple[Table, Roles]
    """The first file's header and roles, which further files follow."""

    @property
    def switched(self) -> bool:
        """Whether a column gives the mode."""
        return bool(self._pattern[1].mode)

    @property
    def across_gaps(self) -> int:
        """How many pairs were left out because they span a gap in time."""
        return self.problem.left_out.gaps

    @property
    def dropped(self) -> int:
        """How many pairs were left out because they read a dropped line."""
        return self.problem.left_out.dropped

    def with_problem(self, selection: Problem) -> "Recordings":
        """The same files, for a selection of the problem's pairs."""
        return replace(self, problem=selection)

    def locate(self, row: int) -> tuple[str, int]:
        """The file and the line of one of the problem's rows."""
        recording, within = self.problem.locate(row)
        return self.sources[recording].path, int(self.sources[recording].lines[within])


def read_problem(
    paths: Paths,
    noise: Any,
    *,
    states: Choice = None,
    inputs: Choice = None,
    mode: Choice = None,
    time: Choice = None,
    offset: bool = False,
    lags: int = 1,
    input_lags: int | None = None,
    delay: int | Iterable[int] = 0,
    sensor_noise: Any = None,
    missing: str | float | Iterable[str | float] | None = None,
    drop: str | Iterable[int | str] = (),
    decimal: str | None = None,
    sheet: str | None = None,
    header: int | None = None,
    encoding: str | None = None,
    date_format: str | None = None,
    progress: bool = False,
    like: Recordings | None = None,
) -> Recordings:
    """One trajectory from each file. The keywords are the options of `setmember fit`.

    Columns go by name or by position from 1. `drop` lists lines: 12, "40-45" or "run2.csv:12".
    With `like`, the columns take the roles that they have there, as validation data must.
    """
    files = [os.fspath(path) for path in _several(paths)]
    if not files:
        raise InputError("No file was given.")
    markers = tuple(str(marker).strip() for marker in _several(missing))
    reading = Reading(header, encoding, decimal, date_format, sheet, markers, progress)
    if not isinstance(states, str | int | None):
        states = _several(states)
    spans = _spans(drop, files)
    model = {"offset": offset, "lags": lags, "input_lags": input_lags, "delay": delay}
    model["sensor_noise"] = sensor_noise
    parts: list[Recordings] = []
    for path in files:
        asked = like.records[0].output_names if like else states
        table, skipped = _mask(read_table(path, reading, asked_names(asked)), spans[path])
        kept = table.take(np.flatnonzero(~skipped)) if skipped.any() else table
        if like is None:
            own = assign_roles(kept, states, inputs, mode, time)
        else:
            own = same_roles(*like._pattern, kept, untimed=time == "none")
        part = _recording(table, own, like, skipped, noise, model, time is not None)
        like = like or part
        parts.append(part)
    sources = [source for part in (*parts, like) if part for source in part.sources]
    require_one_period((source.period, source.path) for source in sources)
    return parts[0] if len(parts) == 1 else _joined(parts)


def _several(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _spans(drop: Any, files: list[str]) -> dict[str, list[tuple[int, int]]]:
    spans: dict[str, list[tuple[int, int]]] = {path: [] for path in files}
    for entry in _several(drop):
        name, _, numbers = str(entry).rpartition(":")
        owners = [path for path in spans if not name or name == path]
        owners = owners or [path for path in spans if name == Path(path).name]
        if not owners:
            raise InputError(f"--drop {entry} names none of the files that are fitted.")
        if len(owners) > 1:
            raise InputError(
                f"--drop {entry} does not say which of the files it means; write FILE:LINES."
            )
        for item in numbers.split(","):
            if not (span := re.fullmatch(r"\s*([0-9]+)(?:-([0-9]+))?\s*", item)):
                raise InputError(f"--drop takes line numbers such as 12,40-45, not {entry!r}.")
            spans[owners[0]].append((int(span[1]), int(span[2] or span[1])))
    return spans


def _mask(table: Table, spans: list[tuple[int, int]]) -> tuple[Table, Array]:
    """Flags the rows to drop, and overwrites them, so that what they hold can do no harm."""
    if len(table.lines) < 2:
        raise InputError(f"{table.path} has fewer than two rows of data, so not one step.")
    skipped = np.zeros(len(table.lines), dtype=bool)
    for low, high in spans:
        if not (within := (table.lines >= low) & (table.lines <= high)).any():
            lines = f"{low}" if low == high else f"{low}-{high}"
            raise InputError(f"--drop: {table.path} has no data on {table.unit} {lines}.")
        skipped |= within
    if not spans:
        return table, skipped
    if skipped.all():
        raise InputError(f"--drop leaves no row of {table.path}.")
    rows = np.where(skipped, skipped.argmin(), np.arange(len(skipped)))
    return replace(table.take(rows), lines=table.lines), skipped


def _recording(
    table: Table,
    roles: Roles,
    like: Recordings | None,
    skipped: Array,
    noise: Any,
    model: dict[str, Any],
    timed: bool,
) -> Recordings:
    for column in roles.states + roles.inputs + roles.mode + roles.time:
        if table.kind(column) == "empty":
            raise InputError(f"{table.path}: {table.label(column)!r} holds no values.")
    values = [table.numbers(column) for column in roles.states + roles.inputs]
    stacked, count = np.array(values, dtype=float).T, len(roles.states)
    modes = table.labels(roles.mode[0]) if roles.mode else None
    clock = Clock(None, np.zeros(len(skipped) - 1, dtype=bool))
    if roles.time:
        clock = read_clock(table, roles.time, skipped, timed)
    first, named = (table, roles) if like is None else like._pattern
    try:
        record = replace(
            Record.of(stacked[:, :count], stacked[:, count:] if roles.inputs else None, modes),
            precision=max(EPSILON, *(float(np.finfo(part.dtype).eps) for part in values)),
            output_names=tuple(map(first.label, named.states)),
            input_names=tuple(map(first.label, named.inputs)) or None,
            breaks=clock.breaks if clock.breaks.any() else None,
            period=clock.period,
            dropped=skipped if skipped.any() else None,
        )
        problem = Problem.from_record(record, noise, **model)
    except InputError as error:
        raise InputError(f"{table.path}: {error}") from None
    gaps = table.lines[:-1][clock.breaks & ~skipped[:-1] & ~skipped[1:]].tolist()
    return Recordings(
        problem,
        [Column(table.label(k), role) for k, role in enumerate(describe(table, roles))],
        [
            Source(
                table.path,
                table.lines,
                table.unit,
                clock.period,
                gaps,
                is_in_seconds(table, roles.time),
            )
        ],
        [record],
        [*table.notes, *stand_in_notes(table, roles.states + roles.inputs)],
        (replace(table, columns=[None] * len(table.columns)), roles),
    )


def _joined(parts: list[Recordings]) -> Recordings:
    return Recordings(
        Problem.concat(part.problem for part in parts),
        parts[0].columns,
        [part.sources[0] for part in parts],
        [part.records[0] for part in parts],
        [note for part in parts for note in part.notes],
        parts[0]._pattern,
    )
