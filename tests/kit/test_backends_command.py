"""`setmember backends`."""

import os
import re
import subprocess
import sys
from importlib.metadata import version

from click.testing import CliRunner

import setmember as sm
from setmember.cli import main


def run(*arguments):
    return CliRunner().invoke(main, ["backends", *arguments])


def test_the_list_gives_objectives_descriptions_and_versions():
    result = run()
    assert (result.exit_code, result.stderr) == (0, "")
    lines = {line.split()[0]: line for line in result.stdout.splitlines()[1:]}
    assert list(lines) == list(sm.available_backends())
    for name, backend in sm.available_backends().items():
        assert lines[name].split()[1] == backend.objective
        assert backend.description in lines[name]
    assert f"highspy {version('highspy')}" in lines["highs"]


def test_a_check_that_passes_shows_its_skips():
    result = run("--check", "ols")
    assert result.exit_code == 0
    assert re.search(r"skipped +prior: .*\n.*cannot honour a prior", result.stdout)
    assert re.search(r"'ols' conforms: \d+ passed, 4 skipped, 0 failed", result.stdout)


def test_a_check_that_fails_exits_4_with_the_rule_and_the_fault():
    class Plugin:
        @sm.hookimpl
        def setmember_backends(self):
            return [sm.Backend("boastful", sm.available_backends()["ols"].solve)]

    sm.register(Plugin(), "boasts")
    try:
        result = run("--check", "boastful")
    finally:
        sm.unregister("boasts")
    assert result.exit_code == 4
    assert re.search(r"FAILED +box: Returns the member.*\n.*outside the feasible", result.stdout)
    assert "'boastful' does not conform" in result.stderr


def test_an_unknown_name_exits_2():
    result = run("--check", "gurobi")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "no backend 'gurobi'" in result.stderr


def test_broken_plugins_and_missing_libraries_are_named_and_pytest_is_not_needed(tmp_path):
    (tmp_path / "pytest.py").write_text("raise ImportError('pytest is not installed')")
    (tmp_path / "broken.py").write_text("import no_such_library")
    (tmp_path / "lacking.py").write_text(
        "import setmember as sm\n"
        "setmember_backends = sm.hookimpl(lambda: [sm.Backend('lack', len, libraries=('gone',))])"
    )
    metadata = tmp_path / "strangers-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: strangers\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[setmember]\nbroken = broken\nlacking = lacking\n")
    listed, checked = (
        subprocess.run(
            [
                sys.executable,
                "-c",
                "from setmember.cli import main; main()",
                "backends",
                *arguments,
            ],
            env={**os.environ, "PYTHONPATH": str(tmp_path)},
            capture_output=True,
            text=True,
            check=True,
        )
        for arguments in ([], ["--check", "daqp"])
    )
    assert re.search(r"'broken' failed to load: .*no_such_library", listed.stderr)
    assert re.search(r"lack .*gone is not installed", listed.stdout)
    assert "'daqp' conforms" in checked.stdout
