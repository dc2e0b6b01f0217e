"""Seeds, tolerances, labels, the solvers of qpsolvers, and the tasks."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from bench_plugins import lines
from click.testing import CliRunner
from made_up import ranked

import setmember as sm
from setmember.bench import Case, Suite, Variant, family_case, run
from setmember.bench.running.entrants import choose_entrants, qpsolvers_variants
from setmember.bench.suites import choose_cases
from setmember.cli import main

CASE = family_case("stable", n=100)


def test_seeds_draw_generated_cases_again_and_leave_data_at_hand_alone():
    suite = Suite("mixed", [CASE, Case.from_problem("mine", CASE.build().problem)])
    cases = choose_cases(suite, None, 3)
    assert [case.name for case in cases] == [
        *(CASE.name, "mine", f"{CASE.name}-seed1", f"{CASE.name}-seed2")
    ]
    expected = family_case("stable", n=100, seed=2).build().problem.Y
    [by_name] = choose_cases(suite, [cases[-1].name])
    assert all(np.array_equal(case.build().problem.Y, expected) for case in (cases[-1], by_name))


def test_a_repeat_command_works_from_any_folder_and_prints_its_own_trial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.toml").write_text("""
        [[cases]]
        family = "stable"
        n = 60
        [[variants]]
        label = "short, plain"
        backend = "daqp:plain"
        options = [{ iter_limit = 1, cycle_tol = 9 }, { iter_limit = 999, cycle_tol = 9 }]
    """)
    words = ["--backends", "short, plain,ols", "--seeds", "2", "--tolerance", "1e-8,1e-4"]
    result = CliRunner().invoke(
        main, ["bench", "--suite", "mine.toml", *words, "--repeats", "1", "--out", "out"]
    )
    assert result.exit_code == 0
    rows = lines("out")
    assert [(row["backend"], row["status"]) for row in rows[::4]] == [
        ("short, plain[iter_limit=1]", "failed"),
        ("short, plain[iter_limit=999]", "solved"),
        ("ols", "solved"),
    ]
    assert [(row["tolerance"], row["seed"]) for row in rows[:4]] == [
        *((1e-8, 0), (1e-8, 1), (1e-4, 0), (1e-4, 1))
    ]
    monkeypatch.chdir("out")
    before = sorted(Path().iterdir())
    head, reason = CliRunner().invoke(main, shlex.split(rows[3]["command"])[1:]).stdout.splitlines()
    assert head == f"short, plain[iter_limit=1] on {rows[3]['case']} at tolerance 0.0001: failed"
    assert (reason, sorted(Path().iterdir())) == (rows[3]["message"], before)


@pytest.mark.parametrize("options", [[], [3], [{"a": float("nan")}], "text"])
def test_a_bad_list_of_options_is_refused(options):
    with pytest.raises(sm.InputError, match="options of variant"):
        Variant("v", "daqp", options)


def test_one_flag_enters_every_solver_of_qpsolvers_on_both_paths():
    qpsolvers = pytest.importorskip("qpsolvers")
    entrants = choose_entrants("estimate", ["ols"], [], qpsolvers_variants(), plain=True)
    assert [entrant.label for entrant in entrants[1:]] == [
        f"qp-{name}{path}" for name in qpsolvers.available_solvers for path in ("", ":plain")
    ]
    assert "highspy" in next(e for e in entrants if e.label == "qp-highs").distributions


@pytest.mark.parametrize("solver", ["daqp", "osqp", "piqp", "scs"])
def test_solvers_through_qpsolvers_find_the_minimiser_and_the_verdict(solver):
    pytest.importorskip("qpsolvers")
    backend, problem = sm.available_backends()["qpsolvers"], CASE.build().problem
    mode = sm.estimate(problem, backend=backend, options={"solver": solver})[0]
    assert mode.theta == pytest.approx(sm.estimate(problem)[0].theta, abs=1e-6)
    assert solver == "daqp" or mode.effort.iterations > 0
    limits = np.array([[1, -np.inf], [np.inf, -1]])
    empty = sm.QP(np.eye(1), np.zeros(1), np.ones((2, 1)), *limits, 1e-8, {"solver": solver})
    assert backend.solve_qp(empty) is None
    with pytest.raises(sm.InputError, match="choose from"):
        sm.estimate(problem, backend=backend, options={"solver": "nope"})


def test_the_online_task_measures_latency_memory_and_width():
    suite = Suite("two", [family_case("stable", n=300), family_case("inconsistent", n=60)])
    rows = {(r["backend"], r["n"]): r for r in run(suite, None, task="online", repeats=1)}
    exact, baseline = rows["recursive", 300], rows["ols", 300]
    for row in (exact, baseline):
        assert row["latency_mean"] < row["latency_999"] <= row["latency_worst"]
        assert 300 * row["latency_mean"] < row["seconds"]
    assert (exact["width"], exact["distance"]) == pytest.approx((1, 0), abs=1e-6)
    assert (baseline["width"], baseline["state_bytes"] < exact["state_bytes"]) == (None, True)
    assert rows["obe", 300]["width"] > 1
    assert rows["recursive", 60]["inconsistent"]
    with pytest.raises(sm.InputError, match="needs a backend with an online estimator"):
        run(suite, None, task="online", backends=["osqp"])


def test_the_bounds_task_holds_multipliers_to_the_exact_bounds(register):
    def vague(qp):
        answer = sm.available_backends()["highs"].solve_qp(qp)
        return answer._replace(duals=0.9 * np.asarray(answer.duals))

    register(sm.Backend.from_qp("vague", vague, objective="feasibility"))
    suite = Suite("two", [family_case("stable", n=60, d=2), family_case("inconsistent", n=90)])
    rows = run(suite, None, task="bounds", backends=["highs", "vague"], repeats=1)
    exact, _, loose, _ = rows
    assert (exact["status"], exact["width"]) == ("solved", pytest.approx(1, abs=1e-6))
    assert exact["programs"]["count"] >= 8
    assert loose["status"] in ("wrong", "failed")
    assert [(name, line["solved"]) for name, line in ranked(rows).items()] == [
        *(("highs", "1/1"), ("vague", "0/1"))
    ]
