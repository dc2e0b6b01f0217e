"""Each example runs by itself, and its own assertions hold."""

import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("example", sorted(FOLDER.glob("*.py")), ids=lambda path: path.name)
def test_the_example_runs_and_is_listed(example, tmp_path):
    command = [sys.executable, "-X", "utf8", "-W", "error::RuntimeWarning", example]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=300, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert not list(tmp_path.iterdir())
    assert f"({example.name})" in (FOLDER / "README.md").read_text(encoding="utf-8")
