"""What the engine asks of a solver, and the core's own answer to it."""

from abc import ABC, abstractmethod
from functools import partial
from typing import Protocol

from setmember.arrays import Array
from setmember.engine.constraints import Candidate, Constraints
from setmember.engine.solving.screening import screened, without_distant_limits
from setmember.geometry.programs import LinearProgram, Optimum, quadratic_optimum
from setmember.model.errors import BackendError


class Maximiser(Protocol):
    """Solves one linear program after another, under the same constraints."""

    def maximise(self, direction: Array, start: Array) -> Optimum | None:
        """`direction` has unit length. None means empty, or too thin for the solver."""


class Solver(ABC):
    @abstractmethod
    def solve(
        self, P: Array, q: Array, constraints: Constraints, start: Candidate | None = None
    ) -> Candidate:
        """Minimises z'Pz/2 + q'z in one call, or raises BackendError.

        The multipliers of `start`, if it has any, are those of the first constraints.
        """

    @abstractmethod
    def maximiser(self, constraints: Constraints) -> Maximiser: ...

    def minimise(
        self, P: Array, q: Array, constraints: Constraints, start: Candidate | None = None
    ) -> Candidate:
        """`solve`, for any number of constraints with limits of any size."""
        solve = partial(screened, partial(self.solve, P, q))
        if constraints.fixed.any():
            return without_distant_limits(solve, constraints, start)
        return solve(constraints, start)


class CoreSolver(Solver):
    """The core's own programs, which need none of the guards around a stranger's code."""

    def solve(
        self, P: Array, q: Array, constraints: Constraints, start: Candidate | None = None
    ) -> Candidate:
        if not len(q):
            return Candidate(q)
        best = quadratic_optimum(P.copy(), q.copy(), *constraints[:3])
        if best is None:
            raise BackendError("A quadratic program over the feasible set could not be solved.")
        return Candidate(best.x, 1.0, best.multipliers)

    def maximiser(self, constraints: Constraints) -> Maximiser:
        return LinearProgram(*constraints[:3])


CORE_SOLVER = CoreSolver()
