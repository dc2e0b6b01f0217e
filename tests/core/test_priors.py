"""Known entries, signs and ranges."""

import numpy as np
import pytest
from numpy import inf
from numpy.testing import assert_allclose

import setmember as sm
from reference import (
    LEAST_SQUARES,
    MEMBERS,
    fitted,
    in_units,
    literal_estimate,
    literal_scale,
    random_pairs,
    refusal,
)
from setmember.model.paper import A2

PRIORS = {
    "known-entry": ([[0, -inf, -inf], [-inf] * 3], [[0, inf, inf], [inf] * 3]),
    "known-row": ([[0, 0, 0], [-inf] * 3], [[0, 0, 0], [inf] * 3]),
    "all-known": (0, 0),
    "one-sided": (0, inf),
    "ranges": (-0.005, 0.01),
    "vast": (-1e300, 1e300),
}


def about(truth, name):
    return sm.Prior(*(truth + np.array(limit) for limit in PRIORS[name]))


@pytest.mark.parametrize("name", PRIORS)
def test_the_minimiser_within_the_prior(member_backend, kind, name):
    X, Y, noise, truth = random_pairs(kind, 140, seed=5)
    prior = about(truth, name)
    theta = fitted(sm.Problem.from_pairs(X, Y, noise, prior=prior), member_backend)[0].theta
    if member_backend in LEAST_SQUARES:
        expected = literal_estimate(X, Y, noise, None if name == "vast" else prior)
        assert_allclose(theta, expected, atol=1e-6)


def test_a_prior_follows_the_units(exact_backend):
    X, Y, noise, truth = random_pairs("asymmetric", seed=5)
    x_unit, y_unit = np.array([1e-9, 1, 1e9]), np.array([1e9, 1e-9])
    prior, unit = about(truth, "ranges"), y_unit[:, None] / x_unit
    scaled = sm.Prior(prior.lower * unit, prior.upper * unit)
    problem = sm.Problem.from_pairs(X * x_unit, Y * y_unit, in_units(noise, y_unit), prior=scaled)
    theta = fitted(problem, exact_backend)[0].theta
    assert_allclose(theta / unit, literal_estimate(X, Y, noise, prior), atol=1e-6)


@pytest.mark.parametrize("kind", ["box", "polytope"])
@pytest.mark.parametrize("name", ["known-entry", "all-known", "one-sided", "ranges"])
def test_a_false_prior_is_inconsistent(member_backend, kind, name):
    X, Y, noise, truth = random_pairs(kind, 140)
    prior = about(truth + 1, name)
    conflict = refusal(sm.Problem.from_pairs(X, Y, noise, prior=prior), member_backend)
    assert conflict.scale == pytest.approx(literal_scale(X, Y, noise, prior), rel=1e-6)
    assert literal_scale(X[conflict.samples], Y[conflict.samples], noise, prior) > 1


@pytest.mark.parametrize(
    ("x", "lower", "upper", "expected", "rank"),
    [
        ([1, 1], [0.8, -inf], [inf, inf], [0.8, 0.2], 1),
        ([1, 1], [3, -inf], [3, inf], [3, -2], 2),
        ([1, 1], [0, 0], [inf, inf], [0.5, 0.5], 1),
        ([1, 1], [-inf, -inf], [0.45, 0.5], [0.45, 0.5], 1),
        ([1, 0], [-inf, 2], [inf, 5], [1, 2], 1),
        ([1, 1e-6], [-inf, 2e6], [inf, inf], [-1, 2e6], 1),
    ],
)
def test_least_norm_within_the_prior(exact_backend, x, lower, upper, expected, rank):
    problem = sm.Problem.from_pairs([x], [1], sm.Box(0.1), prior=sm.Prior(lower, upper))
    mode = fitted(problem, exact_backend)[0]
    assert_allclose(mode.theta, [expected], atol=1e-6, rtol=1e-6)
    assert mode.rank == rank


@pytest.mark.parametrize("kind", ["box", "polytope"])
@pytest.mark.parametrize("level", [1e2, 1e6, 1e8])
def test_the_loss_comes_before_the_norm_at_any_level(kind, level):
    for seed in range(10):
        X, Y, noise, truth = random_pairs(kind, 3, 2, 5, seed=seed)
        w, X = Y - X @ truth.T, np.column_stack([X[:, :-1] + level, np.ones(3)])
        Y = X @ truth.T + w
        limited = np.random.default_rng(seed).random(truth.shape) < 0.4
        prior = sm.Prior(np.where(limited, truth - 0.05, -inf))
        theta = fitted(sm.Problem.from_pairs(X, Y, noise, prior=prior))[0].theta
        assert np.sum((Y - X @ theta.T) ** 2) <= np.sum(w**2), f"the true Θ fits better ({seed=})"


def test_one_sample_a_prior_and_noise_away_from_zero(member_backend):
    noise = sm.Box(lower=[-1.797, -1.74], upper=[-0.581, 1.129])
    prior = sm.Prior([[-0.546, -inf], [-inf, 1.723]], [[inf, inf], [inf, 1.723]])
    problem = sm.Problem.from_pairs([[-1.41, 1.09]], [[-0.677, 5.08]], noise, prior=prior)
    assert not fitted(problem, member_backend)[0].determined


def test_known_zeros_on_an_exploding_trajectory(member_backend):
    prior = sm.Prior(0, np.where(A2 == 0, 0, inf))
    problem = sm.Problem.from_trajectory(sm.simulate(A2, sm.Box(1), 1000), sm.Box(1), prior=prior)
    assert_allclose(fitted(problem, member_backend)[0].theta, A2, atol=1e-12)


def test_a_prior_by_mode_leaves_other_modes_free():
    prior = {"a": sm.Prior(upper=0.5)}
    fit = fitted(sm.Problem.from_pairs([1, 1], [1, 1], sm.Box(1), modes=["a", "b"], prior=prior))
    assert_allclose([fit["a"].theta, fit["b"].theta], [[[0.5]], [[1]]], atol=1e-8)


def test_a_backend_that_cannot_honour_a_prior_says_so():
    problem = sm.Problem.from_pairs([1], [1], sm.Box(1), prior=sm.Prior(lower=0))
    with pytest.raises(sm.Unsupported, match=r"'ols'.*prior"):
        sm.estimate(problem, backend="ols")


@pytest.mark.parametrize(
    "choice",
    [{"backend": name} for name in MEMBERS]
    + [{"point": name} for name in ("minimax", "centroid", "analytic-center")],
    ids=str,
)
def test_a_single_point_in_the_corner_of_the_prior(choice):
    X, Y = [[57, 1], [50, 1]], [57, 52]
    problem = sm.Problem.from_pairs(X, Y, sm.Box(1), prior=sm.Prior(lower=0, upper=1))
    assert_allclose(sm.estimate(problem, **choice)[0].theta, [[1, 1]], atol=1e-6)


@pytest.mark.parametrize("backend", ["daqp", "osqp", "clarabel"])
def test_an_entry_known_to_be_zero_has_the_usual_tolerance(backend):
    known = np.array([[False, True], [False, False]])
    prior = sm.Prior(np.where(known, 0, -inf), np.where(known, 0, inf))
    states = sm.simulate([[0.7, 0], [0.3, 0.5]], sm.Box(1), 100)
    problem = sm.Problem.from_trajectory(states, sm.Box(1), prior=prior)
    mode = sm.estimate(problem, backend=backend, presolve=False)[0]
    assert mode.theta[0, 1] == 0
    assert mode.set.contains(mode.theta + 1e-12 * known)
    assert not mode.set.contains(mode.theta + 1e-6 * known)
