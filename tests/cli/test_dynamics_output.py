"""`--bounds` gives gains and the slowest time constant; `--bode` and `--step` draw responses."""

import numpy as np
import pytest
from cli_helpers import THETA, fit_json, recording, run, save, words

OPTIONS = ["--noise", 0.1, "--inputs", "u"]
GAINS = np.linalg.solve(np.eye(2) - THETA[:, :2], THETA[:, 2:])
STEPS = -1 / np.log(np.abs(np.linalg.eigvals(THETA[:, :2])).max())


@pytest.fixture
def timed(tmp_path):
    table = np.column_stack([2.5 * np.arange(401), recording()])
    return save(tmp_path / "timed.csv", table, "time,x1,x2,u")


def test_the_json_holds_the_truth_in_the_files_units(timed):
    found = fit_json(timed, *OPTIONS, "--bounds")["modes"]["0"]["dynamics"]
    assert found["period"] == 2.5
    for name, truth in [("time_constant", 2.5 * STEPS), ("dc_gain", GAINS)]:
        lower, estimate, upper = map(np.array, found[name].values())
        assert np.all((lower < truth) & (truth < upper) & (lower <= estimate) & (estimate <= upper))
        assert np.all(upper - lower < 0.1 * np.abs(truth))
    assert fit_json(timed, *OPTIONS)["modes"]["0"]["dynamics"] is None


def test_the_text_agrees_and_counts_in_steps_without_a_time(tmp_path):
    text = words(run("fit", save(tmp_path / "log.csv", recording()), *OPTIONS, "--bounds").stdout)
    for name, truth in [("time constant, in steps", STEPS), ("gain from u to x2", GAINS[1, 0])]:
        lower, _, upper = map(float, text.split(name)[1].split()[:3])
        assert lower < truth < upper < lower + 0.1 * abs(truth)


def test_an_integrator_has_no_finite_gain_or_time_constant(tmp_path):
    path = save(tmp_path / "tank.csv", recording(theta=[[1, 0, 1], [0, 0.5, 1]]))
    found = fit_json(path, *OPTIONS, "--bounds")["modes"]["0"]["dynamics"]
    assert found["time_constant"]["lower"] > 100
    assert (found["time_constant"]["upper"], found["dc_gain"]["upper"][0]) == (None, [None])
    assert "Only a stable model settles" in words(run("fit", path, *OPTIONS, "--bounds").stdout)


def test_the_pictures(timed, tmp_path):
    bode, step = tmp_path / "bode.svg", tmp_path / "step.svg"
    run("fit", timed, *OPTIONS, "--bode", bode, "--step", step)
    assert "radians a unit of time" in bode.read_text(encoding="utf-8")
    assert "unit step" in step.read_text(encoding="utf-8")
    for options, cause in [
        (["--noise", 1, "--bode", bode], "--inputs"),
        ([*OPTIONS, "--step", "step.txt"], "--step takes"),
        ([*OPTIONS, "--step", bode, "--bode", bode], "of its own"),
    ]:
        assert cause in run("fit", timed, *options, code=2).stderr


def test_a_time_constant_from_dates_is_said_to_be_in_seconds(tmp_path, timed):
    minutes = np.datetime64("2024-01-01T00:00") + np.arange(401)
    lines = [f"{t},{x1},{x2},{u}" for t, (x1, x2, u) in zip(minutes, recording(), strict=True)]
    path = tmp_path / "dated.csv"
    path.write_text("\n".join(["time,x1,x2,u", *lines]))
    text = words(run("fit", path, *OPTIONS, "--bounds").stdout)
    lower, _, upper = map(float, text.split("time constant, in seconds")[1].split()[:3])
    assert lower < 60 * STEPS < upper
    assert "the file's units of time" in words(run("fit", timed, *OPTIONS, "--bounds").stdout)
