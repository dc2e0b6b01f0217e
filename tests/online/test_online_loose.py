"""Under a loose W the set has many faces, and other tests than the box drop samples."""

import numpy as np
import pytest
from scipy.optimize import linprog

import setmember as sm
from reference import NOISE_KINDS, random_pairs
from set_reference import maximum
from setmember.geometry.inside import surely_inside


@pytest.mark.parametrize("size", [1, 3, 8])
def test_a_point_is_proved_inside_only_if_it_is(size):
    rng = np.random.default_rng(size)
    corners = rng.normal(size=(40 * size, size)) * 0.7
    points = rng.normal(size=(60, size)) * rng.uniform(0.2, 2.5, (60, 1))
    ones = np.ones(len(corners))
    reach = np.array([-linprog(-a, corners, ones, bounds=(-1, 1)).fun for a in points])
    inside = surely_inside(points, corners)
    assert reach[inside].max() < 1 < reach.max()
    assert inside[reach < 0.5].all()


@pytest.mark.parametrize("regressors", ["normal", "binary", "lagged"])
def test_samples_are_dropped_and_the_set_is_the_same(regressors):
    rng, n = np.random.default_rng(0), 3200
    X = rng.normal(size=(n, 5))
    if regressors == "binary":
        X = np.sign(X)
    if regressors == "lagged":
        X = np.lib.stride_tricks.sliding_window_view(20 + rng.normal(size=n + 4), 5)
    y = X @ rng.normal(size=5) + rng.uniform(-1, 1, n)
    online = sm.OnlineEstimator(1, 5, sm.Box(3))
    list(map(online.update, X, y[:, None]))
    state = online.state()
    assert online.stored < n / 2
    # Every dropped sample must hold all over the set of those that are left.
    dropped = np.delete(np.arange(n), state["places"])
    lower, upper = online.set.predict(X[dropped])
    assert (upper[:, 0] - 3 <= y[dropped] + 3 + 1e-7).all()
    assert (lower[:, 0] + 3 >= y[dropped] - 3 - 1e-7).all()
    c = rng.normal(size=5)
    expected = maximum(c, np.vstack([X, -X]), np.append(y + 3, 3 - y))
    assert online.set.support(c[None]) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("kind", NOISE_KINDS)
def test_the_estimate_leaves_least_squares_when_that_leaves_the_set(kind):
    X, Y, noise, theta = random_pairs(kind, 260, regressors=2)
    noise = noise.scaled(3)
    edge = noise.sample(50, np.random.default_rng(0))[0] - noise.centre
    X[200] *= 3
    Y[200] = theta @ X[200] + noise.centre + 1.3 * edge / noise.gauge(edge + noise.centre)
    online = sm.OnlineEstimator(2, 2, noise)
    for t in range(260):
        online.update(X[t], Y[t])
        assert noise.gauge(Y[: t + 1] - X[: t + 1] @ online.theta.T).max() < 1 + 1e-6
        if t in (150, 259):
            batch = sm.estimate(sm.Problem.from_pairs(X[: t + 1], Y[: t + 1], noise))[0]
            np.testing.assert_allclose(online.theta, batch.theta, atol=1e-6)


def test_a_pruning_under_way_survives_a_refusal_a_copy_and_a_block():
    X, Y, noise, _ = random_pairs("box", 1100)
    online = sm.OnlineEstimator(2, 3, noise)
    online.update(X[:899], Y[:899])
    list(map(online.update, X[899:905], Y[899:905]))
    assert online.stored == 905
    with pytest.raises(sm.InconsistentData):
        online.update(X[905], Y[905] + 9)
    twin = sm.OnlineEstimator.from_state(online.state())
    list(map(online.update, X[905:], Y[905:]))
    twin.update(X[905:], Y[905:])
    batch = sm.estimate(sm.Problem.from_pairs(X, Y, noise))[0]
    for each in (online, twin):
        assert each.stored < 500
        np.testing.assert_allclose(each.set.bounds(), batch.set.bounds(), atol=1e-8)
