"""The exact range of one model's future over all noise, written out without setmember."""

import numpy as np


def future_range(thetas, regressors, order, support, state_error=0.0):
    """The least and the largest state after each step, steps×d each.

    `thetas` has the Θ of each step, and `support(c)` is the largest c @ w for each row c.
    """
    outputs = len(thetas[0])
    state, pushes = regressors[0, :order], np.empty((0, order, outputs))
    start = np.diag(np.resize(state_error, order))
    lower, upper = [], []
    for theta, known in zip(thetas, regressors[:, order:], strict=True):
        A = np.vstack([theta[:, :order], np.eye(order - outputs, order)])
        state, start = A @ state, A @ start
        state[:outputs] += theta[:, order:] @ known
        pushes = np.concatenate([A @ pushes, np.eye(order, outputs)[None]])
        gains, doubt = pushes[:, :outputs].reshape(-1, outputs), np.abs(start[:outputs]).sum(axis=1)
        lower.append(state[:outputs] - doubt - support(-gains).reshape(-1, outputs).sum(axis=0))
        upper.append(state[:outputs] + doubt + support(gains).reshape(-1, outputs).sum(axis=0))
    return np.array(lower), np.array(upper)
