"""Picks the row of names from the titles, settings and units above a table."""

import re

from setmember.files.spelling import COMMENT, Row, has_decimals, is_number
from setmember.model.errors import InputError

_UNIT = re.compile(
    r"[(\[].*|.*[/°%^].*|[kMmµun]?(?:[smgVAWNJKCF]|Hz|Pa|bar)|(?i:sec|min|deg.?|rad|rpm|units?|volts?)"
)
_STAMP = re.compile(r"\d+[-/:.]\d+[-/:.]\d")
_KEY_OF_NAMES = re.compile(r"(?i)(trace|channel|signal)[ _]?names?:?")


def find_header(
    above: list[Row],
    numeric: list[int],
    width: int,
    place: str,
    stated: int | None,
    delimiter: str | None,
) -> Row | None:
    """Of the rows that name most of the `numeric` columns, the last that is not a row of units.

    `stated` is the user's --header; it is then the first of the rows `above`.
    """
    if stated is not None:
        return _uncommented(above[0], width) if stated else None
    best: Row | None = None
    best_rank, previous = (False, 0, False), 0
    for row in above:
        if row.line > previous + 1:
            # Names nearer the table outrank those of an earlier paragraph.
            best_rank = (False, 0, False)
        commented, previous = bool(COMMENT.match(row.cells[0])), row.line
        cells = _uncommented(row, width).cells
        if len(cells) <= numeric[-1] or ((commented or delimiter == " ") and len(cells) != width):
            continue
        named = [cells[k] for k in numeric if cells[k] and not _STAMP.match(cells[k])]
        if 2 * len(named) < len(numeric) or all(map(is_number, named)) or has_decimals(named):
            continue
        keyed = bool(_KEY_OF_NAMES.fullmatch(cells[0]))
        rank = keyed, sum(not is_number(name) for name in named), not commented
        units = 2 * sum(map(_is_unit, named)) >= len(named) or 2 * len(set(named)) <= len(named)
        # A first row of names such as "s, V" is no row of units, as it has no names above it.
        if best is None or keyed or (not units and rank >= best_rank):
            best, best_rank = Row(row.line, cells), rank
    if best is None and above and delimiter not in (None, " "):
        _refuse_narrow_header(above[-1], width, place)
    return best


def _uncommented(row: Row, width: int) -> Row:
    if not COMMENT.match(row.cells[0]):
        return row
    if bare := row.cells[0].lstrip("#%/ "):
        return Row(row.line, [bare, *row.cells[1:]])
    return Row(row.line, row.cells[len(row.cells) > width :])


def _is_unit(cell: str) -> bool:
    # "speed (m/s)" is a name.
    return bool(_UNIT.fullmatch(cell)) and not re.match(r".+[ (\[]", cell.lstrip("(["))


def _refuse_narrow_header(row: Row, width: int, place: str) -> None:
    named = all(cell and not is_number(cell) for cell in row.cells)
    if named and 1 < len(row.cells) < width and not COMMENT.match(row.cells[0]):
        raise InputError(
            f"{place} {row.line}: the header has {len(row.cells)} names, but the rows have "
            f"{width} cells; name every column, and with decimal commas separate cells by ';'. "
            "If it is no header, pass --header 0."
        )
