"""An alarm that takes one reading at a time."""

from typing import Any, NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.estimation.mode_estimate import Guarantee
from setmember.forecasting.bands import Bands
from setmember.forecasting.future import in_model_order
from setmember.forecasting.runs import Runs, mode_codes
from setmember.model import checks
from setmember.model.errors import InputError
from setmember.model.labels import Names, column_names, row_names
from setmember.model.modes import encode_modes
from setmember.model.storable import Storable
from setmember.model.text import counted, printable


class Alarm(NamedTuple):
    """Which output left which band."""

    row: int
    """How many readings came before this one."""
    output: int
    name: str
    steps: int
    """How many steps before this reading the band was forecast."""
    value: float
    lower: float
    upper: float

    def __str__(self) -> str:
        return (
            f"Reading {self.row}: {printable(self.name)} is {self.value:.6g}, outside the band "
            f"[{self.lower:.6g}, {self.upper:.6g}] forecast {counted(self.steps, 'step')} before."
        )


class Monitor(Storable):
    """Checks each reading against the bands forecast from the `horizon` readings before it.

    The forecasts in flight advance by one step with each reading. A band is worked out only for a
    reading that is too far from its forecast to be surely inside.
    """

    def __init__(self, bands: Bands, horizon: int, fit: Any) -> None:
        self.fit = fit
        """The `Estimate` that the bands come from."""
        self.horizon = horizon
        self.readings = 0
        self.watching = 0
        """How many forecasts checked the last reading: none just after a start or a gap."""
        self._bands, layout = bands, bands.layout
        # In all of these the newest comes first.
        self._states = np.full((horizon + layout.lags, layout.outputs), np.nan)
        self._inputs = np.full((2 - layout.reads[0], layout.inputs), np.nan)
        self._drives = np.full((horizon, layout.regressors - layout.order), np.nan)
        self._codes = np.zeros(horizon, dtype=int)
        self._forecasts = np.full((layout.order, horizon), np.nan)
        self._mode = -1
        """The code of the mode that acts on the step to the next reading; −1 if unknown."""
        ages, columns = np.reshape(layout.input_terms, (-1, 2)).astype(int).T
        self._input_terms = ages + 1, columns
        self._inner = bands.inner(self._codes[:, None])

    @property
    def guarantee(self) -> Guarantee:
        """What the bands rest on: "given-noise", "estimated-noise", or "none"."""
        return self._bands.guarantee

    @np.errstate(all="ignore")
    def update(self, state: Any, input: Any = None, mode: Any = None) -> Alarm | None:
        """Takes one row of the recording, and returns None or the alarm.

        Args:
            state: The d readings, with NaN for one that is missing. None if the row is lost.
            input: The inputs of the same row, with NaN for one that is missing.
            mode: The label of the mode that acts on the step to the next row.
        """
        layout, lost = self._bands.layout, state is None
        x = _row(state, "state", layout.row_labels, layout.output_names, lost)
        u = _row(input, "input", layout.input_labels, layout.input_names, lost)
        code = self._code(mode, lost)
        _push(self._inputs, u)
        self._advance()
        _push(self._states, x)
        self._mode = code
        self.readings += 1
        return self._check(x)

    def _advance(self) -> None:
        """Starts a forecast from the last reading, and takes every forecast one step on."""
        layout, forecasts = self._bands.layout, self._forecasts
        drive = np.ones(self._drives.shape[1])
        drive[: layout.inputs * layout.input_lags] = self._inputs[self._input_terms]
        _push(self._drives, drive)
        _push(self._codes, max(self._mode, 0))
        _push(forecasts.T, self._states[: layout.lags].ravel())
        theta = self._bands.thetas[self._mode]
        step = theta[:, : layout.order] @ forecasts + (theta[:, layout.order :] @ drive)[:, None]
        forecasts[layout.outputs :] = forecasts[: -layout.outputs]
        forecasts[: layout.outputs] = step if self._mode >= 0 else np.nan
        if len(self._bands.labels) > 1:
            self._inner = self._bands.inner(self._codes[::-1, None])

    def _check(self, x: Array) -> Alarm | None:
        errors = x - self._forecasts[: len(x)].T
        checked = ~np.isnan(errors)
        self.watching = int(np.count_nonzero(checked.any(axis=1)))
        least, largest = self._inner[0][:, :, 0], self._inner[1][:, :, 0]
        doubtful = checked & ~((least <= errors) & (errors <= largest))
        if not doubtful.any():
            return None
        # The forecast that is furthest out is the likeliest to have left its band.
        distances = np.where(doubtful, np.abs(errors) / (largest - least), 0.0).max(axis=1)
        suspects = np.flatnonzero(doubtful.any(axis=1))
        for steps in 1 + suspects[np.argsort(-distances[suspects], kind="stable")]:
            lower, _, upper = (
                limit[0, :, 0] for limit in self._bands.limits(self._run(steps), steps - 1)
            )
            if (outside := (x < lower) | (x > upper)).any():
                beyond = np.maximum(lower - x, x - upper) / (upper - lower)
                j = int(np.where(outside, beyond, -1.0).argmax())
                name, limits = self._bands.layout.row_labels[j], (float(lower[j]), float(upper[j]))
                return Alarm(self.readings - 1, j, name, int(steps), float(x[j]), *limits)
        return None

    def _run(self, steps: int) -> Runs:
        """The last so many steps."""
        first = self._states[steps : steps + self._bands.layout.lags].reshape(-1, 1)
        drives, codes, outputs = (
            newest_first[:steps][::-1, ..., None]
            for newest_first in (self._drives, self._codes, self._states)
        )
        return Runs(first, drives, codes, outputs)

    def _code(self, mode: Any, lost: bool) -> int:
        labels = self._bands.labels
        if mode is None:
            if len(labels) > 1 and not lost:
                raise InputError(f"The fit has the modes {labels}, so each reading needs its mode.")
            return 0 if len(labels) == 1 else -1
        named, _ = encode_modes([mode], (1,))
        return int(mode_codes(named, labels)[0]) if named else -1

    def __repr__(self) -> str:
        return (
            f"<Monitor of bands up to {counted(self.horizon, 'step')} ahead, guarantee "
            f"{self.guarantee!r}, after {counted(self.readings, 'reading')}>"
        )


def _row(values: Any, name: str, labels: list[str], names: Names | None, lost: bool) -> Array:
    if values is None:
        if labels and not lost:
            raise InputError(
                f"The model has inputs, so each reading needs its {name}; NaN is missing."
            )
        return np.full(len(labels), np.nan)
    row = checks.real_array(values, name).ravel()
    if row.size == 1 and len(labels) > 1 and np.isnan(row[0]):
        return np.full(len(labels), np.nan)
    if len(row) != len(labels):
        raise InputError(f"{name} must have {counted(len(labels), 'value')}, not {len(row)}.")
    if np.isinf(row).any():
        raise InputError(f"{name} must be finite, or NaN where it is missing.")
    given = row_names(values) if np.ndim(values) == 1 else column_names(values)
    ordered: Array = row[in_model_order(given, labels, names is not None, name)]
    return ordered


def _push(newest_first: Array, value: Any) -> None:
    newest_first[1:] = newest_first[:-1]
    newest_first[0] = value
