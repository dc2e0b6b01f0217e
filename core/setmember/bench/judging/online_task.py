"""`--task online`: the samples one at a time, with a clock round each update."""

import pickle
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np

from setmember.backends.interface import Backend, Group, Solution
from setmember.bench.cases import Instance
from setmember.bench.judging.estimate_task import EstimateTask
from setmember.bench.judging.observed import Observed, OnProgram
from setmember.online.estimator import OnlineEstimator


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
        self._start = _STARTS[backend.name]
        self._estimators: list[Any] = []
        self._latencies: list[float] = []
        streaming = replace(backend, solve=self._stream, solve_qp=None)
        super().__init__(instance, streaming, presolve, tolerance, options)

    @staticmethod
    def accepts(backend: Backend, presolve: bool) -> bool:
        return presolve and backend.name in _STARTS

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
        estimator = self._start(group)
        self._estimators.append(estimator)
        for x, y in zip(np.array(group.X, order="C"), np.array(group.Y, order="C"), strict=True):
            start = perf_counter()
            try:
                estimator.update(x, y)
            finally:
                self._latencies.append(perf_counter() - start)
        limits = estimator.set.bounds() if hasattr(estimator, "set") else ()
        return Solution(estimator.theta, *limits)


def _polytope(group: Group) -> OnlineEstimator:
    shape = group.Y.shape[1], group.X.shape[1]
    return OnlineEstimator(*shape, group.noise, prior=group.prior, precision=group.precision)


class _RecursiveLeastSquares:
    def __init__(self, group: Group) -> None:
        self.theta = np.zeros((group.Y.shape[1], group.X.shape[1]))
        self._covariance = 1e8 * np.eye(group.X.shape[1])

    def update(self, x: Any, y: Any) -> None:
        pull = self._covariance @ x
        gain = pull / (1 + x @ pull)
        self.theta += np.outer(y - self.theta @ x, gain)
        self._covariance -= np.outer(gain, pull)


_STARTS: dict[str, Any] = {"recursive": _polytope, "ols": _RecursiveLeastSquares}
