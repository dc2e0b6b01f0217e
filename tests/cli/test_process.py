"""The command under Ctrl-C, a full disk and a console that is missing or has few letters."""

import os
import subprocess
import sys

import pytest
from cli_helpers import run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a shell and /dev/full")


def python(program, **options):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, **options)


@pytest.mark.parametrize("module", ["click", "numpy", "datetime"])
def test_ctrl_c_during_an_import_is_no_traceback(module):
    result = python(f"""
import runpy, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
class Keyboard:
    def find_spec(self, name, *_):
        if name == {module!r}:
            signal.raise_signal(signal.SIGINT)
sys.meta_path.insert(0, Keyboard())
sys.argv[1:] = ["simulate"]
runpy.run_module("setmember", run_name="__main__")
""")
    assert (result.returncode, result.stderr.strip()) == (130, b"Interrupted.")


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        ("simulate --steps 5 >&-", 0, ""),
        ("simulate --steps 5 > /dev/full", 2, "Error: No space left on device."),
        ("--help > /dev/full", 2, "Error: No space left on device."),
        ("simulate --out old.csv", 2, "Error: old.csv: File too large."),
    ],
)
def test_output_that_cannot_be_written(tmp_path, words, code, message):
    (old := tmp_path / "old.csv").write_text("whole")
    command = f'ulimit -f 8; "{sys.executable}" -B -m setmember {words}'
    result = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr.strip()) == (code, message)
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "whole")


def test_paper_keeps_a_users_own_figure(tmp_path):
    (own := tmp_path / "figure1.png").write_text("mine")
    assert "did not write" in run("paper", "--out", tmp_path, code=2).stderr
    assert (list(tmp_path.iterdir()), own.read_text()) == ([own], "mine")


def test_too_many_steps_are_refused():
    assert "the limit is 100,000,000" in run("simulate", "--steps", 10**8, code=2).stderr


def test_results_and_errors_print_on_a_windows_code_page():
    program = """
import setmember as sm
fit = sm.estimate(sm.Problem.from_pairs([1, 2], [1, 2], sm.Box(1)))
print(fit, fit[0], fit[0].set, fit.problem, sm.OnlineEstimator(1, 1, sm.Box(1)))
print(sm.InconsistentData("ω", [0], 2))
"""
    result = python(program, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, check=True)
    assert "Theta is 1×1" in result.stdout.decode("cp1252")
    assert rb"No Theta fits mode '\u03c9'" in result.stdout
