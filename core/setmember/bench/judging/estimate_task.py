"""`--task estimate`: one verified call of `estimate`. The other tasks are variations on it."""

from collections.abc import Mapping
from typing import Any

from setmember.backends.interface import Backend
from setmember.bench.cases import Instance
from setmember.bench.judging.judge import Judge
from setmember.bench.judging.observed import Observed, OnProgram, observe


class EstimateTask:
    """One backend on one case's data."""

    NEEDS = ""
    """Says which backends `accepts` does."""

    def __init__(
        self,
        instance: Instance,
        backend: Backend,
        presolve: bool,
        tolerance: float,
        options: Mapping[str, Any],
    ) -> None:
        self.problem, self.backend, self.presolve = instance.problem, backend, presolve
        self.tolerance, self.options = tolerance, options
        self._judge = Judge(instance, backend, tolerance)

    @staticmethod
    def accepts(backend: Backend, presolve: bool) -> bool:
        return True

    @staticmethod
    def objective(backend: Backend) -> str:
        """Backends are ranked among those with the same."""
        return backend.objective

    def attempt(self, on_program: OnProgram | None = None) -> Observed:
        """Does the timed work once."""
        return observe(
            self.problem, self.backend, self.presolve, self.tolerance, self.options, on_program
        )

    def judge(self, seen: Observed) -> dict[str, Any]:
        """The status and the measures of quality, as fields of a result."""
        return self._judge(seen)
