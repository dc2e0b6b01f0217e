"""Hides gross spikes from the search, as one of them can flatten every least-squares fit."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from setmember.arrays import Array, nonzero_or_one
from setmember.forecasting.pilot import least_squares
from setmember.forecasting.recursion import by_mode
from setmember.forecasting.runs import Pairs
from setmember.model.errors import InputError
from setmember.model.problem import Problem
from setmember.model.record import Record
from setmember.structure.candidate import Structure

# A spike is this many times what nine in ten residuals stay below: ten σ of Gaussian noise.
_GROSS, _USUAL = 6.0, 0.9
_MOST_SHARE = 0.02
_ROUNDS = 3
_LAGS = 3
_SAMPLES_PER_UNKNOWN = 5


def without_spikes(records: Sequence[Record]) -> list[Record]:
    """The records, with the rows of isolated wild readings dropped."""
    return [_without_spikes(record) for record in records]


def _without_spikes(record: Record) -> Record:
    inputs = record.inputs.shape[1]
    structure = Structure(_LAGS, _LAGS * bool(inputs), (-1,) * inputs, True)
    dropped = np.zeros(len(record), dtype=bool) if record.dropped is None else record.dropped.copy()
    allowed = max(int(_MOST_SHARE * len(record)), 1)
    dropped[_wild_inputs(record.inputs, dropped)] = True
    for _ in range(_ROUNDS):
        try:
            problem = Problem.from_record(
                replace(record, dropped=dropped), "auto", **structure.keywords()
            )
        except InputError:
            break
        sizes = _residual_sizes(Pairs.of(problem, list(problem.noise)), len(problem.noise))
        # The worst go first, since they make their neighbours look wild too.
        wild = np.flatnonzero(sizes > max(_GROSS, sizes.max() / 3))
        wild = wild[np.argsort(-sizes[wild])][:allowed]
        if not len(wild):
            break
        dropped[problem.rows[wild] + 1], allowed = True, allowed - len(wild)
    return replace(record, dropped=dropped) if dropped.any() else record


def _residual_sizes(pairs: Pairs, modes: int) -> Array:
    """Each pair's largest residual, in units of the usual size of that output's."""
    if len(pairs.codes) < _SAMPLES_PER_UNKNOWN * modes * len(pairs.X):
        return np.zeros(1)
    thetas, _ = least_squares(pairs, modes)
    residuals = np.abs(pairs.Y - by_mode(thetas, pairs.codes, pairs.X))
    usual = nonzero_or_one(np.quantile(residuals, _USUAL, axis=1, keepdims=True))
    sizes: Array = (residuals / usual).max(axis=0)
    return sizes


def _wild_inputs(inputs: Array, dropped: Array) -> Array:
    """The rows in which an input lies far outside the range of all its other values.

    Least squares would follow such a row and show no residual.
    """
    rows = []
    for column in inputs.T:
        known = np.flatnonzero(~np.isnan(column) & ~dropped)
        if len(known) > 2:
            values = column[known]
            furthest = np.abs(values - np.median(values)).argmax()
            others = np.delete(values, furthest)
            if 0 < _GROSS * np.ptp(others) < np.ptp(values):
                rows.append(known[furthest])
    return np.array(rows, dtype=int)
