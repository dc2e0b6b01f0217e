"""Reads an Excel workbook."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from typing import Any

import openpyxl

from setmember.files.body import gather, tidy_table
from setmember.files.header import HEAD_ROWS, Row, outline
from setmember.files.progress import progress_bar
from setmember.files.table import Table
from setmember.model.errors import InputError


def read_workbook(path: str, sheet: str | None, progress: bool) -> Table:
    # openpyxl warns of styles and extensions that it drops; none of them changes a value.
    with (
        warnings.catch_warnings(action="ignore", category=UserWarning),
        closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
    ):
        pages = [page for page in book.worksheets if sheet in (None, page.title)]
        if not pages:
            raise InputError(f"{path} has no sheet {sheet!r}; its sheets are {book.sheetnames}.")
        tables = [table for page in pages if (table := _table(page, path, progress))]
    tables = [(title, table) for title, table in tables if len(table.lines) > 2] or tables
    if not tables:
        raise InputError(f"{path} holds no table of numbers.")
    if len(tables) > 1:
        titles = [title for title, _ in tables]
        raise InputError(f"{path} has numbers on the sheets {titles}; choose one with --sheet.")
    return tables[0][1]


def _table(page: Any, path: str, progress: bool) -> tuple[str, Table] | None:
    stated = page.max_row
    # Some programs state a wrong size, which would cut the table short.
    page.reset_dimensions()
    with progress_bar(path, progress, stated, page.iter_rows(values_only=True)) as values:
        rows = (Row(line, [_text(cell) for cell in row]) for line, row in enumerate(values, 1))
        head = list(islice(rows, HEAD_ROWS))
        width = max((len(row.cells) for row in head), default=0)
        shape = outline(list(_padded(iter(head), width)), path)
        if shape is None:
            return None
        body = gather(_padded(chain(head, rows), width), shape, path)
    table = tidy_table(path, shape, *body, unit="row")
    table.notes += [
        f"{path}: {name!r} is empty. If it holds formulas, open and save the workbook in a "
        "spreadsheet program, which stores their values."
        for column, name in enumerate(table.names)
        if name and table.kind(column) == "empty"
    ]
    return page.title, table


def _padded(rows: Iterator[Row], width: int) -> Iterator[Row]:
    return (Row(line, (cells + [""] * width)[:width]) for line, cells in rows)


def _text(value: Any) -> str:
    if isinstance(value, float):
        # The exponent keeps 1.234 from ever being read as grouped thousands.
        text = repr(value)
        return text if "e" in text or text[-4:-3] != "." else text + "e0"
    return "" if value is None else str(value)
