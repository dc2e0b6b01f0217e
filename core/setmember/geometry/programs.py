"""The core's own projections and linear programs. No other core module imports a solver.

Callers scale their rows so that limits are of order one, and check what comes back.
"""

from typing import Any, NamedTuple

import daqp
import numpy as np

from setmember.arrays import Array

# DAQP's defaults accept a violation of 1e-6 and drop rows shorter than 3e-6.
_SETTINGS = {"primal_tol": 1e-11, "zero_tol": 1e-30, "iter_limit": 100_000, "fval_bound": 1e300}
# A projected step is this many times the size of the feasible region: long enough to reach a
# vertex at once, short enough to leave thirteen digits.
# Where DAQP then takes nearly parallel rows for dependent ones, it gets gentler terms.
_ATTEMPTS: list[tuple[float, dict[str, float]]] = [
    (1e3, _SETTINGS),
    (1e3, _SETTINGS | {"sing_tol": 1e-15}),
    (10.0, _SETTINGS | {"sing_tol": 1e-13, "primal_tol": 1e-10}),
    (1.0, _SETTINGS | {"sing_tol": 1e-18, "primal_tol": 1e-9}),
]
_FLAT_SLOPE = 1e-13
_MOST_STEPS = 5
_BOOSTS = (1e2, 1e4, 1e4, 1e6, 1e6, 1e8, 1e4, 1e6, 1e8)


class Optimum(NamedTuple):
    x: Array
    multipliers: Array
    """One a row: positive where the upper limit holds x back, negative for the lower."""


def quadratic_optimum(P: Array, q: Array, G: Array, lower: Array, upper: Array) -> Optimum | None:
    """The minimiser of x'Px/2 + q'x over lower <= G x <= upper, or None if none was found."""
    for _, settings in _ATTEMPTS:
        x, _, flag, info = daqp.solve(P, q, G, upper, lower, **settings)
        if flag == 1:
            return Optimum(x, info["lam"])
    return None


def quadratic_program(P: Array, q: Array, G: Array, lower: Array, upper: Array) -> Array | None:
    """The same without the multipliers."""
    best = quadratic_optimum(P, q, G, lower, upper)
    return None if best is None else best.x


def nearest_point(target: Array, G: Array, lower: Array, upper: Array) -> Array | None:
    """The point of lower <= G x <= upper nearest to `target`, or None if none was found."""
    return quadratic_program(np.eye(len(target)), -target, G, lower, upper)


class LinearProgram:
    """Maximises one linear function after another over lower <= G x <= upper.

    It takes projected gradient steps, whose fixed point has exact multipliers; those of DAQP's
    own LP mode are off by its regularisation, which is too much for a certificate.
    """

    def __init__(self, G: Array, lower: Array, upper: Array, hessian: Array | None = None) -> None:
        """With a `hessian` H, `maximise` is one Newton step: it subtracts (x − start)' H (…)/2."""
        self._G, self._lower, self._upper, self._hessian = G, lower, upper, hessian
        self._longest = float(np.einsum("ij,ij->i", G, G).max(initial=0.0)) ** 0.5 or 1.0
        self._models: dict[int, tuple[Any, Array]] = {}

    def maximise(self, direction: Array, start: Array) -> Optimum | None:
        """`direction` has unit length and is bounded. None means empty, or beyond the solver."""
        for attempt in range(len(_ATTEMPTS)):
            if best := self._climb(direction, start, attempt):
                return best
            self._models.pop(attempt, None)
        return None

    def _climb(self, direction: Array, start: Array, attempt: int) -> Optimum | None:
        stride = _ATTEMPTS[attempt][0] / self._longest
        if attempt not in self._models:
            model, metric = daqp.Model(), np.eye(len(start))
            if self._hessian is not None:
                metric += stride * self._hessian
            model.settings = _ATTEMPTS[attempt][1]
            if model.setup(metric, np.zeros(len(start)), self._G, self._upper, self._lower)[0] < 0:
                return None
            self._models[attempt] = model, metric
        model, metric = self._models[attempt]
        if self._hessian is not None:
            return _step(model, direction, metric @ start, stride)
        best = self._settle(model, direction, start, stride)
        for boost in _BOOSTS:
            if best is None or best.slope <= _FLAT_SLOPE or (best.at_vertex and best.slope < 1e-9):
                break
            # A nearly level face takes long steps to cross; ordinary ones then restore the digits.
            settings = model.settings
            model.settings = {"primal_tol": settings["primal_tol"] * boost}
            far = self._settle(model, direction, best.optimum.x, stride * boost)
            model.settings = settings
            near = far and self._settle(model, direction, far.optimum.x, stride)
            if near and direction @ (near.optimum.x - best.optimum.x) > -1e-12:
                best = near
        return best and best.optimum

    def _settle(self, model: Any, direction: Array, start: Array, stride: float) -> "_Rest | None":
        for _ in range(_MOST_STEPS):
            found = _step(model, direction, start, stride)
            if found is None:
                return None
            move, start = found.x - start, found.x
            slope = move.dot(move) ** 0.5 / stride
            if slope <= _FLAT_SLOPE:
                break
        assert found is not None
        return _Rest(found, slope)


class _Rest(NamedTuple):
    optimum: Optimum
    slope: float
    """Of the objective along the last step; zero at a true optimum."""

    @property
    def at_vertex(self) -> bool:
        return bool(np.count_nonzero(self.optimum.multipliers) >= len(self.optimum.x))


def _step(model: Any, direction: Array, start: Array, stride: float) -> Optimum | None:
    model.update(f=direction * -stride - start)
    x, _, flag, info = model.solve()
    return Optimum(x, info["lam"] / stride) if flag == 1 else None
