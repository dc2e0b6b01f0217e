"""`--task bounds`: the two linear programs for each entry of Θ."""

from collections.abc import Mapping
from time import perf_counter
from typing import Any

import numpy as np

from setmember.backends.interface import Backend
from setmember.bench.cases import Instance
from setmember.bench.judging.estimate_task import EstimateTask
from setmember.bench.judging.judge import allowed_distance, width_against
from setmember.bench.judging.observed import Observed, OnProgram, watched
from setmember.fitting.estimate import estimate
from setmember.model.errors import InconsistentData, Unsupported


class BoundsTask(EstimateTask):
    """The core proves each bound from the backend's multipliers, so bounds can only be too wide."""

    NEEDS = "a QP backend on the prepared path"

    def __init__(
        self,
        instance: Instance,
        backend: Backend,
        presolve: bool,
        tolerance: float,
        options: Mapping[str, Any],
    ) -> None:
        super().__init__(instance, backend, presolve, tolerance, options)
        try:
            self._sets = [mode.set for mode in estimate(self.problem, check=False).values()]
        except InconsistentData:
            raise Unsupported("The data are inconsistent, so there is no set to bound.") from None
        self._exact = [limit for each in self._sets for limit in each.bounds()]

    @staticmethod
    def accepts(backend: Backend, presolve: bool) -> bool:
        return presolve and backend.solve_qp is not None

    @staticmethod
    def objective(backend: Backend) -> str:
        return "bounds"

    def attempt(self, on_program: OnProgram | None = None) -> Observed:
        seen = Observed()
        spy = watched(self.backend, seen, on_program)
        start = perf_counter()
        for each in self._sets:
            seen.answer += each.using(spy, options=self.options, tolerance=self.tolerance).bounds()
        seen.seconds = perf_counter() - start
        return seen

    def judge(self, seen: Observed) -> dict[str, Any]:
        exact, given = (
            np.concatenate([np.ravel(up - low) for low, up in zip(x[::2], x[1::2], strict=True)])
            for x in (self._exact, seen.answer)
        )
        fields, allowed = width_against(exact, given), 1 + allowed_distance(self.tolerance)
        scored = np.isfinite(exact) & (exact > 0)
        if (worst := (given[scored] / exact[scored]).max(initial=1)) > allowed:
            said = f"Its multipliers prove an interval {worst:.4g} times as wide as the exact one"
            return fields | {"status": "wrong", "message": f"{said}, and {allowed:.4g} is allowed."}
        return fields | {"status": "solved"}
