"""The core's own projections and linear programs. No other core module imports a solver.

Callers scale their rows so that limits are of order one, and check what comes back.
"""

from typing import NamedTuple

import daqp
import numpy as np

from setmember.arrays import Array

# DAQP's defaults accept a violation of 1e-6 and drop rows shorter than 3e-6.
_SETTINGS = {"primal_tol": 1e-11, "zero_tol": 1e-30, "iter_limit": 100_000, "fval_bound": 1e300}
# A projected step is this many times the size of the feasible region: long enough to reach a
# vertex at once, short enough to leave thirteen digits.
_STRIDE = 1e3
_FLAT_SLOPE = 1e-13
_MOST_STEPS = 40


class Optimum(NamedTuple):
    x: Array
    multipliers: Array
    """One a row: positive where the upper limit holds x back, negative for the lower."""


def quadratic_program(P: Array, q: Array, G: Array, lower: Array, upper: Array) -> Array | None:
    """The minimiser of x'Px/2 + q'x over lower <= G x <= upper, or None if none was found."""
    x, _, flag, _ = daqp.solve(P.copy(), q.copy(), G, upper, lower, **_SETTINGS)
    return x if flag == 1 else None


def nearest_point(target: Array, G: Array, lower: Array, upper: Array) -> Array | None:
    """The point of lower <= G x <= upper nearest to `target`, or None if none was found."""
    return quadratic_program(np.eye(len(target)), -target, G, lower, upper)


class LinearProgram:
    """Maximises one linear function after another over lower <= G x <= upper.

    It takes projected gradient steps, whose fixed point has exact multipliers; those of DAQP's
    own LP mode are off by its regularisation, which is too much for a certificate.
    """

    def __init__(self, G: Array, lower: Array, upper: Array, bend: Array | None = None) -> None:
        """With `bend`, `maximise` is one Newton step: it subtracts (x − start)' bend (…)/2."""
        self._G, self._lower, self._upper, self._bent = G, lower, upper, bend is not None
        longest = float(np.einsum("ij,ij->i", G, G).max(initial=0.0)) ** 0.5
        self._stride = _STRIDE / (longest or 1.0)
        self._metric = np.eye(G.shape[1])
        if bend is not None:
            self._metric += self._stride * bend
        self._model = daqp.Model()
        self._model.settings = _SETTINGS
        flag, _ = self._model.setup(self._metric, np.zeros(G.shape[1]), G, upper, lower)
        self._usable = flag >= 0

    def maximise(self, direction: Array, start: Array) -> Optimum | None:
        """`direction` has about unit length. None means empty, unbounded or beyond the solver."""
        if not self._usable:
            return None
        push = self._stride * direction
        for step in range(_MOST_STEPS):
            self._model.update(f=-(self._metric @ start if self._bent else start) - push)
            x, _, flag, info = self._model.solve()
            if flag != 1:
                return None
            move = x - start
            if self._bent or move @ move <= (_FLAT_SLOPE * self._stride) ** 2:
                break
            start = x
            if step:
                room = self._room(x, move, info["lam"] == 0)
                if room == np.inf:
                    return None
                start = x + room * move
        return Optimum(x, info["lam"] / self._stride)

    def _room(self, x: Array, move: Array, inactive: Array) -> float:
        """How many more moves fit, so that a nearly level face is crossed in one step."""
        if len(inactive) - np.count_nonzero(inactive) >= len(x):
            return 0.0
        rate = self._G @ move
        closing = inactive & (rate != 0)
        gap = np.where(rate > 0, self._upper, self._lower) - self._G @ x
        with np.errstate(over="ignore"):
            return max(float((gap[closing] / rate[closing]).min(initial=np.inf)), 0.0)
