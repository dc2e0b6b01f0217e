"""Decides which columns are states, inputs, the mode and the time."""

import csv
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from setmember.files.clock import is_time
from setmember.files.spelling import PADDING
from setmember.files.table import Table
from setmember.model.errors import InputError

_TIME_SAMPLE = 2_000

Choice = str | int | Iterable[str | int] | None
"""Columns by name or by position from 1: a list, or text such as "a,b" or "2-6"."""


class Roles(NamedTuple):
    """Positions of columns, from 0."""

    states: list[int]
    inputs: list[int]
    mode: list[int]
    time: list[int]
    """At most one each."""


def assign_roles(table: Table, states: Choice, inputs: Choice, mode: Choice, time: Choice) -> Roles:
    untimed = time == "none" and not _named(table, "none")
    choices = {"states": states, "inputs": inputs, "mode": mode, "time": None if untimed else time}
    chosen = {option: _columns(table, choice, option) for option, choice in choices.items()}
    taken: dict[int, str] = {}
    for option, columns in chosen.items():
        if option in ("mode", "time") and len(columns) > 1:
            raise InputError(f"--{option} takes one column, not {len(columns)}.")
        for column in columns:
            if column in taken:
                twice = "twice" if taken[column] == option else f"and in --{taken[column]}"
                raise InputError(f"{table.label(column)!r} is named in --{option} {twice}.")
            taken[column] = option
    free = [column for column in range(len(table.columns)) if column not in taken]
    start = table.head(_TIME_SAMPLE)
    times = [column for column in free if is_time(start, column)]
    if not chosen["states"]:
        chosen["states"] = [k for k in free if k not in times and table.kind(k) == "numbers"]
        if not chosen["states"]:
            raise InputError(
                f"{table.path} has no column of numbers left to be a state; name one with --states."
            )
    if times and not chosen["time"] and not untimed:
        # A named time shows gaps that a mere count of the rows does not.
        chosen["time"] = [min(times, key=lambda column: _counts_rows(table, column))]
    return Roles(**chosen)


def same_roles(first: Table, roles: Roles, table: Table, untimed: bool) -> Roles:
    """The roles of the first file's columns, in another recording of the same system."""
    by_name = any(first.names) and any(table.names) and first.names != table.names
    if not by_name and len(table.columns) != len(first.columns):
        raise InputError(
            f"{table.path} has {len(table.columns)} columns and {first.path} has "
            f"{len(first.columns)}; without names they cannot be matched."
        )

    def find(columns: list[int], option: str) -> list[int]:
        if not by_name:
            return columns
        return [k for own in columns for k in _one(table, first.label(own), option)]

    timed = [k for k in roles.time if not by_name or _named(table, first.label(k))]
    used = find(roles.states, "states"), find(roles.inputs, "inputs"), find(roles.mode, "mode")
    states, inputs, mode, time = ([k + 1 for k in part] for part in (*used, find(timed, "time")))
    return assign_roles(table, states, inputs, mode, time or ("none" if untimed else None))


def describe(table: Table, roles: Roles) -> list[str]:
    """The role of each column: "state", "input", "mode", "time" or "unused"."""
    words = ("state", "input", "mode", "time")
    given = {k: word for word, columns in zip(words, roles, strict=True) for k in columns}
    return [given.get(column, "unused") for column in range(len(table.columns))]


def _counts_rows(table: Table, column: int) -> bool:
    return bool(
        re.fullmatch(r"(?i)|#|k|n|no\.?|nr\.?|id|row|index|step|sample", table.names[column])
    )


def _columns(table: Table, choice: Choice, option: str) -> list[int]:
    if choice is None:
        return []
    if isinstance(choice, str) and not _named(table, choice):
        choice = next(csv.reader([" ".join(choice.split())], skipinitialspace=True)) or [""]
    items = choice if isinstance(choice, Iterable) and not isinstance(choice, str) else [choice]
    return [column for item in items for column in _one(table, item, option)]


def _one(table: Table, item: str | int, option: str) -> list[int]:
    """The column with this name or position, or the columns of a range or a stored matrix."""
    text, count = str(item).strip(), len(table.columns)
    found = _named(table, text) if isinstance(item, str) else []
    if len(found) > 1:
        raise InputError(
            f"--{option}: {text!r} names columns {[k + 1 for k in found]} of {table.path}; "
            "give the position of the one that you mean."
        )
    matrix = re.compile(rf"{re.escape(text)}\[\d+\]", re.IGNORECASE)
    if found := found or [k for k, name in enumerate(table.names) if matrix.fullmatch(name)]:
        return found
    if span := re.fullmatch(r"(?:column )?([0-9]+)(?:-([0-9]+))?", text):
        low, high = int(span[1]), int(span[2] or span[1])
        if 1 <= low <= high <= count:
            return list(range(low - 1, high))
    known = f"with no header, its columns go by position, 1 to {count}"
    if any(table.names):
        labels = [repr(table.label(column)) for column in range(min(count, 30))]
        known = f"its columns are {', '.join(labels)}{', …' * (count > 30)} (or 1 to {count})"
    raise InputError(f"--{option}: {table.path} has no column {text!r}; {known}.")


def _named(table: Table, text: str) -> list[int]:
    """The closest matches: as spelt; but for case and spaces; but for a unit in brackets."""

    def loose(name: str) -> str:
        return "".join(unicodedata.normalize("NFKC", name).strip(PADDING).casefold().split())

    def bare(name: str) -> str:
        return re.sub(r"\(.*\)$|\[\D*\]$", "", loose(name))

    for wanted, key in ((text.strip(), str), (loose(text), loose), (loose(text), bare)):
        if found := [k for k, name in enumerate(table.names) if name and key(name) == wanted]:
            return found
    return []
