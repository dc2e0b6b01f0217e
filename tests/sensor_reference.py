"""Simulated readings, and an independent test of whether a Θ explains them."""

import numpy as np
import scipy.sparse as sparse
from scipy.optimize import linprog

import setmember as sm

SLOW = np.array([[0.98, 0.04]])
COUPLED = np.array([[0.97, 0.01, 0.04, 0], [0.01, 0.975, 0, 0.03]])
TWO_LAGS = np.array([[1.9, -0.94, 0.04]])


def readings(theta, process, sensor, steps=400, lags=1, held=20, seed=0):
    """Readings and inputs, with uniform noises and inputs that are held for some steps."""
    rng, outputs = np.random.default_rng(seed), len(theta)
    levels = rng.uniform(-1, 1, (steps // held + 1, theta.shape[1] - outputs * lags))
    u, x = np.repeat(levels, held, axis=0)[:steps], np.zeros((steps, outputs))
    for t in range(lags - 1, steps - 1):
        regressor = np.concatenate([*(x[t - lag] for lag in range(lags)), u[t]])
        x[t + 1] = theta @ regressor + rng.uniform(-process, process, outputs)
    return x + rng.uniform(-sensor, sensor, x.shape), u


def noisy_problem(theta, process, sensor, lags=1, prior=None, **simulation):
    y, u = readings(theta, process, sensor, lags=lags, **simulation)
    noise = sm.Box(process) if process else None
    settings = {"inputs": u, "lags": lags, "input_lags": 1, "prior": prior}
    return sm.Problem.from_trajectory(y, noise, sensor_noise=sensor, **settings)


def needed_scale(problem, theta, process, sensor):
    """The least factor on both bounds with which `theta` explains one unbroken recording.

    It is a linear program in every v.
    """
    count, (outputs, lags) = len(problem), (len(theta), problem.layout.lags)
    residuals = (problem.Y - problem.X @ theta.T).ravel() / sensor
    T = sparse.kron(sparse.eye(count, count + lags, lags), np.eye(outputs))
    for lag in range(lags):
        A = theta[:, lag * outputs : (lag + 1) * outputs]
        T = T - sparse.kron(sparse.eye(count, count + lags, lags - 1 - lag), A)
    every = sparse.eye(T.shape[1])
    scales = np.repeat([process / sensor, 1.0], [2 * T.shape[0], 2 * T.shape[1]])
    A_ub = sparse.hstack([sparse.vstack([T, -T, every, -every]), -scales[:, None]])
    b_ub = np.concatenate([residuals, -residuals, np.zeros(2 * T.shape[1])])
    cost = np.append(np.zeros(T.shape[1]), 1.0)
    found = linprog(cost, A_ub, b_ub, bounds=(None, None))
    return found.fun if found.status == 0 else np.inf
