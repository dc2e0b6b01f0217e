"""Finds the table in the rows of a text file or a sheet: its names and its first row."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from setmember.files.spelling import PADDING, is_blank, is_number, is_quantity, proven_mark
from setmember.model.errors import InputError
from setmember.model.pairs import MOST_REGRESSORS

HEAD_ROWS = 600
"""The header is looked for in so many rows."""
COMMENT = re.compile(r"#(?![A-Z/0]+[!?]?$)|%|//")
_UNIT = re.compile(
    r"[(\[].*|.*[/°%^].*|[kMmµun]?(?:[smgVAWNJKCF]|Hz|Pa|bar)|(?i:sec|min|deg.?|rad|rpm|units?|volts?)"
)


class Row(NamedTuple):
    line: int
    cells: list[str]


class Outline(NamedTuple):
    names: list[str]
    first_line: int
    numeric: list[int]
    mark: str | None


def outline(head: list[Row], path: str, delimiter: str | None = None) -> Outline | None:
    """What the first rows tell of the table; None if they hold no numbers."""
    if (width := max((len(row.cells) for row in head[-2:]), default=0)) > MOST_REGRESSORS:
        raise InputError(
            f"{path} has {width:,} columns and the limit is {MOST_REGRESSORS:,}; "
            "is there a row per sample?"
        )
    rows = [Row(line, [cell.strip(PADDING) for cell in cells]) for line, cells in head]
    rows = [row for row in rows if any(row.cells)]
    body = [row for row in rows if any(map(is_number, row.cells))]
    body = [row for row in body if not COMMENT.match(row.cells[0])] or body
    if not body:
        return None
    # The later rows are typical even below a long preamble of settings.
    typical = [row.cells for row in body[-max(len(body) // 4, 8) :]]
    usual = Counter(map(len, reversed(typical))).most_common(1)[0][0]
    columns = zip(*(cells for cells in typical if len(cells) == usual), strict=True)
    numeric = [k for k, cells in enumerate(columns) if _mostly_numbers(cells)]
    if not numeric:
        return None

    def count(row: Row) -> tuple[int, int]:
        """The row's numbers and words in the columns of numbers."""
        cells = [row.cells[k] for k in numeric if k < len(row.cells)]
        numbers = sum(map(is_quantity, cells))
        return numbers, sum(not is_blank(cell) for cell in cells) - numbers

    def is_data(row: Row) -> bool:
        numbers, words = count(row)
        return len(row.cells) > numeric[-1] and numbers > 0 and not words

    # A setting padded with empty cells looks like a sample with gaps, but the names come after it.
    full = next((row for row in body if count(row) == (len(numeric), 0)), body[0])
    worded = [row.line for row in rows if row.line < full.line and count(row) == (0, len(numeric))]
    settings = {
        row.line for row in body if row.line < max(worded, default=0) and count(row)[0] == 1
    }
    first = next((row for row in body if is_data(row) and row.line not in settings), body[0])
    if _counts_columns(first, [row for row in body if row.line > first.line], numeric):
        first = next(row for row in body if row.line > first.line)
        names = [""] * usual
    else:
        above = [row for row in rows if row.line < first.line]
        header = _header(above, numeric, usual, delimiter)
        if header is None and above and delimiter not in (None, " "):
            _refuse_narrow_header(above[-1], usual, path)
        names = [" ".join(name.split()) for name in header.cells] if header else []
        # A faulty row of numbers below the header is data, so that its fault is reported.
        below = (row for row in body if header and header.line < row.line < first.line)
        if header is None and above and above[-1].line == first.line - 1:
            below = (row for row in above[-1:] if len(row.cells) == usual and _has_decimals(row))
        first = next((row for row in below if count(row)[0] >= max(count(row)[1], 1)), first)
    cells = [cell for row in body if row.line >= first.line for cell in row.cells[:50]]
    mark = proven_mark(cells)
    return Outline(names + [""] * (usual - len(names)), first.line, numeric, mark)


def _mostly_numbers(cells: Iterable[str]) -> bool:
    filled = [cell for cell in cells if not is_blank(cell)]
    return 2 * sum(map(is_quantity, filled)) >= max(len(filled), 1)


def _has_decimals(row: Row) -> bool:
    """A name may be a whole number, but hardly 0.25."""
    commented = COMMENT.match(row.cells[0])
    return not commented and any(is_number(cell) and not cell.isdigit() for cell in row.cells)


def _counts_columns(first: Row, rest: list[Row], numeric: list[int]) -> bool:
    """Whether `first` is the header 0, 1, 2, … that pandas gives to unnamed columns."""
    cells = [cell for cell in first.cells if cell]
    if not rest or cells != [str(k) for k in range(len(cells))]:
        return False
    if not first.cells[0] and numeric[0] == 0:
        return True
    whole = all(cell.lstrip("-").isdigit() for row in rest for cell in row.cells if cell)
    # With two columns, 0, 1 is as likely to be the time 0 and a start at 1.
    return not whole and (len(cells) > 2 or any(row.cells[0].startswith("-") for row in rest))


def _header(above: list[Row], numeric: list[int], usual: int, delimiter: str | None) -> Row | None:
    """Of the rows that name most columns, the last that is not a row of units."""
    best: Row | None = None
    best_rank = (0, False)
    for line, cells in above:
        commented = bool(COMMENT.match(cells[0]))
        if commented and (bare := cells[0].lstrip("#%/ ")):
            cells = [bare, *cells[1:]]
        elif commented and len(cells) > usual:
            cells = cells[1:]
        exact = commented or delimiter == " "
        if len(cells) <= numeric[-1] or (exact and len(cells) != usual):
            continue
        named = [cells[k] for k in numeric if cells[k]]
        numbers = all(map(is_number, named)) or _has_decimals(Row(line, named))
        if 2 * len(named) < len(numeric) or numbers:
            continue
        rank = sum(not is_number(name) for name in named), not commented
        units = 2 * sum(map(_is_unit, named)) >= len(named) or 2 * len(set(named)) <= len(named)
        if best is None or (not units and rank >= best_rank):
            best, best_rank = Row(line, cells), rank
    return best


def _is_unit(cell: str) -> bool:
    # "speed (m/s)" is a name.
    return bool(_UNIT.fullmatch(cell)) and not re.match(r".+[ (\[]", cell.lstrip("(["))


def _refuse_narrow_header(row: Row, usual: int, path: str) -> None:
    named = all(cell and not is_number(cell) for cell in row.cells)
    if named and 1 < len(row.cells) < usual and not COMMENT.match(row.cells[0]):
        raise InputError(
            f"{path}, line {row.line}: the header has {len(row.cells)} names, but the rows have "
            f"{usual} cells; name every column, and with decimal commas separate cells by ';'."
        )
