"""Where every member's poles lie: the verdict on stability, and the spectral radius."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np

from setmember.arrays import Array
from setmember.sets.dynamics.circles import PoleEnclosure
from setmember.sets.dynamics.enclosures import in_box, round_slowest_poles
from setmember.sets.dynamics.plants import ROUNDING, Plants

Verdict = Literal["stable", "unstable", "undecided"]

# An end of the interval is sought to this share of its distance from the middle, and from 1,
# since a time constant depends on the latter.
_ACCURACY = 0.01
_MOST_BISECTIONS = 16
# From the least margin that rounding allows, so many fourfold steps pass any finite radius.
_MOST_WIDENINGS = 60
# So many of the largest poles are tried as the one that stays outside a circle.
_MOST_WITNESSES = 6
# A real pole is sought at these shares of the way from the middle to the lower limit found so far.
_SHARES = np.geomspace(0.003, 0.95, 24)
# x⁺ = a₁·x + a₂·x⁻ is stable exactly if each of these times (a₁, a₂) is under one (Jury's test).
_SIDES_OF_TRIANGLE = np.array([[1.0, 1.0], [-1.0, 1.0], [0.0, -1.0]])


class Poles:
    """Each question tries the enclosures in turn, and each is built when first needed."""

    def __init__(self, plants: Plants) -> None:
        self._plants = plants

    def stability(self) -> Verdict:
        if (self._plants.outputs, self._plants.order) == (1, 2):
            lower, upper = self._plants.row_ranges(_SIDES_OF_TRIANGLE)
            if (upper < 1).all() or (lower > 1).any():
                return "stable" if (upper < 1).all() else "unstable"
        for enclosure in self._enclosures():
            if _all_inside(enclosure, 1.0):
                return "stable"
            if _one_outside(enclosure, 1.0):
                return "unstable"
        grows = self._mean_pole > 1 or self._real_pole_beyond(np.ones(1))
        return "unstable" if grows else "undecided"

    def spectral_radius(self) -> tuple[float, float]:
        if self._plants.order == 1:
            lower, upper = (float(end[0]) for end in self._plants.row_ranges(np.ones(1)))
            return max(lower, -upper, 0.0), max(upper, -lower)
        best = self._tracked or next(self._enclosures(), None)
        if best is None:
            return self._mean_pole, np.inf
        middle, inward, outward = _first_guess(best)
        lower = _nearest_proved(lambda r: r <= 0 or self._proves(_one_outside, r), middle, -inward)
        upper = _nearest_proved(lambda r: self._proves(_all_inside, r), middle, outward)
        lower = max(lower, self._mean_pole)
        return max(lower, self._real_pole_beyond(middle - (middle - lower) * _SHARES)), upper

    def _real_pole_beyond(self, radii: Array) -> float:
        """The largest of `radii` past which every member of one output has a real pole, or 0.

        That is so if the characteristic polynomial has changed sign there. This test needs no box.
        """
        if self._plants.outputs > 1:
            return 0.0
        points = np.concatenate([radii, -radii])
        powers = points[:, None] ** -np.arange(1.0, self._plants.order + 1)
        usable = np.isfinite(powers).all(axis=1)
        least = -self._plants.row_support(-powers[usable])[:, 0]
        return float(np.abs(points[usable])[least > 1 + ROUNDING].max(initial=0.0))

    @cached_property
    def _mean_pole(self) -> float:
        """The least size of the poles' mean. It is linear in Θ, even where poles are repeated."""
        trace = np.eye(self._plants.outputs)
        nearest = -self._plants.support(np.array([trace, -trace])).min()
        return max(float(nearest) / self._plants.order * (1 - ROUNDING), 0.0)

    def _proves(self, claim: Callable[[PoleEnclosure, float], bool], radius: float) -> bool:
        return any(claim(enclosure, radius) for enclosure in self._enclosures())

    def _enclosures(self) -> Iterator[PoleEnclosure]:
        for name in ("_along_own_axes", "_tracked", "_along_entries"):
            if (enclosure := getattr(self, name)) is not None:
                yield enclosure

    @cached_property
    def _along_own_axes(self) -> PoleEnclosure | None:
        return in_box(self._plants, self._plants.state_box)

    @cached_property
    def _tracked(self) -> PoleEnclosure | None:
        return round_slowest_poles(self._plants, self._plants.state_box)

    @cached_property
    def _along_entries(self) -> PoleEnclosure | None:
        """The best box where a prior, and not the data, gives the set its shape."""
        return in_box(self._plants, self._plants.box(np.eye(self._plants.order)))


def _all_inside(enclosure: PoleEnclosure, radius: float) -> bool:
    return bool(np.abs(enclosure.poles).max() < radius) and enclosure.is_clear(0, radius)


def _one_outside(enclosure: PoleEnclosure, radius: float) -> bool:
    return any(enclosure.is_clear(*circle) for circle in _fences(enclosure.poles, radius))


def _fences(poles: Array, radius: float) -> Iterator[tuple[complex, float]]:
    """Circles that each keep one of these poles further than `radius` from the origin."""
    outside = poles[(np.abs(poles) > radius) & (poles.imag >= 0)]
    if not len(outside):
        return
    for side in (1, -1):
        # Real poles come and go in pairs, so a single point is enough to hold an odd number back.
        if np.count_nonzero(side * poles.real > radius) % 2:
            yield side * radius, 0.0
    yield 0, radius
    witnesses = outside[np.argsort(-np.abs(outside))][:_MOST_WITNESSES]
    for larger, smaller in pairwise(np.abs(witnesses)):
        yield 0, (larger + smaller) / 2
    for pole in witnesses:
        room = abs(pole) - radius
        halfway = np.sort(np.append(np.abs(poles - pole), 2 * abs(pole)))[1] / 2
        if halfway > room:  # A larger circle hugs the limit more closely.
            yield pole * (radius + halfway) / abs(pole), halfway
        elif halfway:
            yield pole, halfway
        yield from [(pole, room), (pole, room / 8)]


def _first_guess(enclosure: PoleEnclosure) -> tuple[float, float, float]:
    """The central model's spectral radius, and about how far it can fall and rise."""
    sizes = np.abs(enclosure.poles)
    middle, tracked = float(sizes.max()), sizes[: len(enclosure.shifts)]
    inward = outward = float(enclosure.reach.min())
    if len(tracked):
        outward = (tracked + enclosure.shifts[:, 0]).max() - middle
        inward = middle - (tracked - enclosure.shifts[:, 1]).max()
    least = max(enclosure.error, float(np.finfo(float).tiny) ** 0.5)
    return middle, max(inward, least), max(outward, least)


def _nearest_proved(proved: Callable[[float], bool], middle: float, guess: float) -> float:
    """The radius nearest to `middle`, on the side of `guess`, for which a claim is proved."""
    failed, margin = guess, _ACCURACY
    for _ in range(_MOST_WIDENINGS):
        if proved(middle + (found := guess * (1 + margin))):
            break
        failed, margin = found, 4 * margin
    else:
        return float(np.copysign(np.inf, guess))
    for _ in range(_MOST_BISECTIONS):
        if abs(found - failed) <= _ACCURACY * min(abs(found), abs(middle + found - 1)):
            break
        trial = (found + failed) / 2
        found, failed = (trial, failed) if proved(middle + trial) else (found, trial)
    return float(middle + found)
