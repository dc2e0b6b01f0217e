"""A set's linear programs, solved by a backend. Its multipliers are checked like the core's."""

import numpy as np

from setmember.arrays import Array
from setmember.engine.constraints import Candidate, Constraints
from setmember.engine.solving.solver import Solver
from setmember.engine.tolerances import TOLERANCE
from setmember.geometry.programs import Optimum
from setmember.model.errors import Unsupported, WrongAnswer

# An interior-point method leaves multipliers of up to this share on constraints that do not bind.
_NOT_BINDING = 1e-7
# An answer is refused if its point breaks a constraint by this many tolerances, or if its
# multipliers miss the direction or the point's value by this many. Less only widens a bound.
_WORST_EXCESS, _WORST_MISS = 10, 1000


class BackendMaximiser:
    def __init__(
        self, solver: Solver, constraints: Constraints, name: str, tolerance: float
    ) -> None:
        """`name` is the backend's, for messages, and `tolerance` is what it was asked for."""
        self._solver, self._constraints, self._name = solver, constraints, name
        tolerance = max(tolerance, TOLERANCE)
        self._worst_excess, self._worst_miss = _WORST_EXCESS * tolerance, _WORST_MISS * tolerance
        self._last: Candidate | None = None

    def maximise(self, direction: Array, start: Array) -> Optimum:
        """The backend is offered its own last answer to start from."""
        flat = np.zeros((len(direction), len(direction)))
        self._last = best = self._solver.minimise(flat, -direction, self._constraints, self._last)
        if best.multipliers is None:
            raise Unsupported(
                f"Backend {self._name!r} gives no multipliers, so it cannot prove a bound; its "
                "solve_qp must return a QPResult with duals."
            )
        if not self._constraints.excess(best.x).max(initial=0.0) <= self._worst_excess:
            raise WrongAnswer(f"Backend {self._name!r} returned a point outside the set.")
        if np.isfinite(best.multipliers).all():
            for multipliers in (self._polished(best.multipliers, direction), best.multipliers):
                if self._proves(multipliers, direction, best.x):
                    return Optimum(best.x, multipliers)
        raise WrongAnswer(
            f"Backend {self._name!r} returned multipliers that do not prove its answer; they must "
            "satisfy P x + q + G' duals = 0."
        )

    def _polished(self, multipliers: Array, direction: Array) -> Array:
        """Without those of constraints that do not bind, and with the solver's error taken out."""
        sizes = np.abs(multipliers)
        binding = sizes > _NOT_BINDING * sizes.max(initial=0.0)
        G, polished = self._constraints.G[binding], np.where(binding, multipliers, 0.0)
        leftover = direction - multipliers[binding] @ G
        if np.linalg.norm(leftover) <= self._worst_miss:
            polished[binding] += np.linalg.lstsq(G.T, leftover)[0]
        return polished

    def _proves(self, multipliers: Array, direction: Array, x: Array) -> bool:
        G, lower, upper, _, _ = self._constraints.take(multipliers != 0)
        weights = multipliers[multipliers != 0]
        gap = weights @ (np.where(weights > 0, upper, lower) - G @ x)
        explained = np.linalg.norm(direction - weights @ G) <= self._worst_miss
        return bool(explained and gap <= self._worst_miss * np.abs(weights).sum())
