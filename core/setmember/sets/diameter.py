"""Limits on the set's diameter, which is NP-hard to find exactly."""

import numpy as np

from setmember.arrays import Array, norms
from setmember.sets.support import Support

_ASCENTS = 6
_STARTS = 4


def diameter(support: Support) -> tuple[float, float]:
    """The set is a product of its parts, so their squared diameters add up."""
    limits = np.array([_of_part(support, part) for part in support.region.parts])
    if np.isinf(limits).any():
        return np.inf, np.inf
    at_least, at_most = norms(limits, axis=0)
    return float(min(at_least, at_most)), float(at_most)


def _of_part(support: Support, part: int) -> tuple[float, float]:
    jacobian = support.region.jacobian(part)
    widths, chords = _across(support, part, np.eye(len(jacobian)), jacobian)
    at_most = float(norms(widths))
    if np.isinf(widths).any():
        return np.inf, np.inf
    # A box along the set's own long axes is tighter than one along the entries.
    axes = np.linalg.svd(chords / (np.abs(chords).max() or 1.0))[2]
    widths, more = _across(support, part, axes, jacobian)
    at_most = min(at_most, float(norms(widths)) * (1 + 1e-12))
    chords = np.vstack([chords, more])
    at_least = 0.0
    for _ in range(_ASCENTS):
        lengths = norms(chords)
        if lengths.max() <= at_least * (1 + 1e-9):
            break
        at_least = float(lengths.max())
        longest = chords[np.argsort(lengths)[-_STARTS:]] / at_least
        chords = _across(support, part, longest, jacobian)[1]
    return at_least * (1 - 1e-9), at_most


def _across(support: Support, part: int, directions: Array, jacobian: Array) -> tuple[Array, Array]:
    """The set's width in each direction, and the difference of the two members that span it."""
    values, points = support.of_theta(part, np.vstack([directions, -directions]))
    count = len(directions)
    return values[:count] + values[count:], (points[:count] - points[count:]) @ jacobian.T
