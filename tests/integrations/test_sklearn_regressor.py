"""The regressor, against scikit-learn's own checks and plain linear programs."""

import runpy
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils import estimator_checks

import setmember as sm
from setmember.sklearn import SetMembershipRegressor

COEF, INTERCEPT = np.array([[1.5, -2.0, 0.0], [0.3, 0.1, 4.0]]), np.array([3.0, -1.0])

# These fit 10 to 20 samples, which is too few to estimate a bound. With a given one they pass.
TOO_FEW_SAMPLES = {
    "check_estimators_dtypes",
    "check_estimators_nan_inf",
    "check_n_features_in_after_fitting",
    "check_regressor_multioutput",
    "check_regressors_no_decision_function",
}


def data(count=120):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(count, 3))
    return X, X @ COEF.T + INTERCEPT + rng.uniform(-0.1, 0.1, (count, 2))


@estimator_checks.parametrize_with_checks([SetMembershipRegressor(), SetMembershipRegressor(1e3)])
def test_estimator_checks(estimator, check):
    if estimator.noise == "auto" and check.func.__name__ in TOO_FEW_SAMPLES:
        with pytest.raises(sm.InputError, match="Estimating a noise bound"):
            check(estimator)
    else:
        check(estimator)


def test_feature_names_are_held_to():
    estimator_checks.check_dataframe_column_names_consistency("", SetMembershipRegressor())


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("outputs", [0, [0], [0, 1]])
def test_with_a_loose_bound_it_is_linear_regression(outputs, intercept):
    X, Y = data()
    y = Y[:, outputs]
    model = SetMembershipRegressor(50, fit_intercept=intercept).fit(X, y)
    expected = LinearRegression(fit_intercept=intercept).fit(X, y)
    np.testing.assert_allclose(model.coef_, expected.coef_, atol=1e-10, strict=True)
    np.testing.assert_allclose(model.intercept_, expected.intercept_, atol=1e-10)
    np.testing.assert_allclose(model.predict(X), expected.predict(X), atol=1e-10, strict=True)
    assert np.shape(model.predict_interval(X[:4])) == (2, *y[:4].shape)
    assert np.shape(model.coef_bounds()) == (2, *model.coef_.shape)
    assert np.shape(model.intercept_bounds()) == (2, *np.shape(model.intercept_))


def test_bounds_and_intervals_are_those_of_linear_programs():
    X, Y = data()
    y, G = Y[:, 0], np.column_stack([X, np.ones(len(X))])

    def extremes(directions):
        program = {"A_ub": np.vstack([G, -G]), "b_ub": np.r_[y, -y] + 0.1, "bounds": (None, None)}
        return np.array([[s * linprog(s * c, **program).fun for c in directions] for s in (1, -1)])

    model = SetMembershipRegressor(0.1).fit(X, y)
    limits = extremes(np.eye(4))
    np.testing.assert_allclose(model.coef_bounds(), limits[:, :3], atol=1e-7)
    np.testing.assert_allclose(model.intercept_bounds(), limits[:, 3], atol=1e-7)
    band = extremes(G[:5]) + np.array([[-0.1], [0.1]])
    np.testing.assert_allclose(model.predict_interval(X[:5]), band, atol=1e-7)


@pytest.mark.parametrize(
    "noise", ["auto", sm.Auto(3), 0.1, [0.1, 0.2], sm.Box(0.1), sm.Ellipsoid(0.02 * np.eye(2))]
)
def test_every_kind_of_noise_holds_the_truth(noise):
    X, Y = data(220)
    model = SetMembershipRegressor(noise).fit(X[:200], Y[:200])
    limits = model.coef_bounds(), model.intercept_bounds(), model.predict_interval(X[200:])
    for (lower, upper), truth in zip(limits, (COEF, INTERCEPT, Y[200:]), strict=True):
        assert np.all((lower <= truth) & (truth <= upper) & (upper - lower < 0.8))


@pytest.mark.parametrize("choice", [{"point": "minimax"}, {"backend": "ols"}])
def test_choices_reach_estimate(choice):
    X, Y = data()
    problem = sm.Problem.from_pairs(np.column_stack([X, np.ones(len(X))]), Y, sm.Box(0.1))
    coef = SetMembershipRegressor(0.1, **choice).fit(X, Y).coef_
    np.testing.assert_allclose(coef, sm.estimate(problem, **choice)[0].theta[:, :3], atol=1e-12)
    assert not np.allclose(coef, sm.estimate(problem)[0].theta[:, :3], atol=1e-5)


def test_a_search_over_a_pipeline_finds_the_degree():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (150, 1))
    y = x[:, 0] ** 2 + rng.uniform(-0.05, 0.05, 150)
    pipeline = make_pipeline(PolynomialFeatures(include_bias=False), SetMembershipRegressor())
    search = GridSearchCV(pipeline, {"polynomialfeatures__degree": [1, 2]}, cv=3).fit(x, y)
    np.testing.assert_allclose(search.best_estimator_[-1].coef_, [0, 1], atol=0.02)
    with pytest.warns(sm.RefutedModelWarning):
        SetMembershipRegressor().fit(x, y).predict_interval(x[:1])


def test_names_become_labels():
    X, Y = data()
    model = SetMembershipRegressor().fit(
        pd.DataFrame(X, columns=list("abc")), pd.Series(Y[:, 0], name="load")
    )
    row = model.estimate_.to_frame().loc["load"]
    assert row.to_dict() == dict(zip("abc", model.coef_, strict=True), intercept=model.intercept_)


def test_the_rounding_of_one_float32_column_is_allowed_for():
    X = pd.DataFrame(1e6 * data()[0], columns=list("abc"))
    model = SetMembershipRegressor(1e-4).fit(X.astype({"a": "float32"}), X @ COEF[0])
    assert model.estimate_.set.contains([*COEF[0], 0])


def test_a_failed_fit_leaves_no_stale_answer():
    X, Y = data()
    model = SetMembershipRegressor(0.1).fit(X, Y)
    with pytest.raises(sm.InconsistentData):
        model.fit(X, 2 * Y)
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.parametrize(
    "bad",
    [
        {"noise": -1},
        {"noise": "0.1"},
        {"noise": None},
        {"noise": [1, 1, 1]},
        {"fit_intercept": "no"},
        {"point": "nope"},
        {"backend": "nope"},
        {"options": 3},
    ],
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(sm.InputError, match=next(iter(bad))):
        SetMembershipRegressor(**bad).fit(*data())


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.base", None)
    with pytest.raises(ImportError, match=r"setmember\[sklearn\]"):
        runpy.run_path(sys.modules["setmember.sklearn"].__file__)
