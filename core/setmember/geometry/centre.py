"""The analytic centre: the minimiser of a self-concordant barrier."""

from collections.abc import Callable

import numpy as np

from setmember.arrays import Array, nonzero_or_one

Barrier = Callable[[Array], tuple[float, Array, Array] | None]
"""Value, gradient and Hessian at a point; None outside the set."""


def linear_barrier(G: Array, limit: Array) -> Barrier:
    """The barrier of G x <= limit."""

    def barrier(x: Array) -> tuple[float, Array, Array] | None:
        slack = limit - G @ x
        if not (slack > 0).all():
            return None
        rows = G / slack[:, None]
        return -float(np.log(slack).sum()), rows.sum(axis=0), rows.T @ rows

    return barrier


def analytic_centre(barrier: Barrier, start: Array) -> tuple[Array, Array]:
    """Newton's method from an interior point.

    Returns the centre and axes A: the ellipsoid centre + A u, ‖u‖ <= 1, lies inside the set.
    """
    x, state = start, barrier(start)
    if state is None:
        raise ArithmeticError("the starting point is not inside the set")
    for _ in range(500):
        value, gradient, hessian = state
        axes = _inverse_root(hessian)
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


def _inverse_root(hessian: Array) -> Array:
    scale = nonzero_or_one(np.sqrt(hessian.diagonal()))
    values, vectors = np.linalg.eigh(hessian / np.outer(scale, scale))
    values = np.maximum(values, 1e-16 * values.max(initial=0.0))
    root: Array = (vectors / np.sqrt(values)) @ vectors.T / scale[:, None]
    return root
