"""What the rows and columns of Θ stand for."""

from typing import Any, NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.model.errors import InputError


class Layout(NamedTuple):
    """For a trajectory, Θ's columns are states (newest lag first), inputs (likewise), offset.

    Plain pairs have `lags` = 0, and count as x⁺ = Θ x when Θ is square.
    """

    outputs: int
    regressors: int
    lags: int = 0
    inputs: int = 0
    input_lags: int = 0
    delay: int = 0
    offset: bool = False
    output_names: tuple[str, ...] | None = None
    input_names: tuple[str, ...] | None = None
    """The names of the inputs; for plain pairs, of the regressors."""

    @property
    def order(self) -> int:
        """The size of the state matrix, or 0 if Θ does not hold one."""
        if self.lags:
            return self.outputs * self.lags
        return self.outputs if self.outputs == self.regressors else 0

    @property
    def row_labels(self) -> list[str]:
        return _named(self.output_names, "x" if self.lags else "y", self.outputs)

    @property
    def input_labels(self) -> list[str]:
        return _named(self.input_names, "u", self.inputs) if self.inputs else []

    @property
    def column_labels(self) -> list[str]:
        if not self.lags:
            return _named(self.input_names, "x", self.regressors)
        ages = range(self.delay, self.delay + self.input_lags)
        return [
            *(_aged(name, age) for age in range(self.lags) for name in self.row_labels),
            *(_aged(name, age) for age in ages for name in self.input_labels),
            *(["offset"] if self.offset else []),
        ]

    @property
    def reads(self) -> list[int]:
        """The rows that sample t reads, relative to t."""
        if not self.lags:
            return [0]
        inputs = range(-self.delay, -self.delay - self.input_lags, -1)
        return sorted({*range(1 - self.lags, 2), *inputs})

    def require_same(self, other: "Layout", name: str) -> None:
        """Unlabelled columns match any; labelled ones must have the same names in order."""
        for field, own, theirs in zip(self._fields, self, other, strict=True):
            if own != theirs and own is not None and theirs is not None:
                what = "the columns" if field.endswith("names") else f"{field} ="
                raise InputError(f"{name} has {what} {theirs}, where {own} is needed.")

    def named_like(self, other: "Layout") -> "Layout":
        """With the other's names wherever this one has none."""
        return self._replace(
            output_names=self.output_names or other.output_names,
            input_names=self.input_names or other.input_names,
        )

    def require_order(self, table: Any, name: str) -> None:
        """Arrays go by position, so Θ's own labels in another order would be misread."""
        for axis in ("index", "columns"):
            labels = getattr(table, axis, None)
            if labels is None or callable(labels) or len(labels) > max(self[:2]):
                continue
            given = list(map(str, labels))
            for wanted in (self.column_labels, self.row_labels):
                if given == wanted:
                    break
                if sorted(given) == sorted(wanted):
                    raise InputError(f"{name} is labelled {given}, but Θ has the order {wanted}.")

    def state_matrix(self, theta: Array) -> Array:
        """A, in companion form when there are lags."""
        A = np.eye(self.order, k=-self.outputs)
        A[: self.outputs] = theta[:, : self.order]
        return A

    def input_matrix(self, theta: Array) -> Array:
        """B, with a column for each input at each lag."""
        B = np.zeros((self.order, self.inputs * self.input_lags))
        B[: self.outputs] = theta[:, self.order : self.order + B.shape[1]]
        return B


def column_names(table: Any) -> tuple[str, ...] | None:
    """The labels of a data frame or a named series."""
    if type(table) is np.ndarray:
        return None
    names = list(getattr(table, "columns", [getattr(table, "name", None)]))
    return tuple(map(str, names)) if any(isinstance(name, str) for name in names) else None


def _named(names: tuple[str, ...] | None, letter: str, count: int) -> list[str]:
    return list(names) if names else [f"{letter}{k + 1}" for k in range(count)]


def _aged(name: str, age: int) -> str:
    return f"{name}[t-{age}]" if age else name
