"""Copies the user's tables into one array with a row per variable and a column per sample.

Long rows make every later pass over the data run at memory speed, and the private copy keeps
lazy queries right if the caller reuses their arrays.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.model.checks import reject_entries
from setmember.model.errors import InputError
from setmember.model.layout import Layout
from setmember.model.limits import require_room
from setmember.model.record import Record

MOST_REGRESSORS = 5_000
_MODEST_GROWTH = 20
"""Lags may always make a record so many times larger, however long it is."""
_CHUNK_ENTRIES = 1 << 16


class LeftOut(NamedTuple):
    """How many pairs a problem lacks, by the first reason that applies."""

    missing: int = 0
    dropped: int = 0
    gaps: int = 0


NONE_LEFT_OUT = LeftOut()


def require_size(layout: Layout) -> None:
    if layout.regressors > MOST_REGRESSORS:
        raise InputError(
            f"The model has {layout.regressors:,} regressors and the limit is {MOST_REGRESSORS:,}, "
            "as time grows with their cube; is there a row per sample?"
        )


def finite_pairs(x: Array, y: Array, layout: Layout) -> tuple[Array, bool]:
    """The stacked pairs, and whether they may be near overflow."""
    data = stack_columns([x, y], layout)
    if huge := not surely_finite(data):
        reject_entries(~np.isfinite(x), x, "X")
        reject_entries(~np.isfinite(y), y, "Y")
    return data, huge


def stack_columns(tables: list[Array], layout: Layout) -> Array:
    require_size(layout)
    count = len(tables[0])
    data = np.empty((layout.regressors + layout.outputs, count))
    first = 0
    for table in tables:
        target = data[first : first + table.shape[1]]
        first += len(target)
        # A transposing copy is several times quicker in pieces that stay in cache.
        step = max(_CHUNK_ENTRIES // len(target), 256)
        if count <= step:
            target[...] = table.T
            continue
        for start in range(0, count, step):
            target[:, start : start + step] = table[start : start + step].T
    return data


def lagged_pairs(record: Record, layout: Layout) -> tuple[Array, Array]:
    """The stacked pairs of a trajectory, and the step t of each."""
    states, inputs = record.states, record.inputs
    first, last = -layout.reads[0], len(states) - 1
    if last <= first:
        raise InputError(
            f"states has {len(states)} rows, but one step of this model needs {first + 2}."
        )
    require_size(layout)
    numbers = (last - first) * (layout.regressors + layout.outputs)
    if numbers > _MODEST_GROWTH * (states.size + inputs.size):
        require_room(numbers, f"{layout.regressors:,} regressors", "use fewer lags or fewer rows")
    tables = [states[first - age : last - age] for age in range(layout.lags)]
    tables += [inputs[first - age : last - age, i : i + 1] for age, i in layout.input_terms]
    if layout.offset:
        tables.append(np.broadcast_to(1.0, (last - first, 1)))
    return stack_columns([*tables, states[first + 1 :]], layout), np.arange(first, last)


def usable_steps(
    record: Record, layout: Layout, steps: Array, complete: Array
) -> tuple[Array, LeftOut]:
    """Of the `complete` steps, flags those that read no dropped row and span no gap."""
    kept = complete
    if record.dropped is not None:
        kept = kept & ~np.any([record.dropped[steps + row] for row in layout.reads], axis=0)
    usable = kept
    if record.breaks is not None:
        segment = np.concatenate([[0], np.cumsum(record.breaks)])
        usable = kept & (segment[steps + layout.reads[0]] == segment[steps + 1])
    counts = [len(steps), *(int(np.count_nonzero(flags)) for flags in (complete, kept, usable))]
    return usable, LeftOut(*(before - after for before, after in pairwise(counts)))


def surely_finite(data: Array) -> bool:
    """One quick pass; False also for finite entries whose squares overflow."""
    return bool(np.vdot(data, data) < np.inf)
