"""Benchmarks for asv, which follows backends through the commits of a repository.

A plugin's benchmarks/backends.py needs two lines:

    from setmember.bench.asv import benchmarks

    Cost, Accuracy = benchmarks(["mysolver"])
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from typing import Any

from setmember.backends.registry import registry
from setmember.bench.cases import Case, Instance
from setmember.bench.families import family_case
from setmember.bench.judging.estimate_task import EstimateTask
from setmember.bench.judging.tasks import outcome_of
from setmember.bench.running.entrants import find_backend
from setmember.engine.tolerances import TOLERANCE
from setmember.model.errors import BackendError, InputError

TIMED_CASES = (
    family_case("stable", n=100),
    family_case("stable", n=3000, d=10),
    family_case("stable", n=100_000),
)
JUDGED_CASES = (
    family_case("stable", n=300, noise="polytope", distribution="gaussian"),
    family_case("explosive", n=200),
    *(family_case(family, n=300) for family in ("marginal", "switched", "badly-scaled")),
    *(family_case(family, n=300) for family in ("deficient", "inconsistent")),
)
_LARGEST_VALUE = 1e12
"""Infinity would hang `asv publish`."""


class Brief:
    """A base for benchmarks of time: ten samples, or as few as two of slow work."""

    rounds = 1
    repeat = (2, 10, 0.5)
    warmup_time = 0
    timeout = 120


def benchmarks(
    backends: Sequence[str],
    *,
    timed: Sequence[Case] = TIMED_CASES,
    judged: Sequence[Case] = JUDGED_CASES,
    skip: Callable[[str, Case], bool] = lambda backend, case: False,
) -> tuple[type, type]:
    """Two classes of benchmarks, to be named `Cost` and `Accuracy` in the module that asv reads.

    `backends` are names such as "osqp" or "osqp:plain". asv files results by position, so the list
    must be the same for every commit; a backend that a commit lacks is skipped. `timed` are the
    cases for time and memory, and `judged` more cases for accuracy. `skip(backend, case)` leaves
    out what is too slow, as one timeout costs `asv continuous` its whole table.
    """
    if isinstance(backends, str):
        raise InputError(f"backends must be a list of names, such as [{backends!r}].")
    cases = {case.name: case for case in (*timed, *judged)}

    @cache
    def built(case: str) -> Instance:
        return cases[case].build()

    def task_for(backend: str, case: str) -> EstimateTask | None:
        if backend.removesuffix(":plain") not in registry.backends() or skip(backend, cases[case]):
            return None
        return EstimateTask(built(case), *find_backend(backend), TOLERANCE, {})

    def subclass(base: type, chosen: Sequence[Case]) -> type:
        params = (list(backends), [case.name for case in chosen])
        members = {"params": params, "param_names": ("backend", "case")}
        return type(base.__name__[1:], (base,), members | {"task_for": staticmethod(task_for)})

    return subclass(_Cost, timed), subclass(_Accuracy, list(cases.values()))


class _Cost(Brief):
    # With two rounds `asv continuous` lets the commits take turns, which evens out a slow spell.
    rounds = 2
    repeat = (1, 5, 0.3)
    task_for: Callable[[str, str], EstimateTask | None]
    task: EstimateTask | None = None

    def setup(self, backend: str, case: str) -> None:
        """asv calls this before every sample, and takes NotImplementedError to mean "skip"."""
        if self.task is not None:
            return
        self.task = self.task_for(backend, case)
        try:
            # This also pays for the backend's imports.
            self.time_estimate(backend, case)
        except BackendError:
            # A wrong answer has no time; `track_failure` reports it.
            raise NotImplementedError from None

    def time_estimate(self, backend: str, case: str) -> None:
        if self.task is None:
            raise NotImplementedError
        self.task.attempt()

    def peakmem_estimate(self, backend: str, case: str) -> None:
        """The peak is that of the whole process, so the solve in `setup` has already set it."""


def _in(unit: str) -> Callable[[Any], Any]:
    def label(track: Any) -> Any:
        track.unit = unit
        return track

    return label


class _Accuracy:
    """To asv lower is better and NaN is skipped. Below its floor, rounding moves a measure."""

    task_for: Callable[[str, str], EstimateTask | None]
    params: tuple[list[str], list[str]]
    timeout = 300

    def setup_cache(self) -> dict[tuple[str, str], dict[str, Any]]:
        """Every solve once, in one process. asv passes the result to each benchmark."""
        return {trial: self._judged(*trial) for trial in product(*self.params)}

    def setup(self, verdicts: Any, backend: str, case: str) -> None:
        # asv keeps one cache for each line of source, so a second class gets that of the first.
        known = (backend, case) in verdicts
        self.verdict = verdicts[backend, case] if known else self._judged(backend, case)

    def _judged(self, backend: str, case: str) -> dict[str, Any]:
        task = self.task_for(backend, case)
        try:
            return task.judge(task.attempt()) if task else {}
        except BackendError as error:
            return outcome_of(error)

    @_in("failures")
    def track_failure(self, *_: Any) -> float:
        return float(self.verdict["status"] != "solved") if self.verdict else math.nan

    @_in("relative error")
    def track_error(self, *_: Any) -> float:
        return _clipped(self.verdict.get("error"), floor=1e-9)

    @_in("share of W's width")
    def track_violation(self, *_: Any) -> float:
        return _clipped(self.verdict.get("violation"), floor=1e-9)

    @_in("half-widths of W")
    def track_distance(self, *_: Any) -> float:
        return _clipped(self.verdict.get("distance"), floor=1e-6)

    @_in("times the exact width")
    def track_width(self, *_: Any) -> float:
        return _clipped(self.verdict.get("width"), floor=1.0)


def _clipped(value: float | None, floor: float) -> float:
    return math.nan if value is None else min(max(value, floor), _LARGEST_VALUE)
