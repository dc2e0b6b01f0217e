"""What every backend owes to the program that calls it."""

import ctypes
import io
import os
import tempfile
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from functools import partial

from setmember.backends.interface import Backend
from setmember.fitting.estimate import estimate
from setmember.model.box import Box
from setmember.model.errors import SetMemberError
from setmember.model.problem import Problem
from setmember.testing.check import Broken, Check
from setmember.testing.promises import accepted_cases, keeps_promise


def _is_silent(backend: Backend) -> None:
    with _overheard() as heard:
        accepted_cases(backend)
        # Solvers often speak only when nothing binds, or when nothing fits.
        for bound in (10, 1):
            with suppress(SetMemberError):
                estimate(Problem.from_pairs([1, 1], [0, 3], Box(bound)), backend=backend)
    if text := " ".join(heard).strip():
        raise Broken(f"It printed {text[:200]!r}.")


def _is_thread_safe(backend: Backend) -> None:
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(partial(keeps_promise, backend=backend), accepted_cases(backend) * 3))


MANNERS = (
    Check("silent", "Prints nothing and warns of nothing unasked.", _is_silent),
    Check("threads", "Keeps its promise when several threads call it at once.", _is_thread_safe),
)


@contextmanager
def _overheard() -> Iterator[list[str]]:
    """Collects what Python and compiled libraries write, and the warnings that users would see."""
    heard: list[str] = []
    text = io.StringIO()
    with tempfile.TemporaryFile() as file, ExitStack() as stack:
        _flush_c_streams()
        for descriptor in (1, 2):
            saved = os.dup(descriptor)
            stack.callback(os.close, saved)
            stack.callback(os.dup2, saved, descriptor)
            os.dup2(file.fileno(), descriptor)
        stack.callback(_flush_c_streams)
        with (
            redirect_stdout(text),
            redirect_stderr(text),
            warnings.catch_warnings(record=True) as w,
        ):
            warnings.simplefilter("always")
            for hidden in (DeprecationWarning, PendingDeprecationWarning, ResourceWarning):
                warnings.simplefilter("ignore", hidden)
            yield heard
        _flush_c_streams()
        file.seek(0)
        heard += [text.getvalue(), file.read().decode(errors="replace")]
        heard += [str(warning.message) for warning in w]


def _flush_c_streams() -> None:
    ctypes.CDLL(None if os.name == "posix" else "ucrtbase").fflush(None)
