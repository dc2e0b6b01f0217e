"""`setmember fit`, against linear programs and the known system."""

import json
import re
import shlex
from decimal import Decimal

import numpy as np
import pytest
from cli_helpers import THETA, fit_json, recording, run, save, words
from click.testing import CliRunner
from scipy.optimize import linprog

import setmember as sm
from setmember.cli import main
from setmember.cli.wording import interval
from setmember.model.paper import A2

TABLE = recording()
X, Y = TABLE[:-1], TABLE[1:, :2]


@pytest.fixture
def log(tmp_path):
    return save(tmp_path / "log.csv", TABLE), "--inputs", "u"


def least_squares():
    return sm.estimate(sm.Problem.from_pairs(X, Y, sm.Box(0.1)))[0].theta


def smallest_bound(x, y):
    ones = np.ones((len(x), 1))
    cost = np.eye(x.shape[1] + 1)[-1]
    return linprog(cost, np.block([[x, -ones], [-x, -ones]]), np.r_[y, -y], bounds=(None, None)).fun


def entry_bounds(bound):
    def least(cost, y):
        return linprog(cost, np.vstack([X, -X]), np.r_[y, -y] + bound, bounds=(None, None)).fun

    return [
        sign * np.array([[least(sign * e, y) for e in np.eye(3)] for y in Y.T]) for sign in (1, -1)
    ]


def test_the_account_has_roles_and_labelled_matrices(log):
    text = run("fit", *log, "--noise", 0.1).stdout
    assert "States x1, x2 Inputs u Model x[t+1] = A x[t] + B u[t] + w" in words(text)
    number = r" (\S+)"
    found = re.search(
        f"A x1 x2 x1{number * 2} x2{number * 2} B u x1{number} x2{number}", words(text)
    )
    printed = np.array(found.groups(), dtype=float)[[[0, 1, 4], [2, 3, 5]]]
    np.testing.assert_allclose(printed, least_squares(), atol=1e-4)
    radius = float(re.search(r"400 samples, spectral radius (\S+)", text)[1])
    assert radius == pytest.approx(np.abs(np.linalg.eigvals(printed[:, :2])).max(), abs=1e-3)


def test_lags_delay_and_offset_are_spelt_out(log):
    options = "--lags", 2, "--input-lags", 1, "--delay", 1, "--offset"
    text = words(run("fit", *log, "--noise", 5, *options).stdout)
    assert "x[t+1] = A1 x[t] + A2 x[t-1] + B u[t-1] + c + w" in text
    assert all(block in text for block in ("A2 x1[t-1] x2[t-1]", "B u[t-1] x1", "c offset x1"))


def test_printed_intervals_hold_the_exact_ones_closely(log):
    text = run("fit", *log, "--noise", 0.1, "--bounds").stdout
    rows = re.findall(r"(?m)^    x\d +\w+ +(\S+) +\S+ +(\S+)$", text)
    lower, upper = np.array(rows, dtype=float).T.reshape(2, 2, 3)
    least, most = entry_bounds(0.1)
    for slack in (least - lower, upper - most):
        assert ((slack > -1e-9) & (slack < 0.02 * (most - least))).all()
    assert "Intervals, guaranteed" in text
    assert "Stability: stable, proved" in text


@pytest.mark.parametrize("size", [1e-200, 1e-7, 0.3, -1.1, 99999.95, 1e150])
@pytest.mark.parametrize("width", [1e-15, 1e-9, 1e-3, 10])
def test_intervals_are_rounded_outward_at_any_size(size, width):
    ends = sorted([size, size * (1 + width)])
    lower, _, upper = map(Decimal, interval(ends[0], ends[0], ends[1]))
    exact = [Decimal(end) for end in ends]
    assert lower <= exact[0] < exact[1] <= upper
    assert upper - lower < Decimal("1.25") * (exact[1] - exact[0])


