"""Picks the reader for a file by its extension."""

from pathlib import Path

from setmember.files import stored_arrays
from setmember.files.table import Table
from setmember.files.text import read_text
from setmember.model.errors import InputError

_WORKBOOKS = (".xlsx", ".xlsm")
_ARRAY_READERS = {
    ".mat": stored_arrays.read_matlab,
    ".npy": stored_arrays.read_numpy,
    ".npz": stored_arrays.read_numpy,
    ".parquet": stored_arrays.read_parquet,
    ".pq": stored_arrays.read_parquet,
}
BINARY_SUFFIXES = (*_WORKBOOKS, *_ARRAY_READERS)


def read_table(path: str, *, decimal: str | None, sheet: str | None, progress: bool) -> Table:
    suffix = Path(path).suffix.lower()
    try:
        if suffix in _WORKBOOKS:
            from setmember.files.workbook import read_workbook

            return read_workbook(path, sheet, progress)
        if suffix in _ARRAY_READERS:
            return _ARRAY_READERS[suffix](path)
        return read_text(path, decimal, progress)
    except (InputError, MemoryError):
        raise
    except Exception as error:
        # Each library has errors of its own for a damaged file, and they share no base.
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from error
        cause = str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
        raise InputError(f"{path} cannot be read as a {suffix or 'text'} file: {cause}.") from error
