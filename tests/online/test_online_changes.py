"""Faults, windows, drift and bad input."""

import numpy as np
import pytest

import setmember as sm
from reference import NOISE_KINDS, literal_estimate, literal_scale, random_pairs
from set_reference import FLAT_KINDS, assert_same_limits, assert_within, literal_bounds, maximum

every_memory = pytest.mark.parametrize("settings", [{}, {"window": 50}, {"drift": 1e-4}], ids=str)


def state(online):
    return np.r_[online.count, online.stored, online.theta.ravel(), np.ravel(online.set.bounds())]


@every_memory
@pytest.mark.parametrize("kind", ["box", "polytope"])
@pytest.mark.parametrize("block", [1, 300])
def test_a_refusal_leaves_no_trace(settings, kind, block):
    X, Y, noise, _ = random_pairs(kind, 1300, regressors=2)
    online, twin = (sm.OnlineEstimator(2, 2, noise, **settings) for _ in range(2))
    for each in (online, twin):
        each.update(X[:900], Y[:900])
    faulty = Y[900 : 900 + block].copy()
    faulty[-1] += 8
    with pytest.raises(sm.InconsistentData) as caught:
        online.update(X[900 : 900 + block].squeeze(), faulty.squeeze())
    assert 899 + block in caught.value.samples
    np.testing.assert_allclose(state(online), state(twin), atol=1e-9)
    for each in (online, twin):
        each.update(X[1000:], Y[1000:])
    np.testing.assert_allclose(state(online), state(twin), atol=1e-9)


@pytest.mark.parametrize("kind", FLAT_KINDS)
def test_the_alarm_rings_at_the_first_sample_that_empties_the_set(kind):
    X, Y, noise, _ = random_pairs(kind, 1500, regressors=2)
    Y[1000:] += 0.05 * X[1000:]
    online = sm.OnlineEstimator(2, 2, noise)
    with pytest.raises(sm.InconsistentData, match="at least") as caught:
        list(map(online.update, X, Y))
    taken, named = online.count, caught.value.samples
    before, after = (literal_scale(X[:end], Y[:end], noise) for end in (taken, taken + 1))
    assert before <= 1 < caught.value.scale <= after + 1e-7
    assert len(named) <= 5
    assert literal_scale(X[named], Y[named], noise) > 1


@pytest.mark.parametrize("kind", NOISE_KINDS[:3])
def test_noise_on_the_edge_of_its_set_raises_no_alarm(kind):
    X, Y, noise, theta = random_pairs(kind, 1200, regressors=2)
    w = Y - X @ theta.T
    Y = X @ theta.T + noise.centre + (w - noise.centre) / noise.gauge(w)[:, None]
    online = sm.OnlineEstimator(2, 2, noise)
    list(map(online.update, X, Y))
    assert_within(theta, online.set.bounds())
    np.testing.assert_allclose(online.theta, theta, atol=1e-7)


@pytest.mark.parametrize("kind", NOISE_KINDS)
@pytest.mark.parametrize("window", [3, 40])
def test_a_window_is_exactly_the_last_samples(kind, window):
    X, Y, noise, _ = random_pairs(kind, 400, regressors=2)
    online = sm.OnlineEstimator(2, 2, noise, window=window)
    for end in (2, 41, 42, 400):
        online.update(X[online.count : end], Y[online.count : end])
        last = X[:end][-window:], Y[:end][-window:], noise
        assert online.stored == len(last[0])
        np.testing.assert_allclose(online.theta, literal_estimate(*last), atol=1e-5)
        assert_same_limits(online.set.bounds(), literal_bounds(*last))


def test_a_window_forgets_a_slow_change_but_judges_each_step_of_a_block():
    online = sm.OnlineEstimator(1, 1, sm.Box(1), window=3)
    online.update(np.ones(50), 0.9 * np.arange(50))
    np.testing.assert_allclose(np.ravel(online.set.bounds()), [43.1, 43.3])
    with pytest.raises(sm.InconsistentData):
        online.update(np.ones(4), [0, 44, 44, 44])
    assert online.count == 50


