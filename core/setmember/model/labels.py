"""The names of a table's columns and rows, and matching one table to another by them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from setmember.arrays import Array
from setmember.model.errors import InputError
from setmember.model.text import listed

Names = tuple[str, ...]


def column_names(table: Any) -> Names | None:
    """The labels of a data frame, an Arrow table or a named series."""
    if type(table) is np.ndarray:
        return None
    if hasattr(table, "column_names"):
        return _names(table.column_names)
    return _names(getattr(table, "columns", [getattr(table, "name", None)]))


def row_names(table: Any) -> Names | None:
    """The labels in the index of a pandas object."""
    return _names(table.index) if hasattr(table, "iloc") else None


def _names(labels: Any) -> Names | None:
    """Labels that are all numbers are only pandas' count of positions."""
    return tuple(map(str, labels)) if any(isinstance(name, str) for name in labels) else None


def in_order_of(table: Any, labels: Names | None, what: str) -> Any:
    """A labelled series, or the rows of a frame, in the order of `labels`."""
    own = row_names(table)
    if own is None or labels is None:
        return table
    return table.iloc[ordering(own, labels, what)]


def applies(labels: Names, wanted: Sequence[str], named: bool) -> bool:
    """Whether to go by `labels`. Data without names have none to match, unless by x1, x2, …"""
    return named or set(labels) <= set(wanted)


def positions(labels: Names, wanted: Sequence[str], what: str) -> list[int]:
    """Where each of `labels` stands among the `wanted` ones."""
    if list(labels) == list(wanted):
        return list(range(len(labels)))
    for label in labels:
        if wanted.count(label) != 1 or labels.count(label) != 1:
            raise InputError(
                f"{what} is labelled {listed(labels)}, where {listed(wanted)} are known; "
                f"each label must be one of those, once, and {label!r} is not."
            )
    return [wanted.index(label) for label in labels]


def ordering(labels: Names, wanted: Sequence[str], what: str) -> Array:
    """The index that puts values with these `labels` in the `wanted` order."""
    return np.argsort(positions(labels, wanted, what))


def row_index(table: Any) -> Any:
    """The index of a pandas object, or None."""
    return table.index if hasattr(table, "iloc") else None


def shared_index(**tables: Any) -> Any:
    """The index of the pandas objects among `tables`, which must agree in the rows that they have.

    The longest is returned, or None. Beside times, pandas' own count 0, 1, 2, … says nothing.
    """
    indexes = {name: row_index(table) for name, table in tables.items() if hasattr(table, "iloc")}
    if any(index.inferred_type != "integer" for index in indexes.values()):
        indexes = {name: index for name, index in indexes.items() if not _only_counts(index)}
    if not indexes:
        return None
    longest = max(indexes, key=lambda name: len(indexes[name]))
    for name, index in indexes.items():
        reference = indexes[longest][: len(index)]
        if not index.equals(reference):
            raise InputError(_disagreement(name, index, longest, reference))
    return indexes[longest]


def _only_counts(index: Any) -> bool:
    return getattr(index, "step", None) == 1 and index.start == 0


def _disagreement(name: str, index: Any, other_name: str, other: Any) -> str:
    if set(index) == set(other):
        return f"{name} has the rows of {other_name} in another order; align them."
    row = next(k for k, pair in enumerate(zip(index, other, strict=True)) if pair[0] != pair[1])
    return (
        f"The indexes differ: row {row} is {index[row]} in {name} and {other[row]} in "
        f"{other_name}; align them, or pass arrays to pair the rows by position."
    )
