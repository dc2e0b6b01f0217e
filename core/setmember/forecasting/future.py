"""From the record so far and the inputs to come, to the band."""

from itertools import product
from typing import Any

import numpy as np

from setmember.arrays import Array
from setmember.forecasting.band import Band
from setmember.forecasting.bands import Bands
from setmember.forecasting.claims import scarcity
from setmember.forecasting.runs import Runs, mode_codes
from setmember.model import checks
from setmember.model.errors import InputError, Label
from setmember.model.indexes import index_clock
from setmember.model.labels import Names, applies, column_names, ordering, shared_index
from setmember.model.layout import Layout
from setmember.model.modes import encode_modes
from setmember.model.problem import Problem
from setmember.model.text import counted
from setmember.model.timeline import require_one_period

# The band is found for each corner of the unknown inputs' ranges.
_MOST_UNKNOWN_INPUTS = 10


def forecast(bands: Bands, states: Any, inputs: Any, modes: Any, steps: int) -> Band:
    """The band that follows `states`. The arguments are those of `Estimate.forecast`."""
    fitted, layout = bands.fitted, bands.layout
    states, inputs = checks.arrow_as_pandas(states), checks.arrow_as_pandas(inputs)
    x = _table(states, "states", layout.row_labels, layout.output_names)
    now, past = len(x) - 1, -layout.reads[0]
    if now < past:
        raise InputError(f"states has {counted(len(x), 'row')}, but a forecast reads {past + 1}.")
    recent = x[now - layout.lags + 1 :][::-1].astype(float)
    _require_known(recent, now - np.arange(layout.lags)[:, None], "states")
    drives = _drives(layout, inputs, now, steps)
    codes = _codes(bands.labels, modes, now, steps)
    if (index := shared_index(states=states, inputs=inputs, modes=modes)) is not None:
        _require_steady_time(index, fitted.period, now - past, now + steps)

    choices = _with_last_inputs(drives, fitted, bands.guarantee == "estimated-noise")
    count = choices.shape[2]
    first, unrecorded = np.tile(recent.reshape(-1, 1), count), np.empty((steps, 0, count))
    lower, middle, upper = bands.limits(Runs(first, choices, np.tile(codes, count), unrecorded))
    limits = lower.min(axis=2), middle.mean(axis=2), upper.max(axis=2)
    data_range, warning = np.ptp(fitted.Y, axis=0), scarcity(bands, steps)
    return Band(*limits, bands.guarantee, layout.row_labels, data_range, warning)


def in_model_order(given: Names | None, wanted: list[str], named: bool, name: str) -> Any:
    """The index that puts columns with the `given` labels in the order of the model's."""
    if given is None or not applies(given, wanted, named):
        return slice(None)
    return ordering(given, wanted, name)


def _table(values: Any, name: str, labels: list[str], names: Names | None) -> Array:
    table = checks.sample_table(values, name)
    if table.shape[1] != len(labels):
        raise InputError(
            f"{name} needs a row for each time step and {counted(len(labels), 'column')}, "
            f"not shape {table.shape}."
        )
    return table[:, in_model_order(column_names(values), labels, names is not None, name)]


def _drives(layout: Layout, inputs: Any, now: int, steps: int) -> Array:
    """steps×(p − order), with NaN for an input of delay −1 that is one row short."""
    offset = np.ones((steps, int(layout.offset)))
    if not layout.inputs:
        if inputs is not None:
            raise InputError("inputs were given, but the model has none.")
        return offset
    if inputs is None:
        raise InputError("The model has inputs, so a forecast needs them, past and to come.")
    u = _table(inputs, "inputs", layout.input_labels, layout.input_names)
    _require_rows(len(u), "inputs", now, steps)
    ages, columns = np.transpose(layout.input_terms)
    rows = now + np.arange(steps)[:, None] - ages
    given = rows < len(u)
    values = u[np.where(given, rows, 0), columns]
    _require_known(np.where(given, values, 0.0), rows, "inputs")
    return np.hstack([np.where(given, values, np.nan), offset])


def _with_last_inputs(drives: Array, fitted: Problem, estimated: bool) -> Array:
    """A copy of `drives` for each corner of the recorded range of the inputs that it lacks."""
    unknown = np.flatnonzero(np.isnan(drives[-1]))
    if len(unknown) > (_MOST_UNKNOWN_INPUTS if estimated else 0):
        raise InputError(
            "inputs needs one more row, as an input with the delay −1 acts on its own row."
        )
    recorded = fitted.X[:, fitted.layout.order + unknown]
    corners = list(product(*zip(recorded.min(axis=0), recorded.max(axis=0), strict=True)))
    choices = np.repeat(drives[:, :, None], len(corners), axis=2)
    choices[-1, unknown] = np.transpose(corners)
    return choices


def _codes(labels: list[Label], modes: Any, now: int, steps: int) -> Array:
    """steps×1."""
    if modes is None:
        if len(labels) > 1:
            raise InputError(f"The fit has the modes {labels}, so a forecast needs their sequence.")
        return np.zeros((steps, 1), dtype=int)
    if isinstance(modes, str) or not hasattr(modes, "__len__"):
        raise InputError(f"modes must be a list with a label for each row, not {modes!r}.")
    _require_rows(len(modes), "modes", now, steps)
    named, codes = encode_modes(getattr(modes, "iloc", modes)[now : now + steps], (steps,))
    if codes.min() < 0:
        raise InputError(f"modes has no label in row {now + codes.argmin()}.")
    return mode_codes(named, labels)[codes, None]


def _require_rows(rows: int, name: str, now: int, steps: int) -> None:
    if rows < now + steps:
        raise InputError(
            f"{name} has {counted(rows, 'row')}, but must start with the {now + 1:,} of states and "
            f"go on to {now + steps:,} for a forecast of {counted(steps, 'step')}."
        )


def _require_known(values: Array, rows: Array, name: str) -> None:
    if (unknown := ~np.isfinite(values)).any():
        row = np.broadcast_to(rows, values.shape)[unknown].max()
        raise InputError(
            f"{name} has a missing or infinite value in row {row}, which the forecast reads."
        )


def _require_steady_time(index: Any, fitted_period: float | None, first: int, last: int) -> None:
    period, breaks = index_clock(index, "the record")
    require_one_period([(fitted_period, "the fitted data"), (period, "this record")])
    if breaks is not None and breaks[first:last].any():
        row = first + breaks[first:last].argmax()
        raise InputError(f"The forecast would span the gap in time after {index[row]}.")
