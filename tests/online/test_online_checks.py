"""The checks of a given W, on samples that have mostly been dropped."""

import numpy as np
import pytest

import setmember as sm


def record(n, seed, second_lag=0.0, gaussian=False):
    rng = np.random.default_rng(seed)
    w = rng.normal(size=n + 2) if gaussian else rng.uniform(-1, 1, n + 2)
    x = np.zeros(n + 2)
    for t in range(2, n + 2):
        x[t] = 0.5 * x[t - 1] + second_lag * x[t - 2] + w[t]
    return x[1:-1], x[2:], np.abs(w).max() if gaussian else 1.0


def smallest(x, y):
    with pytest.raises(sm.InconsistentData) as caught:
        sm.estimate(sm.Problem.from_pairs(x, y, sm.Box(1e-3)))
    return 1e-3 * caught.value.scale


def fed(x, y, bound, **settings):
    online = sm.OnlineEstimator(1, 1, sm.Box(bound), **settings)
    for start in range(0, len(x), 200):
        online.update(x[start : start + 200], y[start : start + 200])
    return online


@pytest.mark.parametrize(("n", "window"), [(300, None), (5000, None), (600, 600)])
@pytest.mark.parametrize("gaussian", [False, True])
def test_a_bound_that_only_just_fits_gives_no_verdict(n, window, gaussian):
    x, y, _ = record(n, 0, gaussian=gaussian)
    bound = smallest(x, y) * (1 + 5e-8)
    online = fed(x, y, bound, window=window)
    assert online.stored < 1000
    with pytest.warns(sm.RefutedModelWarning, match="gaps"):
        assert online.set.stability() == "undecided"
    assert fed(x, y, bound, window=window, check=False).set.stability() == "stable"


def test_the_forecast_of_a_refuted_model_warns():
    x, y, _ = record(800, 0, second_lag=-0.4)
    online = fed(x, y, 1.02 * smallest(x, y))
    with pytest.warns(sm.RefutedModelWarning, match="lags") as caught:
        online.forecast([1.0], np.empty((3, 0)))
    assert caught[0].filename == __file__


def test_a_missing_lag_is_found_in_the_latest_samples():
    x, y, _ = record(5000, 0, second_lag=-0.4)
    least = smallest(x, y)
    tight, generous = fed(x, y, 1.02 * least), fed(x, y, 1.5 * least)
    assert tight.stored < 1000
    assert "lags" in tight.set.refutation
    assert "lags" in sm.OnlineEstimator.from_state(tight.state()).set.refutation
    assert generous.set.refutation is None


@pytest.mark.parametrize("settings", [{}, {"window": 300}, {"drift": 1e-5}], ids=str)
def test_a_true_bound_is_seldom_refuted(settings):
    records = [record(3000, seed, gaussian=seed % 2) for seed in range(20)]
    assert sum(fed(*each, **settings).set.refutation is not None for each in records) <= 1


def test_a_bandit_withholds_the_verdict_too():
    x, y, _ = record(300, 0)
    noise = sm.Box(smallest(x, y) * (1 + 5e-8))
    for check, proved in (True, []), (False, [0]):
        bandit = sm.GreedyBandit(1, noise, check=check)
        list(map(bandit.observe, [0] * 300, x, y))
        assert bandit.proved_stable == proved


@pytest.mark.parametrize("budget", [1, "auto"])
def test_a_budget_of_outliers_is_refused_with_a_way_on(budget):
    with pytest.raises(sm.InputError, match=rf"from_pairs\(\.\.\., outliers={budget!r}\)"):
        sm.OnlineEstimator(1, 1, sm.Box(1), outliers=budget)
