"""Lays the variables of a MATLAB or NumPy file side by side, however they are nested."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from setmember.arrays import Array
from setmember.files.names import matching
from setmember.files.reading import Reading
from setmember.files.spelling import PADDING, text_column
from setmember.files.table import Table
from setmember.model.errors import InputError

_DEEPEST = 8
"""MATLAB's objects may refer to each other in a circle."""
_MOST_ELEMENTS = 500
"""A cell or struct array that is longer does not hold a channel in each element."""


def variable_table(
    path: str, variables: Mapping[str, Any], reading: Reading, states: Sequence[str]
) -> Table:
    """The variables that have as many samples as the `states`, or else as the longest."""
    arrays = dict(_flatten(variables, "", 0))
    usable = {name: a for name, a in arrays.items() if a.ndim in (1, 2) and a.size > 1}
    if not usable:
        shapes = ", ".join(f"{name or 'it'} has shape {a.shape}" for name, a in arrays.items())
        raise InputError(
            f"{path} holds no table with a row per sample ({shapes or 'it is empty'})."
        )
    if all(array.dtype.kind == "c" for array in usable.values()):
        raise InputError(f"{path} is complex; save its real and imaginary parts as columns.")
    lengths = [max(array.shape) for array in usable.values()]
    asked = (re.sub(r"\[\d+\]$", "", state) for state in states)
    length = max([lengths[k] for name in asked for k in matching(list(usable), name)] or lengths)
    names, columns, notes = [], [], []
    for name, array in arrays.items():
        what = f"{path}: {name or 'the array'}, of shape {array.shape},"
        # Inputs and modes may be one shorter than the states, as in Problem.from_trajectory.
        if name not in usable or max(array.shape) not in (length - 1, length):
            notes += [f"{what} is not a list or table of samples, and is not used."] * (
                array.size > 1
            )
            continue
        if len(array) < max(array.shape):
            array = array.T
            notes += [f"{what} is read with a column per sample."]
        parts = list(array.reshape(len(array), -1).T)
        if len(parts) == 1:
            names.append(name)
        else:
            names += [f"{name}[{k + 1}]" * (len(usable) > 1) for k in range(len(parts))]
        columns += [_column(part, length) for part in parts]
    return Table(path, names, columns, np.arange(length) + 1, reading, notes=notes)


def _flatten(value: Any, name: str, depth: int) -> Iterator[tuple[str, Array]]:
    """Each array inside `value`, named by its path, less the levels that hold nothing else."""
    parts = _parts(value) if depth < _DEEPEST else None
    if parts is None:
        yield name, np.squeeze(value) if isinstance(value, np.ndarray) else np.array(None)
        return
    for key, part in parts.items():
        path = name + key if key.startswith("(") else f"{name}.{key}" if name else key
        if len(parts) == 1 and not name and _parts(part):
            path = ""
        yield from _flatten(part, path, depth + 1)


def _parts(value: Any) -> dict[str, Any] | None:
    """The named parts of a struct, table, cell or object; None for a plain array."""
    value = getattr(value, "properties", value)
    if isinstance(value, Mapping):
        return {str(key): part for key, part in value.items()}
    if hasattr(value, "columns"):
        timed = value.index.dtype.kind in "Mm"
        time = {value.index.name or "Time": value.index.to_numpy()} if timed else {}
        return time | {str(key): value[key].to_numpy() for key in value}
    if not isinstance(value, np.ndarray):
        return None
    fields, items = value.dtype.names or (), value.ravel()
    if "signals" in fields and "time" in fields and value.size == 1:
        # Simulink's structure with time.
        return {"time": items[0]["time"], **_channels(items[0]["signals"].ravel(), "signals")}
    if fields and (value.size == 1 or all(_scalars(value[field]) for field in fields)):
        return {field: _unboxed(value[field]) for field in fields}
    if fields:
        return _channels(items, "")
    if value.dtype == object and not _scalars(value):
        return {f"({k + 1})": item for k, item in enumerate(items[:_MOST_ELEMENTS])}
    return None


def _channels(elements: Array, name: str) -> dict[str, Any]:
    """The elements of a struct array, each by its own label if it has one, else by its place."""
    fields = elements.dtype.names or ()
    labels = [""] * len(elements)
    if key := next((field for field in fields if field.lower() in ("label", "name")), None):
        labels = ["".join(map(str, np.ravel(label))) for label in elements[key]]
    parts = {}
    for index, (label, element) in enumerate(zip(labels[:_MOST_ELEMENTS], elements, strict=False)):
        series = {field: element[field] for field in fields if not _is_scalar(element[field])}
        series.pop("dimensions", None)
        own = label and labels.count(label) == 1 and label != "time"
        parts[label if own else f"{name}({index + 1})"] = (
            series.popitem()[1] if len(series) == 1 else series
        )
    return parts


def _scalars(cells: Array) -> bool:
    return cells.dtype != object or all(map(_is_scalar, cells.flat))


def _is_scalar(cell: Any) -> bool:
    """Whether it is at most one number or word."""
    return np.size(cell) <= 1 and np.asarray(cell).dtype.kind not in "OV"


def _unboxed(cells: Array) -> Any:
    """What a lone cell holds, or the field of a struct with an element for each sample."""
    return cells.item() if cells.dtype == object and cells.size == 1 else cells


def _column(values: Array, length: int) -> Any:
    if values.dtype == object:
        # MATLAB boxes each cell in an array, which is empty where a value is missing.
        cells = [np.ravel(cell)[0] if np.size(cell) else np.nan for cell in values]
        values = np.array(cells)
    lacking = length - len(values)
    if values.dtype.kind not in "fiubMm":
        words = (v.decode("latin-1") if isinstance(v, bytes) else str(v) for v in values)
        return text_column([word.strip(PADDING) for word in words] + [""] * lacking)
    if not lacking:
        return values
    values = values.astype(float) if values.dtype.kind in "iub" else values
    return np.append(values, np.array([None], dtype=values.dtype))
