"""One backend on one case: warm up, time, judge. This runs inside a worker process."""

import builtins
import importlib
import pickle
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import median
from time import perf_counter
from typing import Any, Literal, NamedTuple

import numpy as np

from setmember.backends.interface import Backend
from setmember.backends.registry import registry
from setmember.bench.cases import Instance
from setmember.bench.judging.judge import Judge
from setmember.bench.judging.observed import Observed, observe
from setmember.bench.running.machine import PeakMemory
from setmember.model.errors import InputError, SetMemberError, Unsupported, WrongAnswer

Phase = Literal["start-up", "case", "solve", "check"]
Announce = Callable[[Phase, float], None]
"""Tells the supervisor which phase begins, and how many seconds it may take."""

PATIENCE = 600.0
"""The limit in seconds on each step that is not a solve."""
_FEWEST_REPEATS, _MOST_REPEATS = 3, 50
_ENOUGH_SECONDS, _PLENTY_SECONDS = 0.05, 1.0


class Settings(NamedTuple):
    """The same for every trial of a run."""

    tolerance: float
    timeout: float
    memory: int
    threads: int
    repeats: int | None


@dataclass(frozen=True)
class Trial:
    """The work, in a form that can pass through processes that cannot load it."""

    build: bytes
    backend: str | bytes
    """The name of an installed backend, or a pickled one."""
    presolve: bool
    options: Mapping[str, Any]
    distributions: tuple[str, ...]
    settings: Settings


def perform(trial: Trial, announce: Announce) -> dict[str, Any]:
    """The fields of the result. Nothing that the case or the backend raises gets out."""
    try:
        return _perform(trial, announce)
    except Unsupported as error:
        return {"status": "unsupported", "message": str(error)}
    except WrongAnswer as error:
        return {"status": "wrong", "message": str(error), "violation": error.violation}
    except MemoryError as error:
        return {"status": "out-of-memory", "message": f"An allocation was refused. {error}".strip()}
    except SetMemberError as error:
        return {"status": "failed", "message": str(error)}
    except BaseException:
        # Rust's panics and sys.exit() are not Exceptions.
        return {"status": "failed", "message": traceback.format_exc(limit=-3).strip()}


def _perform(trial: Trial, announce: Announce) -> dict[str, Any]:
    settings = trial.settings
    backend: Backend = (
        registry.backend(trial.backend)
        if isinstance(trial.backend, str)
        else pickle.loads(trial.backend)
    )
    announce("case", PATIENCE)
    instance = pickle.loads(trial.build)()
    if not isinstance(instance, Instance):
        raise InputError(f"The case built a {type(instance).__name__}, not an Instance.")
    judge = Judge(instance, backend, trial.presolve, settings.tolerance)

    def solve() -> Observed:
        announce("solve", settings.timeout)
        return observe(instance.problem, backend, trial.presolve, settings.tolerance, trial.options)

    with _imports_off_the_clock(announce, settings.timeout):
        first = solve()
    announce("check", PATIENCE)
    fields = judge(first)
    runs: list[tuple[float, float]] = []
    peak = PeakMemory()
    while fields["status"] == "solved" and _wants_more(runs, settings.repeats):
        seen = solve()
        if not runs:
            fields["peak_memory"] = peak.growth()
        if seen.seconds > settings.timeout:
            return {"status": "timeout", "message": f"A solve took {seen.seconds:.3g} s."}
        runs.append((seen.seconds, seen.backend_seconds))
        if not _same_answer(first, seen):
            announce("check", PATIENCE)
            fields |= judge(seen)
        del seen
    fields["phase"] = "solve"
    return fields | _timing(runs) if fields["status"] == "solved" else fields


def _wants_more(runs: list[tuple[float, float]], repeats: int | None) -> bool:
    if repeats is not None:
        return len(runs) < repeats
    spent = sum(seconds for seconds, _ in runs)
    if len(runs) < _FEWEST_REPEATS:
        return spent < _PLENTY_SECONDS or not runs
    return spent < _ENOUGH_SECONDS and len(runs) < _MOST_REPEATS


def _same_answer(first: Observed, second: Observed) -> bool:
    if first.fit is None or second.fit is None:
        return first.fit is second.fit and first.said_infeasible == second.said_infeasible
    pairs = zip(first.fit.values(), second.fit.values(), strict=True)
    return all(np.array_equal(one.theta, other.theta) for one, other in pairs)


def _timing(runs: list[tuple[float, float]]) -> dict[str, Any]:
    times = [seconds for seconds, _ in runs]
    low, high = np.percentile(times, [25, 75]).tolist()
    return {
        "seconds": median(times),
        "spread": high - low if len(times) > 1 else None,
        "repeats": len(times),
        "backend_share": median(inside / seconds for seconds, inside in runs),
    }


def _is_loaded(module: str, names: Any = ()) -> bool:
    contents = getattr(sys.modules.get(module), "__dict__", None)
    return contents is not None and contents.keys() >= set(names or ())


@contextmanager
def _imports_off_the_clock(announce: Announce, timeout: float) -> Iterator[None]:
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
