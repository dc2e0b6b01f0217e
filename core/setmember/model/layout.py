"""What the rows and columns of Θ stand for."""

from typing import Any, NamedTuple

import numpy as np

from setmember.arrays import Array, companion
from setmember.model.checks import flag, whole_number
from setmember.model.errors import InputError, NoUsableStep
from setmember.model.labels import Names, ordering, row_names
from setmember.model.record import Record


class Layout(NamedTuple):
    """For a trajectory, Θ's columns are states (newest lag first), inputs (likewise), offset.

    Plain pairs have `lags` = 0, and count as x⁺ = Θ x when Θ is square.
    """

    outputs: int
    regressors: int
    lags: int = 0
    inputs: int = 0
    input_lags: int = 0
    delays: tuple[int, ...] = ()
    """One for each input; −1 lets it act on its own row."""
    offset: bool = False
    output_names: Names | None = None
    input_names: Names | None = None
    """The names of the inputs; for plain pairs, of the regressors."""

    @classmethod
    def of_trajectory(
        cls, record: Record, lags: Any, input_lags: Any, delay: Any, offset: Any
    ) -> "Layout":
        """From the user's arguments, checked."""
        outputs, inputs = record.states.shape[1], record.inputs.shape[1]
        lags = whole_number(lags, "lags", 1)
        offset = flag(offset, "offset")
        if not inputs and (input_lags is not None or np.any(delay)):
            raise InputError("input_lags and delay act on inputs, and there are none.")
        depth = lags if input_lags is None else whole_number(input_lags, "input_lags", 1)
        delays = _delays(delay, _named(record.input_names, "u", inputs))
        if max(lags, depth + max(delays, default=0)) > len(record):
            raise NoUsableStep(
                f"states has {len(record)} rows, too few for these lags and this delay."
            )
        regressors = outputs * lags + inputs * depth + offset
        structure = lags, inputs, depth if inputs else 0, delays, offset
        return cls(outputs, regressors, *structure, record.output_names, record.input_names)

    @property
    def shared_delay(self) -> int | None:
        """The delay of all the inputs, or None if they differ."""
        return None if len(set(self.delays)) > 1 else max(self.delays, default=0)

    @property
    def input_terms(self) -> list[tuple[int, int]]:
        """For each of Θ's input columns, the age and the index of its input: uᵢ[t − age]."""
        lags = range(self.input_lags)
        return [(delay + lag, i) for lag in lags for i, delay in enumerate(self.delays)]

    @property
    def order(self) -> int:
        """How many of Θ's columns multiply states, or 0 if Θ holds no state matrix."""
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
        outputs, inputs = self.row_labels, self.input_labels
        return [
            *(aged(name, age) for age in range(self.lags) for name in outputs),
            *(aged(inputs[i], age) for age, i in self.input_terms),
            *(["offset"] if self.offset else []),
        ]

    @property
    def reads(self) -> list[int]:
        """The rows that sample t reads, relative to t."""
        if not self.lags:
            return [0]
        return sorted({*range(1 - self.lags, 2), *(-age for age, _ in self.input_terms)})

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
        """How the states drive one another, in companion form when there are lags."""
        return companion(theta[:, : self.order])


def _delays(delay: Any, names: list[str]) -> tuple[int, ...]:
    """From one number, one for each input in turn, or a dict or a series by name."""
    labels = tuple(map(str, delay)) if isinstance(delay, dict) else row_names(delay)
    if isinstance(delay, dict):
        delay = list(delay.values())
    given = (
        list(delay) if np.iterable(delay) and not isinstance(delay, str) else [delay] * len(names)
    )
    if len(given) != len(names):
        raise InputError(f"delay needs one number, or one for each of the {len(names)} inputs.")
    if labels:
        given = [given[k] for k in ordering(labels, names, "delay")]
    return tuple(whole_number(each, "delay", -1) for each in given)


def _named(names: Names | None, letter: str, count: int) -> list[str]:
    return list(names) if names else [f"{letter}{k + 1}" for k in range(count)]


def aged(name: str, age: int) -> str:
    return f"{name}[t{-age:+d}]" if age else name
