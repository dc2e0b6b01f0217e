"""Turns the user's arguments into arrays and numbers, or says what is wrong with them."""

import math
import numbers
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from setmember.arrays import EPSILON, Array
from setmember.model.errors import InputError, Label

T = TypeVar("T")


def real_array(values: Any, name: str) -> Array:
    """`values` as real numbers, with NaN for what is masked. It may share their memory."""
    if type(values) is np.ndarray and values.dtype.kind == "f":
        return values
    values = values.toarray() if hasattr(values, "toarray") else arrow_as_pandas(values)
    for column, kind in zip(getattr(values, "columns", ()), _column_types(values), strict=False):
        if getattr(kind, "kind", "f") in "mMc":
            raise InputError(f"{name} has the column {column!r} of {kind}, not of real numbers.")
    array = as_array(values, name)
    if array.dtype.kind not in "fiubO":
        raise InputError(f"{name} must hold real numbers, not values of type {array.dtype}.")
    try:
        if array.dtype.kind == "O" and hasattr(values, "to_numpy"):
            array = values.to_numpy(dtype=float, na_value=np.nan)
        if array.dtype.kind != "f":
            array = array.astype(float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold only numbers ({error}).") from None
    return np.asarray(array.filled(np.nan) if hasattr(array, "mask") else array)


def arrow_as_pandas(table: Any) -> Any:
    """A table of Arrow, or of a library that speaks it, as a data frame; anything else as it is."""
    if hasattr(table, "iloc") or not hasattr(table, "columns"):
        return table
    if not hasattr(table, "__arrow_c_stream__"):
        return table
    import pyarrow

    return pyarrow.table(table).to_pandas()


def as_array(values: Any, name: str) -> Any:
    try:
        return np.asanyarray(values)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a rectangular array of numbers.") from None


def finite_array(values: Any, name: str) -> Array:
    """A private float64 copy."""
    array = real_array(values, name).astype(float)
    if not np.isfinite(array).all():
        raise InputError(f"{name} must hold only finite numbers.")
    return array


def shaped_array(values: Any, name: str, shape: tuple[int, ...]) -> Array:
    """A finite array of `shape`; a single row or column may be given flat."""
    array = finite_array(values, name)
    if array.shape != shape and not (array.ndim < 2 and array.size == max(shape) == np.prod(shape)):
        raise InputError(f"{name} must have shape {shape}, not {array.shape}.")
    return array.reshape(shape)


def sample_table(values: Any, name: str) -> Array:
    """A row per sample; a flat array is one column."""
    array = real_array(values, name)
    if array.ndim == 1:
        return array[:, None]
    if array.ndim != 2 or not array.shape[1]:
        raise InputError(f"{name} must be a table with a row per sample, not shape {array.shape}.")
    return array


def reject_entries(bad: Array, table: Array, name: str) -> None:
    if bad.any():
        row, column = np.argwhere(bad)[0]
        raise InputError(f"{name} has {table[row, column]} in row {row}, column {column}.")


def precision(original: Any, array: Array) -> float:
    """The machine epsilon of the coarsest float type in which the user held the data."""
    if original is array and array.itemsize == 8:
        return EPSILON
    columns = _column_types(arrow_as_pandas(original)) or [array.dtype]
    sizes = [kind.itemsize for kind in columns if getattr(kind, "kind", "") == "f"]
    return float(np.finfo(f"f{min([8, *sizes])}").eps)


def _column_types(table: Any) -> list[Any]:
    kinds = getattr(table, "dtypes", ()) if hasattr(table, "columns") else ()
    # A sparse column keeps the type of its numbers apart.
    return [getattr(kind, "subtype", kind) for kind in kinds]


def flag(value: Any, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def whole_number(value: Any, name: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def positive_number(value: Any, name: str, below: float = math.inf) -> float:
    if (
        not (type(value) is float or isinstance(value, numbers.Real))
        or not 0 < float(value) < below
    ):
        limit = "" if below == math.inf else f" below {below:g}"
        raise InputError(f"{name} must be a positive number{limit}, not {value!r}.")
    return float(value)


def for_mode(given: T | Mapping[Any, T], label: Label, name: str) -> T:
    """One value for all modes, or this mode's entry in a dict."""
    if not isinstance(given, Mapping):
        return given
    if label not in given:
        raise InputError(f"{name} has no entry for mode {label!r}; its keys are {list(given)}.")
    return given[label]


def generator(seed: Any) -> "np.random.Generator":
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(f"seed must be a whole number of at least 0, not {seed!r}.") from None
