"""Calls into a backend, and turns whatever goes wrong there into a BackendError."""

import math
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from setmember.arrays import Array
from setmember.backends.interface import QP, Backend, Effort, QPResult
from setmember.engine.rows import Rows
from setmember.engine.working_set import screened
from setmember.geometry.programs import quadratic_program
from setmember.model.errors import BackendError, InconsistentData, InputError, Stalled, WrongAnswer

_DISTANT = 1e5
_NEAR = 1e-2


class Solver:
    """A backend with the user's settings, and a record of its work."""

    def __init__(self, backend: Backend, tolerance: float, options: Mapping[str, Any]) -> None:
        self.backend, self.tolerance, self.options = backend, tolerance, options
        self.effort = Effort()
        self.info: dict[str, Any] = {}
        """What the user should know of how this mode was solved."""
        self.last_program: QP | None = None
        """As it was before the backend got its copy."""

    def on_rows(self, P: Array, q: Array, rows: Rows, near: Array | None = None) -> Array:
        solve = partial(self.on_few_rows, P, q)
        if not rows.fixed.any():
            return screened(rows, solve, near)
        return without_distant_limits(rows, lambda shown: screened(shown, solve, near))

    def on_few_rows(self, P: Array, q: Array, rows: Rows) -> Array:
        if not len(q):
            return q
        G, lower, upper = rows.G.copy(), rows.lower.copy(), rows.upper.copy()
        self.last_program = QP(P, q, *rows[:3], self.tolerance, self.options)
        try:
            return self._answer(
                QP(P.copy(), q.copy(), G, lower, upper, self.tolerance, self.options)
            )
        except Stalled as stalled:
            return self._finish(stalled, P, q, rows)

    def _finish(self, stalled: Stalled, P: Array, q: Array, rows: Rows) -> Array:
        """The crossover that first-order methods need on thin or badly weighted problems."""
        near = np.shape(stalled.x) == q.shape and (rows.excess(np.array(stalled.x)) < _NEAR).all()
        # A limit that the user set is meant to end the work.
        allowed = (
            near and self.backend.rescue and not self.options.keys() & {"max_iter", "time_limit"}
        )
        x = (
            quadratic_program(P.copy(), q.copy(), rows.G, rows.lower, rows.upper)
            if allowed
            else None
        )
        if x is None:
            raise stalled
        self.info["finished_by_core"] = self.info.get("finished_by_core", 0) + 1
        return x

    def on_qp(self, qp: QP) -> Array:
        self.last_program = qp
        return self._answer(qp)

    def _answer(self, qp: QP) -> Array:
        x = self.call(self.backend.solve_qp, qp)
        if isinstance(x, QPResult):
            if x.iterations is not None:
                self.effort.iterations = (self.effort.iterations or 0) + int(x.iterations)
            self.info.update(x.info or ())
            x = x.x
        usual = type(x) is np.ndarray and x.dtype == float and x.shape == qp.q.shape
        return (
            x.copy() if usual and math.isfinite(sum(x.tolist())) else self.array(x, qp.q.shape, "x")
        )

    def call(self, function: Any, *arguments: Any) -> Any:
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


class _CoreSolver(Solver):
    """The core's own QPs, which need none of the guards around a stranger's code."""

    def on_few_rows(self, P: Array, q: Array, rows: Rows) -> Array:
        if not len(q):
            return q
        x = quadratic_program(P.copy(), q.copy(), rows.G, rows.lower, rows.upper)
        if x is None:
            raise BackendError("A quadratic program over the feasible set could not be solved.")
        return x


CORE_SOLVER = _CoreSolver(Backend.from_qp("core", lambda qp: quadratic_program(*qp[:5])), 1e-8, {})


def without_distant_limits(rows: Rows, solve: Callable[[Rows], Array]) -> Array:
    """Distant limits upset most solvers, so they are shown only if they bind."""
    near = rows._replace(
        lower=np.where(rows.lower < -_DISTANT, -np.inf, rows.lower),
        upper=np.where(rows.upper > _DISTANT, np.inf, rows.upper),
    )
    x = solve(near)
    return x if (rows.excess(x) <= np.maximum(near.excess(x), 0)).all() else solve(rows)


def interruptibly(work: Callable[[], Array]) -> Array:
    """Waits for `work` on another thread, since Ctrl-C cannot reach a solver's C code."""
    outcome: Future[Array] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result()
