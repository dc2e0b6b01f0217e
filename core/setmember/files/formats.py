"""Picks the reader for a file by its extension."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

from setmember.files import stored_arrays
from setmember.files.reading import Reading
from setmember.files.table import Table
from setmember.files.text import read_text
from setmember.files.variables import variable_table
from setmember.files.workbook import read_workbook
from setmember.model.errors import InputError


def _unzip(data: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # An archive made on a Mac has a hidden twin of each file.
        names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.", name)]
        if len(names) != 1:
            raise ValueError(f"it holds {len(names)} files; unpack it and name those to be read")
        return archive.read(names[0])


_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_VARIABLES = {
    ".mat": stored_arrays.read_matlab,
    ".npy": stored_arrays.read_numpy,
    ".npz": stored_arrays.read_numpy,
}
_COMPRESSED: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
    ".zip": _unzip,
}
BINARY_SUFFIXES = (*_WORKBOOKS, *_PARQUET, *_VARIABLES, *_COMPRESSED)
_WORKBOOK_SIGNATURES = (b"\xd0\xcf\x11\xe0", b"PK")


def read_table(path: str, reading: Reading, states: Sequence[str]) -> Table:
    """`states` are the names that the user asked for; they choose among variables of any length."""
    suffix = Path(path).suffix.lower()
    try:
        if suffix in _VARIABLES:
            return variable_table(path, _VARIABLES[suffix](path), reading, states)
        data = Path(path).read_bytes()
        if suffix in _PARQUET:
            return stored_arrays.read_parquet(path, data, reading)
        # Many instruments call their text files .xls.
        if suffix in _WORKBOOKS and (suffix != ".xls" or data.startswith(_WORKBOOK_SIGNATURES)):
            return read_workbook(path, data, reading)
        return read_text(path, _COMPRESSED.get(suffix, bytes)(data), reading)
    except (InputError, MemoryError):
        raise
    except Exception as error:
        # Each library has errors of its own for a damaged file, and they share no base.
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from error
        cause = str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
        raise InputError(f"{path} cannot be read as a {suffix or 'text'} file: {cause}.") from error
