"""`save` and `load`."""

import os
import pickle
import zipfile
from pathlib import Path
from typing import IO, Any

from setmember.model.errors import InputError
from setmember.storage import archive, inert
from setmember.storage.matlab import save_matlab
from setmember.storage.migration import migrated
from setmember.writing import whole_file

# What the readers raise for bytes that make no sense, and the builders for such a state.
_UNREADABLE = (
    zipfile.BadZipFile,
    pickle.UnpicklingError,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    RuntimeError,
    OSError,
)


def save(thing: Any, path: str | os.PathLike[str]) -> None:
    """Writes a file that `load` opens. It holds data and no code.

    Args:
        thing: A problem, a fit, one of its modes or sets, an online estimator, a monitor or a
            bandit; or a list or a dict of them.
        path: The file, which is replaced only once it is complete. If it ends in .mat, a fit is
            exported for MATLAB instead.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"sm.save takes the thing and then a path, not {type(path).__name__}.")
    if Path(path).suffix.lower() == ".mat":
        save_matlab(thing, path)
        return
    with whole_file(path) as draft, draft.open("wb") as file:
        archive.write(thing, file)


def load(path: str | os.PathLike[str]) -> Any:
    """What `save` wrote, or what this or an earlier setmember pickled. It runs no code of the file.

    Args:
        path: The file. One that is foreign, damaged or too new is an InputError.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"sm.load takes a path, not {type(path).__name__}.")
    with Path(path).open("rb") as file:
        try:
            return _read(file)
        except InputError as error:
            raise InputError(f"{path} cannot be loaded. {error}") from None
        except _UNREADABLE as error:
            raise InputError(
                f"{path} cannot be loaded. It is cut short or damaged, or takes a newer setmember "
                f"({type(error).__name__}: {error})."
            ) from error


def _read(file: IO[bytes]) -> Any:
    start = file.read(16)
    file.seek(0)
    if start.startswith(b"PK"):
        return archive.read(file)
    # The oldest two protocols of pickle have no mark, and begin with a module's name.
    if start.lstrip(b"(]}dlpq01\n\x00").startswith((b"\x80", b"ccopy_reg", b"csetmember")):
        return migrated(inert.read(file))
    if start.startswith(b"MATLAB"):
        raise InputError("A .mat file is an export; to load a fit, save it under another ending.")
    raise InputError(
        "It was not written by sm.save, and is no pickle." if start else "It is empty."
    )
