"""A file's columns, with the line that each row came from."""

import unicodedata
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from setmember.arrays import Array
from setmember.files import spelling
from setmember.files.reading import Reading
from setmember.model.errors import InputError, Label

_SAMPLE = 400


@dataclass(eq=False)
class Table:
    path: str
    names: list[str]
    """Empty where a column has no name."""
    columns: list[Any]
    """Each is a numpy array, or an Arrow column of trimmed text."""
    lines: Array
    """The number of each row as the user's editor shows it, from 1."""
    reading: Reading
    unit: str = "row"
    """What that editor calls them: "line" or "row"."""
    delimiter: str | None = None
    mark: str | None = None
    """The decimal mark that the file's first rows prove, if they do."""
    notes: list[str] = field(default_factory=list)
    """Choices made in reading that the user should hear of."""
    _kinds: dict[int, str] = field(default_factory=dict, init=False)
    _numbers: dict[int, Array] = field(default_factory=dict, init=False)

    def label(self, column: int) -> str:
        name = self.names[column]
        if name and self.names.count(name) > 1:
            return f"{name} (column {column + 1})"
        return name or f"column {column + 1}"

    def place(self, row: int) -> str:
        return f"{self.path}, {self.unit} {self.lines[row]}"

    def cell(self, column: int, row: int) -> str:
        return str(self.columns[column][int(row)])

    def fault(self, column: int, row: int, problem: str) -> InputError:
        found = self.cell(column, row)
        found = found if len(found) <= 40 else found[:40] + "…"
        return InputError(f"{self.place(row)}: {found!r} in {self.label(column)!r} {problem}.")

    def take(self, rows: Array) -> "Table":
        columns = [cells.take(rows) for cells in self.columns]
        return replace(self, columns=columns, lines=self.lines[rows])

    def head(self, count: int) -> "Table":
        columns = [cells[:count] for cells in self.columns]
        return replace(self, columns=columns, lines=self.lines[:count])

    def kind(self, column: int) -> str:
        """What most cells hold: "numbers", "text", "dates", "flags", or nothing: "empty"."""
        if column not in self._kinds:
            self._kinds[column] = self._kind(column)
        return self._kinds[column]

    def _kind(self, column: int) -> str:
        cells = self.columns[column]
        if isinstance(cells, np.ndarray):
            if cells.dtype.kind == "f" and np.isnan(cells).all():
                return "empty"
            return {"b": "flags", "M": "dates", "m": "dates"}.get(cells.dtype.kind, "numbers")
        sample = self._sample(cells) or self._sample(cells.filter(~self.blank(cells)))
        if not sample:
            return "empty"
        if all(cell.lower() in ("true", "false") for cell in sample):
            return "flags"
        return "numbers" if 2 * sum(map(spelling.is_quantity, sample)) >= len(sample) else "text"

    def numbers(self, column: int) -> Array:
        """Finite floats, with NaN for what is missing. Any other cell is an error."""
        if column not in self._numbers:
            values = self._floats(column)
            for marker in self.reading.missing:
                if spelling.is_number(marker):
                    cells = spelling.text_column([marker])
                    (value,) = spelling.floats(cells, spelling.proven_mark([marker]) or ".")
                    with np.errstate(over="ignore"):
                        values = np.where(values == values.dtype.type(value), np.nan, values)
            if (infinite := np.isinf(values)).any():
                remedy = "is not finite; if it marks a missing value, pass --missing"
                raise self.fault(column, int(infinite.argmax()), remedy)
            self._numbers[column] = values
        return self._numbers[column]

    def labels(self, column: int) -> Array:
        """Mode labels: whole numbers if all are, else text; NaN or None where one is missing."""
        cells = self.columns[column]
        if not isinstance(cells, np.ndarray):
            distinct = pc.unique(cells)
            found: list[Label | None] = [self._mode(cell) for cell in distinct.to_pylist()]
            if not all(
                isinstance(cell, str) and spelling.is_number(cell) for cell in found if cell
            ):
                positions: Array = pc.index_in(cells, distinct).to_numpy()
                return np.array(found, dtype=object)[positions]
        values = self.numbers(column)
        if ((values == np.round(values)) | np.isnan(values)).all():
            return values
        return np.where(np.isnan(values), np.array(None), values.astype(str))

    def _mode(self, cell: str) -> str | None:
        # "none" and "-" are missing numbers, but fair names for a mode.
        absent = cell in self.reading.missing or cell.lower() in (
            "",
            "nan",
            "na",
            "n/a",
            "#n/a",
            "null",
        )
        return None if absent else unicodedata.normalize("NFC", cell)

    def _sample(self, cells: Any) -> list[str]:
        rows = np.arange(0, len(cells), len(cells) // _SAMPLE + 1)
        sample = (cells[row].as_py() for row in rows.tolist())
        return [
            cell for cell in sample if not (spelling.is_blank(cell) or cell in self.reading.missing)
        ]

    def blank(self, cells: Any) -> Array:
        """Flags the cells of text that stand for no value."""
        blank = spelling.matches(cells, spelling.BLANK)
        for marker in self.reading.missing:
            blank = blank | pc.equal(cells, marker).to_numpy()
        return blank

    def _floats(self, column: int) -> Array:
        cells = self.columns[column]
        if isinstance(cells, np.ndarray):
            if cells.dtype.kind in "Mm":
                raise self.fault(column, 0, "is a time, not a number")
            return cells if cells.dtype.kind == "f" else cells.astype(float)
        mark = self.reading.decimal or self.mark
        points = spelling.presumed_mark(mark, self.delimiter) == "."
        if points and (values := spelling.plain_floats(cells)) is not None:
            return values
        blank = self.blank(cells)
        if self.kind(column) == "flags":
            values = np.where(spelling.matches(cells, "(?i:true)"), 1.0, np.nan)
            values[spelling.matches(cells, "(?i:false)")] = 0.0
        else:
            mark = self.reading.decimal or spelling.proven_mark(self._sample(cells)) or mark
            values = spelling.floats(cells, mark or self._likely_mark(column, blank))
        if (wrong := np.isnan(values) & ~blank).any():
            row = int(wrong.argmax())
            if spelling.is_number(self.cell(column, row)):
                raise self.fault(column, row, f"does not have the decimal mark {mark!r}")
            remedy = "is not a number; correct it, or use --missing or --drop"
            if self.unit == "line" and row < _SAMPLE:
                remedy += ", or --header if the table starts below"
            raise self.fault(column, row, remedy)
        return np.where(blank, np.nan, values)

    def _likely_mark(self, column: int, blank: Array) -> str:
        """For a column of cells like 1,234 or 1.234, in a file where none settles the matter."""
        cells, semicolons = self.columns[column], self.delimiter == ";"
        numbers = spelling.matches(cells, spelling.NUMBER["."]) & ~blank
        commas, points = (numbers & spelling.matches(cells, f".*[{mark}].*") for mark in ",.")
        # Whole numbers with grouped thousands rarely all have exactly one separator.
        if not commas.any() and not (semicolons and points.any() and (points != numbers).any()):
            return "."
        if semicolons and (commas == numbers).all():
            return ","
        doubt = "may have decimals or grouped thousands; pass --decimal . or --decimal ,"
        raise self.fault(column, int((commas | points).argmax()), doubt)
