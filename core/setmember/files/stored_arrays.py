"""Reads files that hold typed arrays: NumPy's, MATLAB's and Parquet."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from setmember.arrays import Array
from setmember.files.buffers import arrow_copy
from setmember.files.spelling import PADDING, text_column
from setmember.files.table import Table
from setmember.model.errors import InputError


def read_numpy(path: str) -> Table:
    with open(path, "rb") as file:
        loaded = np.load(file, allow_pickle=False)
        return _table(path, {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded))


def read_matlab(path: str) -> Table:
    from scipy.io import loadmat

    try:
        with open(path, "rb") as file:
            variables = loadmat(file, simplify_cells=True)
    except NotImplementedError:
        raise InputError(f"{path} is a MATLAB 7.3 file; save it again with '-v7'.") from None
    return _table(path, {name: value for name, value in variables.items() if name[:2] != "__"})


def read_parquet(path: str) -> Table:
    from pyarrow.parquet import ParquetFile

    with open(path, "rb") as file:
        stored = ParquetFile(pa.BufferReader(arrow_copy(file.read()))).read()
    names = ["" if name.startswith("__index_level_") else name for name in stored.column_names]
    columns = [_from_arrow(cells) for cells in stored.columns]
    return Table(path, [name.strip() for name in names], columns, np.arange(len(stored)) + 1)


def _from_arrow(cells: Any) -> Any:
    kind = cells.type
    if pa.types.is_floating(kind) or pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
        return cells.to_numpy()
    if pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        return pc.cast(cells, pa.float64(), safe=False).to_numpy()
    if pa.types.is_nested(kind):
        return text_column(["(nested)"] * len(cells))
    return pc.utf8_trim(pc.cast(cells, pa.string()).fill_null(""), PADDING)


def _table(path: str, variables: Mapping[str, Any]) -> Table:
    """The variables that have an entry per sample, side by side."""
    arrays = dict(_flatten(variables))
    usable = {name: a for name, a in arrays.items() if a.ndim in (1, 2) and a.size > 1}
    if not usable:
        shapes = ", ".join(f"{name or 'it'} has shape {a.shape}" for name, a in arrays.items())
        raise InputError(
            f"{path} holds no table with a row per sample ({shapes or 'it is empty'})."
        )
    length = max(max(array.shape) for array in usable.values())
    names, columns, notes = [], [], []
    for name, array in arrays.items():
        what = f"{path}: {name or 'the array'}, of shape {array.shape},"
        # Inputs and modes may be one shorter than the states, as in Problem.from_trajectory.
        if name not in usable or max(array.shape) < length - 1:
            notes.append(f"{what} is not a list or table of samples, and is not used.")
            continue
        if array.dtype.kind == "c":
            raise InputError(f"{what} is complex; save its real and imaginary parts as columns.")
        if len(array) < max(array.shape):
            array = array.T
            notes += [f"{what} is read with a column per sample."] * (array.shape[1] > 1)
        parts = list(array.reshape(len(array), -1).T)
        alone = len(usable) == 1 and len(parts) > 1
        names += [
            "" if alone else name if len(parts) == 1 else f"{name}[{k + 1}]"
            for k in range(len(parts))
        ]
        columns += [_column(part, length) for part in parts]
    return Table(path, names, columns, np.arange(length) + 1, notes=notes)


def _flatten(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Array]]:
    for name, value in variables.items():
        if isinstance(value, np.ndarray) and value.dtype.names:
            value = {field: value[field] for field in value.dtype.names}
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{name}." if len(variables) > 1 else prefix)
        else:
            yield prefix + name, value if isinstance(value, np.ndarray) else _boxed(value)


def _boxed(value: Any) -> Array:
    return np.fromiter(value, object) if isinstance(value, list) else np.array(value, dtype=object)


def _column(values: Array, length: int) -> Any:
    lacking = length - len(values)
    if values.dtype.kind not in "fiubMm":
        cells = (cell.decode() if isinstance(cell, bytes) else str(cell) for cell in values)
        return text_column([cell.strip(PADDING) for cell in cells] + [""] * lacking)
    if not lacking:
        return values
    values = values.astype(float) if values.dtype.kind in "iub" else values
    return np.append(values, np.array([None], dtype=values.dtype))
