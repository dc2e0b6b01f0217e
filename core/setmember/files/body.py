"""Turns the rows below the header into columns, less empty rows, comments and the footer."""

import re
from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from setmember.arrays import Array
from setmember.files.outline import Outline
from setmember.files.spelling import (
    COMMENT,
    PADDING,
    Row,
    is_blank,
    is_label,
    is_number,
    is_quantity,
    to_array,
)
from setmember.files.table import Table
from setmember.model.errors import InputError

_SUMMARY = re.compile(
    r"(?i)(grand )?(total|summe|sum|mean|mittelwert|average|avg|median|min(imum)?|max(imum)?|count"
    r"|range|rms|var(iance)?|std?|standard)s?\.? ?(values?|dev(iation)?)?[.:]?"
)
_TAIL_ROWS = 24
_BLOCK = 20_000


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
            if COMMENT.match(cells[0].strip(PADDING)):
                if not _struck_out(cells):
                    continue
                cells = [""]
            extra = [cell.strip(PADDING) for cell in cells[width:] if cell.strip(PADDING)]
            numbers = any(is_number(cell.strip(PADDING)) for cell in cells)
            if len(cells) <= shape.numeric[-1] or not numbers:
                # There is no telling which cell was lost, so the row counts as missing.
                cells = ["nan"] * width
            elif extra and not _is_remark(cells, width, shape):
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


def _is_remark(cells: list[str], width: int, shape: Outline) -> bool:
    """Whether the cells beyond the table's width are a comment, a setting beside the table, or the
    rest of a remark with a separator in it. Otherwise a number may have been split."""
    last, *extra = (cell.strip(PADDING) for cell in cells[width - 1 :])
    first = next(filter(None, extra))
    remark = width - 1 > shape.numeric[-1] and is_label(last)
    return bool(COMMENT.match(first)) or remark or (not extra[0] and is_label(first))


def _struck_out(comment: list[str]) -> bool:
    """Whether the comment was a sample, which still parts its neighbours."""
    cells = [cell for cell in (cell.strip(PADDING + "#%/") for cell in comment) if cell]
    return any(map(is_number, cells[:1])) or 2 * sum(map(is_number, cells)) > len(cells)


def tidy_table(path: str, shape: Outline, columns: list[Any], lines: Array, **known: Any) -> Table:
    """The body less its empty rows, comments and footer. A column holds text or doubles."""
    columns = [pc.utf8_trim(cells, PADDING) if _is_text(cells) else cells for cells in columns]
    keep = np.ones(len(lines), dtype=bool)
    if all(_is_text(cells) or cells.null_count for cells in columns):
        keep = reduce(np.logical_or, map(_filled, columns))
    if len(comments := _comments(columns[0])):
        keep[comments] = [_struck_out(_cells(columns, row)) for row in comments]
        blanked = np.isin(np.arange(len(lines)), comments)
        columns = [pc.if_else(blanked, "" if _is_text(cells) else None, cells) for cells in columns]
    notes, filled = list(shape.notes), np.flatnonzero(keep)
    # The last rows may stand apart, below the one empty row that the end of the file has.
    tail = filled[-_TAIL_ROWS:]
    apart = tail[1:][np.diff(lines[tail]) > 1]
    footer = apart[0] if len(apart) == 1 else len(lines)
    for row in filled[:0:-1]:
        cells = _cells(columns, row)
        if any(map(is_quantity, cells)) and _is_summary(cells, columns, row >= footer):
            notes.append(f"{path}: {known['unit']} {lines[row]} is a summary and is left out.")
        elif any(map(is_quantity, cells)):
            break
        keep[row] = False
    if not keep.all():
        columns, lines = [cells.filter(keep) for cells in columns], lines[keep]
    columns = [cells if _is_text(cells) else to_array(cells) for cells in columns]
    return Table(path, shape.names, columns, lines, mark=shape.mark, notes=notes, **known)


def _is_text(cells: Any) -> bool:
    return bool(pa.types.is_string(cells.type))


def _filled(cells: Any) -> Array:
    flags: Array = (pc.not_equal(cells, "") if _is_text(cells) else cells.is_valid()).to_numpy()
    return flags


def _cells(columns: list[Any], row: Any) -> list[str]:
    values = (cells[int(row)].as_py() for cells in columns)
    return ["" if value is None else str(value) for value in values]


def _comments(first: Any) -> list[int]:
    """The rows that start with a comment sign, unless most do, as labels such as #12 would."""
    if not _is_text(first):
        return []
    signed = np.flatnonzero(pc.match_substring_regex(first, "^[#%/]").to_numpy()).tolist()
    if 2 * len(signed) >= len(first):
        return []
    return [row for row in signed if COMMENT.match(first[row].as_py())]


def _is_summary(row: list[str], columns: list[Any], apart: bool) -> bool:
    """Whether the row has a label such as Total, or stands apart and starts with any word. A label
    that recurs is a mode or a remark."""
    labels = [cell for cell in row if _SUMMARY.fullmatch(cell)]
    if apart and re.fullmatch(r"[^\W\d]\D*", row[0]) and not is_blank(row[0]):
        labels.append(row[0])
    texts = list(filter(_is_text, columns))
    return any(sum(pc.sum(pc.equal(t, label)).as_py() for t in texts) == 1 for label in labels)
