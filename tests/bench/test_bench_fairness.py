"""Each way in which a ranking could mislead."""

import math

import numpy as np
import pytest
from bench_plugins import honest, lines
from made_up import ranked, row, saved

import setmember as sm
from setmember.bench import Case, Suite, Variant, family_case, read_results, run
from setmember.bench.reporting.agreement import agreement
from setmember.bench.reporting.contests import contests
from setmember.bench.reporting.ranking import rankings
from setmember.bench.reporting.sentences import about_the_programs, who_won
from setmember.bench.reporting.terminal import summary
from setmember.bench.running import fingerprint

ONE_CASE = Suite("one", [family_case("stable", n=100)])


def test_a_stalled_solve_is_not_rescued_whatever_its_options_are_called(register):
    def stall(qp):
        answer = honest(qp)
        raise sm.Stalled("nearly", getattr(answer, "x", answer))

    register(sm.Backend.from_qp("stall", stall))
    suite = Suite("two", [*ONE_CASE.cases, family_case("inconsistent", n=60)])
    assert sm.estimate(suite.cases[0].build().problem, backend="stall")[0].info["finished_by_core"]
    variants = [Variant("v", "stall", [{"max_iters": 25}, {"max_iter": 25}])]
    rows = run(suite, None, backends=["v"], variants=variants)
    assert {row["backend"] for row in rows} == {"v[max_iters=25]", "v[max_iter=25]"}
    assert [row["status"] for row in rows] == ["failed"] * 4


def test_declining_cases_or_not_having_run_them_ranks_below_solving_them():
    rows = [
        *(row("steady", "a", 0.1), row("steady", "b", 0.4), row("steady", "c", 1.6)),
        *(row("picky", "a", 0.05), *(row("picky", case, status="unsupported") for case in "bc")),
        *(row("late", "a", 0.01), row("late", "b", 0.04)),
        *(row(backend, "broken", status="failed", phase="case") for backend in ("steady", "late")),
    ]
    table = ranked(rows)
    assert [(name, line["solved"]) for name, line in table.items()] == [
        *(("steady", "3/3"), ("late", "2/3"), ("picky", "1/3"))
    ]
    assert [line["time"] for line in table.values()] == ["400 ms", "–", "–"]
    assert [line["× best"] for line in table.values()] == ["1", "0.1 on 2", "0.5 on 1"]
    assert [line["other outcomes"] for line in table.values()] == [
        *("", "unfinished: 1 to run", "2 unsupported")
    ]
    assert "steady so far leads" in who_won(contests(rows)[0], "whole")


def test_backends_that_solved_different_cases_are_timed_on_those_they_share():
    rows = [
        *(
            row("lucky", "easy", 1e-3),
            row("lucky", "both", 2.0),
            row("lucky", "hard", None, "failed"),
        ),
        *(row("able", "easy", None, "failed"), row("able", "both", 1.0), row("able", "hard", 9.0)),
    ]
    assert [(name, line["time"]) for name, line in ranked(rows).items()] == [
        *(("able", "1 s"), ("lucky", "2 s"))
    ]


def test_a_run_that_was_stopped_says_so(tmp_path):
    run("smoke", tmp_path, backends=["ols"], cases=["stable-box-uniform-d4-n100"], seeds=3)
    assert "unfinished" not in summary(read_results(tmp_path))
    cut = saved(tmp_path / "cut", lines(tmp_path)[:1])
    assert summary(read_results(cut)).startswith("This run is unfinished, with 2 trials")


@pytest.mark.parametrize("ending", [{"status": "timeout"}, {"seconds": 50.0}])
def test_a_longer_timeout_for_one_backend_leaves_the_others_figures_alone(ending):
    others = [row("whole", "a", 0.1), row("whole", "b", 0.2)]
    others += [row("part", "a", 0.3), row("part", "b", status="timeout"), row("slow", "a", 1.0)]
    before = ranked([*others, row("slow", "b", status="timeout")])
    after = ranked([*others, row("slow", "b", timeout=100.0, **ending)])
    assert [after[name] for name in ("whole", "part")] == [before["whole"], before["part"]]


def test_each_tolerance_has_its_own_ranking_and_the_largest_comes_first():
    rows = [row("x", "a", 1.0), row("y", "a", 2.0), row("y", "a", 0.1, tolerance=1e-3)]
    assert [(c.title, len(c.rows)) for c in contests(rows)] == [
        *(("tolerance 1e-08", 2), ("tolerance 0.001", 1))
    ]


def test_the_ratio_stays_within_an_objective_and_baselines_are_not_called_solved():
    rows = [
        *(row("quick", "a", 0.2), row("slow", "a", 0.6), row("never", "a", status="wrong")),
        row("member", "a", 0.01, objective="feasibility"),
        row("ols", "a", 1e-3, objective="unconstrained"),
    ]
    table = ranked(rows)
    assert [line.get("× best") for line in table.values()] == ["1", "3", "–", "1", None]
    assert (table["ols"].get("solved"), table["ols"]["answered"]) == (None, "1/1")
    assert "not checked" in summary(rows)
    assert "× best" not in ranked([row("never", "a", status="wrong")])["never"]
    assert who_won(contests(rows[-1:])[0], "whole").startswith("Nobody won")


def test_enclosures_rank_by_width():
    rows = [
        row("wide", "a", 0.001, objective="enclosure", width=9.0),
        row("tight", "a", 1.0, objective="enclosure", width=2.0),
        row("open", "a", 0.001, objective="enclosure", width=1.0, unbounded_entries=1),
    ]
    assert list(ranked(rows)) == ["tight", "wide", "open"]


