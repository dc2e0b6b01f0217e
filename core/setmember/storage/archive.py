"""The file: a zip of `setmember.json`, which lists the states, and a .npy file for each array.

In the JSON, numbers, text, lists and null stand for themselves, and an object has one key, which
says what it stands for. Each thing is listed once, after those that it refers to.
"""

import json
import math
import zipfile
from collections.abc import Mapping
from typing import IO, Any

import numpy as np
from numpy.lib.format import read_array, write_array

from setmember.arrays import Array
from setmember.model.errors import InputError
from setmember.storage.kinds import FREE_FORM, KIND_OF, VERSION, build, require_known_version

_CONTENTS = "setmember.json"


def write(thing: Any, file: IO[bytes]) -> None:
    encoder = _Encoder()
    saved = encoder.encoded(thing)
    if not encoder.things:
        raise _refusal(thing)
    contents = {"format": VERSION, "saved": saved, "things": encoder.things}
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_CONTENTS), json.dumps(contents, allow_nan=False))
        for number, array in enumerate(encoder.arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                write_array(member, array, allow_pickle=False)


def read(file: IO[bytes]) -> Any:
    with zipfile.ZipFile(file) as archive:
        if _CONTENTS not in archive.namelist():
            raise InputError("It is an archive that sm.save did not write.")
        contents = json.loads(archive.read(_CONTENTS))
        require_known_version(contents["format"])
        decoder = _Decoder(archive)
        for thing in contents["things"]:
            state = {key: decoder.decoded(value) for key, value in thing["state"].items()}
            decoder.things.append(build(thing["kind"], state))
        return decoder.decoded(contents["saved"])


def _refusal(value: Any) -> InputError:
    return InputError(
        f"A {type(value).__name__} cannot be saved. sm.save takes problems, fits, online "
        "estimators, monitors and bandits, but no subclass of yours, as the file holds no code."
    )


class _Encoder:
    def __init__(self) -> None:
        self.things: list[dict[str, Any]] = []
        self.arrays: list[Array] = []
        self._listed: dict[int, tuple[int, Any]] = {}
        """By id, each thing's number, and the thing itself so that its id is not used again."""

    def encoded(self, value: Any, free_form: bool = False) -> Any:
        match value:
            case _ if type(value) in KIND_OF:
                return {"thing": self._number(value)}
            case np.bool_() | np.integer():
                return value.item()
            case float() | np.floating():
                return float(value) if math.isfinite(value) else {"float": str(value)}
            case None | int() | str():
                return value
            case np.ndarray() if not value.dtype.hasobject:
                self.arrays.append(value)
                return {"array": len(self.arrays) - 1}
            case list() | tuple():
                items = [self.encoded(item, free_form) for item in value]
                return items if isinstance(value, list) else {"tuple": items}
            case dict():
                return self._mapping(value, free_form)
        if free_form:
            return repr(value)
        raise _refusal(value)

    def _mapping(self, mapping: Mapping[Any, Any], free_form: bool) -> dict[str, Any]:
        keys = [self.encoded(key, free_form) for key in mapping]
        values = [self.encoded(v, free_form or key == FREE_FORM) for key, v in mapping.items()]
        if all(isinstance(key, str) for key in keys):
            return {"dict": dict(zip(keys, values, strict=True))}
        return {"pairs": list(zip(keys, values, strict=True))}

    def _number(self, thing: Any) -> int:
        if id(thing) not in self._listed:
            kind = KIND_OF[type(thing)]
            state = {key: self.encoded(value) for key, value in kind.state(thing).items()}
            self._listed[id(thing)] = len(self.things), thing
            self.things.append({"kind": kind.name, "state": state})
        return self._listed[id(thing)][0]


class _Decoder:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self.things: list[Any] = []

    def decoded(self, value: Any) -> Any:
        match value:
            case {"thing": number}:
                return self.things[number]
            case {"array": number}:
                with self._archive.open(f"{number}.npy") as member:
                    array = read_array(member, allow_pickle=False)
                    # The checksum is compared only once the end has been read.
                    member.read()
                return array
            case {"float": text}:
                return float(text)
            case {"tuple": items}:
                return tuple(map(self.decoded, items))
            case {"dict": named}:
                return {key: self.decoded(item) for key, item in named.items()}
            case {"pairs": pairs}:
                return {self.decoded(key): self.decoded(item) for key, item in pairs}
            case dict():
                raise KeyError(*value)
            case list():
                return list(map(self.decoded, value))
        return value