@pytest.mark.parametrize("kind", NOISE_KINDS)
@pytest.mark.parametrize("window", [None, 30])
def test_with_drift_the_set_holds_the_present_truth(kind, window):
    X, Y, noise, theta = random_pairs(kind, 600, regressors=2)
    drift = np.array([[1e-2, 0], [1e-3, 3e-3]])
    moves = np.arange(600)[:, None, None] * drift * [1, -1]
    Y = Y + np.einsum("njk,nk->nj", moves, X)
    online = sm.OnlineEstimator(2, 2, noise, drift=drift, window=window)
    for t in range(600):
        online.update(X[t], Y[t])
        assert t % 10 or online.set.contains(theta + moves[t])
    lower, upper = online.set.bounds()
    assert_within(theta + moves[-1], (lower, upper))
    assert (upper - lower).max() < 2
    assert online.stored < 400
    assert online.set.contains(online.theta)


def test_drift_widens_each_sample_by_its_age():
    X, Y, noise, _ = random_pairs("box", 100, outputs=1, regressors=2)
    online = sm.OnlineEstimator(1, 2, noise, drift=0.01)
    online.update(X, Y)
    room = noise.upper + 0.01 * np.arange(100)[::-1] * np.abs(X).sum(axis=1)
    G, g = np.vstack([X, -X]), np.concatenate([room + Y[:, 0], room - Y[:, 0]])
    below, above = (np.array([[maximum(s * e, G, g) for e in np.eye(2)]]) for s in (-1, 1))
    assert_same_limits(online.set.bounds(), (-below, above))


def test_drift_opens_the_set_while_nothing_is_seen():
    online = sm.OnlineEstimator(1, 1, sm.Box(0.001), drift=1)
    online.update(1, 0)
    online.update(np.zeros(1000), np.zeros(1000))
    np.testing.assert_allclose(np.ravel(online.set.bounds()), [-1000.001, 1000.001])
    with pytest.raises(sm.InconsistentData):
        online.update(1, 1002)
    online.update(1, 1001)
    np.testing.assert_allclose(online.theta, 1001, atol=0.002)


@pytest.mark.parametrize("seen", [5, 1000])
@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([1, 2], [0, 0]),
        ([0, 0, np.nan], [0, 0]),
        ([0, 0, 0], [np.inf, 0]),
        ([0, 0, 1j], [0, 0]),
        (np.ma.array([0.0, 0, 0], mask=[0, 1, 0]), [0, 0]),
        (np.zeros((4, 3)), np.zeros((5, 2))),
        (np.zeros((3, 1)), np.zeros((2, 1))),
        (np.zeros((1, 1, 3)), np.zeros((1, 1, 2))),
        ("abc", [0, 0]),
        (None, None),
    ],
)
def test_a_bad_sample_is_refused_and_changes_nothing(seen, x, y):
    X, Y, noise, _ = random_pairs("box", seen)
    online = sm.OnlineEstimator(2, 3, noise)
    online.update(X, Y)
    before = state(online)
    with pytest.raises(sm.InputError):
        online.update(x, y)
    np.testing.assert_array_equal(state(online), before)


@pytest.mark.parametrize(
    "settings",
    [
        {"outputs": 0},
        {"regressors": 1.5},
        {"noise": "auto"},
        {"noise": sm.Box([1, 1, 1])},
        {"window": 0},
        {"drift": -1},
        {"drift": np.nan},
        {"drift": np.ones((3, 2))},
        {"prior": "none"},
        {"precision": 2},
    ],
    ids=str,
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(sm.InputError, match=next(iter(settings))):
        sm.OnlineEstimator(**{"outputs": 2, "regressors": 3, "noise": sm.Box(1)} | settings)
