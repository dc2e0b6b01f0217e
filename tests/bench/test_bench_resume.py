"""A rerun does what is missing or changed, and nothing else."""

import importlib.util
import subprocess
import sys
import threading
from collections import deque
from dataclasses import replace
from functools import partial

import bench_plugins
import numpy as np
import pandas as pd
import pytest
from bench_plugins import install, lines

import setmember as sm
from setmember.bench import Suite, Variant, family_case, read_results, run
from setmember.bench.results import ResultLog
from setmember.bench.running.fingerprint import digest

SUITE = Suite("two", [family_case("stable", n=n) for n in (50, 100)])
PLUGIN = """
import setmember as sm

def solve(qp):
    from my_helper import answer
    return answer(qp)

@sm.hookimpl
def setmember_backends():
    return [sm.Backend.from_qp("mine", lambda qp: solve(qp))]
"""


def added(folder, suite=SUITE, **settings):
    before = len(lines(folder))
    run(suite, folder, **{"backends": ["daqp"], "repeats": 1, **settings})
    return [row["status"] for row in lines(folder)[before:]]


def test_a_change_of_code_or_version_reruns_that_backend_alone(tmp_path):
    (tmp_path / "my_plugin.py").write_text(PLUGIN)
    helper = tmp_path / "my_helper.py"
    helper.write_text("def answer(qp):\n    return None\n")
    environment = install(tmp_path, "my_plugin")
    script = (
        "from setmember.bench import run; "
        "run('smoke', '.', backends=['mine', 'ols'], cases=['stable-box-uniform-d4-n100'])"
    )

    def rerun():
        before = len(lines(tmp_path))
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
        return [(row["backend"], row["status"]) for row in lines(tmp_path)[before:]]

    assert rerun() == [("mine", "wrong"), ("ols", "solved")]
    assert rerun() == []
    helper.write_text("from bench_plugins import honest as answer\n")
    assert rerun() == [("mine", "solved")]
    metadata = tmp_path / "my_plugin-1.0.dist-info" / "METADATA"
    metadata.write_text(metadata.read_text().replace("1.0", "1.1"))
    assert rerun() == [("mine", "solved")]
    assert [row["versions"].get("my_plugin") for row in read_results(tmp_path)] == ["1.1", None]


def test_a_timeout_is_kept_until_the_limit_grows(tmp_path):
    assert added(tmp_path, timeout=1e-6) == ["timeout", "skipped"]
    assert added(tmp_path, timeout=1e-6) == []
    assert added(tmp_path, timeout=1e-6, retry=True) == ["timeout", "skipped"]
    assert added(tmp_path, timeout=60) == ["solved", "solved"]
    assert added(tmp_path, timeout=90, retry=True) == []


def test_a_trial_at_another_tolerance_hides_no_other_result(tmp_path):
    added(tmp_path, backends=["daqp", "ols"])
    assert added(tmp_path, tolerance=1e-5) == ["solved", "solved"]
    assert [row["tolerance"] for row in read_results(tmp_path)] == [1e-8] * 4 + [1e-5] * 2
    assert added(tmp_path, tolerance=[1e-8, 1e-5]) == []
    assert len(read_results(tmp_path, 1e-8)) == 4
    with pytest.raises(sm.InputError, match=r"no results at tolerance 0\.001"):
        read_results(tmp_path, 1e-3)


def test_options_reach_the_backend_and_changing_them_reruns(tmp_path):
    def variant(limit):
        return {"backends": ["v"], "variants": [Variant("v", "daqp:plain", {"iter_limit": limit})]}

    assert added(tmp_path, **variant(1)) == ["failed", "failed"]
    assert added(tmp_path, **variant(1)) == []
    assert added(tmp_path, **variant(1000)) == ["solved", "solved"]
    assert lines(tmp_path)[-1]["options"] == {"iter_limit": 1000}


def test_a_notebook_backend_runs_and_reruns_when_it_is_edited(tmp_path, register):
    def define(answer):
        cell = {"__name__": "__main__", "honest": bench_plugins.honest}
        exec(f"def helper(qp): return {answer}\ndef solve(qp): return helper(qp)", cell)
        register(sm.Backend.from_qp("cell", cell["solve"]))
        return added(tmp_path, backends=["cell"])

    assert define("None") == ["wrong", "wrong"]
    assert define("None") == []
    assert define("honest(qp)") == ["solved", "solved"]


