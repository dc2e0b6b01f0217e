"""examples/setmember-piqp, really installed and found by its entry point."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from setmember.testing import checks_for

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "setmember-piqp"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Runs a fresh interpreter that sees the installed plugin, but not its source."""
    folder = tmp_path_factory.mktemp("piqp")

    def run(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(folder / "site")}
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    run("-m", "pip", "install", *offline, "--target", "site", EXAMPLE)
    shutil.copytree(EXAMPLE / "tests", folder / "tests")
    return run


def test_it_is_listed(python):
    listing = python("-c", "from setmember.cli import main; main()", "backends")
    assert re.search(r"^piqp +least-squares .*\(piqp \d", listing, re.MULTILINE)


def test_its_own_two_line_test_passes_every_check(python):
    summary = python("-m", "pytest", "-q", "tests").splitlines()[-1]
    assert summary.startswith(f"{len(checks_for('daqp'))} passed in")


def test_the_tutorial_shows_the_example_as_it_is():
    page = (ROOT / "docs" / "backends.md").read_text(encoding="utf-8")
    for name in ("setmember_piqp.py", "pyproject.toml", "tests/test_piqp.py"):
        assert (EXAMPLE / name).read_text(encoding="utf-8") in page
