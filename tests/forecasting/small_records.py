"""Small simulated recordings, made without the product."""

import numpy as np

import setmember as sm


def heater(rows=600, seed=0, delay=3, sensor=0.0, process=0.02, inputs=None):
    """x[t+1] = 0.9 x[t] + 0.5 u[t − delay] + 1 + w, with u held for five steps."""
    rng = np.random.default_rng(seed)
    u = np.repeat(rng.uniform(-1, 1, rows // 5 + 1), 5)[:rows] if inputs is None else inputs
    x, w = np.full(rows, 10.0), rng.uniform(-process, process, rows)
    for t in range(rows - 1):
        x[t + 1] = 0.9 * x[t] + 0.5 * u[max(t - delay, 0)] + 1 + w[t]
    return x + rng.uniform(-sensor, sensor, rows), u


def two_by_two(rows=800, seed=0):
    """Two states, two lags, and inputs with the delays −1 and 4."""
    rng = np.random.default_rng(seed)
    u, x = rng.uniform(-1, 1, (rows, 2)), np.zeros((rows, 2))
    A1, A2 = np.array([[1.1, 0.1], [-0.2, 0.5]]), np.array([[-0.5, 0.0], [0.1, 0.2]])
    B = np.array([[1.0, 0.5], [0.3, -1.0]])
    for t in range(4, rows - 1):
        drive = B @ [u[t + 1, 0], u[t - 4, 1]] + rng.uniform(-0.05, 0.05, 2)
        x[t + 1] = A1 @ x[t] + A2 @ x[t - 1] + drive
    return x, u


def switched(rows=900, seed=0):
    rng = np.random.default_rng(seed)
    u, x = rng.uniform(-1, 1, rows), np.zeros(rows)
    modes = np.repeat(rng.choice(["idle", "load"], rows // 6 + 1), 6)[:rows]
    for t in range(1, rows - 1):
        a, b = (0.95, 0.2) if modes[t] == "idle" else (0.5, 1.0)
        x[t + 1] = a * x[t] + b * u[t - 1] + rng.uniform(-0.02, 0.02)
    return x, u, modes


def heater_problem(x, u, noise="auto", delay=3):
    return sm.Problem.from_trajectory(x, noise, inputs=u, delay=delay, offset=True)
