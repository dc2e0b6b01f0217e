"""Matches the names that a user types with those in a file."""

import csv
import re
import unicodedata

from setmember.files.spelling import PADDING


def listed_names(text: str) -> list[str]:
    """The items of a list such as `a, "b, inner", 3-5`."""
    return next(csv.reader([" ".join(text.split())], skipinitialspace=True)) or [""]


def matching(names: list[str], text: str) -> list[int]:
    """The closest matches: as spelt; but for case and spaces; but for a unit in brackets; but for
    the structs that hold a field."""
    for key in (str, _loose, _without_unit, _field):
        wanted = text.strip() if key is str else _loose(text)
        if found := [k for k, name in enumerate(names) if name and key(name) == wanted]:
            return found
    return []


def _loose(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).strip(PADDING).casefold().split())


def _without_unit(name: str) -> str:
    return re.sub(r"\(.*\)$|\[\D*\]$", "", _loose(name))


def _field(name: str) -> str:
    return re.sub(r"^.*\.(?=[^\W\d])", "", _loose(name))
