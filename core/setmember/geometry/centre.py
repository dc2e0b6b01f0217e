"""The analytic centre: the minimiser of a self-concordant barrier."""

from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np

from setmember.arrays import Array

Barrier = Callable[[Array], tuple[float, Array, Array] | None]
"""At a point: the value, the gradient and any R whose R'R is the Hessian. None outside the set.

A root keeps twice the digits, which a sliver of a set needs."""


def linear_barrier(G: Array, limit: Array) -> Barrier:
    """The barrier of G x <= limit."""

    columns = np.ascontiguousarray(G.T)

    def barrier(x: Array) -> tuple[float, Array, Array] | None:
        slack = limit - x @ columns
        if not (slack > 0).all():
            return None
        scaled = columns / slack
        return -float(np.log(slack).sum()), scaled.sum(axis=1), scaled.T

    return barrier


def analytic_centre(barrier: Barrier, start: Array) -> tuple[Array, Array]:
    """Newton's method from an interior point.

    Returns the centre and axes A: the ellipsoid centre + A u, ‖u‖ <= 1, lies inside the set.
    """
    x, state = start, barrier(start)
    if state is None:
        raise ArithmeticError("the starting point is not inside the set")
    for _ in range(500):
        value, gradient, root = state
        axes = np.linalg.inv(_square(root))
        slope = axes.T @ gradient
        decrement = float(slope @ slope)
        if decrement < 1e-20:
            break
        step = -axes @ slope
        for length in 0.5 ** np.arange(40):
            trial = barrier(x + length * step)
            # Close to the centre the full step is known to be right, and values are too coarse.
            if trial and (decrement < 0.01 or trial[0] < value - 0.1 * length * decrement):
                x, state = x + length * step, trial
                break
        else:
            break
        if decrement < 1e-12:
            break
    return x, axes


def _square(root: Array) -> Array:
    """A root of the same matrix with few rows: by Cholesky where that keeps enough digits."""
    with suppress(np.linalg.LinAlgError):
        R = np.linalg.cholesky(root.T @ root).T
        if (R.diagonal() > 1e-4 * np.linalg.norm(R, axis=0)).all():
            return R
    return np.asarray(np.linalg.qr(root, mode="r"))


def sum_of_barriers(barriers: Callable[[], Iterable[Barrier]]) -> Barrier:
    """The terms are made one at a time, so that they need not fit in memory together."""

    def barrier(x: Array) -> tuple[float, Array, Array] | None:
        value, gradient, root = 0.0, np.zeros(len(x)), np.empty((0, len(x)))
        for term in barriers():
            state = term(x)
            if state is None:
                return None
            value, gradient = value + state[0], gradient + state[1]
            root = np.vstack([root, _square(state[2])])
        return value, gradient, root

    return barrier
