"""How numbers and missing values are spelt in cells, and the exact parsing of a column of them."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from setmember.arrays import Array

PADDING = " \t\r\n\"'\u00a0\u202f"
"""What may surround the content of a cell."""
COMMENT = re.compile(r"#(?![A-Z/0]+[!?]?$)|%|//")

# The patterns suit both Python's and Arrow's regular expressions.
BLANK = r"(?i:|[+-]?nan|na|n/a|n\.a\.|<na>|nat|null|none|\\n|[-–—?.]|--+|#[a-z/0_]+[!?]?|#+)"
_SIGN, _EXPONENT, _SPACE = "[+−-]?", "(?:[eEdD][+−-]?[0-9]+)?", " '’\u00a0\u202f\u2009"


def _number(mark: str, other: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}(?:[{other}{_SPACE}][0-9]{{3}})+"
    digits = f"(?:(?:[0-9]+|{grouped})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
    return f"{_SIGN}(?:{digits}{_EXPONENT}|(?i:inf|infinity))"


NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
"""By decimal mark; the other mark may group thousands."""

_blank = re.compile(BLANK).fullmatch
_any_number = re.compile(f"(?!.*,$)(?:{NUMBER['.']}|{NUMBER[',']})").fullmatch
_quantity = re.compile(
    rf"[<>~$€£(]?\s?{_SIGN}[$€£]?[0-9][0-9.,{_SPACE}]*{_EXPONENT}\s?(?:[^\s0-9]{{1,6}}[23]?)?"
).fullmatch


class Row(NamedTuple):
    line: int
    cells: list[str]


def is_blank(cell: str) -> bool:
    return bool(_blank(cell))


def is_number(cell: str) -> bool:
    return bool(_any_number(cell))


def is_quantity(cell: str) -> bool:
    """A number, perhaps with a unit or a currency sign; a date such as 1.2.2024 is none."""
    return is_number(cell) or (bool(_quantity(cell)) and cell.count(".") < 2)


def is_label(cell: str) -> bool:
    """A word such as Gain or CH1; not a number, a time, or a number with a typing error."""
    worded = re.match(r"\W*[^\W\d]", cell) and not re.search(r"^.[.,]\d|\d:\d", cell)
    return bool(worded) and not is_blank(cell) and not is_number(cell)


def has_decimals(cells: Iterable[str]) -> bool:
    """A name may be a whole number, but hardly 0.25."""
    return any(is_number(cell) and not cell.isdigit() for cell in cells)


def matches(cells: Any, pattern: str) -> Array:
    flags: Array = pc.match_substring_regex(cells, f"^(?:{pattern})$").to_numpy()
    return flags


def text_column(cells: Iterable[str | None]) -> Any:
    return pa.chunked_array([pa.array(cells, pa.string())])


def proven_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of most cells that can be read in one way only, unlike 1,234."""
    point, comma = (re.compile(NUMBER[mark]).fullmatch for mark in ".,")
    votes = [bool(point(cell)) - bool(comma(cell)) for cell in cells]
    return None if not any(votes) else "." if sum(votes) >= 0 else ","


def presumed_mark(known: str | None, delimiter: str | None) -> str | None:
    """1.234 has a decimal point, except between semicolons, where it is as likely 1234."""
    return known or (None if delimiter == ";" else ".")


def to_array(numbers: Any) -> Array:
    """An Arrow column of doubles, with NaN for null."""
    if numbers.null_count or not len(numbers):
        values: Array = numbers.to_numpy()
        return values
    # to_numpy would import pandas, which takes as long as parsing a million rows.
    return np.concatenate([np.from_dlpack(chunk) for chunk in numbers.chunks if len(chunk)])


def plain_floats(cells: Any) -> Array | None:
    """The quick way, for a column that holds nothing but numbers as programs write them."""
    try:
        return to_array(pc.cast(cells, pa.float64()))
    except pa.ArrowInvalid:
        return None


def floats(cells: Any, mark: str) -> Array:
    """The nearest double to each cell, and NaN where it is no number with this decimal mark."""
    cells = pc.if_else(matches(cells, NUMBER[mark]), cells, "nan")
    cells = pc.replace_substring(cells, "," if mark == "." else ".", "")
    cells = pc.replace_substring(cells, ",", ".")
    if (values := plain_floats(cells)) is None:
        for pattern, plain in ((f"[{_SPACE}]", ""), ("−", "-"), ("[dD]", "e")):
            cells = pc.replace_substring_regex(cells, pattern, plain)
        values = plain_floats(cells)
    assert values is not None
    return values
