"""Samples together with the coordinates and the allowance that their whitening gives."""

from typing import NamedTuple

from setmember.arrays import Array
from setmember.engine import rounding
from setmember.engine.allowance import AllowanceRates
from setmember.engine.coordinates.frames import Allowance, Frame
from setmember.engine.coordinates.whitening import whiten
from setmember.engine.samples import Samples


class Whitened(NamedTuple):
    samples: Samples
    origin: Array
    """d×p: least squares about W's centre, of least norm."""
    frames: list[Frame]
    """For each output."""
    allowance: AllowanceRates


def whitened(samples: Samples, negligible: float, imposed: Allowance | None = None) -> Whitened:
    """`imposed` is the allowance of a larger problem, of which these samples are a part.

    Margins below `negligible` are left out of passes over the data.
    """
    data = samples.data
    origin, frames, samples.make_magnitude, size, rate = whiten(
        data, samples.centre, samples.half, imposed
    )
    slack = rounding.slack_rate(len(data.X))
    if data.widening is not None:
        allowance = AllowanceRates(rate, slack, 0.0, True)
    else:
        swamped = rate * size > 1 and any(frame.down_weighted for frame in frames)
        allowance = AllowanceRates(rate, slack, negligible / (size or 1.0), swamped)
    return Whitened(samples, origin, frames, allowance)
