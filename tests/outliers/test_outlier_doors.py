"""Outliers with sensor noise, in validation, on the command line and in scikit-learn."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import setmember as sm
from setmember.cli import main
from setmember.sklearn import SetMembershipRegressor

THETA = np.array([[0.8, 0.5]])
W = sm.Box(0.1)


def recording(wrong=(), seed=0, count=400):
    u = np.random.default_rng(seed).normal(size=count + 1)
    x = sm.simulate(THETA, W, count, inputs=u, seed=seed + 1)
    x[list(wrong)] += 7
    return x, u


def problem(wrong, outliers, seed=0):
    x, u = recording(wrong, seed)
    return sm.Problem.from_trajectory(x, W, inputs=u, outliers=outliers)


def read(wrong, **model):
    x, u = recording(wrong, count=800)
    x += np.random.default_rng(5).uniform(-0.05, 0.05, x.shape)
    return sm.Problem.from_trajectory(x, inputs=u, **{"noise": W, "sensor_noise": 0.05} | model)


@pytest.mark.parametrize("bounds", [{}, {"noise": "auto", "sensor_noise": "auto"}], ids=str)
@pytest.mark.parametrize("outliers", [2, 3, "auto"])
def test_under_sensor_noise(outliers, bounds):
    mode = sm.estimate(read([100, 500], outliers=outliers, **bounds))[0]
    clean = sm.estimate(read([100, 500], **bounds).without([100, 500]))[0]
    assert mode.outliers == [100, 500]
    assert mode.set.contains(THETA)
    assert mode.set.contains(mode.theta)
    ratio = np.ptp(mode.set.bounds(), axis=0) / np.ptp(clean.set.bounds(), axis=0)
    assert ((ratio > 0.999) & (ratio < (3 if outliers == 3 else 1.05))).all()


def test_too_many_under_sensor_noise():
    with pytest.raises(sm.InconsistentData):
        sm.estimate(read([100, 300, 500], outliers=2))


@pytest.mark.parametrize(("outliers", "survives"), [(0, False), (1, True), ("auto", True)])
def test_fresh_data_have_a_budget_of_their_own(outliers, survives):
    fit = sm.estimate(problem([50], "auto" if outliers == "auto" else 1))
    check = fit.validate(problem([70], outliers, seed=3))
    assert (check.survives, check.violating_rows) == (survives, [69, 70])


def test_joined_recordings_add_their_budgets():
    fit = sm.estimate(sm.Problem.concat([problem([50], 1), problem([70], 1, seed=3)]))
    assert [fit.problem.locate(row) for row in fit[0].outliers] == [(0, 50), (1, 70)]


def test_a_forecast_holds_the_true_future():
    x, u = recording([50])
    band = sm.estimate(problem([50], 2)).forecast(x[:381], u, steps=20)
    assert ((band.lower <= x[381:]) & (x[381:] <= band.upper)).all()
    assert (band.upper - band.lower).max() < 1.2


def test_the_command_line_names_lines(tmp_path):
    np.savetxt(
        log := tmp_path / "log.csv",
        np.column_stack(recording([50, 90])),
        delimiter=",",
        header="x,u",
        comments="",
    )

    def fit(*options):
        return CliRunner().invoke(
            main, ["fit", str(log), "--inputs", "u", "--noise", "0.1", *options]
        )

    assert "Set aside as wrong: lines 52, 92." in fit("--outliers", "2").stdout
    assert "in all but 2 rows" in " ".join(fit("--outliers", "2", "--bounds").stdout.split())
    mode = json.loads(fit("--outliers", "auto", "--json").stdout)["modes"]["0"]
    assert [place["line"] for place in mode["outliers"]] == [52, 92]
    refused = fit("--outliers", "1")
    assert (refused.exit_code, "--outliers 2 would fit" in refused.stderr) == (3, True)
    assert "leave a margin" in refused.stderr
    hint = "lines 52, 92. To allow for wrong readings instead, pass --outliers 2."
    assert hint in fit().stderr
    wrong = tmp_path / "wrong.json"
    wrong.write_text(json.dumps({"base": 0, "parameters": {"both": [[1, 1]]}}))
    refused = fit("--outliers", "3", "--parameters", str(wrong))
    assert (refused.exit_code, "No values of the parameters" in refused.stderr) == (3, True)
    assert fit("--outliers", "-1").exit_code == 2


def test_the_regressor_takes_outliers():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    y = X @ [1, 2, 3] + 4 + rng.uniform(-0.1, 0.1, 200)
    y[[5, 17]] = 100
    model = SetMembershipRegressor(outliers=2).fit(X, y)
    assert model.outliers_ == [5, 17]
    np.testing.assert_allclose(model.coef_, [1, 2, 3], atol=0.02)


@pytest.mark.parametrize(("allowed", "failed"), [(1, False), ("auto", False), (0, True)])
def test_an_outlier_that_is_allowed_for_does_not_fail_the_band(allowed, failed):
    fit = sm.estimate(problem([50], "auto" if allowed == "auto" else 1))
    check = fit.validate(problem([200], allowed, seed=5), horizon=3)
    assert check.violating_rows == [199, 202]
    assert (check.failed, check.modes[0].failed, "FAILED" in str(check)) == (failed,) * 3


@pytest.mark.parametrize("seed", range(4))
def test_the_only_samples_at_a_step_are_not_gross(seed):
    u = (np.arange(401) > 200).astype(float)
    x = sm.simulate([[0.8, 3, 2]], W, 400, inputs=np.c_[u, np.r_[0, u[:-1]]], seed=seed)
    x[50] += 7
    fit = sm.estimate(sm.Problem.from_trajectory(x, W, inputs=u, input_lags=2, outliers="auto"))
    assert fit[0].outliers == [50]
    assert fit[0].determined
