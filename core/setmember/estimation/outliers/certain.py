"""Finds the pairs that every Θ within the budget must break. Each uses up some of the budget.

That shrinks the enclosure, which can then convict more pairs, and so on.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms
from setmember.estimation.outliers.footprints import Footprints
from setmember.estimation.outliers.samples import AMPLE, INSIDE, Samples
from setmember.estimation.outliers.spare import MOST_PROGRAMS, spare_set, swings
from setmember.sets.theta_set import ThetaSet

# A rough enclosure needs only so many samples in a group, for each unknown.
_ROUGH_SAMPLES, _QUICK_SAMPLES = 100, 8
# So few suspects each get linear programs of their own.
_FEW_SUSPECTS = 30
# Beyond this many groups, linear programs would take seconds and gain little.
_MOST_GROUPS = 2000
# Below these shares, an eigenvalue of all the samples' Gram matrix, or of a group's, is too
# inexact to prove anything with. Above them, the last factor covers its error.
_LEAST_OF_ALL, _LEAST_OF_GROUP, _PADDING = 1e-12, 1e-9, 1.01


class Explained(NamedTuple):
    """A mode's samples, split by one Θ."""

    theta: Array
    sound: Samples
    suspects: Samples


class Budget(NamedTuple):
    """What is proved of the wrong rows."""

    certain: list[int]
    """The pairs that every Θ within the budget breaks."""
    spare: int
    """How many rows can be wrong besides those that they read; negative if no Θ is left."""
    excused: Array
    """The pairs that may read one of those."""


def spend(
    methods: list[Callable[[Budget], list[int]]], budget: int, footprints: Footprints
) -> Budget:
    """Each of `methods` convicts further pairs, given what is proved, until it finds no more."""

    def proved_by(certain: list[int]) -> Budget:
        spare = budget - len(footprints.fewest_rows(certain))
        rows = footprints.rows_of(certain) if spare else footprints.possible_rows(certain)
        return Budget(certain, spare, footprints.readers(rows))

    proved = proved_by([])
    for convict in methods:
        while proved.spare >= 0 and (found := convict(proved)):
            proved = proved_by(proved.certain + found)
    return proved


def spend_on_suspects(modes: list[Explained], budget: int, footprints: Footprints) -> Budget:
    """By ever tighter and costlier enclosures."""

    def convict(test: Callable[[Explained, int, Footprints], Array], proved: Budget) -> list[int]:
        found = []
        for theta, sound, suspects in modes:
            if (suspects := suspects.without(proved.certain)).count:
                mode = Explained(theta, sound.without(proved.excused), suspects)
                found += suspects.pairs[test(mode, proved.spare, footprints)].tolist()
        return found

    tests = _beyond_ellipsoid, _beyond_groups, _beyond_branches
    return spend([partial(convict, test) for test in tests], budget, footprints)


def _beyond(mode: Explained, swing: Array) -> Array:
    """Flags the suspects that stay outside W though Θx moves by `swing`, which is d×n."""
    theta, _, suspects = mode
    reach = suspects.noise.half_width[:, None] * suspects.scale + AMPLE * suspects.rounding(theta)
    outside = np.abs(suspects.residuals(theta)) > INSIDE * (reach + swing)
    return np.asarray(outside.any(axis=0))


def _beyond_ellipsoid(mode: Explained, spare: int, footprints: Footprints) -> Array:
    """Needs no linear program, so it copes with thousands of outliers.

    A Θ that explains a group of m samples is within two widths of `theta` on each. So it is within
    √(m/λ) widths along any whitened direction, where λ is the least eigenvalue of the group's Gram
    matrix. Of any `spare` + 1 groups, it explains one.
    """
    theta, sound, suspects = mode
    size, count = theta.shape[1], 2 * (spare + 1)
    nothing = np.zeros(suspects.count, dtype=bool)
    if sound.count < 2 * size * count:
        return nothing
    groups = footprints.groups(sound.pairs, count)
    length = min(int(np.median(list(map(len, groups)))), _QUICK_SAMPLES * size)
    groups = [
        group[:: len(group) // length][:length] for group in groups if len(group) >= length > 0
    ]
    if len(groups) <= spare:
        return nothing
    used = sound.take(np.concatenate(groups))
    half = sound.noise.half_width[:, None]
    slack = np.abs(used.residuals(theta)) + half * used.scale + AMPLE * used.rounding(theta)
    X = used.data.X / (slack / half).max(axis=0)
    units = nonzero_or_one(norms(X))[:, None]
    values, vectors = np.linalg.eigh((X / units) @ (X / units).T)
    if not values[0] > _LEAST_OF_ALL * values[-1]:
        return nothing
    whitener = (vectors / np.sqrt(values) / units).T
    by_group = (whitener @ X).T.reshape(len(groups), length, size)
    least = np.sort(np.linalg.eigvalsh(by_group.swapaxes(1, 2) @ by_group)[:, 0])[-1 - spare]
    if not least > _LEAST_OF_GROUP / len(groups):
        return nothing
    return _beyond(
        mode, _PADDING * half * np.sqrt(length / least) * norms(whitener @ suspects.data.X, 0)
    )


def _beyond_groups(mode: Explained, spare: int, footprints: Footprints) -> Array:
    theta, sound, suspects = mode
    if spare >= _MOST_GROUPS:
        return np.zeros(suspects.count, dtype=bool)
    # The samples nearest W's edge say the most.
    most = _ROUGH_SAMPLES * theta.size * (spare + 1)
    if sound.count > most:
        sound = sound.take(np.sort(np.argpartition(-sound.gauges(theta), most)[:most]))
    return beyond_set(mode, spare_set(sound, spare, footprints, theta, programs=1))


def _beyond_branches(mode: Explained, spare: int, footprints: Footprints) -> Array:
    if spare >= MOST_PROGRAMS:
        return np.zeros(mode.suspects.count, dtype=bool)
    return beyond_set(mode, spare_set(mode.sound, spare, footprints, mode.theta, MOST_PROGRAMS))


def beyond_set(mode: Explained, members: ThetaSet) -> Array:
    theta, _, suspects = mode
    X = suspects.data.X
    if suspects.count > _FEW_SUSPECTS:
        flags = _beyond(mode, swings(members, theta, X) + members.rounding(X))
        if flags.any():
            return flags
    # Only a move of Θx towards y could explain a suspect.
    worst = np.argsort(-suspects.gauges(theta))[:_FEW_SUSPECTS]
    swing = np.full(suspects.data.Y.shape, np.inf)
    for row, residuals in enumerate(suspects.residuals(theta)):
        towards = (np.sign(residuals) * X).T[worst]
        swing[row, worst] = members.row_support(row, towards) - towards @ theta[row]
    return _beyond(mode, swing + members.rounding(X))
