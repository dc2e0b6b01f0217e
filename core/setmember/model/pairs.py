"""Copies the user's tables into one array with a row per variable and a column per sample.

Long rows make every later pass over the data run at memory speed, and the private copy keeps
lazy queries right if the caller reuses their arrays.
"""

from typing import Any, NamedTuple

import numpy as np

from setmember.arrays import Array, read_only
from setmember.model.checks import finite_array, reject_entries
from setmember.model.errors import InputError
from setmember.model.indexes import index_clock
from setmember.model.labels import (
    applies,
    column_names,
    ordering,
    row_index,
    shared_index,
)
from setmember.model.layout import Layout

MOST_REGRESSORS = 5_000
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


def pairs_across_gaps(X: Any, Y: Any, **others: Any) -> Array | None:
    """Where Y's index is X's some rows later, flags the pairs that span a gap in it."""
    first, later = row_index(X), row_index(Y)
    shift = 0
    if first is not None and later is not None and not first.equals(later):
        shift = int(np.argmax(first.isin(later[:1])))
    if not shift or not first[shift:].equals(later[:-shift]) or later[-1] in first:
        shared_index(X=X, Y=Y, **others)
        return None
    shared_index(X=X, **others)
    _, breaks = index_clock(first.append(later[-shift:]), "X")
    return None if breaks is None else np.convolve(breaks, np.ones(shift), "valid") > 0


def sample_scale(scale: Any, count: int, layout: Layout) -> Array:
    """The factors on W as a row for all the outputs, or one for each."""
    factors = finite_array(scale, "scale")
    if factors.shape not in ((count,), (count, 1), (count, layout.outputs)):
        raise InputError(
            f"scale needs a factor for each of the {count} samples, or a row of them with one for "
            f"each output, not shape {factors.shape}."
        )
    factors = factors[:, None] if factors.ndim == 1 else factors
    if not (factors > 0).all():
        row = int(np.argmin(factors.min(axis=1) > 0))
        raise InputError(f"scale must be positive, and has {factors[row].min():g} in row {row}.")
    labels = column_names(scale) if len(factors.T) > 1 else None
    if labels and applies(labels, layout.row_labels, layout.output_names is not None):
        factors = factors[:, ordering(labels, layout.row_labels, "scale")]
    return read_only(factors.T.copy())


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


def surely_finite(data: Array) -> bool:
    """One quick pass; False also for finite entries whose squares overflow."""
    return bool(np.vdot(data, data) < np.inf)
