"""One call of `estimate`, with a clock round the backend and a note of what it really said."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any

from setmember.backends.interface import Backend
from setmember.fitting.estimate import estimate
from setmember.fitting.result import Estimate
from setmember.model.errors import InconsistentData
from setmember.model.problem import Problem


@dataclass
class Observed:
    fit: Estimate | None = None
    """None if the data were proved inconsistent."""
    seconds: float = 0.0
    backend_seconds: float = 0.0
    said_infeasible: bool = False
    errors: list[Exception] = field(default_factory=list)
    last_call: tuple[Any, Any] | None = None
    """What the backend was last given, and what it returned."""


def observe(
    problem: Problem, backend: Backend, presolve: bool, tolerance: float, options: Mapping[str, Any]
) -> Observed:
    seen = Observed()

    def watched(function: Callable[[Any], Any] | None) -> Callable[[Any], Any] | None:
        if function is None:
            return None

        def call(given: Any) -> Any:
            seen.last_call, start = None, perf_counter()
            try:
                answer = function(given)
            except InconsistentData:
                answer = None
            except Exception as error:
                seen.errors.append(error)
                raise
            finally:
                seen.backend_seconds += perf_counter() - start
            seen.said_infeasible |= answer is None
            seen.last_call = given, answer
            return answer

        return call

    spy = replace(backend, solve=watched(backend.solve), solve_qp=watched(backend.solve_qp))
    start = perf_counter()
    try:
        seen.fit = estimate(
            problem, backend=spy, presolve=presolve, tolerance=tolerance, options=options
        )
        seen.last_call = None
    except InconsistentData:
        pass
    seen.seconds = perf_counter() - start
    return seen
