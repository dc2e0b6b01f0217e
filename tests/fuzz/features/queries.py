"""`bounds`, `support`, `predict` and `contains` hold the truth, are tight, and speak of one set."""

import numpy as np

import setmember as sm
from fuzz import claims
from fuzz.noises import draw_noise
from fuzz.oracle import Oracle
from fuzz.scenario import draw_scenario

WEIGHT = 18


def trial(rng, extreme):
    scenario = draw_scenario(rng, extreme)
    label = int(rng.choice(list(scenario.modes)))
    # The checks of the model change no answer here, and would take a third of the time.
    found = sm.estimate(scenario.problem, check=bool(rng.random() < 0.1))[label].set
    mode = scenario.modes[label]
    claims.assert_holds_truth(mode, found)
    entry = np.zeros(mode.truth.shape)
    entry.flat[rng.integers(entry.size)] = 1.0
    upper = found.bounds()[1][entry > 0].item()
    if mode.precise:
        assert upper <= found.support(entry) + 1e-6 * _entry_size(mode, entry, upper)
    claims.assert_support(mode, found, entry * rng.choice([-1, 1]))
    x = rng.normal(size=len(mode.X)) / len(mode.X) @ mode.X
    claims.assert_support(mode, found, np.outer(rng.normal(size=len(entry)) / mode.shape.units, x))
    _predictions_hold(rng, mode, found)
    _what_is_contained_is_bounded(rng, mode, found)


def _entry_size(mode, entry, value):
    return np.abs(entry.ravel() @ Oracle(mode).axes).sum() + abs(value)


def _predictions_hold(rng, mode, found):
    chosen = rng.integers(len(mode.X), size=2)
    limits = found.predict(mode.X[chosen])
    claims.assert_within(mode.Y[chosen], *limits, "a sample of the record")
    if mode.precise:
        X = mode.X[chosen] * rng.uniform(-2, 2, mode.X.shape[1])
        Y = X @ mode.truth.T + draw_noise(rng, mode.shape, len(X), "edge")
        claims.assert_within(Y, *found.predict(X), "the next output")


def _what_is_contained_is_bounded(rng, mode, found):
    """Walks out from the truth, in the oracle's axes, which reach far where the data see little."""
    oracle = Oracle(mode)
    direction = rng.normal(size=len(oracle.axes)) * (rng.random(len(oracle.axes)) < 0.6)
    lower, upper = found.bounds()
    # `contains` has a tolerance, which moves a corner of the set a little.
    slack = 1e-4 * np.abs(oracle.axes).sum(axis=1).reshape(lower.shape)
    for length in 3.0 ** np.arange(-5, 4):
        theta = oracle.theta(length * direction)
        if mode.prior is not None:
            theta = theta.clip(mode.prior.lower, mode.prior.upper)
        needed = mode.shape.gauge(oracle.residuals(theta)).max()
        if found.contains(theta):
            claims.assert_within(theta, lower, upper, "a contained Θ", slack + 1e-14 * abs(theta))
            assert needed <= 1 + claims.ROOM or not mode.precise, "a stranger is contained"
        else:
            assert needed > 1 or not mode.precise, "a member is not contained"
