"""Reads the user's mode labels."""

import numbers
from typing import Any

import numpy as np

from setmember.arrays import Array
from setmember.model.errors import InputError, Label


def encode_modes(modes: Any, lengths: tuple[int, ...]) -> tuple[list[Label], Array]:
    """The sorted labels, and for each entry its label's position, or −1 where it is missing."""
    if hasattr(modes, "to_numpy"):
        plain = modes.to_numpy()
        modes = plain if plain.dtype.kind in "iuf" else modes.to_numpy(dtype=object, na_value=None)
    elif hasattr(modes, "mask"):
        modes = modes.tolist()
    values = np.asarray(modes, dtype=None if hasattr(modes, "dtype") else object)
    if values.shape[1:] == (1,):
        values = values[:, 0]
    if values.ndim != 1 or len(values) not in lengths:
        wanted = " or ".join(map(str, lengths))
        raise InputError(f"modes must be a list of {wanted} labels, not shape {values.shape}.")
    if values.dtype.kind == "i" and 0 <= values.min(initial=0) <= values.max(initial=0) <= len(
        values
    ):
        # Counting is ten times as quick as sorting.
        present = np.bincount(values) > 0
        numbered: list[Label] = list(np.flatnonzero(present).tolist())
        return numbered, (np.cumsum(present) - 1)[values]
    if values.dtype.kind in "iufb":
        distinct = np.unique(values)
        positions, found = distinct.searchsorted(values), list(map(_label, distinct.tolist()))
    else:
        entries = values.tolist()
        try:
            index = {entry: position for position, entry in enumerate(dict.fromkeys(entries))}
        except TypeError:
            raise InputError("modes must be a flat list of whole numbers or text.") from None
        positions = np.fromiter(map(index.__getitem__, entries), int, len(entries))
        found = list(map(_label, index))
    labels = sorted_labels({label for label in found if label is not None})
    position: dict[Label | None, int] = {label: index for index, label in enumerate(labels)}
    return labels, np.array([position.get(label, -1) for label in found], dtype=int)[positions]


def sorted_labels(labels: set[Label]) -> list[Label]:
    return sorted(labels, key=lambda label: (isinstance(label, str), label))


def _label(value: Any) -> Label | None:
    if isinstance(value, str):
        return str(value)
    if isinstance(value, numbers.Integral | np.bool_):
        return int(value)
    if isinstance(value, float | np.floating) and value.is_integer():
        return int(value)
    if str(value) in ("None", "nan", "<NA>"):
        return None
    raise InputError(f"modes must be whole numbers or text, not {value!r}.")
