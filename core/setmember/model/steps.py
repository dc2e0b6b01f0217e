"""Turns the steps of a recording into pairs, less those that cannot be used."""

from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.model.by_mode import modes_in_use
from setmember.model.checks import reject_entries
from setmember.model.errors import Label, NoUsableStep
from setmember.model.layout import Layout
from setmember.model.limits import require_room
from setmember.model.pairs import LeftOut, require_size, stack_columns, surely_finite
from setmember.model.record import Record

_MODEST_GROWTH = 20
"""Lags may always make a record so many times larger, however long it is."""


class UsablePairs(NamedTuple):
    data: Array
    """The regressors above the outputs, with a column for each pair."""
    huge: bool
    labels: list[Label]
    codes: Array | None
    steps: Array
    left_out: LeftOut


def usable_pairs(record: Record, layout: Layout) -> UsablePairs:
    data, steps = _lagged_pairs(record, layout)
    complete: Any = np.ones(len(steps), dtype=bool)
    if huge := not surely_finite(data):
        reject_entries(np.isinf(record.states), record.states, "states")
        reject_entries(np.isinf(record.inputs), record.inputs, "inputs")
        complete = ~np.isnan(data).any(axis=0)
    labels, codes = record.labels, record.codes
    if codes is not None:
        codes = codes[steps[0] : steps[-1] + 1]
        complete &= codes >= 0
    usable, left_out = _usable_steps(record, layout, steps, complete)
    if sum(left_out) == len(steps):
        causes = "touches a missing value", "reads a dropped row", "spans a gap in time"
        reasons = " or ".join(compress(causes, left_out))
        raise NoUsableStep(f"No step is left: each one {reasons}.")
    if any(left_out):
        data, steps = data.compress(usable, axis=1), steps[usable]
    if codes is not None:
        labels, codes = modes_in_use(labels, codes[usable] if any(left_out) else codes)
    return UsablePairs(data, huge, labels, codes, steps, left_out)


def _lagged_pairs(record: Record, layout: Layout) -> tuple[Array, Array]:
    """The stacked pairs of a trajectory, and the step t of each."""
    states, inputs = record.states, record.inputs
    first, last = -layout.reads[0], len(states) - 1
    if last <= first:
        raise NoUsableStep(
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


def _usable_steps(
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
