"""Under sensor noise the set holds the truth, however the noise is chosen within its bounds."""

from collections import Counter

import numpy as np

import setmember as sm
from fuzz.noises import draw_noise, draw_prior, draw_shape, pick
from fuzz.scenario import note

WEIGHT = 1


def trial(rng, extreme):
    arguments, truths = draw_readings(rng, extreme)
    problem = sm.Problem.from_trajectory(**arguments)
    if rng.random() < 0.15 and min(Counter(problem.modes).values()) > 40:
        _with_estimated_bounds(arguments)
    fit = sm.estimate(problem, check=False)
    for label, mode in fit.items():
        truth = truths[label]
        lower, upper = mode.set.bounds()
        assert ((lower <= truth) & (truth <= upper)).all(), (lower - truth, upper - truth)
        assert mode.set.contains(truth)
        assert mode.is_member
        own = np.flatnonzero(problem.modes == label)[-3:]
        lower, upper = mode.set.predict(problem.X[own])
        assert ((lower <= problem.Y[own]) & (problem.Y[own] <= upper)).all()


def _with_estimated_bounds(arguments):
    """These noises are not white, so the truth may be lost; but the fit explains its own data."""
    problem = sm.Problem.from_trajectory(**arguments | {"noise": "auto", "sensor_noise": "auto"})
    fit = sm.estimate(problem)
    assert all(mode.is_member for mode in fit.values())
    assert "Sensor noise, estimated" in repr(fit)
    assert fit.validate(problem.select(np.arange(len(problem)) % 20 == 0)).coverage == 1


def draw_readings(rng, extreme):
    """The arguments of a trajectory with sensor noise, and the true Θ of each mode."""
    outputs, lags = [(1, 1), (1, 1), (1, 2), (1, 2), (1, 3), (2, 1), (2, 1), (2, 2), (3, 1)][
        rng.integers(9)
    ]
    choices = {
        "plant": pick(rng, quick=2, oversampled=3, unstable=1, exploding=3 * extreme),
        "process": pick(rng, none=2, box=4, polytope=0.5, ellipsoid=0.5),
        "fill": pick(rng, uniform=2, edge=2, loose=0.5),
        "sensor": pick(rng, uniform=2, edge=2, square=1, opposed=1, rounded=1),
        "switching": pick(rng, never=6, seldom=1.5, always=1),
        "dtype": pick(rng, float64=2 if extreme else 9, float32=1),
        "steps": int(rng.choice([8, 30, 100, 300], p=[0.05, 0.2, 0.5, 0.25])),
        "inputs": int(rng.choice([0, 1, 2], p=[0.15, 0.65, 0.2])),
        "offset": bool(rng.random() < 0.3),
    }
    note("%s, %s outputs, %s lags", choices, outputs, lags)
    steps, inputs, offset = choices["steps"], choices["inputs"], choices["offset"]
    decades = rng.choice([0, 8 if extreme else 2])
    units, input_units = (10 ** rng.uniform(-decades, decades, k) for k in (outputs, inputs))
    sizes = np.outer(units, 1 / np.r_[np.tile(units, lags), input_units, [1.0] * offset])
    first = _plant(rng, choices["plant"], outputs, lags, inputs + offset)
    second = np.hstack([first[:, : outputs * lags], first[:, outputs * lags :] * 0.5])
    truths = np.array([first, second]) * sizes
    period = {"never": steps, "seldom": steps // 4, "always": 1}[choices["switching"]]
    modes = np.repeat(rng.integers(2, size=steps), period)[:steps]
    held = int(rng.choice([1, 5, 20]))
    u = (np.repeat(rng.uniform(-1, 1, (steps, inputs)), held, 0)[:steps] * input_units).astype(
        choices["dtype"]
    )
    sensor = units * 10 ** rng.uniform(-3, -0.7, outputs)
    noise, w = None, np.zeros((steps, outputs))
    if choices["process"] != "none":
        shape = draw_shape(rng, choices["process"], sensor * 10 ** rng.uniform(-2, 0.5))
        noise, w = shape.noise_set(), draw_noise(rng, shape, steps, choices["fill"])
    delays = rng.integers(-1, 3, inputs)
    x = np.zeros((steps, outputs))
    x[:3] = rng.normal(size=outputs) * units
    start = max([lags - 1, *delays])
    for t in range(start, steps - 1):
        past = [*x[t - np.arange(lags)], u[t - delays, range(inputs)], [1.0] * offset]
        x[t + 1] = truths[modes[t]] @ np.concatenate(past) + w[t]
        if np.abs(x[t + 1] / units).max() > 1e20:
            x, u, modes = x[: t + 2], u[: t + 2], modes[: t + 2]
            break
    y = (x + sensor * _sensor_noise(rng, choices["sensor"], x / sensor)).astype(choices["dtype"])
    if rng.random() < 0.25 and len(y) > 20:
        y[rng.integers(len(y), size=2), 0] = np.nan
    priors = {k: draw_prior(rng, truths[k], sizes) for k in np.unique(modes).tolist()}
    settings = {"inputs": u, "input_lags": 1, "delay": delays.tolist()} if inputs else {}
    settings |= {"lags": lags, "offset": offset, "prior": priors if rng.random() < 0.3 else None}
    return {"states": y, "noise": noise, "modes": modes, "sensor_noise": sensor} | settings, truths


def _plant(rng, kind, outputs, lags, others):
    """Θ from poles of the kind's size, mixed among the outputs."""
    radii = {
        "quick": rng.uniform(0, 0.8, (outputs, lags)),
        "oversampled": 1 - 10 ** rng.uniform(-2.5, -1, (outputs, lags)),
        "unstable": rng.uniform(0.9, 1.03, (outputs, lags)),
        "exploding": rng.uniform(0.7, 1.6, (outputs, lags)),
    }[kind]
    poles = radii.astype(complex)
    if lags > 1 and rng.random() < 0.5:
        turn = np.exp(1j * rng.uniform(0, 3 if kind == "quick" else 0.3))
        poles[:, 0], poles[:, 1] = radii[:, 0] * turn, radii[:, 0] / turn
    coefficients = -np.array([np.poly(own).real[1:] for own in poles])
    mixing = np.eye(outputs) + rng.uniform(-0.4, 0.4, (outputs, outputs))
    blocks = [mixing * column @ np.linalg.inv(mixing) for column in coefficients.T]
    gain = np.abs(1 - poles).prod(axis=1).clip(1e-3, 1)[:, None] ** 0.75
    return np.hstack([*blocks, rng.normal(size=(outputs, others)) * gain])


def _sensor_noise(rng, kind, x):
    """Within [−1, 1], for states `x` in units of the bound."""
    if kind == "square":
        return np.sign(np.sin(rng.uniform(0.02, 3) * np.arange(1, len(x) + 1)))[:, None]
    if kind == "opposed":
        # It flattens every move of the state, which misleads most.
        return (-(x - np.roll(x, rng.choice([1, 10]), axis=0))).clip(-1, 1)
    if kind == "rounded":
        return 2 * np.round(x / 2) - x
    uniform = rng.uniform(-1, 1, x.shape)
    return np.sign(uniform) if kind == "edge" else uniform
