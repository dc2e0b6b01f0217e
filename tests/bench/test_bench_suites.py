"""The case families, and suites by name, hook and file."""

import numpy as np
import pytest
from bench_plugins import lines
from click.testing import CliRunner
from scipy.stats import truncnorm

import setmember as sm
from setmember.bench import Suite, family_case, read_results, run
from setmember.bench.families import FAMILIES
from setmember.bench.suites import find_suite
from setmember.cli import main
from setmember.model import paper


@pytest.mark.parametrize("distribution", ["uniform", "gaussian"])
@pytest.mark.parametrize("noise", ["box", "polytope"])
@pytest.mark.parametrize("family", FAMILIES)
def test_cases_are_repeatable_and_their_truth_fits(family, noise, distribution):
    recipe = {"n": 150, "d": 5, "noise": noise, "distribution": distribution}
    problem, truth = family_case(family, **recipe).build()
    assert problem.Y.shape == (150, 5)
    assert np.array_equal(problem.Y, family_case(family, **recipe).build().problem.Y)
    assert not np.array_equal(problem.Y, family_case(family, **recipe, seed=1).build().problem.Y)
    if family == "inconsistent":
        assert truth is None
        assert sm.noise_scale(problem) > 2
        return
    for label, theta in truth.items():
        own = problem.modes == label
        loads = problem.noise[label].gauge(problem.Y[own] - problem.X[own] @ theta.T)
        assert 0.8 < loads.max() <= 1 + 1e-8
    assert (np.linalg.matrix_rank(problem.X / abs(problem.X).max(0)) < problem.X.shape[1]) == (
        family == "deficient"
    )


def test_families_are_what_their_names_say():
    def truth(family):
        return family_case(family, n=50).build().truth

    assert abs(np.linalg.eigvals(truth("stable")[0])).max() == pytest.approx(0.9)
    assert abs(np.linalg.eigvals(truth("marginal")[0])) == pytest.approx(np.ones(4))
    assert np.array_equal(truth("explosive")[0], paper.A2)
    assert len(truth("switched")) == 3


@pytest.mark.parametrize(
    ("distribution", "deviation"), [("uniform", 3**-0.5), ("gaussian", truncnorm.std(-2, 2) / 2)]
)
def test_long_trajectories_have_the_stated_noise(distribution, deviation):
    problem, truth = family_case("marginal", n=100_003, distribution=distribution).build()
    w = problem.Y - problem.X @ truth[0].T
    assert 0.999 < abs(w).max() <= 1
    assert w.std() == pytest.approx(deviation, rel=0.01)


def test_the_scaling_suites_span_their_ranges():
    assert {case.n for case in find_suite("scale-n").cases} == {10**k for k in range(2, 8)}
    assert {2, 100} <= {case.d for case in find_suite("scale-d").cases}


def test_a_plugin_adds_a_suite_and_a_broken_one_is_named(register):
    mine = Suite("mine", [family_case("stable", n=10)])
    register(suites=[mine, "not a suite"])
    assert find_suite("mine") is mine
    with pytest.raises(sm.InputError, match=r"mine, or .*'for one test' failed.*not a Suite"):
        find_suite("other")


def test_a_toml_suite_runs_grids_data_files_and_variants(tmp_path):
    def record(seed):
        states = sm.simulate([[0.5, 0.1], [0, 0.7]], sm.Box([0.5, 0.2]), 80, seed=seed)
        np.savetxt(tmp_path / "rig.csv", states, delimiter=",", header="a,b", comments="")

    record(0)
    (tmp_path / "mine.toml").write_text("""
        [[cases]]
        family = "stable"
        n = [30, 60]
        d = 2
        [[cases]]
        file = "rig.csv"
        noise = [0.5, 0.2]
        states = ["a", "b"]
        truth = [[0.5, 0.1], [0, 0.7]]
        [[cases]]
        name = "too tight"
        file = "rig.csv"
        noise = 0.01
        [[variants]]
        label = "capped"
        backend = "daqp"
        options = { iter_limit = 999 }
    """)
    rows = {row["case"]: row for row in run(tmp_path / "mine.toml", tmp_path, backends=["capped"])}
    assert [row["status"] for row in rows.values()] == ["solved"] * 4
    assert (rows["rig"]["n"], rows["rig"]["d"], rows["rig"]["suite"]) == (80, 2, "mine")
    assert rows["rig"]["error"] < 0.3
    assert rows["too tight"]["inconsistent"]
    record(1)
    run(tmp_path / "mine.toml", tmp_path, backends=["daqp"], cases=["rig"])
    assert [row["backend"] for row in read_results(tmp_path) if row["case"] == "rig"] == ["daqp"]
    run(tmp_path / "mine.toml", tmp_path, backends=["capped"])
    assert {row["case"] for row in lines(tmp_path)[5:]} == {"rig", "too tight"}


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ("[[cases", "not valid TOML"),
        ("", "one or more Cases"),
        ("cases = 3", r"under the heading \[\[cases"),
        ("[[cases]]\nfamily = 'stable'", "entry 1 .* 'n' is missing"),
        ("[[cases]]\nfamily = 'stabel'\nn = 5", "no family 'stabel': choose from stable"),
        ("[[cases]]\nfamily = 'stable'\nn = 5\nsize = 3", "no key 'size'"),
        ("[[cases]]\nfamily = 'stable'\nn = -5", "n must be a whole number"),
        ("[[cases]]\nfamily = 'stable'\nn = [5, 5]", "2 cases named"),
        ("[[cases]]\nfamily = 'explosive'\nn = 100000", "overflows"),
        ("[[cases]]\nfile = 'absent.csv'\nnoise = 1", "absent.csv"),
        ("[[variants]]\nlabel = 'a'\nbackend = 'osqp'\noptions = 3", "options of variant 'a'"),
    ],
)
def test_a_bad_suite_file_is_refused_with_the_cause(tmp_path, content, fault):
    (tmp_path / "bad.toml").write_text(content)
    with pytest.raises(sm.InputError, match=fault):
        find_suite(tmp_path / "bad.toml")


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        (["--suite", "smok"], "no suite 'smok'"),
        (["--backends", "daqp,nope"], "no backend 'nope'"),
        (["--backends", "ols:plain"], "is for QP backends"),
        (["--backends", ","], "no backend to run"),
        (["--case", "nope"], "no case 'nope'"),
        (["--memory", "4"], "such as 4GB"),
        (["--timeout", "0"], "timeout must be a positive"),
        (["--tolerance", "nan"], "tolerance must be a positive"),
        (["--jobs", "0"], "jobs must be a whole number"),
        (["--jobs", "2", "--scheduler", "tcp://127.0.0.1:1"], "not both"),
        (["--variant", "a", "osqp", "{x}"], "not JSON"),
        (["--variant", "daqp", "osqp", "{}"], "not a backend's name"),
    ],
)
def test_bad_arguments_exit_2_before_anything_is_written(tmp_path, words, fault):
    out = tmp_path / "out"
    result = CliRunner().invoke(main, ["bench", "--suite", "smoke", "--out", str(out), *words])
    assert result.exit_code == 2
    assert fault in result.stderr
    assert not out.exists()
