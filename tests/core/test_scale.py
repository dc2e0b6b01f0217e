"""`scale=`: a bound for each sample, against a linear program."""

import numpy as np
import pytest
from scipy.optimize import linprog

import setmember as sm

THETA = np.array([[2.0, -1.0], [0.5, 3.0]])
W = sm.Box(lower=-0.01, upper=0.02)


def samples(columns, seed=0, count=300):
    rng = np.random.default_rng(seed)
    X, scale = rng.normal(size=(count, 2)), 10 ** rng.uniform(0, 2, (count, columns))
    return X, X @ THETA.T + scale * rng.uniform(-0.01, 0.02, (count, 2)), scale


def problem(columns, seed=0, noise=W, **more):
    X, Y, scale = samples(columns, seed)
    return sm.Problem.from_pairs(X, Y, noise, scale=scale.squeeze(), **more)


@pytest.mark.parametrize("columns", [1, 2])
def test_bounds_are_those_of_the_scaled_constraints(columns):
    X, Y, scale = samples(columns)
    mode = sm.estimate(problem(columns))[0]
    limits = np.vstack([Y + 0.01 * scale, 0.02 * scale - Y])
    for j, k in np.ndindex(2, 2):
        best = linprog(np.eye(2)[k], np.vstack([X, -X]), limits[:, j], bounds=(None, None))
        assert mode.set.bounds()[0][j, k] == pytest.approx(best.fun, abs=1e-8)
    assert mode.set.contains(THETA)
    assert not mode.refuted


@pytest.mark.parametrize("columns", [1, 2])
def test_it_follows_its_samples_through_modes_selections_and_validation(columns):
    modes = np.arange(300) % 2
    joined = sm.Problem.concat([problem(columns, seed, modes=modes) for seed in (0, 1)])
    fit = sm.estimate(joined.without(range(0, 600, 7)))
    check = fit.validate(problem(columns, 2, modes=modes))
    assert all(mode.set.contains(THETA) for mode in fit.values())
    assert (check.coverage, check.survives) == (1, True)


def test_a_prediction_takes_its_own_scale_or_the_largest():
    found = sm.estimate(problem(1))[0].set
    np.testing.assert_allclose(found.predict([0, 0], scale=3), [[-0.03] * 2, [0.06] * 2])
    np.testing.assert_allclose(found.predict([0, 0])[1], 0.02 * samples(1)[2].max())


@pytest.mark.parametrize("columns", [1, 2])
def test_with_an_estimated_bound_and_outliers(columns):
    X, Y, scale = samples(columns)
    Y -= 0.005 * scale
    Y[7] += 50
    mode = sm.estimate(sm.Problem.from_pairs(X, Y, "auto", scale=scale, outliers=1))[0]
    assert mode.outliers == [7]
    assert mode.set.contains(THETA)
    assert (mode.noise.upper < 0.04).all()


@pytest.mark.parametrize("scale", [[1, 0], [1, -1], [1, np.nan], [1], 2.0])
def test_a_bad_scale_is_refused(scale):
    with pytest.raises(sm.InputError, match="scale"):
        sm.Problem.from_pairs([1, 2], [1, 2], W, scale=scale)
