"""A backend as a solver: it is timed, gets copies, and has each fault turned into BackendError."""

import math
from collections.abc import Callable, Mapping
from time import perf_counter
from typing import Any

import numpy as np

from setmember.arrays import Array
from setmember.backends.interface import QP, Backend, Effort, QPResult
from setmember.engine.constraints import Candidate, Constraints
from setmember.engine.solving.backend_maximiser import BackendMaximiser
from setmember.engine.solving.solver import Maximiser, Solver
from setmember.geometry.programs import quadratic_optimum
from setmember.model.errors import (
    BackendError,
    InconsistentData,
    InputError,
    Stalled,
    WrongAnswer,
)

# A stalled solver has done the work if its point breaks no constraint by more than this.
_NEAR = 1e-2
_FLOAT = np.dtype(float)


class BackendSolver(Solver):
    def __init__(self, backend: Backend, tolerance: float, options: Mapping[str, Any]) -> None:
        """`tolerance` and `options` are the user's, and are passed on to the backend."""
        self.backend, self.tolerance, self.options = backend, tolerance, options
        self.effort = Effort()
        self.info: dict[str, Any] = {}
        """What the user should know of how the programs were solved."""
        self._last: tuple[Any, ...] | None = None

    @property
    def last_program(self) -> QP | None:
        """As it was before the backend got its copy."""
        if self._last is None:
            return None
        P, q, (G, lower, upper, *_) = self._last
        return QP(P, q, G, lower, upper, self.tolerance, self.options)

    def solve(
        self, P: Array, q: Array, constraints: Constraints, start: Candidate | None = None
    ) -> Candidate:
        if not len(q):
            return Candidate(q)
        self._last = P, q, constraints
        G, lower, upper, _, _ = constraints
        copies = P.copy(), q.copy(), G.copy(), lower.copy(), upper.copy()
        qp = QP(*copies, self.tolerance, self.options)
        if start is not None:
            qp.start = _warm_start(start, len(G))
        try:
            return self._answer(qp)
        except Stalled as stalled:
            return self._rescue(stalled, P, q, constraints)

    def solve_as_given(self, qp: QP) -> Array:
        """One call with no copies and no rescue, for a program that the core has not prepared."""
        self._last = qp.P, qp.q, qp[2:5]
        return self._answer(qp).x

    def maximiser(self, constraints: Constraints) -> Maximiser:
        return BackendMaximiser(self, constraints, self.backend.name, self.tolerance)

    def call(self, function: Callable[..., Any] | None, *arguments: Any) -> Any:
        """What one of the backend's functions returns, unless that is None."""
        assert function is not None
        name, start = self.backend.name, perf_counter()
        try:
            answer = function(*arguments)
        except (InputError, MemoryError):
            raise
        except InconsistentData:
            answer = None
        except BackendError as error:
            error.args = (f"Backend {name!r}: {error}",)
            raise
        except Exception as error:
            raise BackendError(
                f"Backend {name!r} raised {type(error).__name__}: {error}"
            ) from error
        finally:
            self.effort.calls += 1
            self.effort.seconds += perf_counter() - start
        if answer is None:
            # The caller replaces this by InconsistentData if it can prove that.
            raise WrongAnswer(f"Backend {name!r} called the problem infeasible, but it is not.")
        return answer

    def array(self, answer: Any, shape: tuple[int, ...], name: str, finite: bool = True) -> Array:
        """A private copy of an answer, checked for its shape and for NaN."""
        try:
            values = np.array(answer).astype(float, casting="same_kind", copy=False)
        except (TypeError, ValueError):
            fault = f"a {type(answer).__name__} that is not an array of real numbers"
        else:
            if values.shape != shape:
                fault = f"shape {values.shape} in place of {shape}"
            elif (np.isfinite(values) if finite else ~np.isnan(values)).all():
                return values
            else:
                fault = "NaN or infinity"
        raise WrongAnswer(f"Backend {self.backend.name!r} returned {fault} for {name}.")

    def _answer(self, qp: QP) -> Candidate:
        x, duals = self.call(self.backend.solve_qp, qp), None
        if isinstance(x, QPResult):
            self._record(x)
            x, duals = x.x, x.duals
        # A full check would cost a tenth of a small solve, so the usual answer is spared it.
        if type(x) is np.ndarray and (x.shape, x.dtype) == (qp.q.shape, _FLOAT):
            x = x.copy() if math.isfinite(sum(x.tolist())) else self.array(x, qp.q.shape, "x")
        else:
            x = self.array(x, qp.q.shape, "x")
        # Multipliers need no copy, as whatever they hold is checked where it is used.
        usual = type(duals) is np.ndarray and (duals.shape, duals.dtype) == (qp.lower.shape, _FLOAT)
        if duals is not None and not usual:
            duals = self.array(duals, qp.lower.shape, "the duals")
        return Candidate(x, 1.0, duals)

    def _record(self, result: QPResult) -> None:
        try:
            if result.iterations is not None:
                self.effort.iterations = (self.effort.iterations or 0) + int(result.iterations)
            if result.info is not None:
                self.info.update(result.info)
        except (TypeError, ValueError, OverflowError):
            raise WrongAnswer(
                f"Backend {self.backend.name!r} must give a whole number of iterations and a dict "
                f"as info, not {result.iterations!r} and {result.info!r}."
            ) from None

    def _rescue(self, stalled: Stalled, P: Array, q: Array, constraints: Constraints) -> Candidate:
        """The crossover that first-order methods need on thin or badly weighted problems."""
        x = np.array(stalled.x)
        near = x.shape == q.shape and (constraints.excess(x) < _NEAR).all()
        # A limit that the user set is meant to end the work.
        limited = self.options.keys() & {"max_iter", "time_limit"}
        if not near or limited or not self.backend.rescue:
            raise stalled
        best = quadratic_optimum(P.copy(), q.copy(), *constraints[:3])
        if best is None:
            raise stalled
        self.info["finished_by_core"] = self.info.get("finished_by_core", 0) + 1
        return Candidate(best.x, 1.0, best.multipliers)


def _warm_start(start: Candidate, constraints: int) -> QPResult:
    if start.multipliers is None:
        return QPResult(start.x.copy())
    duals = np.zeros(constraints)
    duals[: len(start.multipliers)] = start.multipliers
    return QPResult(start.x.copy(), duals)
