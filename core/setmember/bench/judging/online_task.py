"""`--task online`: the samples one at a time, with a clock round each update."""

import pickle
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np

from setmember.backends.interface import Backend, Group, Solution, Stream
from setmember.bench.cases import Instance
from setmember.bench.judging.estimate_task import EstimateTask
from setmember.bench.judging.observed import Observed, OnProgram


class OnlineTask(EstimateTask):
    """Wraps the stream as a backend, so that its final answer is checked like any other."""

    NEEDS = "a backend with an online estimator"

    def __init__(
        self,
        instance: Instance,
        backend: Backend,
        presolve: bool,
        tolerance: float,
        options: Mapping[str, Any],
    ) -> None:
        assert backend.online is not None
        self._start = backend.online
        self._estimators: list[Any] = []
        self._latencies: list[float] = []
        streaming = replace(backend, solve=self._stream, solve_qp=None)
        super().__init__(instance, streaming, presolve, tolerance, options)

    @staticmethod
    def accepts(backend: Backend, presolve: bool) -> bool:
        return presolve and backend.online is not None

    def attempt(self, on_program: OnProgram | None = None) -> Observed:
        self._estimators, self._latencies = [], []
        seen = super().attempt()
        # The core's check of the final answer is no part of an online method's work.
        seen.seconds = seen.solver_seconds
        seen.measures = {
            "latency_mean": float(np.mean(self._latencies)),
            "latency_999": float(np.quantile(self._latencies, 0.999)),
            "latency_worst": max(self._latencies),
        }
        return seen

    def judge(self, seen: Observed) -> dict[str, Any]:
        fields = super().judge(seen)
        with suppress(pickle.PickleError, TypeError, AttributeError):
            fields["state_bytes"] = len(pickle.dumps(self._estimators))
        return fields

    def _stream(self, group: Group) -> Solution:
        estimator = self._start(Stream.of(group))
        self._estimators.append(estimator)
        for x, y in zip(np.array(group.X, order="C"), np.array(group.Y, order="C"), strict=True):
            start = perf_counter()
            try:
                estimator.update(x, y)
            finally:
                self._latencies.append(perf_counter() - start)
        enclosure: Any = getattr(estimator, "set", estimator)
        limits = enclosure.bounds() if hasattr(enclosure, "bounds") else ()
        return Solution(estimator.theta, *limits)