def test_a_module_that_workers_cannot_import_travels_with_the_trial(tmp_path, monkeypatch):
    (tmp_path / "stray.py").write_text(
        PLUGIN.replace("my_helper import", "bench_plugins import honest as").replace(
            "lambda qp: solve(qp)", "solve"
        )
    )
    specification = importlib.util.spec_from_file_location("stray", tmp_path / "stray.py")
    module = importlib.util.module_from_spec(specification)
    monkeypatch.setitem(sys.modules, "stray", module)
    specification.loader.exec_module(module)
    sm.register(module)
    try:
        assert added(tmp_path, backends=["mine"]) == ["solved", "solved"]
    finally:
        sm.unregister(module)


def test_a_backend_that_cannot_travel_is_refused_before_anything_runs(tmp_path, register):
    lock = threading.Lock()
    register(sm.Backend("locked", lambda group: lock))
    with pytest.raises(sm.InputError, match="'locked' cannot be sent to a worker"):
        added(tmp_path, backends=["daqp", "locked"])
    assert lines(tmp_path) == []


@pytest.mark.parametrize("content", ["my notes", '{"mine": 1', '{"format": 3}\n', "{\n{}\n"])
def test_a_file_that_is_not_ours_is_refused_and_left_alone(tmp_path, content):
    (tmp_path / "results.jsonl").write_text(content)
    with pytest.raises(sm.InputError, match="Line 1 of"):
        run(SUITE, tmp_path, backends=["daqp"])
    assert (tmp_path / "results.jsonl").read_text() == content


def test_a_whole_last_line_without_its_newline_is_kept(tmp_path):
    log = ResultLog(tmp_path)
    log.append({"case": "first"})
    with pytest.raises(sm.InputError, match="Another run is writing"):
        ResultLog(tmp_path)
    log.close()
    path = tmp_path / "results.jsonl"
    path.write_text(path.read_text().rstrip())
    log = ResultLog(tmp_path)
    log.append({"case": "second", "violation": float("inf")})
    log.close()
    assert [(r["case"], r["violation"]) for r in lines(tmp_path)] == [
        ("first", None),
        ("second", None),
    ]


@pytest.mark.parametrize(
    "make",
    [
        lambda k: pd.DataFrame({"x": [0.5, k]}),
        lambda k: pd.Series([f"mode {k}"]),
        lambda k: np.array([f"mode {k}"], dtype=object),
        lambda k: np.ma.masked_equal([1, 2], k),
        lambda k: {"a", k},
        lambda k: deque([k]),
        range,
        np.random.default_rng,
    ],
)
def test_data_that_a_case_has_captured_count_as_its_definition(make):
    first, again, changed = (digest(partial(print, make(k))) for k in (1, 1, 2))
    assert first == again != changed


@pytest.mark.parametrize(
    "cell",
    [
        "class S:\n def go(self): return {}\ndef solve(): return S().go()",
        "class B:\n k = {}\nclass S(B): pass\nsolve = S()",
        "class S:\n @staticmethod\n def go(): return {}\ndef solve(): return S.go()",
        "k = {}\ndef solve(): return sum(k for _ in 'a')",
        "import functools\n@functools.cache\ndef f(): return {}\ndef solve(): return f()",
    ],
)
def test_an_edit_anywhere_in_notebook_code_counts_but_its_cell_does_not(cell):
    def defined(value, place):
        names = {"__name__": "__main__"}
        exec(compile(cell.format(value), place, "exec"), names)
        return digest(names["solve"])

    assert defined(1, "<1>") == defined(1, "<2>") != defined(2, "<1>")


def test_a_script_is_told_apart_by_its_arguments_and_survives_a_broken_import(tmp_path):
    (tmp_path / "unfinished.py").write_text("def (")
    (tmp_path / "script.py").write_text(
        "import sys\nfrom setmember.bench.running.fingerprint import digest\nBIAS = sys.argv[1]\n"
        "def later(): import unfinished\ndef solve(): return BIAS\nprint(digest(solve))"
    )
    command = [sys.executable, tmp_path / "script.py"]
    first, again, changed = (subprocess.check_output([*command, bias]) for bias in "112")
    assert first == again != changed


def test_the_report_follows_a_case_back_to_an_earlier_definition(tmp_path):
    def suite(seed):
        return Suite("one", [replace(family_case("stable", n=50, seed=seed), name="case")])

    added(tmp_path, suite(0), backends=["ols"])
    added(tmp_path, suite(1), backends=["daqp"])
    kept = run(suite(0), tmp_path, backends=["ols"], repeats=1)
    assert read_results(tmp_path) == kept == lines(tmp_path)[:1]
    assert added(tmp_path, suite(0), backends=["ols"]) == []