def test_a_conflict_names_lines_that_conflict_and_bounds_that_fit(log):
    result = run("fit", *log, "--noise", 0.05, "--json", code=3)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    rows = [
        int(line) - 2 for line in re.findall(r"(\d+)-\d+[, ]", result.stderr.split(" of ")[0] + " ")
    ]
    assert 1 < len(rows) <= 4
    assert max(smallest_bound(X[rows], y[rows]) for y in Y.T) > 0.05
    scale = float(re.search(r"(\S+) times that bound would fit", result.stderr)[1])
    quoted = re.findall(r"(\S+) for x\d", result.stderr)
    exact = [smallest_bound(X, y) for y in Y.T]
    np.testing.assert_allclose([*map(float, quoted), scale], [*exact, max(exact) / 0.05], rtol=1e-4)
    run("fit", *log, "--noise", ",".join(quoted))
    run("fit", *log, "--noise", 0.05 * scale)


def test_an_estimated_bound_makes_every_claim_conditional(log):
    text = words(run("fit", *log, "--noise", "auto", "--bounds").stdout)
    assert text.count("conditional on the estimated noise bound") == 3
    assert "guaranteed" not in text
    mode = fit_json(*log, "--noise", "auto")["modes"]["0"]
    assert (mode["noise_source"], mode["guarantee"]) == ("estimated", "estimated-noise")
    for y, smallest, setters in zip(
        Y.T, mode["noise_estimate"]["smallest"], mode["noise_estimate"]["setters"], strict=True
    ):
        rows = [place["line"] - 2 for place in setters]
        assert smallest == pytest.approx(smallest_bound(X, y))
        assert smallest == pytest.approx(smallest_bound(X[rows], y[rows]))


@pytest.mark.filterwarnings("error")
def test_a_refuted_model_is_said_first_and_guarantees_nothing(tmp_path):
    delayed = np.column_stack([TABLE[:, :2], np.roll(TABLE[:, 2], -1)])
    arguments = save(tmp_path / "log.csv", delayed), "--inputs", "u", "--noise", "auto", "--bounds"
    text = words(run("fit", *arguments, "--plot", tmp_path / "fit.svg").stdout)
    assert text.startswith("The data refute the model.")
    assert all(part in text for part in ("delay", "NO GUARANTEE", "Stability: no verdict"))
    result = run("fit", *arguments, "--json")
    mode = json.loads(result.stdout)["modes"]["0"]
    assert (mode["refuted"], mode["guarantee"], mode["stability"]) == (True, "none", "undecided")
    assert result.stderr.startswith("The data refute the model.")
    assert "data refute" not in run("fit", *arguments, "--delay", 1).stdout


@pytest.mark.parametrize("files", [1, 2])
def test_the_advice_on_an_outlier_can_be_pasted(tmp_path, files):
    spiked = TABLE.copy()
    spiked[150, 1] += 1
    paths = [save(tmp_path / "a.csv", recording(seed=1)), save(tmp_path / "b;c.csv", spiked)]
    arguments = *paths[-files:], "--inputs", "u", "--noise", "auto"
    advice = re.search(
        r"x2 rests on line 152\b.*? with (.*?) the", words(run("fit", *arguments).stdout)
    )
    result = fit_json(*arguments, *shlex.split(advice[1]))
    assert result["left_out"]["dropped"] == 2
    assert max(result["modes"]["0"]["noise_estimate"]["smallest"]) <= 0.1


def test_undetermined_data_are_said_and_have_null_bounds(tmp_path):
    table = np.column_stack([TABLE, TABLE[:, 2]])
    arguments = save(tmp_path / "log.csv", table, "x1,x2,u,v"), "--inputs", "u,v", "--noise", 0.1
    text = words(run("fit", *arguments, "--bounds").stdout)
    assert "do not determine Θ: their rank is 3" in text
    assert re.search(r"x1 u -inf \S+ inf", text)
    mode = fit_json(*arguments)["modes"]["0"]
    assert [bound is None for bound in mode["upper"][0]] == [False, False, True, True]


