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
from setmember.structure.window import MOST_LAGS

# More rows than this share are no accidents, but part of what the plant does.
_MOST_SHARE = 0.02
# The robust fit is slow with many regressors, so with many outputs it gets fewer lags.
_LAGS, _MOST_STATES = 3, 12
# One value of a signal is wild if it stretches the range of all the others so many times.
_WILD = 6
# A change of an input is a step if it lasts, and is at least this share of the largest such.
_STEP_SHARE = 0.25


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
        rows = gross_rows(problem, _most(len(problem)))
        dropped[np.setdiff1d(rows, _responses(rows, record, delays)).astype(int)] = True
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
    if len(_responses(rows, record, problem.layout.delays)) == len(rows):
        return []
    if 2 * np.count_nonzero(np.diff(_tame(rows, record)) == 1) > len(rows):
        return []
    before, after = (
        np.maximum(run_lengths(each) - horizon + 1, 0).sum()
        for each in (problem, problem.without(rows))
    )
    return rows if len(rows) == 1 or 2 * after >= before else []


def _responses(rows: list[int], record: Record, delays: tuple[int, ...]) -> list[int]:
    """Those of the gross `rows` that are the plant's answer to the steps of an input.

    In a step test a few rows hold all that is known of the delay. Unlike accidents, they come
    after most of the steps.
    """
    tame, found = _tame(rows, record), set()
    for column, delay in zip(record.inputs.T, delays, strict=True):
        # The blame may fall on the input's own row, or on the state that it drives later.
        near = np.r_[-1:3, delay - 1 : delay + MOST_LAGS + 1]
        steps, causes = _steps(column), np.subtract.outer(tame, near)
        if 2 * np.isin(steps, causes).sum() > len(steps):
            found.update(tame[np.isin(causes, steps).any(axis=1)].tolist())
    return sorted(found)


def _steps(values: Array) -> Array:
    """The rows in which an input takes a new level; if it never does, those of its pulses."""
    padded = np.pad(values, 2, constant_values=np.nan)
    earlier, before, now, after = padded[:-4], padded[1:-3], padded[2:-2], padded[3:-1]
    changes = np.nan_to_num(np.abs([now - before, after - before, now - earlier]))
    sizes = changes.min(axis=0) if changes.min(axis=0).any() else changes[0]
    return np.flatnonzero(sizes > _STEP_SHARE * sizes.max())


def _tame(rows: list[int], record: Record) -> Array:
    """Those of `rows` that hold no wild value."""
    wild = _wild_rows(np.hstack([record.states, record.inputs]), np.zeros(len(record), dtype=bool))
    return np.setdiff1d(rows, wild).astype(int)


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
