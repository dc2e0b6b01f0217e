"""An estimated bound improves on least squares at a sharp edge, and spoils it nowhere."""

import numpy as np
import pytest
from scipy.optimize import lsq_linear
from scipy.signal import lfilter

import setmember as sm
from setmember.model.paper import A2

DRAWS = {
    "uniform": lambda rng, n: rng.uniform(-1, 1, n),
    "Gaussian": lambda rng, n: rng.normal(size=n),
    "Laplace": lambda rng, n: rng.laplace(size=n),
    "Student": lambda rng, n: rng.standard_t(3, n),
}


def recording(kind, lags, seed, **model):
    """A problem with more lags than its plant has, and the true Θ."""
    rng = np.random.default_rng(seed)
    u = np.repeat(rng.normal(size=600), 5)
    x = lfilter([1], [1, -1.2, 0.3], DRAWS[kind](rng, len(u)) + np.append(0, u[:-1]))
    truth = np.zeros((1, 2 * lags))
    truth[0, [0, 1, lags]] = 1.2, -0.3, 1
    return sm.Problem.from_trajectory(x, "auto", inputs=u, lags=lags, **model), truth


@pytest.mark.parametrize("kind", ["Gaussian", "Laplace", "Student"])
@pytest.mark.parametrize("lags", [2, 12])
def test_stragglers_neither_move_the_estimate_nor_cut_off_the_truth(kind, lags):
    held = 0
    for seed in range(5):
        problem, truth = recording(kind, lags, seed)
        mode = sm.estimate(problem, check=False)[0]
        np.testing.assert_allclose(
            mode.theta.T, np.linalg.lstsq(problem.X, problem.Y)[0], atol=1e-8
        )
        assert mode.set.contains(mode.theta)
        held += mode.set.contains(truth)
    assert held >= 4


def test_nor_do_they_within_a_prior_that_binds():
    lower, upper = np.full(24, -2.0), np.full(24, 1.1)
    problem, _ = recording("Student", 12, 0, prior=sm.Prior([lower], [upper]))
    expected = lsq_linear(problem.X, problem.Y[:, 0], (lower, upper), method="bvls").x
    np.testing.assert_allclose(sm.estimate(problem)[0].theta[0], expected, atol=1e-6)


@pytest.mark.parametrize("lags", [2, 12])
def test_a_sharp_edge_still_beats_least_squares(lags):
    errors = np.zeros(2)
    for seed in range(10):
        problem, truth = recording("uniform", lags, seed)
        both = np.vstack(
            [sm.estimate(problem)[0].theta, np.linalg.lstsq(problem.X, problem.Y)[0].T]
        )
        errors += np.square((both - truth) @ problem.X.T).sum(axis=1)
    assert np.sqrt(errors[0] / errors[1]) < 0.7


def test_the_bound_does_not_follow_least_squares_where_that_is_biased():
    problem = sm.Problem.from_trajectory(sm.simulate(A2, sm.Box(1), 250), "auto")
    assert sm.estimate(problem)[0].noise.upper.max() < 1.3
