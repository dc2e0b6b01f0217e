"""Constrained least squares typed into cvxpy, with its defaults: most people's first baseline."""

from typing import Any

import numpy as np

import setmember as sm
from setmember_plugins import cvxpy_backend

_OSQP_INFINITY = 1e29


def solve(group: sm.Group) -> Any:
    import cvxpy as cp

    X, Y, noise, prior = group.X, group.Y, group.noise, group.prior
    if "solver" not in group.options and np.abs(Y).max() > _OSQP_INFINITY:
        # It would print its refusal.
        raise sm.BackendError("cvxpy's default solver takes numbers this large for infinite.")
    theta = cp.Variable((Y.shape[1], X.shape[1]))
    residuals = Y - X @ theta.T
    if noise.independent_outputs:
        lower, upper = np.tile(noise.lower, (len(X), 1)), np.tile(noise.upper, (len(X), 1))
        constraints = [residuals >= lower, residuals <= upper]
    else:
        # A facet at a time, since the matrix product takes memory quadratic in n.
        H, _, h = noise.inequalities()
        limits = zip(H, h, strict=True)
        constraints = [Y @ facet - X @ (theta.T @ facet) <= limit for facet, limit in limits]
    if (rounder := noise.geometry.rounder) is not None:
        axes = rounder / noise.half_width
        rounded = cp.vstack([(Y - noise.centre) @ axis - X @ (theta.T @ axis) for axis in axes])
        constraints.append(cp.norm(rounded, axis=0) <= 1)
    if prior is not None:
        for side, limit in ((1, prior.upper), (-1, prior.lower)):
            if (finite := np.isfinite(limit)).any():
                constraints.append(side * theta[finite] <= side * limit[finite])
    problem = cp.Problem(cp.Minimize(cp.sum_squares(residuals)), constraints)
    return cvxpy_backend.run(problem, theta, group.options)


@sm.hookimpl
def setmember_backends() -> list[sm.Backend]:
    about = "baseline: the problem typed literally into cvxpy, with its defaults"
    return [sm.Backend("textbook", solve, description=about, libraries=cvxpy_backend.LIBRARIES)]
