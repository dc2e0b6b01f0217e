"""The steady-state gains and the slowest time constant, as `--bounds` reports them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.cli import wording
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.files import Recordings
from setmember.sets.dynamics.transfer import Transfer

_TITLES = {
    "given-noise": "Dynamics of every model that fits the data:",
    "estimated-noise": "Dynamics, conditional on the estimated noise bound:",
    "none": "Dynamics, NO GUARANTEE as the data refute the model:",
}


class Dynamics(NamedTuple):
    """Each array stacks the lower limit, the estimate's own value and the upper limit."""

    radius: Array
    time_constant: Array
    """Of the slowest pole; infinite for one that does not decay."""
    period: float | None
    """The time constant is in the units of this, or in steps if there is none."""
    gains: Array
    unit: str
    """Of the time constant, in words."""


@np.errstate(all="ignore")
def dynamics_of(mode: ModeEstimate, data: Recordings) -> Dynamics:
    (least, most), (lower, upper) = mode.set.spectral_radius(), mode.set.dc_gain()
    radius = np.array([least, mode.spectral_radius, most])
    periods = [source.period for source in data.sources if source.period]
    steps = np.where(radius < 1, -1 / np.log(radius), np.inf)
    # Several files may differ a little in their periods.
    times = steps * ([min(periods), periods[0], max(periods)] if periods else 1)
    own = Transfer(mode.layout, np.ones(1)).response(mode.theta)[0]
    unit = "the file's units of time" if periods else "steps"
    if any(source.in_seconds and source.period for source in data.sources):
        unit = "seconds"
    gains = np.array([lower, own, upper])
    return Dynamics(radius, times, periods[0] if periods else None, gains, unit)


def dynamics_lines(found: Dynamics, mode: ModeEstimate) -> Iterator[str]:
    quantities = {
        "spectral radius": found.radius,
        f"slowest time constant, in {found.unit}": found.time_constant,
    }.items()
    gains = [
        (f"gain from {source} to {target}", found.gains[:, i, j])
        for i, target in enumerate(mode.layout.row_labels)
        for j, source in enumerate(mode.layout.input_labels)
    ]
    rows = [[name, *wording.interval(*values)] for name, values in [*quantities, *gains]]
    yield f"  {_TITLES[mode.guarantee]}"
    yield from wording.table([["", "lower", "estimate", "upper"], *rows], 4)
    if gains:
        settles = "" if found.radius[-1] < 1 else " Only a stable model settles there."
        note = f"A gain is the change in steady state for each unit of the input.{settles}"
        yield from wording.paragraph(note, 4)
