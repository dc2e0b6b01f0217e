"""Finds the table among the first rows of a text file or a sheet.

The table is the long regular block: the last of those rows show what a sample looks like, and the
table starts at the first row that looks the same and is no setting.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from setmember.files.header import find_header
from setmember.files.spelling import (
    COMMENT,
    PADDING,
    Row,
    has_decimals,
    is_blank,
    is_label,
    is_number,
    is_quantity,
    proven_mark,
)
from setmember.model.errors import InputError
from setmember.model.pairs import MOST_REGRESSORS

HEAD_ROWS = 2_000
"""The table must start within so many rows, or below --header."""
_FEWEST_TYPICAL, _MOST_TYPICAL = 8, 100
_MARK_ROWS = 600
_AXIS_ROWS = 5
_AXIS_JITTER = 0.05


class Outline(NamedTuple):
    names: list[str]
    first_line: int
    width: int
    """The cells of a typical row; the header may name more."""
    numeric: list[int]
    mark: str | None
    notes: list[str]


def outline(
    head: list[Row], place: str, header: int | None, delimiter: str | None = None
) -> Outline | None:
    """What the first rows tell of the table; None if they hold no numbers.

    `place` goes before the number of a row in a message, as in "log.csv, line".
    """
    if (width := max((len(row.cells) for row in head[-2:]), default=0)) > MOST_REGRESSORS:
        raise InputError(
            f"{place} {head[-1].line}: there are {width:,} columns and the limit is "
            f"{MOST_REGRESSORS:,}; is there a row per sample?"
        )
    rows = [Row(line, [cell.strip(PADDING) for cell in cells]) for line, cells in head]
    rows = [row for row in rows if any(row.cells) and row.line >= (header or 0)]
    if header and not (rows and rows[0].line == header):
        raise InputError(f"{place} {header} holds no names, so it cannot be the --header.")
    body = [row for row in rows[bool(header) :] if any(map(is_number, row.cells))]
    body = [row for row in body if not COMMENT.match(row.cells[0])] or body
    if not body or not (block := _Block(body)).numeric:
        return None

    notes: list[str] = []
    if header is None and (floor := block.last_names(rows)):
        if left := [row for row in body if row.line < floor and block.is_sample(row, full=True)]:
            notes += [
                f"{place} {floor} starts the table, and the numbers above it, from {left[0].line} "
                "on, are not used; if that is wrong, pass --header."
            ]
        body = [row for row in body if row.line > floor]
    start = next((k for k, row in enumerate(body) if block.is_sample(row)), 0)
    if header is None and block.counts_columns(body[start:]):
        notes += [
            f"{place} {body[start].line} is read as the numbers of the columns; if it is a "
            "sample, pass --header 0."
        ] * bool(body[start].cells[0])
        names, start = None, start + 1
    else:
        above = [row for row in rows if row.line < body[start].line]
        names = find_header(above, block.numeric, block.width, place, header, delimiter)
        start = block.first_row(body, start, names.line if names else None)
    before = body[start - 1] if start else None
    if before and before.line + 1 == body[start].line and block.is_setting(before, full=True):
        notes += [f"{place} {before.line} is taken for a setting, and is left out."] * (
            before != names
        )
    cells = [" ".join(name.split()) for name in names.cells] if names else []
    cells += [""] * (block.width - len(cells))
    mark = proven_mark(cell for row in body[start:][:_MARK_ROWS] for cell in row.cells[:50])
    return Outline(cells, body[start].line, block.width, block.numeric, mark, notes)


class _Block:
    """What a sample looks like."""

    def __init__(self, body: list[Row]) -> None:
        count = min(max(len(body) // 4, _FEWEST_TYPICAL), _MOST_TYPICAL)
        typical = [row.cells for row in body[-count:]]
        if sum(is_label(cells[0]) for cells in typical[-_FEWEST_TYPICAL:]) <= 1:
            # The table may be shorter than the settings above it.
            typical = [cells for cells in typical if not is_label(cells[0])] or typical
        self.width = Counter(map(len, reversed(typical))).most_common(1)[0][0]
        columns = list(zip(*(cells for cells in typical if len(cells) == self.width), strict=True))
        self.numeric = [k for k, cells in enumerate(columns) if _mostly_numbers(cells)]
        self._empty = [2 * sum(map(bool, cells)) < len(cells) for cells in columns]
        self._labelled = 2 * sum(map(is_label, columns[0])) > len(columns[0])
        self._keys = Counter(row.cells[0] for row in body)
        self._body = body

    def is_sample(self, row: Row, full: bool = False) -> bool:
        return self._fits(row, full) and not self.is_setting(row)

    def is_setting(self, row: Row, full: bool = False) -> bool:
        """Whether the row starts with a word where samples have none, as "Gain, 2, 2" does."""
        if self._labelled or not is_label(row.cells[0]):
            return False
        if full and self._count(row)[0] < len(self.numeric) - (self.numeric[0] == 0):
            return False
        if not self._empty[0]:
            # A word that recurs among numbers is a fault of the sensor.
            return self._keys[row.cells[0]] == 1
        # A setting that has its value in a column of its own stands beside a sample.
        beside = self._empty[1:2] == [True] and any(row.cells[1:2]) and 1 not in self.numeric
        return not beside and not self._on_axis(row)

    def last_names(self, rows: list[Row]) -> int | None:
        """The line of names that parts the table from a shorter run of numbers above it."""
        found, samples = None, 0
        seen: set[tuple[str, ...]] = set()
        for row, before in zip(rows[: len(rows) // 3 + 3], [None, *rows], strict=False):
            if self._names_all(row):
                # Among samples, such a row is a fault or starts another recording.
                apart = before is None or before.line + 1 < row.line
                amid = not apart and ((bool(seen) and samples > 1) or self.width == 1)
                if not amid and tuple(row.cells) not in seen:
                    found, samples = row.line, 0
                seen.add(tuple(row.cells))
            elif samples < 2 and self.is_sample(row):
                samples += not (is_label(row.cells[0]) and self._keys[row.cells[0]] == 1)
        return found if found and found < self._body[-1].line else None

    def first_row(self, body: list[Row], start: int, header: int | None) -> int:
        """Moves `start` up over samples with a faulty cell, so that the fault is reported."""
        for index, row in enumerate(body[:start]):
            numbers, words = self._count(row)
            below = row.line > header if header else row.line + 1 == body[start].line
            plausible = header or (len(row.cells) == self.width and has_decimals(row.cells))
            if below and plausible and numbers >= max(words, 1) and not self.is_setting(row):
                return index
        return start

    def counts_columns(self, rows: list[Row]) -> bool:
        """Whether the first row is the header 0, 1, 2, … that pandas gives to unnamed columns."""
        first = rows[0].cells
        cells = [cell for cell in first if cell]
        if len(rows) < 2 or cells != [str(k) for k in range(len(cells))]:
            return False
        if not first[0] and self.numeric[0] == 0:
            return True
        whole = all(cell.lstrip("-").isdigit() for row in rows for cell in row.cells if cell)
        # With two columns, 0, 1 is as likely to be the time 0 and a start at 1.
        likely = len(cells) > 2 or any(row.cells[0].startswith("-") for row in rows)
        return likely and not whole and not self._on_axis(rows[0])

    def _fits(self, row: Row, full: bool) -> bool:
        numbers, words = self._count(row)
        enough = len(self.numeric) if full else 1
        return len(row.cells) > self.numeric[-1] and numbers >= enough and not words

    def _count(self, row: Row) -> tuple[int, int]:
        """The row's numbers and words in the columns of numbers."""
        cells = [row.cells[k] for k in self.numeric if k < len(row.cells)]
        numbers = sum(map(is_quantity, cells))
        return numbers, sum(not is_blank(cell) for cell in cells) - numbers

    def _names_all(self, row: Row) -> bool:
        if len(row.cells) <= self.numeric[-1] or COMMENT.match(row.cells[0]):
            return False
        # A table's index has no name.
        names = [row.cells[k] for k in self.numeric if k or row.cells[0]]
        stamped = bool(row.cells[0]) and not is_label(row.cells[0])
        return not stamped and all(map(is_label, names)) and 0 < len(set(names)) == len(names)

    def _on_axis(self, row: Row) -> bool:
        """Whether some column counts on evenly from this row, as a time does."""
        rows = [each.cells for each in self._body if each.line >= row.line][:_AXIS_ROWS]
        for column in self.numeric if len(rows) > 2 else ():
            try:
                steps = np.diff([float(cells[column].replace(",", ".")) for cells in rows])
            except (ValueError, IndexError):
                continue
            if (np.abs(steps - steps[-1]) < _AXIS_JITTER * steps[-1]).all():
                return True
        return False


def _mostly_numbers(cells: Iterable[str]) -> bool:
    filled = [cell for cell in cells if not is_blank(cell)]
    return 2 * sum(map(is_quantity, filled)) >= max(len(filled), 1)
