"""Holds an enclosure backend to its promise."""

import numpy as np

from setmember.arrays import Array
from setmember.backends.interface import Solution
from setmember.engine.prepared import Prepared
from setmember.model.errors import Label, WrongAnswer
from setmember.sets.exact import exact_set


def check_enclosure(found: Solution, prepared: Prepared, label: Label, name: str) -> None:
    source = f"Backend {name!r}"
    lower, upper = exact_set(prepared, label).bounds()
    if found.lower is None or found.upper is None:
        raise WrongAnswer(f"{source} must return both lower and upper for an enclosure.")
    room = _room(prepared)
    cut = (found.lower > lower + room) | (found.upper < upper - room)
    if cut.any():
        entry = tuple(map(int, np.argwhere(cut)[0]))
        raise WrongAnswer(
            f"{source} returned limits that cut the feasible set: entry {entry} ranges over "
            f"[{lower[entry]:.9g}, {upper[entry]:.9g}], not just "
            f"[{found.lower[entry]:.9g}, {found.upper[entry]:.9g}]."
        )


def _room(prepared: Prepared) -> Array:
    """A backend need not know of the allowance, nor be more exact than the tolerance."""
    share = 2 * prepared.tolerance + 20 * prepared.largest_allowance
    return share * prepared.spread() + 4 * prepared.allowance.slack * prepared.magnitude