def test_times_from_two_machines_never_meet():
    rows = [row("one", "a", 1.0, host="slow"), row("two", "a", 0.01, host="quick")]
    assert [list(contest.backends) for contest in contests(rows)] == [["two"], ["one"]]


def test_either_time_can_rank():
    rows = [row("lean", "a", 1.0, solver_seconds=0.1), row("fat", "a", 0.5, solver_seconds=0.4)]
    assert list(ranked(rows)) == ["fat", "lean"]
    assert [(b, line["× best"]) for b, line in ranked(rows, "solver").items()] == [
        *(("lean", "1"), ("fat", "4"))
    ]


def test_the_solvers_own_time_its_iterations_and_its_programs_are_recorded(register):
    def counting(qp):
        answer = honest(qp)
        return sm.QPResult(getattr(answer, "x", answer), iterations=7)

    register(sm.Backend.from_qp("counting", counting))
    rows = prepared, plain, enclosure = run(
        ONE_CASE, None, backends=["counting", "obe"], plain=True, repeats=1
    )
    assert all(0 < each["solver_seconds"] < each["seconds"] for each in rows)
    assert prepared["iterations"] == 7 * prepared["programs"]["count"]
    assert prepared["programs"]["identity"] == prepared["programs"]["count"]
    assert prepared["programs"]["unknowns"] == 4
    assert plain["programs"] == pytest.approx(
        {"count": 1, "identity": 0, "unknowns": 16, "constraints": 400, "density": 0.2475}
    )
    assert (enclosure["iterations"], enclosure["programs"]) == (None, None)
    first, second = about_the_programs(contests(rows)[0])
    assert "100% have P = I" in first
    assert "plain path" in second


def test_agreement_counts_wrong_answers_in_half_widths_and_names_the_cases(register):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 2)) * [1, 1e-6]
    Y = X @ [0.95, 1e6] + rng.uniform(-1, 1, 60)
    cases = {"member": sm.Box(3), "outsider": sm.Box(1), "same": sm.Box(2)}
    cases = [Case.from_problem(k, sm.Problem.from_pairs(X, Y, W)) for k, W in cases.items()]

    def biased(group):
        theta = sm.estimate(sm.Problem.from_pairs(group.X, group.Y, group.noise))[0].theta
        return theta + np.array([0.2, 0]) * (group.noise.upper != 2)

    register(sm.Backend("biased", biased))
    rows = run(Suite("three", cases), None, backends=["daqp", "biased"], repeats=1)
    assert [each["theta"] is None for each in rows[3:]] == [False, True, False]
    assert agreement(contests(rows)[0])["daqp"] == {"biased": (3, ["member", "outsider"])}


def test_a_change_to_the_judge_reruns_and_old_verdicts_no_longer_count(tmp_path, monkeypatch):
    run(ONE_CASE, tmp_path, backends=["daqp", "recursive"], repeats=1)
    edited = tmp_path / "trial.py"
    edited.write_text(fingerprint._TRIAL.read_text(encoding="utf-8") + "# stricter\n", "utf-8")
    monkeypatch.setattr(fingerprint, "_TRIAL", edited)
    run(ONE_CASE, tmp_path, backends=["daqp"], repeats=1)
    assert [each["backend"] for each in lines(tmp_path)] == ["daqp", "recursive", "daqp"]
    table = ranked(read_results(tmp_path))
    assert (table["daqp"]["solved"], table["recursive"]["solved"]) == ("1/1", "0/1")
    assert table["recursive"]["other outcomes"] == "1 outdated, unfinished: 1 to run"


def test_the_interval_over_seeds_is_students_and_a_close_race_is_called_one():
    from scipy.stats import t

    ratios = [0.8, 1.5, 1.1, 0.9, 1.3]
    rows = [
        row(backend, case, size * (ratio if backend == "b" else 1), seed=seed)
        for backend in "ab"
        for case, size in (("small", 1e-3), ("large", 1.0))
        for seed, ratio in enumerate(ratios)
    ]
    found = rankings(contests(rows)[0])[0].standings[1].ratio
    logs = np.log(ratios)
    expected = np.exp(t.interval(0.95, 4, logs.mean(), logs.std(ddof=1) / math.sqrt(5)))
    assert [found.low, found.high] == pytest.approx(expected)
    assert "within the spread between seeds" in who_won(contests(rows)[0], "whole")


@pytest.mark.parametrize("objective", ["least-squares", "feasibility"])
@pytest.mark.parametrize("noise", ["box", "polytope"])
def test_a_sparse_backend_gets_the_same_plain_program_as_a_sparse_matrix(noise, objective):
    data, truth = family_case("stable", n=40, d=3, noise=noise).build()
    prior = sm.Prior(truth[0] - [np.inf, 1, 1], truth[0] + [np.inf, np.inf, 1])
    problem = sm.Problem.from_pairs(data.X, data.Y, data.noise[0], prior=prior)

    def handed(sparse):
        backend = sm.Backend.from_qp("b", lambda qp: None, objective=objective, sparse=sparse)
        with pytest.raises(sm.WrongAnswer) as caught:
            sm.estimate(problem, backend=backend, presolve=False)
        return caught.value.program

    dense, sparse = handed(False), handed(True)
    assert (sparse.P.format, sparse.G.format) == ("csc", "csc")
    assert sparse.G.nnz == np.count_nonzero(dense.G)
    for ours, theirs in zip(
        (*sparse[:5], *sparse.one_sided()), (*dense[:5], *dense.one_sided()), strict=True
    ):
        assert np.array_equal(ours.toarray() if hasattr(ours, "toarray") else ours, theirs)
