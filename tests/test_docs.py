"""The manual's code runs: each page's ```python blocks, in order, in a process of their own.

A block that is a whole plugin file runs like any other, and later blocks use what it defines. A
block that needs a cluster must start its own. Code that cannot run by itself, such as the test file
of a package that is not installed, is fenced as ```py, and must at least compile.
"""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^ *```(\w*)[^\n]*\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def script(page, language):
    """The page with all but this language's blocks blanked, so that errors give its own lines."""
    text, code = page.read_text(encoding="utf-8"), ""
    for block in FENCED.finditer(text):
        if block[1] == language:
            code += "\n" * (text.count("\n", 0, block.start(2)) - code.count("\n"))
            code += textwrap.dedent(block[2])
    return code


def run(page, folder):
    # As in a notebook, there is no main file for a worker process to import and run again.
    program = "exec(compile(__import__('sys').stdin.read(), __import__('sys').argv.pop(), 'exec'))"
    return subprocess.run(
        [sys.executable, "-X", "utf8", "-W", "error::RuntimeWarning", "-c", program, str(page)],
        input=script(page, "python"),
        cwd=folder,
        env={**os.environ, "MPLBACKEND": "agg"},
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        check=False,
    )


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if script(page, language)]


@pytest.mark.parametrize("page", pages_with("python"))
def test_the_page_runs(page, tmp_path):
    done = run(page, tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", pages_with("py"))
def test_listings_compile(page):
    compile(script(page, "py"), page, "exec")


def test_blocks_share_their_names_and_a_failure_gives_the_line_of_the_page(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "```python\nx = 1\n```\n```sh\nls -l\n```\n- Item:\n  ```python\n  assert x == 2\n  ```\n"
    )
    done = run(page, tmp_path)
    assert done.returncode == 1
    assert 'page.md", line 9' in done.stderr
    assert "AssertionError" in done.stderr
