"""Noise sets and matrices as the user writes them: on the command line, or in JSON."""

import json
import re
from pathlib import Path
from typing import Any

from setmember.model.box import Box
from setmember.model.ellipsoid import Ellipsoid
from setmember.model.errors import InputError, Label
from setmember.model.noise import Auto, NoiseSet
from setmember.model.parameters import Parameters
from setmember.model.polytope import Polytope
from setmember.model.sensor_noise import NoNoise

Noise = NoiseSet | Auto
_FORMS = '{"bound": …}, {"lower": …, "upper": …}, {"H": …, "h": …} or {"S": …}'


def read_noise(text: str) -> Noise | dict[Label, Noise] | None:
    """From "0.5", "0.5,0.6", "auto", "none", or the path of a JSON file."""
    if text.strip().lower() == "none":
        return None
    if text.strip().lower() == "auto":
        return Auto()
    try:
        bounds = [float(part) for part in text.split(",")]
    except ValueError:
        if not (text.lower().endswith(".json") or Path(text).is_file()):
            raise InputError(
                f"--noise takes a bound (0.5), one for each state (0.5,0.6), auto, "
                f"or a JSON file, not {text!r}."
            ) from None
    else:
        return Box(bounds[0] if len(bounds) == 1 else bounds)
    described = read_json(text)
    try:
        if isinstance(described, dict) and set(described) == {"modes"}:
            return {label: _noise(own) for label, own in by_label(described["modes"]).items()}
        return _noise(described)
    except InputError as error:
        raise InputError(f"{text}: {error}") from None


def read_parameters(path: str) -> Parameters | dict[Label, Parameters]:
    """From a JSON file with the arguments of Parameters, or with "modes" and those of each."""
    described = read_json(path)
    try:
        if isinstance(described, dict) and set(described) == {"modes"}:
            return {label: _parameters(own) for label, own in by_label(described["modes"]).items()}
        return _parameters(described)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _parameters(described: Any) -> Parameters:
    keys = set(described) if isinstance(described, dict) else set()
    if not {"base", "parameters"} <= keys <= {"base", "parameters", "lower", "upper"}:
        raise InputError(
            'Parameters are {"base": Θ₀, "parameters": {"name": E, …}}, and perhaps "lower" and '
            f'"upper" by name; here the keys are {sorted(keys)}.'
        )
    return Parameters(**described)


def describe_noise(noise: NoiseSet) -> dict[str, Any] | None:
    """The set as a noise file would hold it; None if there is no process noise."""
    if isinstance(noise, NoNoise):
        return None
    if noise.independent_outputs:
        return {"lower": noise.lower.tolist(), "upper": noise.upper.tolist()}
    return {name: value.tolist() for name, value in noise.definition().items()}


def read_json(path: str) -> Any:
    try:
        return json.loads(Path(path).read_bytes(), object_pairs_hook=_distinct)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None


def by_label(entries: Any) -> dict[Label, Any]:
    """JSON's keys are always text; those that spell whole numbers mean numbered modes."""
    if not isinstance(entries, dict):
        raise InputError('"modes" must map each label to its entry, as in {"0": …, "1": …}.')
    numbered = all(re.fullmatch("-?[0-9]+", key) for key in entries)
    return {int(key) if numbered else key: entry for key, entry in entries.items()}


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(entries := dict(pairs)) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key {max(keys, key=keys.count)!r} appears twice")
    return entries


def _noise(described: Any) -> Noise:
    if described == "auto":
        return Auto()
    keys = set(described) if isinstance(described, dict) else None
    if keys in ({"bound"}, {"lower", "upper"}):
        return Box(**described)
    if keys == {"H", "h"}:
        return Polytope(**described)
    if keys == {"S"}:
        return Ellipsoid(**described)
    if keys == {"margin"}:
        return Auto(**described)
    found = "" if keys is None else f", not one with the keys {sorted(keys)}"
    raise InputError(f"A noise set is {_FORMS}{found}.")
