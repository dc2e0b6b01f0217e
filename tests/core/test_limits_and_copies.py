"""Absurd sizes are refused before any memory is taken, and a copy is independent."""

import copy

import numpy as np
import pytest

import setmember as sm

W = sm.Box(1)
STATES = sm.simulate([[0.9]], W, 400)


@pytest.mark.parametrize(
    "request_",
    [
        lambda: sm.estimate(sm.Problem.from_trajectory(STATES, W))[0].set.sample(10**9),
        lambda: sm.Problem.from_trajectory(np.zeros(100_000), W, lags=1500),
        lambda: W.sample(10**9, np.random.default_rng(0)),
        lambda: sm.simulate([[0.9]], W, 10**8),
        lambda: sm.OnlineEstimator(10**9, 2, W),
        lambda: sm.GreedyBandit(10**9, W),
    ],
)
def test_a_huge_request_is_refused(request_):
    with pytest.raises(sm.InputError, match=r"limit is 100,000,000|at most 10,000"):
        request_()


@pytest.mark.parametrize("options", [{}, {"window": 50}, {"drift": 1e-3}])
def test_a_copy_of_an_online_estimator_goes_its_own_way(options):
    copied, untouched = (sm.OnlineEstimator(1, 1, W, **options) for _ in range(2))
    for online in (copied, untouched):
        online.update(STATES[:20], STATES[1:21])
    twin = copy.copy(copied)
    for online in (copied, untouched):
        online.update(STATES[20:25], STATES[21:26])
    twin.update(STATES[100:-1], STATES[101:])
    np.testing.assert_array_equal(copied.theta, untouched.theta)
    np.testing.assert_array_equal(copied.set.bounds(), untouched.set.bounds())


@pytest.mark.parametrize("policy", [sm.GreedyBandit, sm.CautiousBandit])
def test_a_copy_of_a_bandit_goes_its_own_way(policy):
    bandit = policy(2, W)
    bandit.observe(0, STATES[0], STATES[1])
    twin = copy.copy(bandit)
    twin.observe(1, STATES[1], STATES[2])
    assert (bandit.counts, twin.counts) == ([1, 0], [1, 1])
