"""The manual's code runs: each page's ```python blocks, in order, in a process of their own.

A block that is a whole plugin file runs like any other, and later blocks use what it defines. A
block that needs a cluster must start its own. Code that cannot run by itself, such as the test file
of a package that is not installed, is fenced as ```py, and must at least compile.

Its links lead somewhere, and its references leave no public name or option out.
"""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import click
import pytest

from setmember import public
from setmember.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^ *```(\w*)[^\n]*\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
LINKING = [*PAGES, ROOT / "CHANGELOG.md", ROOT / "examples" / "README.md"]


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


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", LINKING, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_reach_their_files_and_headings(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def quoted_words(*names):
    """The words that these pages set as code."""
    code = re.findall(r"`([^`]+)`", "".join(prose(ROOT / "docs" / name) for name in names))
    return set(re.findall(r"[-\w]+", " ".join(code)))


def test_the_reference_has_every_public_name():
    assert set(public.__all__) - quoted_words("python.md") == set()


def test_the_references_have_every_command_and_option():
    context = click.Context(main)
    wanted = set(main.list_commands(context))
    for name in main.list_commands(context):
        for parameter in main.get_command(context, name).params:
            wanted.update(flag for flag in parameter.opts if flag.startswith("--"))
    assert wanted - quoted_words("command-line.md", "benchmarking.md") == set()
