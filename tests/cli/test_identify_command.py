import json
import shlex

import numpy as np
import pytest
from cli_helpers import fit_json, run, save, words


def plant(rows=500, seed=0):
    """Columns y, a and b: the inputs have the delays 0 and 3."""
    rng = np.random.default_rng(seed)
    u, y = rng.uniform(-1, 1, (rows, 2)), np.zeros(rows)
    for t in range(3, rows - 1):
        y[t + 1] = 0.8 * y[t] + u[t, 0] - 0.5 * u[t - 3, 1] + rng.uniform(-0.05, 0.05)
    return np.column_stack([y, u])


def identify_json(*arguments):
    return json.loads(run("identify", *arguments, "--json").stdout)


def test_the_printed_command_repeats_the_result(tmp_path):
    table = plant()
    table[100, 0] = -999
    path = save(tmp_path / "it's $(a) log.csv", table, "y,a;rm x,b c")
    options = "--states", "y", "--inputs", "a;rm x,b c", "--missing", -999, "--drop", "7-9"
    text = run("identify", path, *options, "--validate", 0.3, "--horizon", 10).stdout
    command = shlex.split(text.splitlines()[-1])
    assert command[-8:] == ["--lags", "1", "--input-lags", "1", "--delay", "0,3", "--horizon", "10"]
    assert text.startswith(run(*command[1:]).stdout)
    assert "runner-up" in text
    assert "What stands: The forecast band: estimated" in words(text)


def test_the_held_out_part_plays_no_part_in_the_choice(tmp_path):
    table, choices = plant(), []
    table[380::9, 0] = np.nan
    for _ in range(2):
        path = save(tmp_path / "log.csv", table, "y,a,b")
        found = identify_json(path, "--inputs", "a,b", "--validate", 0.3, "--horizon", 5)
        choices.append((found["choice"], found["modes"]["0"]["theta"], found["forecast"]["failed"]))
        table[found["modes"]["0"]["samples"] + 4 :, 0] *= -3
    assert choices[0][:2] == choices[1][:2]
    assert [choice[2] for choice in choices] == [False, True]


def test_several_files_and_a_validation_file(tmp_path):
    paths = [save(tmp_path / f"{seed}.csv", plant(200, seed), "y,a,b") for seed in range(3)]
    picture = tmp_path / "forecasts.svg"
    found = identify_json(*paths[:2], "--inputs", "a,b", "--validate", paths[2], "--plot", picture)
    assert found["model"]["delays"] == [0, 3]
    forecast = found["forecast"]
    assert (forecast["fresh"], forecast["samples"], forecast["too_wide"]) == (True, 177, [False])
    assert forecast["coverage"] > 0.98
    assert "Forecasts of 20 steps over the fresh data" in picture.read_text()
    held = identify_json(*paths, "--inputs", "a,b", "--validate", 0.5)
    assert held["model"]["delays"] == [0, 3]


def test_a_band_that_fails_is_called_failed_in_text_and_json(tmp_path):
    table = plant()
    table[350:, 1] /= 2
    arguments = save(tmp_path / "log.csv", table, "y,a,b"), "--inputs", "a,b", "--validate", 0.3
    text = words(run("identify", *arguments).stdout)
    assert "The band FAILED" in text
    assert "The forecast band: NO GUARANTEE" in text
    result = run("identify", *arguments, "--json")
    assert "The band FAILED" in result.stderr
    assert json.loads(result.stdout)["forecast"]["guarantee"] == "none"


def test_fit_takes_a_horizon_under_a_given_bound(tmp_path):
    arguments = save(tmp_path / "log.csv", plant(), "y,a,b"), "--inputs", "a,b", "--delay", "0,3"
    found = fit_json(*arguments, "--noise", 0.05, "--horizon", 5, "--validate", 0.2)["forecast"]
    assert (found["guarantee"], found["coverage"]) == ("given-noise", 1)
    assert found["width"][0] == pytest.approx(0.1 * (1 - 0.8**5) / 0.2, rel=0.1)
    text = words(run("fit", *arguments, "--noise", 5, "--horizon", 5).stdout)
    assert "on the fitted data" in text
    assert "too wide to be of use" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["identify", "--horizon", 200], "too short for a horizon of 200 steps"),
        (["identify", "--validate", 0.02], "validation data are too short"),
        (["fit", "--noise", 1, "--delay", "1,2,3"], "one for each of the 2 inputs"),
        (["fit", "--noise", 1, "--delay", "soon"], "--delay takes whole numbers"),
        (["fit", "--noise", 1, "--delay", "-2"], "at least -1"),
    ],
)
def test_bad_requests_get_one_sentence(tmp_path, arguments, message):
    path = save(tmp_path / "log.csv", plant(), "y,a,b")
    assert message in run(*arguments, path, "--inputs", "a,b", code=2).stderr


def test_the_command_repeats_a_choice_of_sensor_noise_and_outliers(tmp_path):
    table = plant(1000)
    table[:, 0] += np.random.default_rng(1).uniform(-0.3, 0.3, 1000)
    table[200, 0] = 80
    path, other = (save(tmp_path / name, table, "y,a,b") for name in ("log.csv", "other.csv"))
    text = run("identify", path, "--inputs", "a,b", "--validate", other).stdout
    command = text.splitlines()[-1]
    assert "--lags 1 --input-lags 1 --delay 0,3 --sensor-noise auto --outliers auto" in command
    assert text.startswith(run(*shlex.split(command)[1:]).stdout)


def test_a_fragment_does_not_hold_the_other_recordings_to_a_short_delay(tmp_path):
    table = plant()
    table[100, 0] = -999
    fragment = save(tmp_path / "aborted.csv", plant(seed=1)[10:13], "y,a,b")
    whole = save(tmp_path / "whole.csv", table, "y,a,b")
    said = words(run("identify", fragment, whole, "--states", "y", "--inputs", "a,b").stdout)
    assert "aborted.csv has no step that this model can use" in said
    assert f"line 102 of {whole}" in said
    command = said.split("To repeat this fit:")[1]
    assert "--delay 0,3" in command
    assert "aborted" not in command


def test_a_picture_never_replaces_the_recording(tmp_path):
    path = save(tmp_path / "log.csv", plant(), "y,a,b")
    (link := tmp_path / "log.png").symlink_to(path)
    before = link.read_bytes()
    assert "would replace" in run("identify", path, "--plot", link, code=2).stderr
    assert link.read_bytes() == before
