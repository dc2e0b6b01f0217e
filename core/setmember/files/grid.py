"""Finds the table in the rows of a text file or a sheet: its header, its body and its end."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from setmember.arrays import Array
from setmember.files import spelling
from setmember.files.spelling import PADDING, is_blank, is_number, is_quantity
from setmember.files.table import Table
from setmember.model.errors import InputError

HEAD_ROWS = 600
"""The header is looked for in so many rows."""
COMMENT = re.compile(r"#(?![A-Z/0]+[!?]?$)|%|//")
_SUMMARY = re.compile(r"(?i)(grand )?(totals?|sum|summe|mean|average|avg|median|std|min|max):?")
_BLOCK = 20_000


class Row(NamedTuple):
    line: int
    cells: list[str]


class Outline(NamedTuple):
    names: list[str]
    first_line: int
    usual: int
    """How many cells most rows have."""
    numeric: list[int]
    mark: str | None


def outline(head: list[Row], path: str, delimiter: str | None = None) -> Outline | None:
    """What the first rows tell of the table; None if they hold no numbers."""
    rows = [Row(line, [cell.strip(PADDING) for cell in cells]) for line, cells in head]
    rows = [row for row in rows if any(row.cells)]
    body = [row for row in rows if any(map(is_number, row.cells))]
    body = [row for row in body if not COMMENT.match(row.cells[0])] or body
    if not body:
        return None
    # The later rows are typical even below a long preamble of settings.
    typical = [row.cells for row in body[len(body) // 2 if len(body) > 8 else 0 :]]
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

    first = next((row for row in body if is_data(row)), body[0])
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
        first = next((row for row in below if count(row)[0] >= max(count(row)[1], 1)), first)
    cells = [cell for row in body if row.line >= first.line for cell in row.cells[:50]]
    mark = spelling.proven_mark(spelling.text_column(cells))
    return Outline(names + [""] * (usual - len(names)), first.line, usual, numeric, mark)


def _mostly_numbers(cells: Iterable[str]) -> bool:
    filled = [cell for cell in cells if not is_blank(cell)]
    return 2 * sum(map(is_quantity, filled)) >= max(len(filled), 1)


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
    """Of the rows that name most columns, the first: titles are narrower, and units come after."""
    best: Row | None = None
    best_rank, previous = (0, False), 0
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
        if 2 * len(named) < len(numeric) or all(map(is_number, named)):
            continue
        rank = sum(not is_number(name) for name in named), not commented
        units = all(name[0] in "([" for name in named)
        follows = line == previous + 1 and usual > 1
        if best is None or (
            not units and (rank > best_rank or (rank == best_rank and not follows))
        ):
            best, best_rank = Row(line, cells), rank
        previous = line
    return best


def _refuse_narrow_header(row: Row, usual: int, path: str) -> None:
    named = all(cell and not is_number(cell) for cell in row.cells)
    if named and 1 < len(row.cells) < usual and not COMMENT.match(row.cells[0]):
        raise InputError(
            f"{path}, line {row.line}: the header has {len(row.cells)} names, but the rows have "
            f"{usual} cells; name every column, and with decimal commas separate cells by ';'."
        )


def gather(rows: Iterable[Row], shape: Outline, path: str) -> tuple[list[Any], Array]:
    """The body's columns as text, and the line of each row, from rows of any length."""
    width, lines = len(shape.names), []
    block: list[list[str]] = []
    chunks: list[list[Any]] = [[] for _ in range(width)]

    def flush() -> None:
        for chunk, cells in zip(chunks, zip(*block, strict=True), strict=False):
            chunk.append(pa.array(cells, pa.string()))
        block.clear()

    for line, cells in rows:
        if line < shape.first_line or not "".join(cells).strip(PADDING):
            continue
        if len(cells) != width:
            start = cells[0].strip(PADDING)
            if COMMENT.match(start) and len(cells) != shape.usual:
                continue
            extra = [cell.strip(PADDING) for cell in cells[width:] if cell.strip(PADDING)]
            if len(cells) <= shape.numeric[-1] or (extra and not any(map(is_number, cells))):
                # There is no telling which cell was lost, so the row counts as missing.
                cells = ["nan"] * width
            elif extra and not COMMENT.match(extra[0]):
                raise InputError(
                    f"{path}, line {line}: there are {len(cells)} cells, but the table has "
                    f"{width} columns."
                )
            cells = (cells + [""] * width)[:width]
        lines.append(line)
        block.append(cells)
        if len(block) == _BLOCK:
            flush()
    flush()
    return [pa.chunked_array(chunk, pa.string()) for chunk in chunks], np.array(lines, dtype=int)


def tidy_table(path: str, shape: Outline, columns: list[Any], lines: Array, **known: Any) -> Table:
    """The body less its empty rows, comments and footer."""
    columns = [pc.utf8_trim(cells, PADDING) for cells in columns]
    keep = reduce(np.logical_or, (pc.binary_length(cells).to_numpy() > 0 for cells in columns))
    starts = reduce(np.logical_or, (pc.starts_with(columns[0], s).to_numpy() for s in "#%/"))
    remarks = np.flatnonzero(starts)
    if 2 * len(remarks) < len(lines):
        struck = np.zeros(len(lines), dtype=bool)
        for row in remarks.tolist():
            start, *others = (cells[row].as_py() for cells in columns)
            if COMMENT.match(start):
                # A sample that was commented out still parts its neighbours.
                keep[row] = struck[row] = any(map(is_number, [start.lstrip("#%/ "), *others]))
        if struck.any():
            columns = [pc.if_else(struck, "", cells) for cells in columns]
    notes = []
    for row in np.flatnonzero(keep)[:0:-1]:
        cells = [column[int(row)].as_py() for column in columns]
        label = next(filter(None, cells), "")
        summary = _SUMMARY.fullmatch(label) and not any(
            pc.sum(pc.equal(column, label)).as_py() > 1 for column in columns
        )
        if summary:
            notes.append(f"{path}: {known['unit']} {lines[row]} is a summary and is left out.")
        elif any(map(is_quantity, cells)):
            break
        keep[row] = False
    if not keep.all():
        columns, lines = [cells.filter(keep) for cells in columns], lines[keep]
    return Table(path, shape.names, columns, lines, mark=shape.mark, notes=notes, **known)
