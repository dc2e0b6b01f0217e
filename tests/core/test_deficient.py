"""Data that do not determine Θ give the minimiser of least norm, and say so."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import setmember as sm
from reference import LEAST_SQUARES, fitted, literal_estimate, random_pairs, refusal

DESIGNS = {
    "one-sample": lambda X: X[:1],
    "fewer-samples": lambda X: X[:3],
    "one-row-repeated": lambda X: X[[0] * 30],
    "mostly-zero-rows": lambda X: X * (np.arange(len(X)) < 2)[:, None],
    "zero-column": lambda X: X * [1, 0, 1, 1],
    "repeated-column": lambda X: X[:, [0, 1, 1, 2]],
    "collinear-columns": lambda X: X[:, :2] @ [[1, 0, 0.3, -7], [0, 1, 0.1, 2]],
    "constant-beside-offset": lambda X: X * [1, 1, 0, 0] + [0, 0, 20, 1],
}


@pytest.mark.parametrize("design", DESIGNS)
def test_the_least_norm_minimiser(member_backend, kind, design):
    X, Y, noise, truth = random_pairs(kind, 150, 2, 4, seed=2)
    w, X = Y - X @ truth.T, DESIGNS[design](X)
    Y = X @ truth.T + w[: len(X)]
    mode = fitted(sm.Problem.from_pairs(X, Y, noise), member_backend)[0]
    rank = np.linalg.matrix_rank(X)
    assert (mode.rank, mode.determined) == (rank, False)
    if member_backend in LEAST_SQUARES:
        seen = np.linalg.svd(X)[2][:rank]
        assert_allclose(mode.theta, literal_estimate(X @ seen.T, Y, noise) @ seen, atol=1e-6)


def test_regressors_that_are_all_zero(member_backend, kind):
    _, _, noise, _ = random_pairs(kind)
    Y = noise.sample(5, np.random.default_rng(0))
    mode = fitted(sm.Problem.from_pairs(np.zeros((5, 3)), Y, noise), member_backend)[0]
    assert mode.rank == 0
    assert not mode.theta.any()
    Y[3] += 100
    assert refusal(sm.Problem.from_pairs(np.zeros((5, 3)), Y, noise), member_backend).samples == [3]


def test_a_mode_seen_once(exact_backend):
    modes = ["usual"] * 20 + ["rare"] + ["usual"] * 20
    matrices = {"usual": 0.5 * np.eye(3), "rare": np.ones((3, 3))}
    states = sm.simulate(matrices, sm.Box(1), 41, modes=modes)
    fit = fitted(sm.Problem.from_trajectory(states, sm.Box(1), modes=modes), exact_backend)
    x, y = states[20:22]
    assert_allclose(fit["rare"].theta, np.outer(y, x) / (x @ x), atol=1e-6)
    assert (fit["rare"].samples, fit["rare"].determined, fit["usual"].determined) == (
        1,
        False,
        True,
    )


@pytest.mark.parametrize("unit", [1e-9, 1e-3, 1e9])
def test_least_norm_is_in_the_users_units(exact_backend, unit):
    x = np.array([1, unit])
    problem = sm.Problem.from_pairs([x, 2 * x], [1, 2], sm.Box(0.1))
    assert_allclose(fitted(problem, exact_backend)[0].theta, [x / (x @ x)], rtol=1e-6)


@pytest.mark.parametrize("gap", [1e-4, 1e-8, 1e-11])
def test_nearly_collinear_columns_are_still_determined(member_backend, gap):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 1)) + gap * rng.normal(size=(100, 2))
    Y = (X[:, 0] - X[:, 1]) / gap + rng.uniform(-0.1, 0.1, 100)
    mode = fitted(sm.Problem.from_pairs(X, Y, sm.Box(0.1)), member_backend)[0]
    assert mode.determined
    assert_allclose(mode.theta * gap, [[1, -1]], atol=0.02)


def test_an_exploding_trajectory_with_a_repeated_state(member_backend):
    states = sm.simulate(np.diag([2, 0.5]), sm.Box(1), 400)
    problem = sm.Problem.from_pairs(states[:-1, [0, 1, 0]], states[1:], sm.Box(1))
    mode = fitted(problem, member_backend)[0]
    assert mode.rank == 2
    assert_allclose(mode.theta[0, [0, 2]], [1, 1], atol=1e-9)
