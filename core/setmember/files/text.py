"""Reads delimited text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from setmember.arrays import Array
from setmember.files.body import gather, tidy_table
from setmember.files.buffers import arrow_copy
from setmember.files.outline import HEAD_ROWS, Outline, outline
from setmember.files.progress import progress_bar
from setmember.files.reading import Reading
from setmember.files.spelling import COMMENT, PADDING, Row, is_number, presumed_mark
from setmember.files.table import Table
from setmember.model.errors import InputError

_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
"""Of a file with no byte-order mark: the first that suits it."""
_DELIMITERS = "\t;,| "
_ONE_COLUMN = "\x1f"
_PIECE_BYTES = 1 << 24
_DECIMAL_COMMA = re.compile(r"\s*[+-]?[0-9]+(,[0-9]+([eE][+-]?[0-9]+)?)?\s*")


def read_text(path: str, data: bytes, reading: Reading) -> Table:
    # Arrow reads UTF-8, which ASCII already is.
    if reading.encoding or not data.isascii():
        data = _decode(data, reading.encoding).encode()
    if b"\0" in data[:4096]:
        raise InputError(
            f"{path} is not text, or needs --encoding; the other formats are .xlsx, .xls, .ods, "
            ".mat, .npy, .npz and .parquet."
        )
    decimal, progress, skipped = reading.decimal, reading.progress, (reading.header or 1) - 1
    head = list(islice(_lines(data), skipped + HEAD_ROWS))
    # What stands above a stated header need not even have its quotes closed.
    lines = ["\n"] * len(head[:skipped]) + head[skipped:]
    delimiter = _delimiter(lines, path, decimal)
    shape = outline(list(_rows(lines, delimiter, path)), f"{path}, line", reading.header, delimiter)
    if shape is None:
        raise InputError(f"{path} holds no table of numbers." if data else f"{path} is empty.")
    start = sum(len(line.encode()) for line in head[: shape.first_line - 1])
    with progress_bar(path, progress, len(data) * len(head) // sum(map(len, head))) as bar:
        mark = presumed_mark(decimal or shape.mark, delimiter)
        body = _regular_body(data, start, shape, delimiter, mark, bar) if mark else None
        body = body or _regular_body(data, start, shape, delimiter, None, bar)
    if body is None:
        with progress_bar(path, progress, data.count(b"\n"), _lines(data[start:])) as rest:
            body = gather(_rows(rest, delimiter, path, shape.first_line), shape, path)
    return tidy_table(path, shape, *body, reading=reading, unit="line", delimiter=delimiter)


def _decode(data: bytes, encoding: str | None) -> str:
    from bs4.dammit import UnicodeDammit

    if encoding:
        return data.decode(encoding).removeprefix("\ufeff")
    return UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup or ""


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")


def _rows(lines: Iterable[str], delimiter: str, path: str, first: int = 1) -> Iterator[Row]:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = first
    try:
        for cells in reader:
            if first + reader.line_num - 1 > line and any(
                _holds_rows(cell, delimiter) for cell in cells
            ):
                raise csv.Error("a quote opens here and swallows the rows below")
            yield Row(line, cells)
            line = first + reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}.") from None


def _holds_rows(cell: str, delimiter: str) -> bool:
    later = (line.split(delimiter) for line in cell.splitlines()[1:])
    return any(2 * sum(is_number(part.strip()) for part in parts) >= len(parts) for parts in later)


def _delimiter(head: list[str], path: str, decimal: str | None) -> str:
    """The one that leaves most of the text in cells that are numbers."""
    filled = [line for line in head if line.strip() and not COMMENT.match(line)]
    filled = filled if len(filled) > 2 else [line for line in head if line.strip()]
    sample = filled[-min(max(len(filled) // 5, 6), 40) :]
    words = [line for line in filled if re.match(r"\W*[^\W\d]", line)]
    figures = [line for line in sample if line not in words]
    if any("," in line for line in figures) and all(map(_DECIMAL_COMMA.fullmatch, figures)):
        # Rows like 1,5 are one decimal or two whole numbers; the header tells which.
        if decimal == "," or (not decimal and words and "," not in words[-1]):
            return _ONE_COLUMN
        if not (words or decimal or any(re.search(",-", line) for line in filled)):
            example = next(line for line in figures if "," in line)
            raise InputError(
                f"{path}, line {head.index(example) + 1}: {example.strip()!r} may be one number "
                "or two; add a header, or pass --decimal , for one or --decimal . for two."
            )

    def score(delimiter: str) -> int:
        lines = (line[:1000] for line in sample)
        lines = (line.replace("\t", " ") if delimiter == " " else line for line in lines)
        rows = [line.split(delimiter) for line in lines]
        if 2 * sum(len(cells) > 1 for cells in rows) < len(rows):
            return 0
        # Digits are counted, so that grouping "1 234" gains nothing over splitting it.
        numbers = (cell for cells in rows for cell in cells if is_number(cell.strip(PADDING)))
        return sum(sum(map(str.isdigit, cell)) for cell in numbers)

    best = max(_DELIMITERS, key=score)
    # Below a header set out with spaces, tabs only align.
    spaced = words and "\t" not in words[-1] and len(words[-1].split()) == len(sample[-1].split())
    if best == "\t" and spaced and score(" ") == score(best):
        return " "
    return best if score(best) else _ONE_COLUMN


def _regular_body(
    data: bytes, start: int, shape: Outline, delimiter: str, mark: str | None, bar: Any
) -> tuple[list[Any], Array] | None:
    """The body through Arrow's quick parser, if every row is one line with every cell.

    Given the decimal mark, it also parses the columns of numbers, which must then hold no text.
    """
    if delimiter == " " and (b"\t" in data or b"  " in data or b"\n " in data or b" \n" in data):
        return None
    types = {
        str(column): pa.float64() if mark and column in shape.numeric else pa.string()
        for column in range(shape.width)
    }
    options = (
        pyarrow.csv.ReadOptions(column_names=list(types)),
        pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types=types, null_values=[""], decimal_point=mark or "."),
    )
    pieces, begin = [], start
    bar.n = 0
    while begin < len(data):
        end = data.find(b"\n", begin + _PIECE_BYTES) + 1 or len(data)
        try:
            pieces.append(pyarrow.csv.read_csv(arrow_copy(memoryview(data)[begin:end]), *options))
        except pa.ArrowInvalid:
            return None
        bar.update(len(pieces[-1]))
        begin = end
    table = pa.concat_tables(pieces)
    quoted = data.find(b'"', start) >= 0
    if quoted and len(table) != data.count(b"\n", start) + (not data.endswith(b"\n")):
        return None
    omitted = [pa.chunked_array([pa.repeat("", len(table))]) for _ in shape.names[shape.width :]]
    return table.columns + omitted, shape.first_line + np.arange(len(table))