def test_an_exploding_run_survives_the_file_and_reports_its_rounding(tmp_path):
    path = tmp_path / "log.csv"
    run("simulate", "--modes", 1, "--steps", 600, "--out", path)
    arguments = path, "--mode", "mode", "--noise", 1
    assert re.search(r"allowance widened W .* less weight", words(run("fit", *arguments).stdout))
    mode = fit_json(*arguments)["modes"]["1"]
    assert mode["rounding"]["used"]
    assert ((mode["lower"] <= A2) & (mode["upper"] >= A2)).all()


def test_pairs_left_out_are_counted_by_reason(tmp_path):
    table = np.delete(np.column_stack([np.arange(401), TABLE]), 100, axis=0)
    table[200, 1] = -999
    path = save(tmp_path / "log.csv", table, "t,x1,x2,u")
    options = "--inputs", "u", "--noise", 0.1, "--missing", -999, "--drop", "300-301"
    text = words(run("fit", path, *options).stdout)
    assert (
        "393 pairs fitted; 2 left out for missing values; 1 left out for gaps in time; "
        "3 left out by --drop"
    ) in text
    assert "1 gap in time, after line 101" in text


def test_a_held_out_share_is_not_fitted(log):
    result = fit_json(*log, "--noise", 0.1, "--validate", 0.25)
    mode = result["modes"]["0"]
    assert (mode["samples"], result["left_out"]["validation"]) == (300, 100)
    assert (mode["validation"]["coverage"], mode["validation"]["survives"]) == (1, True)
    ols = np.linalg.lstsq(X[:300], Y[:300])[0]
    for key, theta in (("rmse", np.array(mode["theta"]).T), ("ols_rmse", ols)):
        errors = Y[300:] - X[300:] @ theta
        np.testing.assert_allclose(mode["validation"][key], np.sqrt((errors**2).mean(axis=0)))


def test_a_validation_file_is_matched_by_name_and_can_refute(log, tmp_path):
    fresh = recording(50, seed=3)
    path = save(tmp_path / "fresh.csv", fresh[:, ::-1], "u,x2,x1")
    arguments = "fit", *log, "--noise", 0.1, "--bounds", "--validate", path
    assert "50 inside the prediction band (100%); the set survives" in words(run(*arguments).stdout)
    fresh[-1, 0] += 1
    save(path, fresh[:, ::-1], "u,x2,x1")
    text = words(run(*arguments).stdout)
    assert text.startswith("The data refute the model.")
    assert f"Outside the band: lines 51-52 of {path}" in text
    assert "Intervals, guaranteed" not in text


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("point", "centroid"),
        ("point", "analytic-center"),
        ("point", "minimax"),
        ("backend", "highs"),
    ],
)
def test_the_answer_is_that_of_the_library(log, option, value):
    problem = sm.Problem.from_pairs(X, Y, sm.Box(0.1))
    result = fit_json(*log, "--noise", 0.1, f"--{option}", value)
    expected = sm.estimate(problem, **{option: value})[0].theta
    assert (result[option], result["modes"]["0"]["theta"]) == (value, expected.tolist())


def test_a_baseline_outside_the_set_is_flagged(log):
    assert "outside the feasible set" in run("fit", *log, "--noise", 0.1, "--backend", "ols").stdout


def test_an_enclosure_is_shown(log):
    arguments = *log, "--noise", 0.1, "--backend", "obe"
    assert "The enclosure of backend obe" in run("fit", *arguments).stdout
    mode = fit_json(*arguments)["modes"]["0"]
    assert (np.array(mode["enclosure"]["lower"]) < mode["lower"]).all()


@pytest.mark.parametrize(
    "noise",
    [{"S": [[0.02, 0], [0, 0.02]]}, {"H": [[1, 1], [-1, 0], [0, -1]], "h": [0.2, 0.1, 0.1]}],
)
def test_a_noise_file(log, tmp_path, noise):
    (tmp_path / "W.json").write_text(json.dumps(noise))
    mode = fit_json(*log, "--noise", tmp_path / "W.json")["modes"]["0"]
    assert mode["noise"] == noise
    assert ((mode["lower"] <= THETA) & (mode["upper"] >= THETA)).all()


