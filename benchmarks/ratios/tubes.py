"""The proved band at 50 steps, beside the envelope of 500 members under their worst noise."""

import numpy as np
from tables import table

import setmember as sm

SAMPLES, STEPS, BOUND = 2000, 50, 0.1
# Θ, the lags, and how many steps each input is held.
PLANTS = {
    "first order": ([[0.9, 0.5]], 1, 1),
    "slow first order": ([[0.98, 0.04]], 1, 50),
    "two states": ([[0.9, 0.2, 0], [-0.1, 0.7, 0.5]], 1, 1),
    "two slow heaters": ([[0.97, 0.01, 0.04, 0], [0.01, 0.975, 0, 0.03]], 1, 50),
    "oscillator": ([[0.9, 0.35, 1], [-0.35, 0.9, 0]], 1, 1),
    "two lags": ([[1.5, -0.7, 0.5]], 2, 5),
    "two slow lags": ([[1.9, -0.94, 0.04]], 2, 15),
    "two states, three lags": (
        [[0.5, 0.2, 0.2, 0, 0.1, 0, 1], [0, 0.9, 0.1, -0.3, 0, 0.1, 0]],
        3,
        5,
    ),
}


def ratio(theta, lags, held, looseness, seed):
    rng, theta = np.random.default_rng(seed), np.array(theta)
    outputs = len(theta)
    order = outputs * lags
    u = rng.uniform(-1, 1, (SAMPLES + STEPS, len(theta.T) - order))[
        np.arange(SAMPLES + STEPS) // held
    ]
    x = np.zeros((SAMPLES + 1, outputs))
    for t in range(lags - 1, SAMPLES):
        past = x[t - lags + 1 : t + 1][::-1].ravel()
        x[t + 1] = theta @ np.append(past, u[t]) + rng.uniform(-BOUND, BOUND, outputs)
    bound = BOUND * looseness
    model = {"inputs": u[:SAMPLES], "lags": lags, "input_lags": 1}
    fit = sm.estimate(sm.Problem.from_trajectory(x, sm.Box(bound), **model))
    band = fit.forecast(x, u, steps=STEPS)

    members = fit[0].set.sample(500)
    A = np.tile(np.eye(order, k=-outputs), (len(members), 1, 1))
    A[:, :outputs] = members[:, :, :order]
    state = np.tile(x[-lags:][::-1].ravel(), (len(members), 1))
    push, noise = np.eye(order, outputs)[None], 0.0
    for future in u[SAMPLES:]:
        state = np.einsum("kij,kj->ki", A, state)
        state[:, :outputs] += members[:, :, order:] @ future
        noise, push = noise + bound * np.abs(push[:, :outputs]).sum(axis=2), A @ push
    envelope = (state[:, :outputs] + noise).max(axis=0) - (state[:, :outputs] - noise).min(axis=0)
    return ((band.upper[-1] - band.lower[-1]) / envelope).max()


def row(name):
    ratios = [[ratio(*PLANTS[name], k, seed) for seed in range(10, 15)] for k in (1.0, 1.3)]
    return [name, *(f"{np.median(each):.2f} ({max(each):.2f})" for each in ratios)]


table(["median (worst) of five seeds", "true W", "W 1.3 times too large"], map(row, PLANTS))
