"""Limits on the set's diameter, which is NP-hard to find exactly."""

import numpy as np

from setmember.arrays import Array, norms
from setmember.sets.theta_set import ThetaSet

# The lower limit climbs from the longest few chords, and seldom gains after a few steps.
_ASCENTS = 6
_STARTS = 4
# Relative errors: of a chord, whose ends come from a solver, and of a sum over turned axes.
_CHORD_ERROR, _ROUNDING = 1e-9, 1e-12


def diameter(members: ThetaSet) -> tuple[float, float]:
    """At least and at most. The squared diameters of a product's factors add up."""
    limits = np.array([_of_factor(factor) for factor in members.factors()])
    if np.isinf(limits).any():
        return np.inf, np.inf
    at_least, at_most = norms(limits, axis=0)
    return float(min(at_least, at_most)), float(at_most)


def _of_factor(members: ThetaSet) -> tuple[float, float]:
    widths, chords = _across(members, np.eye(members.shape[0] * members.shape[1]))
    if np.isinf(widths).any():
        return np.inf, np.inf
    at_most = float(norms(widths))
    if not chords.any():
        return 0.0, at_most
    # A box along the set's own long axes is tighter than one along the entries.
    widths, more = _across(members, np.linalg.svd(chords / np.abs(chords).max())[2])
    at_most = min(at_most, float(norms(widths)) * (1 + _ROUNDING))
    chords = np.vstack([chords, more])
    at_least = 0.0
    for _ in range(_ASCENTS):
        lengths = norms(chords)
        if lengths.max() <= at_least * (1 + _CHORD_ERROR):
            break
        at_least = float(lengths.max())
        chords = _across(members, chords[np.argsort(lengths)[-_STARTS:]] / at_least)[1]
    return at_least * (1 - _CHORD_ERROR), at_most


def _across(members: ThetaSet, directions: Array) -> tuple[Array, Array]:
    """The set's width in each direction, and the difference of the two members that span it:
    zero if the set cannot name them."""
    count = len(directions)
    both_ways = np.vstack([directions, -directions]).reshape(2 * count, *members.shape)
    values, points = members.extremes(both_ways)
    chords = np.zeros(directions.shape) if points is None else points[:count] - points[count:]
    return values[:count] + values[count:], chords.reshape(directions.shape)
