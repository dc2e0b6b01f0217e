"""Whatever a backend does, and however the run ends, the rest is whole."""

import os
import shlex
import signal
import subprocess
import sys

import bench_plugins
import psutil
import pytest
from bench_plugins import all_gone, command, family_once_hung, install, lines, wait_for

import setmember as sm
from setmember.bench import Case, Instance, Suite, family_case, run

SMALL, LARGE = "stable-box-uniform-d4-n100", "stable-box-uniform-d4-n300"
ONE_CASE = Suite("one", [family_case("stable", n=100)])


@pytest.fixture(scope="module")
def rogues(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rogues")
    names = "hang,segfault,hog,liar,raiser,quitter,refuser,daqp"
    words = command("bench", "--suite", "smoke", "--case", SMALL, "--case", LARGE, "--jobs", 2)
    words += ["--backends", names, "--timeout", "4", "--memory", "200MB", "--out", folder]
    done = subprocess.run(words, env=install(folder), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return folder, {(row["backend"], row["case"]): row for row in lines(folder)}, done.stdout


@pytest.mark.parametrize(
    ("backend", "small", "large", "words"),
    [
        ("hang", "timeout", "skipped", ["limit of 4 s", "about to hang"]),
        ("segfault", "failed", "failed", ["signal 11", "last words from C", "in segfault"]),
        ("hog", "out-of-memory", "skipped", ["limit of 0.2 GB"]),
        ("liar", "wrong", "wrong", ["outside the feasible set"]),
        ("raiser", "failed", "failed", ["RuntimeError: no licence"]),
        ("quitter", "failed", "failed", ["SystemExit: 3"]),
        ("refuser", "unsupported", "unsupported", ["not today"]),
    ],
)
def test_each_rogue_has_its_status_and_its_message(rogues, backend, small, large, words):
    first, second = (rogues[1][backend, case] for case in (SMALL, LARGE))
    assert (first["status"], second["status"]) == (small, large)
    assert [word for word in words if word not in first["message"]] == []
    assert first["seconds"] is None
    assert large != "skipped" or SMALL in second["message"]


def test_the_honest_backend_is_whole_beside_the_rogues(rogues):
    folder, rows, printed = rogues
    assert len(lines(folder)) == 16
    for row in (rows["daqp", SMALL], rows["daqp", LARGE]):
        assert (row["format"], row["status"], row["tolerance"]) == (2, "solved", 1e-8)
        assert row["seconds"] > 0
        assert row["repeats"] >= 3
        assert 0 < row["backend_share"] < 1
        assert row["violation"] < 1e-8
        assert row["distance"] < 1e-6
        assert 0 < row["error"] < 0.3
        assert row["versions"]["daqp"]
        assert row["machine"]["cores"] == os.cpu_count()
    assert rows["liar", SMALL]["violation"] > 1e-3
    assert printed.splitlines()[1].startswith("daqp won")
    assert printed.endswith(f"Report: {folder / 'report.html'}\n")


def test_a_failure_is_repeated_by_its_command(rogues, tmp_path):
    words = shlex.split(rogues[1]["segfault", SMALL]["command"])
    printed = subprocess.check_output(command(*words[1:]), env=install(tmp_path), text=True)
    assert printed.startswith(f"segfault on {SMALL} at tolerance 1e-08: failed\n")
    assert "last words from C" in printed
    assert "--timeout 4.0 --memory 200000000" in " ".join(words)


@pytest.mark.parametrize(("ending", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_no_process_outlives_the_run(tmp_path, ending, code):
    words = command("bench", "--suite", "smoke", "--backends", "hang", "--timeout", 300)
    with subprocess.Popen(
        [*words, "--out", tmp_path],
        env=install(tmp_path),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            family = wait_for(lambda: family_once_hung(process.pid))
            process.send_signal(ending)
            assert process.wait(60) == code
        finally:
            process.kill()
    wait_for(lambda: all_gone(family))
    assert lines(tmp_path) == []


def test_a_run_killed_midway_loses_and_repeats_nothing(tmp_path):
    words = command("bench", "--suite", "smoke", "--backends", "slow", "--repeats", 1)
    words += ["--out", tmp_path]
    with subprocess.Popen(words, env=install(tmp_path)) as process:
        wait_for(lambda: len(lines(tmp_path)) >= 3)
        process.kill()
    before = lines(tmp_path)
    assert len(before) < 13
    with (tmp_path / "results.jsonl").open("a") as file:
        file.write('{"format": 1, "case": "to')
    subprocess.run(words, env=install(tmp_path), check=True)
    after = lines(tmp_path)
    assert after[: len(before)] == before
    assert len({row["case"] for row in after}) == len(after) == 13
    assert {row["status"] for row in after} == {"solved"}


def test_imports_and_case_building_are_off_the_clock(tmp_path, monkeypatch, register):
    (tmp_path / "heavy_library.py").write_text("import time\ntime.sleep(1.3)\n")
    monkeypatch.syspath_prepend(tmp_path)

    def solve(qp):
        import heavy_library  # noqa: F401

        return bench_plugins.honest(qp)

    def build():
        bench_plugins.time.sleep(1.3)
        return family_case("stable", n=100).build()

    register(sm.Backend.from_qp("importer", solve))
    suite = Suite("slow", [Case("slow", build, 100, 4)])
    [row] = run(suite, tmp_path, backends=["importer"], timeout=1)
    assert row["status"] == "solved"


def test_a_worker_is_reused_has_one_thread_and_ends_with_the_run(tmp_path, register):
    def solve(group):
        from threadpoolctl import threadpool_info

        raise RuntimeError(os.getpid(), {pool["num_threads"] for pool in threadpool_info()})

    register(sm.Backend("telltale", solve))
    suite = Suite("three", [family_case("stable", n=n) for n in (20, 30, 40)])
    before = psutil.Process().children()
    [message] = {row["message"] for row in run(suite, tmp_path, backends=["telltale"])}
    assert message.endswith(", {1})")
    assert psutil.Process().children() == before


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux reports it")
def test_peak_memory_sees_a_passing_allocation(tmp_path, register):
    def solve(group):
        bench_plugins.np.ones(5_000_000)
        return bench_plugins.np.zeros((4, 4))

    register(sm.Backend("spike", solve, "unconstrained"))
    [row] = run(ONE_CASE, tmp_path, backends=["spike"], repeats=1)
    assert 38e6 < row["peak_memory"] < 48e6


def test_every_repeat_is_judged(tmp_path, register):
    calls = []

    def solve(group):
        calls.append(None)
        problem = sm.Problem.from_pairs(group.X, group.Y, group.noise)
        return sm.estimate(problem, backend="daqp" if len(calls) < 3 else "highs")[0].theta

    register(sm.Backend("fickle", solve))
    [row] = run(ONE_CASE, tmp_path, backends=["fickle"], repeats=3)
    assert (row["status"], row["seconds"]) == ("wrong", None)


def test_a_broken_case_is_not_the_fault_of_the_backend(tmp_path):
    suite = Suite("broken", [Case("broken", lambda: Instance(1 / 0), 1, 1)])
    [row] = run(suite, tmp_path, backends=["daqp"])
    assert (row["status"], row["phase"]) == ("failed", "case")
    assert "ZeroDivisionError" in row["message"]
