"""One backend on one case: warm up, time, judge. This runs inside a worker process."""

import pickle
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from setmember.backends.interface import Backend
from setmember.backends.registry import registry
from setmember.bench.cases import Instance
from setmember.bench.judging.observed import ProgramCensus
from setmember.bench.judging.tasks import TASKS, outcome_of
from setmember.bench.running.import_clock import PATIENCE, Announce, imports_off_the_clock
from setmember.bench.running.machine import PeakMemory, seconds_waited, yardstick
from setmember.model.errors import InputError, SetMemberError

_FEWEST_REPEATS, _MOST_REPEATS = 3, 50
_ENOUGH_SECONDS, _PLENTY_SECONDS = 0.05, 1.0
_AS_CALM = 0.02
"""Repeats whose shares of waiting differ by less than this count as equally calm."""


class Settings(NamedTuple):
    """The same for every backend of a run."""

    task: str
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


class _Repeat(NamedTuple):
    seconds: float
    solver_seconds: float
    waiting: float
    """The share of the time in which other programs had the processor."""
    measures: dict[str, float]


def perform(trial: Trial, announce: Announce) -> dict[str, Any]:
    """The fields of the result. Nothing that the case or the backend raises gets out."""
    try:
        return _perform(trial, announce)
    except MemoryError as error:
        return {"status": "out-of-memory", "message": f"An allocation was refused. {error}".strip()}
    except SetMemberError as error:
        return outcome_of(error)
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
    task = TASKS[settings.task](
        instance, backend, trial.presolve, settings.tolerance, trial.options
    )
    census = ProgramCensus()
    with imports_off_the_clock(announce, settings.timeout):
        announce("solve", settings.timeout)
        first = task.attempt(census)
    announce("check", PATIENCE)
    fields = task.judge(first) | {"programs": census.summary(), "iterations": first.iterations}
    repeats: list[_Repeat] = []
    pace, peak = yardstick(), PeakMemory()
    while fields["status"] == "solved" and _wants_more(repeats, settings.repeats):
        announce("solve", settings.timeout)
        start, waited = perf_counter(), seconds_waited()
        seen = task.attempt()
        waiting = (seconds_waited() - waited) / (perf_counter() - start)
        if not repeats:
            fields["peak_memory"] = peak.growth()
        if seen.seconds > settings.timeout:
            return {"status": "timeout", "message": f"A solve took {seen.seconds:.3g} s."}
        repeats.append(_Repeat(seen.seconds, seen.solver_seconds, waiting, seen.measures))
        if not seen.answers_as(first):
            announce("check", PATIENCE)
            fields |= task.judge(seen)
        del seen
    fields["phase"] = "solve"
    if fields["status"] != "solved":
        return fields
    return fields | _timing(repeats) | {"yardstick": min(pace, yardstick())}


def _wants_more(repeats: list[_Repeat], wanted: int | None) -> bool:
    if wanted is not None:
        return len(repeats) < wanted
    spent = sum(each.seconds for each in repeats)
    if len(repeats) < _FEWEST_REPEATS:
        return spent < _PLENTY_SECONDS or not repeats
    return spent < _ENOUGH_SECONDS and len(repeats) < _MOST_REPEATS


def _timing(repeats: list[_Repeat]) -> dict[str, Any]:
    times = [each.seconds for each in repeats]
    low, high = np.percentile(times, [25, 75]).tolist()
    return {
        "seconds": median(times),
        "spread": high - low if len(times) > 1 else None,
        "repeats": len(times),
        "solver_seconds": median(each.solver_seconds for each in repeats),
        "backend_share": median(each.solver_seconds / each.seconds for each in repeats),
        "disturbance": _disturbance(repeats),
        **{name: median(each.measures[name] for each in repeats) for name in repeats[0].measures},
    }


def _disturbance(repeats: list[_Repeat]) -> dict[str, float]:
    """By what factor each median exceeds the time of the calmest repeat, less its waiting."""
    least = min(each.waiting for each in repeats)
    calm = [each for each in repeats if each.waiting <= least + _AS_CALM]

    def factor(field: str) -> float:
        quickest = min(getattr(each, field) * (1 - each.waiting) for each in calm)
        usual = median(getattr(each, field) for each in repeats)
        return float(usual / quickest) if quickest > 0 else 1.0

    return {field: factor(field) for field in ("seconds", "solver_seconds")}
