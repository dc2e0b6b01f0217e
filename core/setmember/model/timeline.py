"""Gaps in time, by one rule for a file's time column and for a table's index."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.model.errors import InputError

DAY = 86_400
"""In seconds."""
# Stamps that repeat on this share of the steps are coarser than the sampling.
_REPEATING = 0.1
# A clock may step the wrong way this often, which is then an error.
_STRAY = 0.15
# The periods of one logger's recordings differ by less than this factor.
_SAME_PERIOD = 1.1


class Clock(NamedTuple):
    period: float | None
    """The usual step; None if the stamps are too coarse to tell."""
    breaks: Array
    """Flags the steps from row t to t+1 that are not one period long."""


class OutOfOrder(Exception):
    """The time of `row` is not later than that of `before`. Callers name the two their own way."""

    def __init__(self, before: int, row: int) -> None:
        self.before, self.row = before, row


def find_clock(times: Array, *, may_repeat: bool = True) -> Clock:
    """The period and the gaps of `times`, in which NaN is unknown.

    A stamp in whole seconds repeats at faster rates: it shows the order, but no short gap.
    """
    known = np.flatnonzero(~np.isnan(times))
    advance, steps = np.diff(times[known]), np.diff(times)
    coarse = may_repeat and len(advance) > 0 and np.mean(advance == 0) > _REPEATING
    if (wrong := advance < 0 if coarse else advance <= 0).any():
        raise OutOfOrder(*known[wrong.argmax() :][:2].tolist())
    if not (forward := steps[steps > 0]).size:
        return Clock(None, np.isnan(steps))
    period = float(np.quantile(forward, 0.5, method="lower"))
    if coarse:
        return Clock(None, ~(steps < 1.5 * period))
    return Clock(period, ~(np.abs(steps - period) < period / 2))


def require_one_period(periods: Iterable[tuple[float | None, str]]) -> None:
    """Each period comes with the name of its recording. None is unknown, and suits any."""
    known = sorted((period, name) for period, name in periods if period)
    if known and known[-1][0] > _SAME_PERIOD * known[0][0]:
        (quick, one), (slow, other) = known[0], known[-1]
        raise InputError(
            f"The time advances by {quick:g} in {one} and by {slow:g} in {other}, "
            "and one model holds for one sampling period."
        )


def seconds(stamps: Array) -> Array:
    """Dates or durations, as seconds since the first that is known."""
    if np.datetime_data(stamps.dtype)[0] in ("Y", "M"):
        # Months differ in length, so numpy does not divide them by a second.
        stamps = stamps.astype(f"{stamps.dtype.kind}8[D]")
    elapsed: Array = (stamps - stamps[np.isnat(stamps).argmin()]) / np.timedelta64(1, "s")
    return elapsed


def runs_one_way(times: Array) -> bool:
    """Whether stamps are a record's clock, newest last or first, and not just any dates."""
    steps = np.diff(times)
    forward, back, level = (np.count_nonzero(flags) for flags in (steps > 0, steps < 0, steps == 0))
    if 2 * (forward + back + level) < len(steps):
        # An occasional stamp says nothing of the rows between.
        return False
    rising = forward and back <= _STRAY * forward
    return bool(rising or (back > level and forward <= _STRAY * back))
