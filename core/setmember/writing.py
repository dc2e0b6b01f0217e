"""Writes files whole or not at all, and never over a file that was not named as an output."""

import errno
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

RECEIPT = ".setmember-wrote"
"""Lists the checksum of each file that `whole_files` put into a folder."""


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yields a draft to write, which takes the place of `path` only if the block succeeds.

    The draft has the name of `path`, so a library that goes by the extension picks the same format.
    """
    given = Path(path)
    if given.exists() and not given.is_file():
        # A pipe or a device cannot be replaced, and keeps no cut file.
        yield given
        return
    target = Path(os.path.realpath(given))
    try:
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        scratch = Path(tempfile.mkdtemp(prefix=".setmember-", dir=target.parent))
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    draft = scratch / given.name
    try:
        yield draft
        with draft.open("rb+") as file:
            # Some file systems report a full disk only here.
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        if error.errno and str(error.filename or draft) == str(draft):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def whole_files(
    folder: Path, names: Sequence[str], also_ours: Callable[[Path], bool] | None = None
) -> Iterator[dict[str, Path]]:
    """Yields a draft for each of `names`; they enter `folder` only if the block succeeds.

    `require_replaceable` is called before the block runs.
    """
    folder.mkdir(parents=True, exist_ok=True)
    require_replaceable(folder, names, also_ours)
    with ExitStack() as stack:
        drafts = {name: stack.enter_context(whole_file(folder / name)) for name in names}
        yield drafts
        # The receipt goes first, so that it covers the old files and the new if we are stopped.
        written = _written(folder) | set(map(_checksum, drafts.values()))
        with whole_file(folder / RECEIPT) as draft:
            draft.write_text("\n".join(sorted(written)) + "\n", "ascii")


def require_replaceable(
    folder: Path, names: Sequence[str], also_ours: Callable[[Path], bool] | None = None
) -> None:
    """FileExistsError for a file of one of these names, unless it is as `whole_files` left it.

    `also_ours` knows the files that were written before there were receipts.
    """
    written = _written(folder)
    for path in (folder / name for name in names):
        if path.exists() and _checksum(path) not in written and not (also_ours and also_ours(path)):
            reason = "setmember did not write this file as it is; move it, or choose another folder"
            raise FileExistsError(errno.EEXIST, reason, os.fspath(path))


def _written(folder: Path) -> set[str]:
    receipt = folder / RECEIPT
    return set(receipt.read_text("ascii", "replace").split()) if receipt.exists() else set()


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