def test_format_1_keeps_its_keys_and_their_meaning(log):
    result = fit_json(*log, "--noise", 0.1, "--bounds")
    mode = result["modes"].pop("0")
    np.testing.assert_allclose([mode.pop("lower"), mode.pop("upper")], entry_bounds(0.1), atol=1e-7)
    np.testing.assert_array_equal(mode.pop("theta"), least_squares())
    expected = {
        "format": 1,
        "backend": "daqp",
        "point": "least-squares",
        "files": [{"path": str(log[0]), "rows": 401, "period": None, "gaps": []}],
        "columns": [
            {"name": name, "role": role}
            for name, role in (("x1", "state"), ("x2", "state"), ("u", "input"))
        ],
        "model": {"states": ["x1", "x2"], "inputs": ["u"], "regressors": ["x1", "x2", "u"]}
        | {"lags": 1, "input_lags": 1, "delay": 0, "offset": False},
        "left_out": {"missing": 0, "gaps": 0, "dropped": 0, "validation": 0},
        "notes": [],
        "modes": {},
    }
    assert {key: result[key] for key in expected} == expected
    expected = {
        "label": 0,
        "samples": 400,
        "spectral_radius": pytest.approx(0.5**0.5, abs=0.01),
        "member": True,
        "rank": 3,
        "determined": True,
        "noise": {"lower": [-0.1, -0.1], "upper": [0.1, 0.1]},
        "noise_source": "given",
        "noise_estimate": None,
        "refuted": False,
        "refutation": None,
        "guarantee": "given-noise",
        "stability": "stable",
        "enclosure": None,
        "rounding": {"used": False, "allowance": pytest.approx(0, abs=1e-9), "down_weighted": 0},
        "validation": None,
    }
    assert {key: mode[key] for key in expected} == expected


def test_the_plot_is_written(log, tmp_path):
    run("fit", *log, "--noise", 0.1, "--plot", tmp_path / "fit.png")
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


def test_a_name_cannot_steer_the_terminal(tmp_path):
    path = save(tmp_path / "log.csv", TABLE, "x\x1b]0;hello\x07,x2,u")
    for noise, code in ((0.1, 0), (0.01, 3)):
        output = run("fit", path, "--inputs", "u", "--noise", noise, code=code).output
        assert r"x\x1b]0;hello\x07" in output


def test_json_has_the_bounds_of_a_large_model_only_when_asked(tmp_path):
    np.save(tmp_path / "x.npy", np.random.default_rng(0).uniform(-1, 1, 120))
    arguments = ["fit", str(tmp_path / "x.npy"), "--noise", "1", "--lags", "31", "--json"]
    plain, asked = (
        json.loads(CliRunner().invoke(main, arguments + more).stdout)["modes"]["0"]
        for more in ([], ["--bounds"])
    )
    assert (plain["lower"], plain["upper"]) == (None, None)
    assert np.all(np.less(asked["lower"], 0) & np.greater(asked["upper"], 0))


def test_states_are_listed_in_the_order_of_the_model(log):
    assert "States x2, x1 " in words(run("fit", *log, "--states", "x2,x1", "--noise", 0.1).stdout)


def test_a_stand_in_is_named_whether_or_not_a_model_fits(tmp_path):
    table = recording()
    table[[50, 120, 300], 0] = -9999
    arguments = "fit", save(tmp_path / "log.csv", table), "--inputs", "u", "--noise"
    assert "--missing -9999" in run(*arguments, 0.1, code=3).stderr
    assert "--missing -9999" in words(run(*arguments, "auto").stdout)
    assert "-9999" not in run(*arguments, 0.1, "--missing", -9999).stdout
