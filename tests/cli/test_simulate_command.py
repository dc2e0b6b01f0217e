"""`setmember simulate`, and the demonstration that it feeds."""

import io
import json

import numpy as np
import pytest
from cli_helpers import THETA, fit_json, run

import setmember as sm
from setmember.model import paper


def simulated(*arguments):
    return np.genfromtxt(io.StringIO(run("simulate", *arguments).stdout), delimiter=",", names=True)


def test_the_demonstration_recovers_the_four_matrices(tmp_path):
    run("simulate", "--out", tmp_path / "switched.csv")
    modes = fit_json(tmp_path / "switched.csv", "--mode", "mode", "--noise", 1)["modes"]
    assert list(modes) == ["0", "1", "2", "3"]
    for mode, A in zip(modes.values(), paper.MODES, strict=True):
        assert np.abs(mode["theta"] - A).max() < 0.05
        assert ((mode["lower"] <= A) & (mode["upper"] >= A)).all()


def test_the_file_holds_the_librarys_floats_exactly():
    table = simulated("--modes", "1:3,2", "--steps", 900, "--seed", 4, "--initial", "1,2,3,4")
    modes = ([1, 1, 1, 2] * 226)[:901]
    expected = sm.simulate(paper.MODES, sm.Box(1), 900, modes=modes, seed=4, initial=[1, 2, 3, 4])
    assert table["mode"].tolist() == modes
    assert [list(row)[:4] for row in table] == expected.tolist()


def test_a_typed_matrix_with_inputs():
    table = simulated("--matrices", "[0.8 0.1 1; -0.2, 0.6, 0.5]", "--noise", "0.1,0.3")
    assert table.dtype.names == ("x1", "x2", "u1")
    values = np.array(table.tolist())
    noise = values[1:, :2] - values[:-1] @ THETA.T
    np.testing.assert_allclose(np.abs(noise).max(axis=0), [0.1, 0.3], rtol=0.01)


def test_named_modes_with_their_own_noise(tmp_path):
    matrices, noise, out = (tmp_path / name for name in ("A.json", "W.json", "log.csv"))
    matrices.write_text(json.dumps({"slow": [[0.9]], "fast, loud": [[-0.3]]}))
    noise.write_text(json.dumps({"modes": {"slow": {"bound": 0.1}, "fast, loud": {"bound": 2}}}))
    run("simulate", "--matrices", matrices, "--noise", noise, "--steps", 800, "--out", out)
    modes = fit_json(out, "--mode", "mode", "--noise", noise, "--validate", 0.5)["modes"]
    for label, a in (("slow", 0.9), ("fast, loud", -0.3)):
        assert modes[label]["samples"] == modes[label]["validation"]["samples"] == 200
        assert modes[label]["lower"][0][0] <= a <= modes[label]["upper"][0][0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--matrices", "1,2;3"], "equally long rows"),
        (["--matrices", "1;2"], "shape (2, 1)"),
        (["--matrices", "nan"], "finite"),
        (["--matrices", "2"], "overflows at step"),
        (["--matrices", "formula.json"], "must start with a letter or a digit"),
        (["--matrices", "absent.json"], "No such file"),
        (["--modes", "4"], "the labels are [0, 1, 2, 3]"),
        (["--noise", "auto"], "not auto"),
        (["--initial", "1,2"], "initial must have shape"),
        (["--out", "log.xlsx"], "writes CSV"),
        (["--out", "log.pq"], "writes CSV"),
        (["--out", "absent/log.csv"], "absent/log.csv: No such file"),
    ],
)
def test_a_refusal_leaves_an_earlier_file_alone(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "formula.json").write_text('{"=1+1": [[0.5]], "b": [[0.5]]}')
    (tmp_path / "log.csv").write_text("earlier")
    assert message in run("simulate", "--out", "log.csv", *arguments, code=2).stderr
    assert (tmp_path / "log.csv").read_text() == "earlier"
