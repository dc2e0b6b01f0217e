"""Turns the rows below the header into columns, less empty rows, comments and the footer."""

import re
from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from setmember.arrays import Array
from setmember.files.header import COMMENT, Outline, Row
from setmember.files.spelling import PADDING, is_number, is_quantity
from setmember.files.table import Table
from setmember.model.errors import InputError

_SUMMARY = re.compile(r"(?i)(grand )?(totals?|sum|summe|mean|average|avg|median|std|min|max):?")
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


def _struck_out(comment: list[str]) -> bool:
    """Whether the comment was a sample, which still parts its neighbours."""
    cells = [cell for cell in (cell.strip(PADDING + "#%/") for cell in comment) if cell]
    return any(map(is_number, cells[:1])) or 2 * sum(map(is_number, cells)) > len(cells)


def tidy_table(path: str, shape: Outline, columns: list[Any], lines: Array, **known: Any) -> Table:
    """The body less its empty rows, comments and footer."""
    columns = [pc.utf8_trim(cells, PADDING) for cells in columns]
    keep = reduce(np.logical_or, (pc.binary_length(cells).to_numpy() > 0 for cells in columns))
    starts = reduce(np.logical_or, (pc.starts_with(columns[0], s).to_numpy() for s in "#%/"))
    remarks = np.flatnonzero(starts)
    if 2 * len(remarks) < len(lines):
        struck = np.zeros(len(lines), dtype=bool)
        for row in remarks.tolist():
            if COMMENT.match(columns[0][row].as_py()):
                keep[row] = struck[row] = _struck_out([cells[row].as_py() for cells in columns])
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
