"""A suite from a TOML file: generated cases, the user's data files, and variants."""

import tomllib
from collections.abc import Collection
from itertools import product
from pathlib import Path
from typing import Any

from setmember.bench.cases import Case, Suite, Variant
from setmember.bench.families import family_case
from setmember.model.errors import InputError

_GRID = ("family", "n", "d", "noise", "distribution", "seed")
_READING = (
    *("states", "inputs", "mode", "time", "offset", "lags", "input_lags", "delay"),
    *("missing", "drop", "decimal", "sheet"),
)


def read_suite(path: Path) -> Suite:
    try:
        with path.open("rb") as file:
            document = tomllib.load(file)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    cases, variants, place = [], [], ""
    try:
        _require_keys(document, (), ("name", "cases", "variants"))
        for number, entry in enumerate(_tables(document, "cases"), 1):
            place = f", entry {number} of [[cases]]"
            cases += [_recorded(entry, path.parent)] if "file" in entry else _generated(entry)
        place = ""
        for number, entry in enumerate(_tables(document, "variants"), 1):
            place = f", entry {number} of [[variants]]"
            _require_keys(entry, ("label", "backend"), ("options",))
            variants.append(Variant(**entry))
        place = ""
        return Suite(document.get("name", path.stem), cases, variants)
    except InputError as error:
        raise InputError(f"{path}{place}: {error}") from None


def _tables(document: dict[str, Any], key: str) -> list[dict[str, Any]]:
    entries = document.get(key, [])
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise InputError(f"Each of the {key} must be a table under the heading [[{key}]].")
    return entries


def _generated(entry: dict[str, Any]) -> list[Case]:
    """Any value may be a list, and every combination is a case."""
    _require_keys(entry, _GRID[:2], _GRID[2:])
    axes = [_listed(value) for value in entry.values()]
    return [family_case(**dict(zip(entry, values, strict=True))) for values in product(*axes)]


def _recorded(entry: dict[str, Any], folder: Path) -> Case:
    from setmember.files import read_noise, read_problem
    from setmember.files.descriptions import by_label

    _require_keys(entry, ("file", "noise"), ("name", "family", "truth", *_READING))
    files = [folder / str(file) for file in _listed(entry["file"])]
    noise = ",".join(map(str, _listed(entry["noise"])))
    recordings = read_problem(
        files,
        read_noise(str(folder / noise) if noise.lower().endswith(".json") else noise),
        **{key: entry[key] for key in _READING if key in entry},
    )
    truth = entry.get("truth")
    return Case.from_problem(
        entry.get("name", files[0].stem),
        recordings.problem,
        truth=by_label(truth) if isinstance(truth, dict) else truth,
        family=entry.get("family", ""),
    )


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _require_keys(table: dict[str, Any], needed: Collection[str], others: Collection[str]) -> None:
    for key in table:
        if key not in (*needed, *others):
            raise InputError(
                f"There is no key {key!r}: choose from {', '.join([*needed, *others])}."
            )
    for key in needed:
        if key not in table:
            raise InputError(f"The key {key!r} is missing.")
