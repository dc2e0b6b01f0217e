"""A first guess of each input's delay, which may be far longer than any model's lags."""

import math
from collections.abc import Sequence

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms
from setmember.forecasting.runs import thinned
from setmember.model.record import Record
from setmember.structure.window import MOST_LAGS, most_rows

_LONGEST_DELAY = 200
_LONGEST_SHARE = 0.2
"""Of the longest record."""
_STATE_LAGS = 3
_MOST_STEPS = 4000
# Somewhere in a long record, one step of an input lines up with something by chance. So a long
# delay must explain this much more than a short one, divided by the number of the input's moves.
_COINCIDENCE = 0.2


def likely_delays(records: Sequence[Record]) -> tuple[int, ...]:
    """For each input, the age at which it best explains the next state; 0 if at none clearly."""
    inputs: int = records[0].inputs.shape[1]
    longest = min(_LONGEST_DELAY, int(_LONGEST_SHARE * most_rows(records)))
    states, known = _end_to_end(records, longest + _STATE_LAGS)
    recent = [np.roll(states, age, axis=0) for age in range(-1, _STATE_LAGS)]
    steps = np.flatnonzero(~np.isnan(np.hstack(recent)).any(axis=1))
    steps = thinned(steps, _MOST_STEPS)
    if not inputs or len(steps) < 4 * (_STATE_LAGS * states.shape[1] + inputs + 1):
        return (0,) * inputs
    following, *past = (each[steps] for each in recent)
    held = _held(known)
    ages = np.arange(-1, longest + 1)
    chosen: dict[int, int] = {}
    # The second round finds a weak input's delay once the strong ones are accounted for.
    for i in [*range(inputs)] * 2:
        others = [held[steps - age, k] for k, age in chosen.items() if k != i]
        gains = _gains(following, np.column_stack([*past, *others]), held[steps[:, None] - ages, i])
        gains[ages > MOST_LAGS] -= _COINCIDENCE / _moves(known[:, i])
        # Schwarz's penalty for the coefficient, and once more for the choice of its age.
        if gains.max() > 2 * math.log(len(steps)) / len(steps):
            chosen[i] = int(ages[gains.argmax()])
        else:
            chosen.pop(i, None)
    return tuple(chosen.get(i, 0) for i in range(inputs))


def _end_to_end(records: Sequence[Record], apart: int) -> tuple[Array, Array]:
    """The states and the inputs of all the records, each after so many missing rows."""
    outputs, tables = records[0].states.shape[1], []
    for record in records:
        table = np.hstack([record.states, record.inputs], dtype=float)
        if record.dropped is not None:
            table[record.dropped] = np.nan
        if record.breaks is not None:
            table[1:][record.breaks, :outputs] = np.nan
        tables += [np.full((apart, table.shape[1]), np.nan), table]
    joined = np.vstack(tables)
    return joined[:, :outputs], joined[:, outputs:]


def _moves(values: Array) -> float:
    """How many changes of equal size these are worth: jitter counts for little beside a step."""
    changes = np.diff(values[~np.isnan(values)])
    if not changes.any():
        return 1.0
    squares = np.square(changes / np.abs(changes).max())
    return float(squares.sum() ** 2 / np.square(squares).sum())


def _held(values: Array) -> Array:
    """With each missing value replaced by the next that is known, or else by zero."""
    rows = np.where(np.isnan(values), len(values) - 1, np.arange(len(values))[:, None])
    following = np.minimum.accumulate(rows[::-1], axis=0)[::-1]
    held: Array = np.nan_to_num(np.take_along_axis(values, following, axis=0))
    return held


def _gains(targets: Array, regressors: Array, extras: Array) -> Array:
    """How far each extra column lowers the logarithm of the squared residual, on average."""
    basis = np.linalg.qr(np.column_stack([regressors, np.ones(len(targets))]))[0]
    targets, extras = (each - basis @ (basis.T @ each) for each in (targets, extras))
    targets, extras = (each / nonzero_or_one(norms(each, axis=0)) for each in (targets, extras))
    explained = np.minimum((extras.T @ targets) ** 2, 1 - 1e-12)
    gains: Array = -np.log1p(-explained).mean(axis=1)
    return gains
