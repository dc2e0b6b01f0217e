"""What the pictures share: the figure, its colours, and the naming of Θ's entries."""

import io
import numbers
from collections.abc import Iterable
from typing import Any

from matplotlib.figure import Figure

from setmember.model.errors import InputError
from setmember.model.layout import Layout

SET, DATA, LIMIT, GUIDE = "#3b7fc4", "#222222", "#c8442c", "#888888"
REFUTED = "The data refute the model, so this is no guarantee"
_MOST_OUTPUTS = 8

Entry = tuple[int | str, int | str]
"""A row and a column of Θ, each by its label or its position from 0."""


class Picture(Figure):
    """A figure that pyplot does not know of, and that a notebook still shows."""

    def __init__(self, width: float, height: float) -> None:
        super().__init__(figsize=(width, height), layout="constrained")

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def literal(text: str) -> str:
    """The user's text, which matplotlib would read as mathematics between dollar signs."""
    return text.replace("$", r"\$")


def position(key: Any, labels: list[str], what: str) -> int:
    if isinstance(key, str) and key in labels:
        return labels.index(key)
    if isinstance(key, numbers.Integral) and 0 <= int(key) < len(labels):
        return int(key)
    raise InputError(
        f"Θ has no {what} {key!r}: give a position from 0 to {len(labels) - 1}, "
        f"or a label from {labels[:12]}."
    )


def shown_outputs(outputs: Iterable[int | str] | None, names: list[str]) -> list[int]:
    """The positions of the outputs that were asked for, or else of the first few."""
    wanted = range(min(len(names), _MOST_OUTPUTS)) if outputs is None else outputs
    if not (shown := [position(key, names, "row") for key in wanted]):
        raise InputError("outputs is empty.")
    return shown


def locate(entry: Any, layout: Layout) -> tuple[int, int]:
    if not isinstance(entry, tuple | list) or len(entry) != 2:
        raise InputError(f"An entry of Θ is a pair (row, column), not {entry!r}.")
    row, column = entry
    return position(row, layout.row_labels, "row"), position(column, layout.column_labels, "column")


def entry_name(entry: tuple[int, int], layout: Layout) -> str:
    return literal(f"Θ[{layout.row_labels[entry[0]]}, {layout.column_labels[entry[1]]}]")
