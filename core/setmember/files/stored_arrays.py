"""Opens files that hold typed arrays: NumPy's, MATLAB's and Parquet."""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from setmember.files.buffers import arrow_copy
from setmember.files.reading import Reading
from setmember.files.spelling import PADDING, text_column
from setmember.files.table import Table


def read_numpy(path: str) -> dict[str, Any]:
    with open(path, "rb") as file:
        loaded = np.load(file, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {"": loaded}
        variables = dict.fromkeys(loaded)
        for name in variables:
            # A pickled variable is never opened, as that could run code.
            with suppress(ValueError):
                variables[name] = loaded[name]
        return variables


def read_matlab(path: str) -> dict[str, Any]:
    from matio import load_from_mat

    # It warns of time zones and display formats that it drops; none changes a step of time.
    with warnings.catch_warnings(action="ignore"):
        return {name: value for name, value in load_from_mat(path).items() if name[:2] != "__"}


def read_parquet(path: str, data: bytes, reading: Reading) -> Table:
    from pyarrow.parquet import ParquetFile

    stored = ParquetFile(pa.BufferReader(arrow_copy(data))).read()
    names = ["" if name.startswith("__index_level_") else name for name in stored.column_names]
    columns = [_from_arrow(cells) for cells in stored.columns]
    lines = np.arange(len(stored)) + 1
    return Table(path, [name.strip() for name in names], columns, lines, reading)


def _from_arrow(cells: Any) -> Any:
    kind = cells.type
    if pa.types.is_floating(kind) or pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
        return cells.to_numpy()
    if pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        return pc.cast(cells, pa.float64(), safe=False).to_numpy()
    if getattr(kind, "extension_name", "") == "pandas.period":
        return _from_arrow(cells.cast(pa.int64()))
    try:
        return pc.utf8_trim(pc.cast(cells, pa.string()).fill_null(""), PADDING)
    except pa.ArrowException:
        return text_column([f"({kind})"] * len(cells))
