"""Stops a trial's clock while its backend imports a library."""

import builtins
import importlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any, Literal

Phase = Literal["start-up", "case", "solve", "check"]
Announce = Callable[[Phase, float], None]
"""Tells the supervisor which phase begins, and how many seconds it may take."""

PATIENCE = 600.0
"""The limit in seconds on each step that is not a solve."""


def _is_loaded(module: str, names: Any = ()) -> bool:
    contents = getattr(sys.modules.get(module), "__dict__", None)
    return contents is not None and contents.keys() >= set(names or ())


@contextmanager
def imports_off_the_clock(announce: Announce, timeout: float) -> Iterator[None]:
    """Backends import their libraries in their first solve, which must not time out for it."""
    deadline, importing = perf_counter() + timeout, False

    def pausing(load: Callable[..., Any]) -> Callable[..., Any]:
        def paused(name: str, *arguments: Any, **keywords: Any) -> Any:
            nonlocal deadline, importing
            if importing or _is_loaded(name, *arguments[2:3]):
                return load(name, *arguments, **keywords)
            importing, left, loaded = True, deadline - perf_counter(), len(sys.modules)
            announce("start-up", PATIENCE)
            try:
                return load(name, *arguments, **keywords)
            finally:
                if len(sys.modules) > loaded:
                    deadline = perf_counter() + left
                importing = False
                announce("solve", deadline - perf_counter())

        return paused

    originals = builtins.__import__, importlib.import_module
    builtins.__import__, importlib.import_module = pausing(originals[0]), pausing(originals[1])
    try:
        yield
    finally:
        builtins.__import__, importlib.import_module = originals
        # A module may have kept the wrapper, by `from importlib import import_module`.
        importing = True
