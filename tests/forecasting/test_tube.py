"""The proved band, against the exact futures of the set's own vertices."""

import numpy as np
import pytest

import setmember as sm
from setmember.forecasting.plant import Plant
from setmember.forecasting.tube import tube
from worst_case import future_range

THETA = np.array([[0.8, 0.3, 0.0], [-0.2, 0.6, 0.5]])
TRIANGLE = np.array([[-0.1, -0.05], [0.2, -0.05], [-0.1, 0.25]])
S = np.array([[0.02, 0.01], [0.01, 0.01]])
NOISES = {
    "box": (sm.Box(0.1), lambda c: 0.1 * np.abs(c).sum(axis=1)),
    "off centre": (sm.Box(lower=0, upper=0.2), lambda c: 0.2 * c.clip(0).sum(axis=1)),
    "triangle": (
        sm.Polytope([[-1, 0], [0, -1], [1, 1]], [0.1, 0.05, 0.15]),
        lambda c: (c @ TRIANGLE.T).max(axis=1),
    ),
    "ellipse": (sm.Ellipsoid(S), lambda c: np.sqrt((c @ S * c).sum(axis=1))),
}
BOX = NOISES["box"][1]


def plant(mode):
    return Plant(mode.set.members, mode.theta, mode.noise, mode.layout.order)


def fitted(noise, count=200, theta=THETA, inputs=None, **model):
    inputs = np.random.default_rng(0).uniform(-1, 1, count) if inputs is None else inputs
    states = sm.simulate(theta, noise, count, inputs=inputs, modes=model.get("modes"))
    return sm.estimate(sm.Problem.from_trajectory(states, noise, inputs=inputs, **model))


def envelope(sequences, regressors, order, support, state_error=0.0):
    ranges = [future_range(each, regressors, order, support, state_error) for each in sequences]
    lower, upper = np.swapaxes(ranges, 0, 1)
    return lower.min(axis=0), upper.max(axis=0)


def assert_encloses(band, lower, upper, within):
    assert (band.lower <= lower).all()
    assert (band.upper >= upper).all()
    assert (band.upper - band.lower <= within * (upper - lower)).all()


@pytest.mark.parametrize("state_error", [0.0, np.array([0.3, 0.1])])
@pytest.mark.parametrize("kind", NOISES)
def test_it_holds_every_future_and_little_more(kind, state_error):
    noise, support = NOISES[kind]
    mode = fitted(noise)[0]
    regressors = np.random.default_rng(1).uniform(-1, 1, (15, 3))
    members = [THETA, *mode.set.sample(30)]
    futures = envelope([[each] * 15 for each in members], regressors, 2, support, state_error)
    assert_encloses(tube([plant(mode)] * 15, regressors, state_error), *futures, within=1.25)


@pytest.mark.parametrize("lags", [1, 2, 4, 5])
def test_a_large_set_is_held_at_its_vertices(lags):
    mode = fitted(sm.Box(0.1), 25, [[0.7, 0.5]], lags=lags, input_lags=1)[0]
    regressors = np.random.default_rng(1).uniform(-1, 1, (6, lags + 1))
    futures = envelope([[each] * 6 for each in mode.set.vertices()], regressors, lags, BOX)
    assert_encloses(tube([plant(mode)] * 6, regressors), *futures, within=5)


def test_the_first_step_is_the_prediction():
    mode = fitted(sm.Box(0.1))[0]
    band = tube([plant(mode)], np.array([[1.0, -2.0, 0.5]]))
    np.testing.assert_allclose([band.lower[0], band.upper[0]], mode.set.predict([1.0, -2.0, 0.5]))


def test_a_sequence_of_modes():
    rng = np.random.default_rng(2)
    fit = fitted(sm.Box(0.1), 300, [THETA, -1.2 * THETA], modes=rng.integers(2, size=300))
    plants, sequence = [plant(mode) for mode in fit.values()], rng.integers(2, size=12)
    regressors = rng.uniform(-1, 1, (12, 3))
    pairs = np.stack([mode.set.sample(40) for mode in fit.values()], axis=1)
    futures = envelope(pairs[:, sequence], regressors, 2, BOX)
    assert_encloses(tube([plants[k] for k in sequence], regressors), *futures, within=1.25)


def test_an_input_that_never_moved_makes_it_infinite_from_the_step_on_which_it_does():
    mode = fitted(sm.Box(0.1), inputs=np.zeros(200))[0]
    regressors = np.zeros((6, 3))
    regressors[3, 2] = 1.0
    band = tube([plant(mode)] * 6, regressors)
    assert np.isfinite(band.upper - band.lower)[:3].all()
    assert (band.lower[3:] == -np.inf).all()
    assert (band.upper[3:] == np.inf).all()


def test_it_is_infinite_past_an_overflow():
    mode = fitted(sm.Box(0.1), 20, [[1e3, 1.0]])[0]
    band = tube([plant(mode)] * 120, np.ones((120, 2)))
    assert 0.99e153 < band.lower[50] < band.upper[50] < 1.01e153
    assert (band.lower[-1], band.upper[-1]) == (-np.inf, np.inf)
