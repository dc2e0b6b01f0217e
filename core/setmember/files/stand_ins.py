"""Points out a number, such as -9999, that seems to stand for a missing value."""

from collections.abc import Iterator

import numpy as np

from setmember.arrays import Array
from setmember.files.table import Table

_FEWEST_ROWS = 3
_FEW_LEVELS = 10
"""An input with so few levels is set by hand or switched, and its levels may lie far apart."""
_SAMPLE = 2_000


def stand_in_notes(table: Table, columns: list[int]) -> Iterator[str]:
    for column in columns:
        values = table.numbers(column)
        for extreme in (np.fmin.reduce(values), np.fmax.reduce(values)):
            rows = np.flatnonzero(values == extreme)
            if extreme and len(rows) >= _FEWEST_ROWS and _stands_apart(extreme, values):
                spelt = str(extreme).removesuffix(".0")
                yield (
                    f"{table.path}: {table.label(column)!r} is {spelt} on {len(rows):,} "
                    f"{table.unit}s, from {table.lines[rows[0]]} on, far from its other values; "
                    f"if that stands for no value, pass --missing {spelt}."
                )


@np.errstate(all="ignore")
def _stands_apart(extreme: float, values: Array) -> bool:
    """A sensor that saturates passes through values near its limit; a stand-in has none near."""
    others = values[np.abs(values - extreme) > 0].astype(float)
    if not len(others):
        return False
    distance = np.abs(others - extreme).min()
    sample = others[:: len(others) // _SAMPLE + 1]
    if len(np.unique(sample)) <= _FEW_LEVELS:
        return bool(0 < 20 * np.ptp(others) < distance)
    # Quartiles, as a second stand-in would swell a standard deviation.
    low, high = np.quantile(np.unique(sample), [0.25, 0.75])
    return bool(distance > (high - low) / 2)
