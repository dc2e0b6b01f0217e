"""Holds backends to the verified optimum on problems of the user's own."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from setmember.backends.interface import Backend
from setmember.backends.registry import registry
from setmember.bench.cases import Instance
from setmember.bench.judging.estimate_task import EstimateTask
from setmember.engine.tolerances import TOLERANCE
from setmember.model.errors import InputError, Unsupported
from setmember.model.problem import Problem, require_problem


def agreement_tests(
    problems: Mapping[str, Problem], backends: str | Backend | Sequence[str | Backend]
) -> Callable[..., None]:
    """A pytest function with a test for each backend on each problem; name it `test_…`.

    `problems` is a dict by name, and `backends` are names or Backends. Each answer is judged as in
    the benchmark: against an optimum that is proved on the data, and with no help for a solver that
    stalls. A test is skipped if the backend declines, or if no optimum can be proved.
    """
    import pytest

    if not isinstance(problems, Mapping) or not problems:
        raise InputError(f"problems must be a dict of Problems by name, not {problems!r:.60}.")
    listed = [backends] if isinstance(backends, str | Backend) else backends
    if not listed:
        raise InputError("agreement_tests needs a backend, or the name of one.")
    cases: list[Any] = [
        pytest.param(backend, require_problem(problem), id=f"{backend.name}-{name}")
        for backend in map(registry.backend, listed)
        for name, problem in problems.items()
    ]

    @pytest.mark.parametrize(("backend", "problem"), cases)
    def test(backend: Backend, problem: Problem) -> None:
        task = EstimateTask(Instance(problem), backend, True, TOLERANCE, {})
        try:
            verdict = task.judge(task.attempt())
        except Unsupported as declined:
            pytest.skip(str(declined))
        if verdict["status"] == "unsupported":
            pytest.skip(verdict["message"])
        if verdict["status"] != "solved":
            raise AssertionError(verdict["message"])
        if backend.objective == "least-squares" and not verdict.keys() & {
            "distance",
            "inconsistent",
        }:
            pytest.skip(
                "The answer is a member, but no optimum could be proved to compare it with."
            )

    return test
