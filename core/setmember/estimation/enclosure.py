"""Holds an enclosure backend to its promise."""

import numpy as np

from setmember.arrays import norms
from setmember.backends.interface import Solution
from setmember.engine.region import Region
from setmember.model.errors import Label, WrongAnswer
from setmember.sets.exact import exact_set


def check_enclosure(found: Solution, region: Region, label: Label, name: str) -> None:
    source = f"Backend {name!r}"
    lower, upper = exact_set(region, label).bounds()
    if found.lower is None or found.upper is None:
        raise WrongAnswer(f"{source} must return both lower and upper for an enclosure.")
    # A backend need not know of the allowance, nor be more exact than the tolerance.
    spread = np.array([norms(frame.basis) for frame in region.frames]) * region.half[:, None]
    share = 2 * region.tolerance + 20 * region.largest_allowance
    room = share * spread * region.count**0.5 + 4 * region.slack_rate * region.magnitude
    cut = (found.lower > lower + room) | (found.upper < upper - room)
    if cut.any():
        entry = tuple(map(int, np.argwhere(cut)[0]))
        raise WrongAnswer(
            f"{source} returned limits that cut the feasible set: entry {entry} ranges over "
            f"[{lower[entry]:.9g}, {upper[entry]:.9g}], not just "
            f"[{found.lower[entry]:.9g}, {found.upper[entry]:.9g}]."
        )
