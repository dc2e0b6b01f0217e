"""Pickles and copies hold the state that `sm.save` writes, so that they outlive refactoring."""

import importlib
from typing import Any, Self, SupportsIndex


class Storable:
    """A class with a row in `storage/kinds.py`. A user's subclass is pickled as Python sees fit."""

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        return _pickles().reduced(self) or super().__reduce_ex__(protocol)


class StoredDifferentlyBefore(Storable):
    """A class that version 0.1.0 pickled by its attributes, which have changed since.

    Such a pickle makes an empty object and then fills it, and neither step is let through.
    """

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        if not arguments and not keywords:
            _pickles().refuse_empty(cls)
        return super().__new__(cls)

    def __setstate__(self, state: dict[str, Any]) -> None:
        _pickles().refuse_empty(type(self))
        vars(self).update(state)


def _pickles() -> Any:
    """The one call to a later layer: Python asks a class itself how to pickle it."""
    return importlib.import_module("setmember.storage.pickles")
