"""Unstable systems, up to the largest floats."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import setmember as sm
from reference import (
    EPSILON,
    UNSTABLE,
    allowance_rate,
    explode,
    fitted,
    random_noise,
    refusal,
    violation,
)
from setmember.model.paper import A2, A3, MODES

W = sm.Box(1)


@pytest.mark.parametrize("steps", [50, 100, 200, 300, 400, 1000, 5000])
def test_the_papers_a2_is_identified_where_ols_is_not(member_backend, steps):
    errors, ols_errors = [], []
    for seed in range(5):
        problem = sm.Problem.from_trajectory(sm.simulate(A2, W, steps, seed=seed), W)
        mode = fitted(problem, member_backend)[0]
        assert mode.determined
        errors.append(np.linalg.norm(mode.theta - A2, 2))
        ols_errors.append(np.linalg.norm(np.linalg.lstsq(problem.X, problem.Y)[0].T - A2, 2))
    if steps >= 300:
        assert np.median(errors) <= 0.07
        assert np.median(ols_errors) > 0.2


@pytest.mark.parametrize("system", UNSTABLE)
@pytest.mark.parametrize("seed", range(2))
def test_states_may_reach_1e300(member_backend, system, seed):
    states, modes = explode(UNSTABLE[system], seed=seed)
    assert np.abs(states).max() > 1e299
    problem = sm.Problem.from_trajectory(states, W, modes=modes)
    for label, mode in fitted(problem, member_backend).items():
        X, Y = problem.X[modes == label], problem.Y[modes == label]
        assert violation(X, Y, W, UNSTABLE[system][label], mode.magnitude) <= 0, "the truth is lost"
        assert mode.determined
        assert mode.allowance_used
        assert mode.down_weighted > 0


@pytest.mark.parametrize("kind", ["asymmetric", "polytope", "ellipsoid"])
@pytest.mark.parametrize("system", ["diagonal", "jordan-2"])
def test_any_noise_set_survives_an_explosion(member_backend, kind, system):
    noise = random_noise(kind, 2, np.random.default_rng(1))
    states, _ = explode(UNSTABLE[system], seed=1, noise=noise)
    assert fitted(sm.Problem.from_trajectory(states, noise), member_backend)[0].determined


def test_the_very_last_float_before_overflow(member_backend):
    states, _ = explode([[1.5]], limit=1.1e308)
    theta = fitted(sm.Problem.from_trajectory(states, W), member_backend)[0].theta
    assert_allclose(theta, [[1.5]], rtol=1e-14)


def test_an_early_outlier_is_not_hidden_by_the_later_explosion(member_backend):
    states = sm.simulate(A2, W, 2000)
    X, Y = states[:-1], states[1:].copy()
    Y[20, 1] += 6
    conflict = refusal(sm.Problem.from_pairs(X, Y, W), member_backend)
    assert 20 in conflict.samples
    assert len(conflict.samples) <= 5
    refusal(sm.Problem.from_pairs(X[conflict.samples], Y[conflict.samples], W))


def test_a_late_relative_error_of_1e_minus_10_is_not_excused_as_rounding(member_backend):
    states = sm.simulate(A2, W, 2000)
    X, Y = states[:-1], states[1:].copy()
    Y[1900] *= 1 + 1e-10
    assert 1900 in refusal(sm.Problem.from_pairs(X, Y, W), member_backend).samples


@pytest.mark.parametrize("step", [10, 100, 200, 400, 599])
def test_a_glitch_at_any_step_is_named(step):
    states = sm.simulate(A2, W, 600)
    states[step] += 10 + states[step] / 1000
    conflict = refusal(sm.Problem.from_trajectory(states, W))
    assert {step - 1, step} & set(conflict.samples)
    assert len(conflict.samples) <= 5
    fitted(sm.Problem.from_trajectory(states, W.scaled(conflict.scale * (1 + 1e-6))))


def test_large_entries_of_theta_that_cancel(member_backend):
    rng, truth = np.random.default_rng(0), np.array([[1000.1, -1000.1]])
    X = 1e12 + 1e3 * rng.normal(size=(200, 2))
    Y = X @ truth.T + rng.uniform(-0.01, 0.01, (200, 1))
    mode = fitted(sm.Problem.from_pairs(X, Y, sm.Box(0.01)), member_backend)[0]
    assert_allclose(mode.theta, truth, atol=0.01)
    assert violation(X, Y, sm.Box(0.01), truth, mode.magnitude) <= 0


def test_a_stable_system_does_not_use_the_allowance():
    mode = fitted(sm.Problem.from_trajectory(sm.simulate(MODES[0], W, 500), W))[0]
    assert (mode.allowance_used, mode.down_weighted) == (False, 0)
    assert 0 < mode.allowance < 1e-11


@pytest.mark.parametrize("system", [*UNSTABLE, "A2", "dense-10"])
@pytest.mark.parametrize("seed", range(3))
def test_the_allowance_stays_under_its_cap(system, seed):
    dense = np.random.default_rng(seed).normal(size=(10, 10)) / 2
    states, modes = explode({**UNSTABLE, "A2": [A2], "dense-10": [dense]}[system], 1e100, seed)
    problem = sm.Problem.from_trajectory(states, W, modes=modes)
    for label, mode in fitted(problem).items():
        X, Y = np.abs(problem.X[modes == label]), np.abs(problem.Y[modes == label])
        allowance = allowance_rate(X.shape[1]) * (Y + X @ mode.magnitude.T)
        cap = 1000 * EPSILON * (Y.max(axis=1) + X.max(axis=1) * np.linalg.norm(mode.theta, np.inf))
        assert (allowance.max(axis=1) <= cap).all()
        assert mode.allowance <= allowance.max() / 2 * (1 + 1e-9), "the rule must cover it all"


class TestSinglePrecision:
    @pytest.mark.parametrize("steps", [100, 300, 850])
    def test_data_stored_in_float32(self, member_backend, steps):
        problem = sm.Problem.from_trajectory(sm.simulate(A2, W, steps).astype(np.float32), W)
        assert problem.precision == np.finfo(np.float32).eps
        mode = fitted(problem, member_backend)[0]
        assert mode.allowance_used
        assert violation(problem.X, problem.Y, W, A2, mode.magnitude, problem.precision) <= 0
        assert np.linalg.norm(mode.theta - A2, 2) < 0.4

    def test_data_computed_in_float32(self, member_backend):
        A, states = A3.astype(np.float32), [np.zeros(4, dtype=np.float32)]
        for w in np.random.default_rng(0).uniform(-1, 1, (300, 4)).astype(np.float32):
            states.append(A @ states[-1] + w)
        assert fitted(sm.Problem.from_trajectory(np.array(states), W), member_backend)[0].determined

    def test_float64_gets_no_such_allowance(self):
        rounded = sm.simulate(A2, W, 300).astype(np.float32)
        refusal(sm.Problem.from_trajectory(rounded.astype(float), W))

    @pytest.mark.parametrize("level", [1e3, 1e5, 1e6, 1e7])
    def test_columns_that_differ_in_their_last_digits_are_not_called_inconsistent(self, level):
        rng = np.random.default_rng(0)
        X = (level + rng.normal(size=(700, 2))).astype(np.float32)
        Y = 0.6 * (X[:, 0] - X[:, 1]) + rng.uniform(-0.99, 0.99, 700).astype(np.float32)
        fitted(sm.Problem.from_pairs(X, Y, W))
