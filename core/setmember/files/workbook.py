"""Reads a workbook of Excel or LibreOffice."""

import io
from itertools import chain, islice
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum

from setmember.files.body import gather, tidy_table
from setmember.files.outline import HEAD_ROWS, outline
from setmember.files.progress import progress_bar
from setmember.files.reading import Reading
from setmember.files.spelling import Row
from setmember.files.table import Table
from setmember.model.errors import InputError


def read_workbook(path: str, data: bytes, reading: Reading) -> Table:
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    titles = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if reading.sheet not in (None, *titles):
        raise InputError(f"{path} has no sheet {reading.sheet!r}; its sheets are {titles}.")
    tables = {}
    for title in titles if reading.sheet is None else [reading.sheet]:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        values = sheet.to_python(skip_empty_area=False)
        if len(values) > (reading.header or 0) and (table := _table(values, path, reading)):
            tables[title] = table
    tables = {title: table for title, table in tables.items() if len(table.lines) > 2} or tables
    if not tables:
        raise InputError(f"{path} holds no table of numbers.")
    if len(tables) > 1:
        raise InputError(
            f"{path} has numbers on the sheets {list(tables)}; choose one with --sheet."
        )
    return tables.popitem()[1]


def _table(values: list[list[Any]], path: str, reading: Reading) -> Table | None:
    with progress_bar(path, reading.progress, len(values), values) as counted:
        rows = (Row(line, [_text(cell) for cell in row]) for line, row in enumerate(counted, 1))
        head = list(islice(rows, HEAD_ROWS + (reading.header or 0)))
        if (shape := outline(head, f"{path}, row", reading.header)) is None:
            return None
        body = gather(chain(head, rows), shape, path)
    table = tidy_table(path, shape, *body, reading=reading, unit="row")
    table.notes += [
        f"{path}: {name!r} is empty. If it holds formulas, open and save the workbook in a "
        "spreadsheet program, which stores their values."
        for column, name in enumerate(table.names)
        if name and table.kind(column) == "empty"
    ]
    return table


def _text(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    # The exponent keeps 1.234 from ever being read as grouped thousands.
    text = repr(value).removesuffix(".0")
    return text if "e" in text or text[-4:-3] != "." else text + "e0"
