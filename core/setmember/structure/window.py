"""The part of the records, and the widest structure, within which the search works."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from setmember.arrays import Array
from setmember.forecasting.runs import Pairs
from setmember.model.errors import InputError
from setmember.model.record import Record
from setmember.structure.candidate import Structure
from setmember.structure.problems import problem_of

MOST_LAGS = 12
# Twenty excerpts of a thousand rows settle a structure as well as a longer record does.
_EXCERPTS, _EXCERPT_ROWS = 20, 1000
# The past that structures read may cost this share of a record's rows...
_PAST_SHARE = 1 / 12
# ...and, where values are missing, must leave this share of its runs.
_RUNS_LEFT = 1 / 3
_ROWS_PER_STATE_LAG = 8


def excerpts(records: Sequence[Record], horizon: int) -> list[Record]:
    """All of short records. Of long ones, from each stretch the part where the inputs move most."""
    rows = max(_EXCERPT_ROWS, 5 * horizon)
    if sum(map(len, records)) <= _EXCERPTS * rows:
        return list(records)
    pieces = [
        excerpt(record, slice(first, first + rows))
        for record in records
        for first in range(0, len(record), rows)
    ]
    pieces = [piece for piece in pieces if _known(piece).any()]
    merits = np.array([(_known(piece).sum(), *_movement(piece)) for piece in pieces])
    merits = (merits / np.maximum(merits.mean(axis=0), 1e-300)).sum(axis=1)
    wanted = _EXCERPTS * rows * len(pieces) // sum(map(len, pieces))
    groups = np.array_split(np.arange(len(pieces)), min(wanted, len(pieces)))
    return [pieces[group[merits[group].argmax()]] for group in groups]


def widest_pairs(records: Sequence[Record], horizon: int, delay: int) -> tuple[Structure, Pairs]:
    """The widest structure that the records can bear, with room round `delay`, and its pairs."""
    outputs, inputs = records[0].states.shape[1], records[0].inputs.shape[1]

    def window(lags: int, reach: int) -> Structure:
        return Structure(lags, (reach + 2) * bool(inputs), (-1,) * inputs, True)

    narrowest = pairs_of(records, window(1, 0))
    past = min(MOST_LAGS, max(int(_PAST_SHARE * most_rows(records)), 3))
    lags = min(past, max(len(narrowest.codes) // (_ROWS_PER_STATE_LAG * outputs), 1))
    reach = max(past, delay + past // 2)
    while lags > 1 or reach > 0:
        with suppress(InputError):
            pairs = pairs_of(records, window(lags, reach))
            if len(pairs.starts(horizon)) >= _RUNS_LEFT * len(narrowest.starts(horizon)):
                return window(lags, reach), pairs
        reach = reach * 2 // 3
        lags = min(lags, reach + 1)
    return window(1, 0), narrowest


def pairs_of(records: Sequence[Record], structure: Structure) -> Pairs:
    """Of all the records that are long enough to have some."""
    problem = problem_of(records, noise="auto", **structure.keywords())
    return Pairs.of(problem, list(problem.noise))


def excerpt(record: Record, rows: slice) -> Record:
    """These rows alone."""
    return replace(
        record,
        states=record.states[rows],
        inputs=record.inputs[rows],
        codes=None if record.codes is None else record.codes[rows],
        breaks=None if record.breaks is None else record.breaks[rows.start : rows.stop - 1],
        dropped=None if record.dropped is None else record.dropped[rows],
    )


def most_rows(records: Sequence[Record]) -> int:
    """Of the longest record, less those that are missing or dropped."""
    return max(int(_known(record).sum()) for record in records)


def _known(record: Record) -> Array:
    known = np.asarray(~np.isnan(record.states).any(axis=1))
    return known if record.dropped is None else known & ~record.dropped


def _movement(record: Record) -> Array:
    """For each input, the sum of its changes."""
    changes = np.abs(np.diff(record.inputs[_known(record)], axis=0))
    return np.asarray(np.nansum(changes, axis=0))
