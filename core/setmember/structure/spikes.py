"""Hides gross spikes from the search, as one of them can flatten every least-squares fit."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from setmember.arrays import Array
from setmember.estimation.outliers.gross import gross_rows
from setmember.forecasting.runs import run_lengths
from setmember.model.errors import InputError
from setmember.model.problem import Problem
from setmember.model.record import Record
from setmember.model.restructure import record_of
from setmember.structure.candidate import Structure

# More rows than this share are no accidents, but part of what the plant does.
_MOST_SHARE = 0.02
# The robust fit is slow with many regressors, so with many outputs it gets fewer lags.
_LAGS, _MOST_STATES = 3, 12
# One value of a signal is wild if it stretches the range of all the others so many times.
_WILD = 6


def without_spikes(record: Record, delays: tuple[int, ...]) -> Record:
    """With the rows dropped that a small model round these delays cannot begin to explain."""
    earlier = tuple(max(delay - 1, -1) for delay in delays)
    lags = min(_LAGS, max(_MOST_STATES // record.states.shape[1], 1))
    structure = Structure(lags, _LAGS * bool(delays), earlier, True)
    dropped = np.zeros(len(record), dtype=bool) if record.dropped is None else record.dropped.copy()
    # The residual of a wild input would be blamed on the state that it drives.
    dropped[_wild_rows(record.inputs, dropped)] = True
    with suppress(InputError):
        tamed = replace(record, dropped=dropped)
        problem = Problem.from_record(tamed, "auto", **structure.keywords())
        dropped[gross_rows(problem, _most(len(problem)))] = True
    return replace(record, dropped=dropped) if dropped.any() else record


def accidents(problem: Problem, horizon: int) -> list[int]:
    """The gross rows, if they are few and mostly apart, and leave most forecasts whole.

    One alone always counts, and wild values may come in a row. Otherwise they are transients that
    the model misses, which the band must allow for.
    """
    rows = gross_rows(problem)
    if not rows or len(rows) > _most(len(problem)):
        return []
    record = record_of(problem)
    wild = _wild_rows(np.hstack([record.states, record.inputs]), np.zeros(len(record), dtype=bool))
    if 2 * np.count_nonzero(np.diff(np.setdiff1d(rows, wild)) == 1) > len(rows):
        return []
    before, after = (
        np.maximum(run_lengths(each) - horizon + 1, 0).sum()
        for each in (problem, problem.without(rows))
    )
    return rows if len(rows) == 1 or 2 * after >= before else []


def _wild_rows(signals: Array, dropped: Array) -> Array:
    """The few rows in which a signal has one value, far outside the range of all its others.

    A logger repeats its stand-in, such as −9999, exactly. Measured pulses differ from each other.
    """
    rows: list[int] = []
    for column in signals.T:
        known = np.flatnonzero(~np.isnan(column) & ~dropped)
        if len(known) > 2:
            values = column[known]
            furthest = values == values[np.abs(values - np.median(values)).argmax()]
            few = furthest.sum() <= _most(len(values))
            if few and 0 < _WILD * np.ptp(values[~furthest]) < np.ptp(values):
                rows += known[furthest].tolist()
    return np.array(rows, dtype=int)


def _most(rows: int) -> int:
    return max(int(_MOST_SHARE * rows), 1)
