"""A solve, with a clock round the backend and a note of what it was asked and really said."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any

import numpy as np

from setmember.arrays import Array
from setmember.backends.interface import QP, Backend, QPResult
from setmember.fitting.estimate import estimate
from setmember.fitting.result import Estimate
from setmember.model.errors import InconsistentData
from setmember.model.problem import Problem

OnProgram = Callable[[QP], None]
"""Is shown each program before the backend, which may overwrite it."""


@dataclass
class Observed:
    fit: Estimate | None = None
    """None if the data were proved inconsistent."""
    answer: list[Array] = field(default_factory=list)
    """A repeat is judged again unless these are the same."""
    seconds: float = 0.0
    solver_seconds: float = 0.0
    iterations: int | None = None
    measures: dict[str, float] = field(default_factory=dict)
    """More fields of the result, each of which gets its median over the repeats."""
    said_infeasible: bool = False
    errors: list[Exception] = field(default_factory=list)
    last_call: tuple[Any, Any] | None = None
    """What the backend was last given, and what it returned."""

    def answers_as(self, other: "Observed") -> bool:
        if len(self.answer) != len(other.answer):
            return False
        if not self.answer:
            return self.said_infeasible == other.said_infeasible
        return all(map(np.array_equal, self.answer, other.answer))


def watched(backend: Backend, seen: Observed, on_program: OnProgram | None = None) -> Backend:
    """The same backend, which reports to `seen` and gets no help when it stalls."""

    def wrap(function: Callable[[Any], Any] | None) -> Callable[[Any], Any] | None:
        if function is None:
            return None

        def call(given: Any) -> Any:
            if on_program and isinstance(given, QP):
                on_program(given)
            seen.last_call, start = None, perf_counter()
            try:
                answer = function(given)
            except InconsistentData:
                answer = None
            except Exception as error:
                seen.errors.append(error)
                raise
            finally:
                seen.solver_seconds += perf_counter() - start
            seen.said_infeasible |= answer is None
            seen.last_call = given, answer.x if isinstance(answer, QPResult) else answer
            if isinstance(answer, QPResult) and answer.iterations is not None:
                seen.iterations = (seen.iterations or 0) + int(answer.iterations)
            return answer

        return call

    return replace(
        backend, solve=wrap(backend.solve), solve_qp=wrap(backend.solve_qp), rescue=False
    )


def observe(
    problem: Problem,
    backend: Backend,
    presolve: bool,
    tolerance: float,
    options: Mapping[str, Any],
    on_program: OnProgram | None = None,
) -> Observed:
    """One call of `estimate`."""
    seen = Observed()
    spy = watched(backend, seen, on_program)
    start = perf_counter()
    try:
        fit = estimate(
            problem,
            backend=spy,
            presolve=presolve,
            tolerance=tolerance,
            options=options,
            check=False,
        )
    except InconsistentData:
        seen.seconds = perf_counter() - start
        return seen
    seen.seconds, seen.fit, seen.last_call = perf_counter() - start, fit, None
    for mode in fit.values():
        seen.answer += [each for each in (mode.theta, mode.lower, mode.upper) if each is not None]
    return seen


class ProgramCensus:
    """What the programs of a solve are like, which a reader needs to know what was compared."""

    def __init__(self) -> None:
        self._count = self._identities = self._unknowns = self._constraints = 0
        self._entries = self._nonzeros = 0

    def __call__(self, qp: QP) -> None:
        constraints, unknowns = qp.G.shape
        self._count += 1
        self._identities += _nonzeros(qp.P) == unknowns and bool((qp.P.diagonal() == 1).all())
        self._unknowns = max(self._unknowns, unknowns)
        self._constraints = max(self._constraints, constraints)
        self._entries += constraints * unknowns
        self._nonzeros += _nonzeros(qp.G)

    def summary(self) -> dict[str, float] | None:
        if not self._count:
            return None
        return {
            "count": self._count,
            "identity": self._identities,
            "unknowns": self._unknowns,
            "constraints": self._constraints,
            "density": self._nonzeros / self._entries if self._entries else 1.0,
        }


def _nonzeros(matrix: Any) -> int:
    return int(np.count_nonzero(matrix if isinstance(matrix, np.ndarray) else matrix.data))
