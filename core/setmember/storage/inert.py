"""Reads a pickle without running it: whatever it would import or call is only written down."""

import pickle
from typing import IO, Any, ClassVar, Self

import numpy as np

from setmember.arrays import Array
from setmember.model.errors import InputError


class Call:
    """Stands for an object that the pickle would have made. Each name has a subclass."""

    module: ClassVar[str]
    name: ClassVar[str]
    arguments: tuple[Any, ...]
    state: Any = None
    """What the object would then have been filled with: as a rule, its attributes."""

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        if cls.name == "_reconstructor":
            # The oldest protocols make every object in this way, and a named tuple from a tuple.
            cls, arguments = arguments[0], arguments[2] or ()
        call = object.__new__(cls)
        call.arguments = arguments
        return call

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        """The items of a dict or a list of some other class are not kept."""

    def append(self, item: Any) -> None:
        """Likewise."""

    def __repr__(self) -> str:
        return f"<{self.module}.{self.name}>"


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[Call]:
        if module.startswith("joblib."):
            raise InputError(
                "joblib wrote it, in a format of its own. Open it with joblib.load, under the "
                "setmember that wrote it, and write it again with pickle.dump."
            )
        return type("Call", (Call,), {"module": module, "name": name})


def read(file: IO[bytes]) -> Any:
    """Python's plain values as they are, and a `Call` in place of anything else."""
    return _Unpickler(file).load()


def numpy_value(call: Call) -> Any:
    """The array or the number that a call into numpy stands for; None for any other call."""
    match call.name, call.arguments, call.state:
        case "_reconstruct", _, (_, shape, dtype, by_columns, content):
            return _array(content, dtype, shape, "F" if by_columns else "C")
        case "_frombuffer", (content, dtype, shape, order), _:
            return _array(content, dtype, shape, order)
        case "scalar", (dtype, content), _:
            number = _array(content, dtype, (), "C")
            return None if number is None else number.item()
    return None


def _array(content: Any, dtype: Call, shape: tuple[int, ...], order: Any) -> Array | None:
    kind = np.dtype(str(dtype.arguments[0])).newbyteorder(dtype.state[1])
    if kind.kind == "O" and all(isinstance(item, str) for item in content):
        return np.array(content, dtype=object).reshape(shape)
    if kind.kind not in "biufcU":
        return None
    if isinstance(content, Call):
        # Before protocol 3, bytes were pickled as text.
        content = "".join(content.arguments[:1]).encode("latin-1")
    values = np.frombuffer(content, kind).reshape(shape, order=order)
    return values.astype(kind.newbyteorder("="))
