"""Numbers, tables and paragraphs, as the terminal shows them."""

import math
import textwrap
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal

from setmember.arrays import Array

WIDTH = 100


def paragraph(text: str, indent: int = 0) -> list[str]:
    margin = " " * indent
    return textwrap.wrap(
        text,
        WIDTH,
        initial_indent=margin,
        subsequent_indent=margin + "  ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def interval(lower: float, value: float, upper: float) -> tuple[str, str, str]:
    """Rounded outward, with digits enough to show the width."""
    digits, size = 5, max(abs(lower), abs(upper))
    if 0 < upper - lower < math.inf:
        digits = min(max(digits, 3 + math.ceil(math.log10(size / (upper - lower)))), 17)
    ways = (lower, ROUND_FLOOR), (value, ROUND_HALF_EVEN), (upper, ROUND_CEILING)
    low, middle, high = (_rounded(float(number), digits, way) for number, way in ways)
    return low, middle, high


def _rounded(number: float, digits: int, way: str) -> str:
    if not math.isfinite(number) or not number:
        return f"{number + 0:g}"
    return f"{Context(digits, way).plus(Decimal(number)):g}"


def table(rows: Sequence[Sequence[str]], indent: int, left: int = 1) -> list[str]:
    """Aligned columns: the first `left` to the left, the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        " " * indent
        + "  ".join(
            cell.ljust(width) if k < left else cell.rjust(width)
            for k, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]


def matrix(
    title: str, values: Array, rows: list[str], columns: list[str], unit: float
) -> list[str]:
    """Labelled, exact to `unit` if eight decimals do that, in blocks that fit the page."""
    largest = float(abs(values).max())
    unit = min(unit, largest / 1000 or 1.0)
    plain = unit >= 1e-8 and largest < 1e8
    style = f"z.{max(math.ceil(-math.log10(unit)), 0)}f" if plain else "z.6g"
    cells = [[format(value, style) for value in row] for row in values]
    room = WIDTH - max(map(len, [title, *rows])) - 2
    step = max(room // (max(map(len, [*columns, *(c for row in cells for c in row)])) + 2), 1)
    lines = []
    for start in range(0, len(columns), step):
        part = slice(start, start + step)
        body = [[name, *row[part]] for name, row in zip(rows, cells, strict=True)]
        lines += ["", *table([[title, *columns[part]], *body], 2)]
    return lines
