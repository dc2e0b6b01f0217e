"""`Parameters`, against a linear program that is written out in θ."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.optimize import linprog

import setmember as sm
from setmember.cli import main

W = sm.Box([0.05, 0.02])
BASE = np.eye(2, 3)
E = {
    "loss": -np.eye(2, 3),
    "coupling": np.array([[-1.0, 1, 0], [1, -1, 0]]),
    "gain": np.array([[0, 0, 1.0], [0, 0, 0]]),
}
TRUTH = {"loss": 0.1, "coupling": 0.05, "gain": 0.5, "fan": 0.2}
# With the fan on, heat is lost faster; only the sum shows in that mode.
MATRICES = {"off": E, "on": E | {"fan": E["loss"]}}
THETAS = {
    k: BASE + sum(TRUTH[name] * each for name, each in own.items()) for k, own in MATRICES.items()
}
PRIOR = sm.Parameters(BASE, E)


def recording(seed=0, count=300, modes=None):
    u = np.random.default_rng(seed).normal(size=count)
    matrices = THETAS["off"] if modes is None else THETAS
    return sm.simulate(matrices, W, count, inputs=u, modes=modes, seed=seed + 1), u


def problem(seed=0, noise=W, prior=PRIOR, **more):
    x, u = recording(seed)
    return sm.Problem.from_trajectory(x, noise, inputs=u, prior=prior, **more)


def switched(limits=None):
    modes = np.tile(np.repeat(["off", "on"], 50), 3)
    x, u = recording(modes=modes)
    priors = {k: sm.Parameters(BASE, own, upper=limits) for k, own in MATRICES.items()}
    return sm.Problem.from_trajectory(x, W, inputs=u, modes=modes, prior=priors)


def assert_holds_truth(mode):
    for name, (lower, estimate, upper) in mode.parameters.items():
        assert lower <= min(TRUTH[name], estimate) <= max(TRUTH[name], estimate) <= upper
    assert mode.set.contains(THETAS.get(mode.label, THETAS["off"]))
    assert mode.set.contains(mode.theta)
    assert mode.is_member


@pytest.mark.parametrize("limits", [None, {"gain": 0.5}])
def test_parameters_shared_among_modes_match_a_linear_program(limits):
    data = switched(limits)
    effects = [
        [MATRICES[k].get(name, 0 * BASE) @ x for name in TRUTH]
        for k, x in zip(data.modes, data.X, strict=True)
    ]
    G, left = np.swapaxes(effects, 1, 2).reshape(-1, 4), data.Y - data.X @ BASE.T
    sides = np.append(W.upper + left, W.upper - left)
    ranges = [(None, (limits or {}).get(name)) for name in TRUTH]
    fit = sm.estimate(data)
    for name, unit in zip(TRUTH, np.eye(4), strict=True):
        exact = [
            s * linprog(s * unit, np.vstack([G, -G]), sides, bounds=ranges).fun for s in (1, -1)
        ]
        np.testing.assert_allclose(fit["on"].parameters[name][::2], exact, rtol=0, atol=1e-8)
    lower = 1 - max(linprog([-1, -1, 0, -1], np.vstack([G, -G]), sides, bounds=ranges).fun * -1, 0)
    assert fit["on"].set.bounds()[0][0, 0] == pytest.approx(lower, abs=1e-8)
    assert fit["off"].parameters == fit["on"].parameters
    for mode in fit.values():
        assert_holds_truth(mode)


def test_contains_knows_the_structure_and_the_other_modes():
    fit = sm.estimate(switched())
    assert not fit["off"].set.contains(THETAS["off"] + [[1e-5, 0, 0], [0, 0, 0]])
    for mode in fit.values():
        past = mode.parameters["gain"].upper + 1e-4 - TRUTH["gain"]
        assert not mode.set.contains(THETAS[mode.label] + past * E["gain"])


@pytest.mark.parametrize("backend", ["daqp", "osqp", "clarabel", "cvxpy"])
def test_the_estimate_is_least_squares_when_w_is_loose(backend):
    data = problem(noise=W.scaled(3))
    G = np.swapaxes([[each @ x for each in E.values()] for x in data.X], 1, 2).reshape(-1, 3)
    expected = np.linalg.lstsq(G, (data.Y - data.X @ BASE.T).ravel())[0]
    found = sm.estimate(data, backend=backend)[0].parameters
    np.testing.assert_allclose([each.estimate for each in found.values()], expected, atol=1e-7)


@pytest.mark.parametrize("noise", [W, "auto"])
@pytest.mark.parametrize("outliers", [0, 1, 2, "auto"])
@pytest.mark.parametrize("sensor", [0, 0.01])
def test_with_estimated_bounds_outliers_and_sensor_noise(noise, outliers, sensor):
    x, u = recording()
    x += np.random.default_rng(7).uniform(-sensor, sensor, x.shape)
    x[100] += 9 * bool(outliers)
    more = {"inputs": u, "outliers": outliers, "sensor_noise": sensor}
    mode, free = (
        sm.estimate(sm.Problem.from_trajectory(x, noise, prior=p, **more))[0] for p in (PRIOR, None)
    )
    assert_holds_truth(mode)
    assert mode.outliers == [100] * bool(outliers)
    assert np.ptp(mode.set.bounds(), axis=0).max() < 1.3 * np.ptp(free.set.bounds(), axis=0).max()


WRONG = sm.Parameters(BASE, E | {"coupling": np.array([[-1.0, 1, 0], [0.2, -0.2, 0]])})


def test_wrong_matrices_are_refuted_under_auto_and_inconsistent_under_the_true_w():
    assert "without the parameters" in sm.estimate(problem(noise="auto", prior=WRONG))[0].refutation
    with pytest.raises(sm.InconsistentData) as caught:
        sm.estimate(problem(prior=WRONG))
    assert caught.value.scale == pytest.approx(sm.noise_scale(problem(prior=WRONG)))
    just = sm.estimate(problem(noise=W.scaled(1.001 * caught.value.scale), prior=WRONG))[0]
    assert just.refuted
    assert just.room == pytest.approx(1.001, abs=1e-4)


def test_the_other_queries():
    fit = sm.estimate(problem())
    found, (x, u) = fit[0].set, recording()
    G, g = found.halfspaces()
    for theta in [*found.sample(5), *found.vertices()]:
        assert (G @ theta.ravel() <= g + 1e-9).all()
    assert all(map(found.contains, found.sample(5)))
    assert (found.stability(), fit[0].determined) == ("stable", True)
    band = fit.forecast(x[:281], u, steps=20)
    assert ((band.lower <= x[281:]) & (x[281:] <= band.upper)).all()
    assert fit.validate(problem(5)).survives
    assert "coupling" in repr(fit)


def test_what_no_sample_sees_is_unbounded():
    x = recording()[0][:1] + sm.simulate(THETAS["off"][:, :2], W, 100)
    mode = sm.estimate(sm.Problem.from_trajectory(x, W, inputs=np.zeros(100), prior=PRIOR))[0]
    assert mode.parameters["gain"][::2] == (-np.inf, np.inf)
    assert np.isfinite(mode.parameters["loss"]).all()
    assert not mode.determined


def test_frames_go_by_label():
    x, u = recording()
    states, heater = pd.DataFrame(x, columns=["a", "b"]), pd.Series(u, name="q")
    labelled = sm.Parameters(BASE, E | {"gain": pd.DataFrame({"q": [1.0]}, ["a"])})
    mode = sm.estimate(sm.Problem.from_trajectory(states, W, inputs=heater, prior=labelled))[0]
    assert mode.parameters == sm.estimate(problem())[0].parameters


def test_a_stored_fit_keeps_them():
    fit = sm.estimate(switched({"gain": 0.6}))
    assert pickle.loads(pickle.dumps(fit))["on"].parameters == fit["on"].parameters
    assert pickle.loads(pickle.dumps(fit["on"])).parameters == fit["on"].parameters


def test_the_command_line(tmp_path):
    x, u = recording()
    np.savetxt(
        log := tmp_path / "log.csv", np.c_[x[:-1], u], delimiter=",", header="a,b,q", comments=""
    )
    described = {"base": BASE, "parameters": E, "lower": {"loss": 0}}
    (file := tmp_path / "physics.json").write_text(json.dumps(described, default=np.ndarray.tolist))
    words = ["fit", str(log), "--inputs", "q", "--noise", "0.05,0.02", "--parameters", str(file)]
    assert "Parameters, guaranteed if" in CliRunner().invoke(main, words).stdout
    loss = json.loads(CliRunner().invoke(main, [*words, "--json"]).stdout)["modes"]["0"][
        "parameters"
    ]["loss"]
    assert loss["lower"] <= 0.1 <= loss["upper"] < loss["lower"] + 0.01
    file.write_text('{"base": 0}')
    assert "the keys are ['base']" in CliRunner().invoke(main, words).stderr


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: sm.Parameters(BASE, [BASE]), "a matrix for each name"),
        (lambda: sm.Parameters(BASE, {"a": BASE * np.nan}), "'a' must hold only finite"),
        (lambda: sm.Parameters(BASE, E, lower={"los": 0}), "'los'"),
        (lambda: sm.Parameters(BASE, E, lower={"loss": 1}, upper={"loss": 0}), "no value"),
        (lambda: problem(prior=sm.Parameters(BASE, {"a": np.eye(2)})), "'a' does not suit"),
        (lambda: sm.OnlineEstimator(2, 3, W, prior=PRIOR), "no Parameters"),
    ],
)
def test_the_cause_is_named(mistake, cause):
    with pytest.raises(sm.InputError, match=cause):
        mistake()
