"""Decides which columns are states, inputs, the mode and the time."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from setmember.files.names import listed_names, matching
from setmember.files.table import Table
from setmember.files.time_columns import find_times
from setmember.model.errors import InputError

_MOST_SETTINGS = 50
"""A column that ends within so many rows, in a table over twice as long, holds settings."""

Choice = str | int | Iterable[str | int] | None
"""Columns by name or by position from 1: a list, or text such as "a,b" or "2-6"."""


class Roles(NamedTuple):
    """Positions of columns, from 0."""

    states: list[int]
    inputs: list[int]
    mode: list[int]
    """At most one."""
    time: list[int]
    """Several add up, as a date and a clock do."""


def assign_roles(table: Table, states: Choice, inputs: Choice, mode: Choice, time: Choice) -> Roles:
    untimed = time == "none" and not matching(table.names, "none")
    choices = {"states": states, "inputs": inputs, "mode": mode, "time": None if untimed else time}
    chosen = {option: _columns(table, choice, option) for option, choice in choices.items()}
    taken: dict[int, str] = {}
    for option, columns in chosen.items():
        if option == "mode" and len(columns) > 1:
            raise InputError(f"--{option} takes one column, not {len(columns)}.")
        for column in columns:
            if column in taken:
                twice = "twice" if taken[column] == option else f"and in --{taken[column]}"
                raise InputError(f"{table.label(column)!r} is named in --{option} {twice}.")
            taken[column] = option
    free = [column for column in range(len(table.columns)) if column not in taken]
    time_columns, times = find_times(table, free)
    if not chosen["states"]:
        numeric = [k for k in free if k not in times and table.kind(k) == "numbers"]
        chosen["states"] = [k for k in numeric if not _holds_settings(table, k)] or numeric
        if not chosen["states"]:
            raise InputError(
                f"{table.path} has no column of numbers left to be a state; name one with --states."
            )
    if not chosen["time"] and not untimed:
        chosen["time"] = time_columns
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

    timed = [k for k in roles.time if not by_name or matching(table.names, first.label(k))]
    used = find(roles.states, "states"), find(roles.inputs, "inputs"), find(roles.mode, "mode")
    states, inputs, mode, time = ([k + 1 for k in part] for part in (*used, find(timed, "time")))
    return assign_roles(table, states, inputs, mode, time or ("none" if untimed else None))


def describe(table: Table, roles: Roles) -> list[str]:
    """The role of each column: "state", "input", "mode", "time" or "unused"."""
    words = ("state", "input", "mode", "time")
    given = {k: word for word, columns in zip(words, roles, strict=True) for k in columns}
    return [given.get(column, "unused") for column in range(len(table.columns))]


def _holds_settings(table: Table, column: int) -> bool:
    """Oscilloscopes write theirs beside the first rows of the table."""
    cells = table.columns[column]
    rest = cells[min(_MOST_SETTINGS, len(cells) // 2) :]
    flags = np.isnan if isinstance(cells, np.ndarray) else table.blank
    return bool(flags(rest[-1:]).all() and flags(rest).all())


def asked_names(choice: Choice) -> list[str]:
    """Whatever in `choice` may be a name."""
    if isinstance(choice, str):
        return [choice, *listed_names(choice)]
    return (
        [item for item in choice if isinstance(item, str)] if isinstance(choice, Iterable) else []
    )


def _columns(table: Table, choice: Choice, option: str) -> list[int]:
    if choice is None:
        return []
    if isinstance(choice, str) and not matching(table.names, choice):
        choice = listed_names(choice)
    items = choice if isinstance(choice, Iterable) and not isinstance(choice, str) else [choice]
    return [column for item in items for column in _one(table, item, option)]


def _one(table: Table, item: str | int, option: str) -> list[int]:
    """The column with this name or position, or the columns of a range or a stored matrix."""
    text, count = str(item).strip(), len(table.columns)
    found = matching(table.names, text) if isinstance(item, str) else []
    if len(found) > 1:
        raise InputError(
            f"--{option}: {text!r} names columns {[k + 1 for k in found]} of {table.path}; "
            "give the position of the one that you mean."
        )
    matrices = [
        name.rpartition("[")[0] * bool(re.search(r"\[\d+\]$", name)) for name in table.names
    ]
    if found := found or matching(matrices, text):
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
