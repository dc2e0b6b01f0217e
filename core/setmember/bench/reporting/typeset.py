"""Tables as plain text, Markdown, LaTeX and CSV. In each, a name or a message stays text."""

import csv
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unicodedata import east_asian_width

from setmember.bench.reporting.tables import Table
from setmember.bench.results import FIELDS, Row
from setmember.model.text import printable

_WORDY = ("backend", "case", "other outcomes")
"""Columns that are set flush left."""
_CHARACTERS_ON_A_PAGE = 90
_LATEX = {
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    **{letter: f"{{{letter}}}" for letter in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "×": r"$\times$",
    "µ": r"$\mu$",
    "‡": r"$\ddagger$",
    "–": "--",
}


def plain_text(table: Table) -> str:
    texts = _texts(table)
    widths = [max(map(_columns_filled, column)) for column in zip(*texts, strict=True)]

    def padded(text: str, head: str, width: int) -> str:
        gap = " " * (width - _columns_filled(text))
        return text + gap if head in _WORDY else gap + text

    lines = ["  ".join(map(padded, line, table.heads, widths)).rstrip() for line in texts]
    return "\n".join([printable(table.title), *lines])


def markdown(table: Table) -> str:
    heads, *lines = [list(map(markdown_text, line)) for line in _texts(table)]
    rule = ["---" if head in _WORDY else "--:" for head in table.heads]
    body = "\n".join(f"| {' | '.join(line)} |" for line in (heads, rule, *lines))
    return f"**{markdown_text(table.title)}**\n\n{body}\n"


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", printable(text))


def latex(table: Table) -> str:
    """Floats for the booktabs package. A wide table is cut into several that fit a page."""
    floats = []
    for part in _narrow_parts(table):
        heads, *lines = [" & ".join(map(_latex_text, line)) + r" \\" for line in _texts(part)]
        sides = "".join("l" if head in _WORDY else "r" for head in part.heads)
        floats += [
            r"\begin{table}\centering\footnotesize",
            rf"\caption{{{_latex_text(printable(part.title))}}}",
            *(rf"\begin{{tabular}}{{{sides}}}", r"\toprule", heads, r"\midrule", *lines),
            *(r"\bottomrule", r"\end{tabular}", r"\end{table}", ""),
        ]
    return "\n".join(floats)


def _narrow_parts(table: Table) -> Iterator[Table]:
    """Intervals make a ranking's columns wide, so the limit is on the characters in a line."""
    texts = _texts(table)
    first, *widths = [max(map(len, column)) + 2 for column in zip(*texts, strict=True)]
    heads: list[str] = []
    filled = first
    for head, width in zip(table.heads[1:], widths, strict=True):
        if heads and filled + width > _CHARACTERS_ON_A_PAGE:
            yield table.only(*heads)
            heads, filled = [], first
        heads.append(head)
        filled += width
    yield table.only(*heads)


def _latex_text(text: str) -> str:
    return "".join(_LATEX.get(letter, letter) for letter in text)


def _texts(table: Table) -> list[list[str]]:
    lines = [table.heads, *([cell.text for cell in line] for line in table.lines)]
    return [list(map(printable, line)) for line in lines]


def _columns_filled(text: str) -> int:
    return sum(1 + (east_asian_width(letter) in ("W", "F")) for letter in text)


def write_csv(rows: list[Row], path: Path) -> None:
    columns = [name for name in FIELDS if name not in ("theta", "deviation")]
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([_csv_cell(row[name]) for name in columns] for row in rows)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, dict):
        return json.dumps(value)
    # A spreadsheet would run such text as a formula.
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
