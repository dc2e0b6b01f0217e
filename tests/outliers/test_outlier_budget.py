"""`outliers=k`, against a linear program for every choice of k rows."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linprog

import setmember as sm

THETA = np.array([[0.8, 0.2, 0.0], [-0.1, 0.6, 0.5]])
W = sm.Box(0.1)


def pairs(count, size=2, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, size))
    return X, X.sum(axis=1) + rng.uniform(-0.1, 0.1, count)


def recording(count=400, noise=W, seed=0):
    inputs = np.random.default_rng(seed).normal(size=count + 1)
    return sm.simulate(THETA, noise, count, inputs=inputs, seed=seed + 1), inputs


def widths(mode):
    return np.ptp(mode.set.bounds(), axis=0)


def exact_bounds(X, y, budget):
    """None if no Θ explains all but `budget` samples."""
    found = []
    for gone in combinations(range(len(y)), budget):
        A, b = np.delete(X, gone, axis=0), np.delete(y, gone)
        for c in np.vstack([np.eye(2), -np.eye(2)]):
            best = linprog(c, np.vstack([A, -A]), np.append(b, -b) + 0.1, bounds=(None, None))
            if best.status:
                break
            found.append(best.x)
    return (np.min(found, axis=0), np.max(found, axis=0)) if found else None


@pytest.mark.parametrize("budget", [1, 2])
def test_a_spare_budget_gives_the_exact_bounds(budget):
    X, y = pairs(13)
    lower, upper = sm.estimate(sm.Problem.from_pairs(X, y, W, outliers=budget))[0].set.bounds()
    np.testing.assert_allclose([lower[0], upper[0]], exact_bounds(X, y, budget), atol=1e-7)


@pytest.mark.parametrize("seed", range(8))
def test_subtle_outliers_are_enclosed_or_proved_too_many(seed):
    X, y = pairs(16, seed=seed)
    wrong = 1 + seed % 3
    y[:wrong] = X[:wrong].sum(axis=1) + np.resize([0.16, -0.14], wrong)
    problem, exact = sm.Problem.from_pairs(X, y, W, outliers=1), exact_bounds(X, y, 1)
    if exact is None:
        with pytest.raises(sm.InconsistentData):
            sm.estimate(problem)
        return
    mode = sm.estimate(problem)[0]
    lower, upper = mode.set.bounds()
    assert (lower <= exact[0] + 1e-9).all()
    assert (upper >= exact[1] - 1e-9).all()
    assert set(np.flatnonzero(np.abs(y - X @ mode.theta[0]) > 0.1 + 1e-8)) == set(mode.outliers)


@pytest.mark.parametrize("size", [1.0, -9999.0, 1e30])
@pytest.mark.parametrize("outliers", [4, "auto"])
@pytest.mark.parametrize("noise", [W, "auto"])
@pytest.mark.parametrize("model", [{}, {"lags": 2, "offset": True}], ids=str)
def test_gross_readings_are_named_and_cost_nothing(size, outliers, noise, model):
    x, u = recording()
    x[[50, 120, 200], 0] += 2 * size
    x[300] -= 2 * size
    mode = sm.estimate(sm.Problem.from_trajectory(x, noise, inputs=u, outliers=outliers, **model))[
        0
    ]
    whole = sm.Problem.from_trajectory(x, noise, inputs=u, **model)
    clean = sm.estimate(whole.without([50, 120, 200, 300]))[0]
    assert mode.outliers == [50, 120, 200, 300]
    np.testing.assert_allclose(mode.theta, clean.theta, atol=1e-9)
    assert (widths(mode) <= 1.05 * widths(clean)).all()


def test_a_wrong_input_is_named_by_its_own_row_through_a_delay():
    x, u = recording()
    logged = np.append(u[3:], [0, 0, 0])
    logged[100] += 50
    mode = sm.estimate(sm.Problem.from_trajectory(x, W, inputs=logged, delay=3, outliers=1))[0]
    assert mode.outliers == [100]
    assert mode.set.contains(THETA)


def test_a_burst_is_named_whole():
    x, u = recording()
    x[100:105] = -9999
    mode = sm.estimate(sm.Problem.from_trajectory(x, W, inputs=u, outliers=5))[0]
    assert mode.outliers == [100, 101, 102, 103, 104]


@pytest.mark.parametrize("size", [0.5, 1e6])
def test_more_than_the_budget_is_inconsistent_and_both_remedies_work(size):
    x, u = recording()
    x[[50, 120, 200], 1] += size
    with pytest.raises(sm.InconsistentData, match="outliers=3") as caught:
        sm.estimate(sm.Problem.from_trajectory(x, W, inputs=u, outliers=2))
    assert {49, 119, 199} <= set(caught.value.samples)
    assert sm.estimate(
        sm.Problem.from_trajectory(x, W.scaled(caught.value.scale), inputs=u, outliers=2)
    )


def test_a_bound_that_is_far_too_small_is_inconsistent():
    with pytest.raises(sm.InconsistentData):
        sm.estimate(sm.Problem.from_pairs(*pairs(300), sm.Box(0.01), outliers=5))


def test_contains_counts_rows():
    x, u = recording()
    x[70] += 5
    found = sm.estimate(sm.Problem.from_trajectory(x, W, inputs=u, outliers=3))[0].set
    problem, rng = sm.Problem.from_trajectory(x, W, inputs=u), np.random.default_rng(0)
    lower, upper = found.bounds()
    verdicts = set()
    for theta in THETA + rng.normal(size=(200, 2, 3)) * 0.002:
        broken = np.flatnonzero((np.abs(problem.Y - problem.X @ theta.T) > 0.1).any(axis=1))
        runs = np.split(broken, np.flatnonzero(np.diff(broken) > 1) + 1)
        expected = sum((len(run) + 1) // 2 for run in runs) <= 3
        assert found.contains(theta) == expected
        assert not expected or ((lower <= theta) & (theta <= upper)).all()
        verdicts.add(expected)
    assert verdicts == {True, False}


def test_modes_share_the_budget():
    rng = np.random.default_rng(0)
    u, modes = rng.normal(size=600), np.repeat(["a", "b"], 300)
    x = sm.simulate({"a": THETA, "b": -THETA}, W, 600, inputs=u, modes=modes)
    x[[100, 300, 500]] += 9

    def problem(budget):
        return sm.Problem.from_trajectory(x, W, inputs=u, modes=modes, outliers=budget)

    fit = sm.estimate(problem(3))
    assert (fit["a"].outliers, fit["b"].outliers) == ([100, 300], [300, 500])
    with pytest.raises(sm.InconsistentData):
        sm.estimate(problem(2))


@pytest.mark.parametrize(
    "noise",
    [
        sm.Ellipsoid([[0.02, 0.01], [0.01, 0.01]]),
        sm.Polytope([[-1, 0], [0, -1], [1, 1]], [0.1] * 3),
    ],
)
def test_any_noise_set_and_a_prior(noise):
    x, u = recording(150, noise)
    x[40] += 3
    prior = sm.Prior(THETA - 1, np.where(THETA == 0, 0, np.inf))
    mode = sm.estimate(sm.Problem.from_trajectory(x, noise, inputs=u, outliers=2, prior=prior))[0]
    lower, upper = mode.set.bounds()
    assert mode.outliers == [40]
    assert mode.set.contains(THETA)
    assert ((lower <= THETA) & (upper >= THETA) & (upper - lower < 0.3)).all()
    assert upper[0, 2] == 0


def test_a_large_budget_is_still_bounded_and_one_past_the_samples_is_not():
    X, y = pairs(2000, 3)
    assert widths(sm.estimate(sm.Problem.from_pairs(X, y, W, outliers=40))[0]).max() < 0.1
    few = sm.estimate(sm.Problem.from_pairs(X[:5], y[:5], W, outliers=5))[0]
    assert np.isinf(widths(few)).all()


def test_a_direction_that_one_sample_sees_is_free_once_that_may_be_wrong():
    X, y = pairs(50)
    X[1:, 1], y[1:] = 0, y[1:] - X[1:, 1]
    found = widths(sm.estimate(sm.Problem.from_pairs(X, y, W, outliers=1))[0])
    assert np.isinf(found).tolist() == [[False, True]]


def test_clean_data_lose_no_row():
    x, u = recording()
    for outliers in (3, "auto"):
        assert (
            sm.estimate(sm.Problem.from_trajectory(x, W, inputs=u, outliers=outliers))[0].outliers
            == []
        )


def test_the_result_says_what_it_rests_on():
    x, u = recording()
    x[70] += 5
    given, found = (
        " ".join(repr(sm.estimate(sm.Problem.from_trajectory(x, W, inputs=u, outliers=k))).split())
        for k in (2, "auto")
    )
    assert "row 70" in given
    assert "any 2 rows" in given
    assert "row 70" in found
    assert "conditional on" in found


@pytest.mark.parametrize("outliers", [-1, 0.01, "some", None, True])
def test_a_bad_budget_is_refused(outliers):
    with pytest.raises(sm.InputError, match="outliers"):
        sm.Problem.from_pairs(*pairs(9), W, outliers=outliers)
