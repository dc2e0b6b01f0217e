"""`validate` on fresh data, and backends that promise an enclosure."""

import numpy as np
import pytest

import setmember as sm
from reference import NOISE_KINDS, literal_scale, random_pairs
from set_reference import (
    FLAT_KINDS,
    assert_within,
    inequalities,
    literal_bounds,
    literal_vertices,
    mixed_prior,
)


def rmse(X, Y, theta):
    return np.sqrt(np.mean((Y - X @ theta.T) ** 2, axis=0))


@pytest.mark.parametrize("kind", NOISE_KINDS)
def test_fresh_data_from_the_same_system_pass(kind):
    X, Y, noise, theta = random_pairs(kind, 120)
    fit = sm.estimate(sm.Problem.from_pairs(X[:40], Y[:40], noise, prior=mixed_prior(theta)))
    report = fit.validate(sm.Problem.from_pairs(X[40:], Y[40:], noise))
    assert (report.samples, report.coverage, report.violating_rows) == (80, 1, [])
    assert report.survives
    np.testing.assert_allclose(report.rmse, rmse(X[40:], Y[40:], fit[0].theta))
    ols = np.linalg.lstsq(X[:40], Y[:40])[0].T
    np.testing.assert_allclose(report.ols_rmse, rmse(X[40:], Y[40:], ols))


@pytest.mark.parametrize("kind", FLAT_KINDS)
@pytest.mark.parametrize("backend", ["daqp", "ols"])
@pytest.mark.parametrize("change", [0.02, 0.5])
def test_violations_and_survival_match_independent_answers(kind, backend, change):
    X, Y, noise, _ = random_pairs(kind, 200, regressors=2)
    Y[60:] += change * X[60:]
    corners = literal_vertices(*inequalities(X[:60], Y[:60], noise)).reshape(-1, 2, 2)
    residuals = Y[60:] - np.einsum("vjk,nk->vnj", corners, X[60:])
    outside = (residuals.min(axis=0) > noise.upper) | (residuals.max(axis=0) < noise.lower)
    fit = sm.estimate(sm.Problem.from_pairs(X[:60], Y[:60], noise), backend=backend)
    report = fit.validate(sm.Problem.from_pairs(X[60:], Y[60:], sm.Box(100)))
    assert report.violating_rows == np.flatnonzero(outside.any(axis=1)).tolist()
    assert report.coverage == pytest.approx(1 - outside.any(axis=1).mean())
    assert report.survives == (literal_scale(X, Y, noise) <= 1)


def test_samples_inside_the_band_can_still_empty_the_set():
    fit = sm.estimate(sm.Problem.from_pairs([1], [0], sm.Box(1)))
    report = fit.validate(sm.Problem.from_pairs([1, 1], [-1.5, 1.5], sm.Box(1)))
    assert (report.coverage, report.survives) == (1, False)


def test_validation_by_mode_names_the_users_rows():
    modes, matrices = np.array(["a", "b"] * 100), {"a": [[0.5]], "b": [[-0.5]]}
    old, new = (sm.simulate(matrices, sm.Box(1), 200, modes=modes, seed=seed) for seed in (0, 1))
    new[10], new[200] = np.nan, 50
    fit = sm.estimate(sm.Problem.from_trajectory(old, sm.Box(1), modes=modes))
    report = fit.validate(sm.Problem.from_trajectory(new, sm.Box(1), modes=modes))
    assert (report.samples, report.violating_rows, report.survives) == (198, [199], False)
    assert (report.modes["a"].survives, report.modes["b"].violating_rows) == (True, [199])
    errors = new[1:, 0] - new[:-1, 0] * [fit[label].theta.item() for label in modes]
    np.testing.assert_allclose(report.rmse, np.sqrt(np.nanmean(errors**2)))


def test_data_of_another_form_are_refused():
    states = sm.simulate([[0.5]], sm.Box(1), 50)
    fit = sm.estimate(sm.Problem.from_trajectory(states, sm.Box(1)))
    for settings, named in (({"lags": 2}, "regressors"), ({"modes": [7] * 50}, "mode 7")):
        with pytest.raises(sm.InputError, match=named):
            fit.validate(sm.Problem.from_trajectory(states, sm.Box(1), **settings))
    with pytest.raises(sm.InputError, match="Problem"):
        fit.validate(states)


@pytest.mark.parametrize("kind", NOISE_KINDS)
@pytest.mark.parametrize("regressors", [1, 3])
@pytest.mark.parametrize("limited", [False, True])
def test_obe_encloses_the_set(kind, regressors, limited):
    X, Y, noise, theta = random_pairs(kind, 200, regressors=regressors)
    prior = mixed_prior(theta) if limited else None
    mode = sm.estimate(sm.Problem.from_pairs(X, Y, noise, prior=prior), backend="obe")[0]
    assert_within(literal_bounds(X, Y, noise, prior), (mode.lower - 1e-8, mode.upper + 1e-8))
    assert (mode.upper - mode.lower < noise.upper[:, None] - noise.lower[:, None]).all()


def test_obe_reports_a_conflict_and_declines_deficient_data():
    with pytest.raises(sm.InconsistentData):
        sm.estimate(sm.Problem.from_pairs([1, 1], [0, 2.01], sm.Box(1)), backend="obe")
    with pytest.raises(sm.Unsupported, match="well-conditioned"):
        sm.estimate(sm.Problem.from_pairs([[1, 1], [2, 2]], [1, 2], sm.Box(1)), backend="obe")


def claiming(lower, upper, X, Y, noise):
    answer = sm.Solution(np.linalg.lstsq(X, Y)[0].T, lower, upper)
    backend = sm.Backend("claim", lambda group: answer, "enclosure")
    return sm.estimate(sm.Problem.from_pairs(X, Y, noise), backend=backend)[0]


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("level", [0, 1e7])
def test_an_enclosure_that_cuts_the_set_is_caught(side, level):
    X, Y, noise, _ = random_pairs("box", 100)
    limits = np.array(literal_bounds(X, Y, noise)) + level
    Y = Y + level * X.sum(axis=1, keepdims=True)
    width = limits[1] - limits[0]
    honest = claiming(limits[0] - 1e-3 * width, limits[1] + 1e-3 * width, X, Y, noise)
    np.testing.assert_array_equal(honest.lower, limits[0] - 1e-3 * width)
    limits[side, 1, 2] += (0.01, -0.01)[side] * width[1, 2]
    with pytest.raises(sm.WrongAnswer, match=r"entry \(1, 2\)"):
        claiming(*limits, X, Y, noise)


@pytest.mark.parametrize("limit", [None, np.full((1, 2), np.nan), np.full((1, 2), 1e300), [1]])
def test_missing_or_finite_limits_on_an_unbounded_set_are_caught(limit):
    data = np.ones((2, 2)), np.ones((2, 1)), sm.Box(1)
    everything = np.full((1, 2), np.inf)
    assert np.isinf(claiming(-everything, everything, *data).upper).all()
    with pytest.raises(sm.BackendError):
        claiming(-everything, limit, *data)
