"""The rounding that readings show: a converter's steps, or the digits that were written down."""

import numpy as np

from setmember.arrays import EPSILON, Array

_MOST_READINGS = 2000
"""So many show a grid as well as all of them do."""
_FEWEST_LEVELS = 4
"""Fewer different values are the positions of a switch, and their spacing is no rounding."""
_MOST_DIGITS = 9
"""Finer rounding is too small to see beside any real noise."""
_FIRST_LOOK = 8
"""Readings that are tried first: they are enough to dismiss unrounded ones."""
_OFF_GRID = 0.15
"""In steps: how far the printing of a converter's levels may have moved one from the next."""
_FEWEST_REPEATS = 10
"""Gaps of one step that it takes to believe in a grid that is not exact."""


def visible_steps(readings: Array, precision: float = EPSILON) -> Array:
    """For each row, the step of the grid that its values lie on, or 0 if none shows.

    Rounding to that grid moves a reading by at most half a step. Where a fixed number of
    significant digits was kept, the step is that of the largest readings.

    Args:
        readings: A row for each signal. Values that are not finite are passed over.
        precision: The machine epsilon of the type that the readings came in.
    """
    stride = -(-readings.shape[1] // _MOST_READINGS) or 1
    some, steps = readings[:, ::stride], np.zeros(len(readings))
    with np.errstate(all="ignore"):
        ordered = np.sort(some)
        repeats = (ordered[:, 1:] == ordered[:, :-1]).any(axis=1)
        short = _written_with(some[:, :_FIRST_LOOK], _most_digits(precision), precision)
        for row in np.flatnonzero(repeats | short):
            steps[row] = _step(np.unique(some[row, np.isfinite(some[row])]), precision)
    return steps


def _step(levels: Array, precision: float) -> float:
    if len(levels) < 2:
        return 0.0
    printed = _printed_step(levels[levels != 0], precision)
    if len(levels) < _FEWEST_LEVELS:
        return min(printed, 1.0)
    return max(printed, _converter_step(levels, printed, precision))


def _printed_step(levels: Array, precision: float) -> float:
    """The place of the last digit that the largest readings use."""
    for digits in range(1, _most_digits(precision) + 1):
        if _written_with(levels, digits, precision):
            # Not the very largest: a lone 100.0 among 99.7 and 99.8 has not lost a digit.
            large = np.sort(np.abs(levels))[-_FEWEST_LEVELS:][0]
            return float(10.0 ** (np.floor(np.log10(large)) + 1 - digits))
    return 0.0


def _most_digits(precision: float) -> int:
    """With more, the spacing of the floats themselves would pass for a grid."""
    return min(int(np.log10(_OFF_GRID / precision)), _MOST_DIGITS)


def _written_with(values: Array, digits: int, precision: float) -> Array:
    """For each row, whether so many significant digits spell all its values."""
    scaled = values / 10.0 ** (np.floor(np.log10(np.abs(values))) + 1 - digits)
    longer = np.abs(scaled - np.rint(scaled)) > 10.0**digits * max(precision, 8 * EPSILON)
    spelt: Array = ~longer.any(axis=-1)
    return spelt


def _converter_step(levels: Array, printed: float, precision: float) -> float:
    """The spacing of evenly spaced levels, of any size and from any origin."""
    gaps, size = np.diff(levels), max(-levels[0], levels[-1])
    # Values that differ as 0.1 + 0.2 does from 0.3 are one level.
    gaps, float_error = gaps[gaps > 4 * EPSILON * size], 8 * precision * size
    if len(gaps) < _FEWEST_LEVELS - 1 or gaps.min() < float_error:
        return 0.0
    single = gaps[gaps < (1 + 2 * _OFF_GRID) * gaps.min()]
    step = float(single.mean())
    error = float_error + printed * (len(single) >= _FEWEST_REPEATS)
    # The step is known only so well, and a long gap multiplies its error.
    counts = gaps / step
    slack = np.minimum(error / step * counts, _OFF_GRID)
    return step if (np.abs(counts - np.rint(counts)) <= slack).all() else 0.0
