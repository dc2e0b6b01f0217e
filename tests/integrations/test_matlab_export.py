"""A .mat file holds the model in MATLAB's own conventions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

import setmember as sm
from plants import experiment, random_plant
from setmember.storage.matlab import save_matlab


def exported(fit, folder):
    save_matlab(fit, folder / "model.mat")
    return loadmat(folder / "model.mat", simplify_cells=True)


def test_the_matrices_replay_the_recording(tmp_path):
    rng = np.random.default_rng(0)
    u, x = rng.normal(size=(300, 2)), np.zeros((300, 2))
    for t in range(2, 299):
        x[t + 1] = 0.5 * x[t, ::-1] - 0.2 * x[t - 1] + [u[t + 1, 0] + 3, u[t - 2, 1]]
    problem = sm.Problem.from_trajectory(
        x[2:], sm.Box(1e-9), inputs=u[2:], lags=2, input_lags=1, delay=[-1, 2], offset=True
    )
    file = exported(sm.estimate(replace(problem, period=0.25), check=False), tmp_path)
    state = np.zeros(len(file["A"]))
    for inputs in u[:-1]:
        state = file["A"] @ state + file["B"] @ inputs + file["offset"]
    assert file["C"] @ state + file["D"] @ u[-1] == pytest.approx(x[-1], abs=1e-6)
    assert file["period"] == 0.25
    assert list(file["states"]) == ["x1", "x2", "x1[t-1]", "x2[t-1]", "u2[t-1]", "u2[t-2]"]
    assert (list(file["inputs"]), list(file["outputs"])) == (["u1", "u2"], ["x1", "x2"])


def test_the_half_spaces_act_on_theta_column_by_column(tmp_path):
    rng = np.random.default_rng(0)
    fit = sm.estimate(experiment(rng, random_plant(rng, 0.8), sm.Box([0.1, 0.2]), 100))
    file, members = exported(fit, tmp_path), fit[0].set
    trials = members.sample(40) + 0.003 * rng.normal(size=(40, 2, 3))
    inside = [bool((file["G"] @ at.ravel(order="F") <= file["g"]).all()) for at in trials]
    assert inside == [members.contains(at) for at in trials]
    assert 0 < sum(inside) < 40
    assert np.array_equal([file["Theta_lower"], file["Theta_upper"]], members.bounds())
    assert file["W"]["upper"].tolist() == [0.1, 0.2]
    assert (file["period"], file["guarantee"]) == (-1, "given-noise")


def test_modes_of_pairs_with_a_curved_set(tmp_path):
    rng, noise = np.random.default_rng(0), sm.Ellipsoid([[2.0, 1], [1, 2]])
    X = rng.normal(size=(40, 3))
    problem = sm.Problem.from_pairs(X, noise.sample(40, rng), noise, modes=["on", "off"] * 20)
    fit = sm.estimate(problem)
    modes = exported(fit, tmp_path)["modes"]
    assert [mode["label"] for mode in modes] == list(fit)
    for mode in modes:
        assert np.array_equal(mode["Theta"], fit[mode["label"]].theta)
        assert np.array_equal(mode["W"]["S"], noise.S)
        assert (mode["G"].size, "A" in mode) == (0, False)


def test_a_label_has_a_character_for_each_of_its_bytes(tmp_path):
    problem = sm.Problem.from_trajectory(pd.Series([1.0, 2, 4], name="T °C"), sm.Box(1))
    assert exported(sm.estimate(problem), tmp_path)["outputs"] == "T °C "


def test_only_a_fit_is_exported(tmp_path):
    with pytest.raises(sm.InputError, match="Only a fit"):
        save_matlab(sm.Box(1), tmp_path / "model.mat")
    assert not list(tmp_path.iterdir())
