"""Holds an enclosure backend to its promise."""

import numpy as np

from setmember.backends.interface import Solution
from setmember.engine.region import Region
from setmember.model.errors import Label, WrongAnswer
from setmember.model.layout import Layout
from setmember.sets.feasible_set import FeasibleSet


def check_enclosure(
    found: Solution, region: Region, layout: Layout, label: Label, name: str
) -> None:
    source = f"Backend {name!r}"
    lower, upper = FeasibleSet(region, layout, label).bounds()
    if found.lower is None or found.upper is None:
        raise WrongAnswer(f"{source} promises an enclosure, but returned no lower and upper.")
    room = region.tolerance * region.magnitude
    cut = (found.lower > lower + room) | (found.upper < upper - room)
    if cut.any():
        entry = tuple(map(int, np.argwhere(cut)[0]))
        raise WrongAnswer(
            f"{source} returned limits that cut the feasible set: entry {entry} ranges over "
            f"[{lower[entry]:.9g}, {upper[entry]:.9g}], not just "
            f"[{found.lower[entry]:.9g}, {found.upper[entry]:.9g}]."
        )
