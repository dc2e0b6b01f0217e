"""How the command starts and ends, also as a real process and as an installed wheel."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from cli_helpers import THETA, recording, run, save

import setmember as sm
from setmember.cli import main

ROOT = Path(__file__).parents[2]


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return save("log.csv", recording(60)), "--inputs", "u"


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--noise", "wide"], "--noise takes a bound"),
        (["--noise", "-1"], "empty"),
        (["--noise", "0"], "flat"),
        (["--noise", "inf"], "unbounded"),
        (["--noise", "1,2,3"], "dimension 3"),
        (["--noise", "W.json"], "W.json cannot be read"),
        (["--noise", "auto", "--lags", "15"], "too few samples"),
        (["--states", "y"], "no column 'y'"),
        (["--backend", "gurobi"], "daqp"),
        (["--validate", "1.5"], "between 0 and 1"),
        (["--validate", "0.001"], "holds out none"),
        (["--validate", "absent.csv"], "absent.csv cannot be read"),
        (["--plot", "log.csv"], "--plot takes a file that ends in"),
        (["--plot", "absent/fit.png"], "no folder absent"),
        (["."], "Is a directory"),
    ],
)
def test_bad_input_gets_one_line_and_code_2(log, arguments, message):
    result = run("fit", *log, "--noise", 0.1, *arguments, code=2)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert message in result.stderr


@pytest.mark.parametrize(
    ("fault", "code", "message"),
    [
        (None, 4, "faulty"),
        (RuntimeError("no licence"), 4, "no licence"),
        (KeyboardInterrupt(), 130, "Interrupted"),
    ],
)
def test_a_failing_backend_and_an_interrupt(log, fault, code, message):
    def solve(group):
        if fault is not None:
            raise fault
        return np.zeros((2, 3))

    class Plugin:
        @sm.hookimpl
        def setmember_backends(self):
            return [sm.Backend("faulty", solve)]

    sm.register(plugin := Plugin())
    try:
        result = run("fit", *log, "--noise", 0.1, "--backend", "faulty", code=code)
    finally:
        sm.unregister(plugin)
    assert message in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize("name", main.list_commands(None))
def test_every_listed_command_exists(name):
    assert f"\n  {name} " in run("--help").stdout
    assert "Usage:" in run(name, "--help").stdout


def test_help_loads_no_heavy_library():
    result = python("-X", "importtime", "-m", "setmember", "--help", check=True)
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"scipy", "pandas", "pyarrow", "matplotlib", "cvxpy", "jinja2"}


def test_a_console_without_greek_still_gets_the_result(log):
    save("log.csv", recording(60), "θ,ω,u")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    result = python("-m", "setmember", "fit", *log, "--noise", 0.1, env=environment, check=True)
    assert r"\u03b8, \u03c9" in result.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="forks a process that has loaded its libraries")
def test_an_exit_just_after_reading_keeps_its_code(log):
    # The exit races with the reader's threads, so it is tried many times on one core.
    program = f"""
import os, setmember.cli.fit, setmember.files
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
for _ in range(20):
    if not os.fork():
        setmember.cli.main(["fit", {str(log[0])!r}, "--noise", "1", "--mode", "absent"])
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""
    assert python("-c", program).stdout.split() == ["2"] * 20


def test_a_closed_pipe_ends_quietly():
    command = [sys.executable, "-m", "setmember", "simulate"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"x1,x2,x3,x4,mode\n"
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_built_wheel_fits_a_file_outside_the_checkout(log, tmp_path):
    pip, offline = ("-m", "pip", "--disable-pip-version-check"), ("--no-index", "--no-deps")
    python(*pip, "wheel", *offline, "--no-build-isolation", "-w", "dist", ROOT, check=True)
    (wheel,) = Path("dist").glob("*.whl")
    python(*pip, "install", *offline, "--no-compile", "--target", "site", wheel, check=True)
    # -S skips the .pth files that point at the checkout; the dependencies are still found.
    libraries = [
        str(tmp_path / "site"),
        sysconfig.get_path("purelib"),
        sysconfig.get_path("platlib"),
    ]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(libraries)}
    where = python("-S", "-c", "import setmember; print(setmember.__file__)", env=environment)
    assert Path(where.stdout.strip()).is_relative_to(tmp_path / "site")
    script = shutil.which("setmember", path=tmp_path / "site" / "bin")
    result = python("-S", script, "fit", *log, "--noise", 0.1, "--json", env=environment)
    assert result.returncode == 0, result.stderr
    np.testing.assert_allclose(json.loads(result.stdout)["modes"]["0"]["theta"], THETA, atol=0.05)
    assert python("-S", script, "fit", *log, "--noise", 0.01, env=environment).returncode == 3


def test_a_conflict_that_only_the_bounds_reveal_is_named_by_its_lines(log):
    usual = run("fit", *log, "--noise", "0.05", code=3).stderr
    assert "lines" in usual
    assert run("fit", *log, "--noise", "0.05", "--backend", "ols", "--json", code=3).stderr == usual
