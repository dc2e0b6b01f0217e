"""The smallest factor on W, about its centre, that explains the samples.

This one linear program serves `noise_scale`, "auto", "minimax", feasibility backends and the
certificates of inconsistency.
"""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.engine.constraints import Candidate
from setmember.engine.prepared import Prepared
from setmember.engine.scale_program import LARGEST_SCALE, deepest_in_backend, deepest_in_core
from setmember.engine.solving.session import Session, open_sessions, settle, settled_theta
from setmember.engine.solving.solver import CORE_SOLVER, Solver
from setmember.engine.tolerances import PRIOR_INSET
from setmember.engine.variant import STRICT
from setmember.model.errors import BackendError

_MOST_STRETCHES = 60
# A multiplier below this share of the largest is the solver's rounding.
_NOT_BINDING = 1e-9
# What is added to a scale that fell short, on each further try.
_SPARES = (1e-7, 1e-5, 1e-3, 1e-2, 0.1, 0.1, 1.0, 1.0)
# Allowances that differ by more than this factor are far too large for W alone to cover.
_EXPLODING_MARGINS = 100.0
FAILED = "The smallest scale of W could not be found: its linear program failed."


class SmallestScale(NamedTuple):
    prepared: Prepared
    """The problem in whose coordinates it was found, which may have a stretched W."""
    deepest: list[Candidate]
    """For each block, the point that needs the least of that W."""

    @property
    def scales(self) -> list[float]:
        """For each block, the factor on the user's W."""
        stretch = self.prepared.stretch
        factors = [1.0] * len(self.deepest) if stretch is None else stretch.tolist()
        return [best.scale * factor for best, factor in zip(self.deepest, factors, strict=True)]

    @property
    def theta(self) -> Array:
        return self.prepared.theta([best.x for best in self.deepest])

    def setters(self, block: int) -> Array:
        """The few samples that hold the block's scale up."""
        _, _, multipliers, constraints = self.deepest[block]
        if constraints is None or multipliers is None:
            return np.empty(0, dtype=int)
        binding = (multipliers > _NOT_BINDING * multipliers.max(initial=0.0)) & ~constraints.fixed
        return np.unique(constraints.keys[binding] // self.prepared.blocks[block].faces)


def smallest_nearby(prepared: Prepared, inset: float = 0.0) -> SmallestScale:
    """In the problem's own coordinates, and `inset` inside the prior. A scale that is too large
    for those coordinates comes back as inf, with multipliers that show it."""
    sessions = _sessions(prepared, CORE_SOLVER, inset)
    return SmallestScale(prepared, settle(prepared, sessions, deepest_in_core))


def smallest_scale(prepared: Prepared, found: SmallestScale | None = None) -> SmallestScale:
    """However large it is. `found` is the problem's `smallest_nearby`, if that is at hand."""
    brackets = [_Bracket() for _ in prepared.blocks]
    for _ in range(_MOST_STRETCHES):
        deepest, settled = list((found or smallest_nearby(prepared)).deepest), True
        for index, (best, bracket) in enumerate(zip(deepest, brackets, strict=True)):
            if best.scale == np.inf:
                worst = prepared.gauges(prepared.origin)[index].max()
                bracket.grow(float(np.clip(worst, LARGEST_SCALE / 2, 1e300)))
            elif best.scale >= 1 or bracket.stretch == 1:
                continue
            elif bracket.stretch > bracket.too_large:
                # Here the allowance alone takes over, at once, from one scale to the next.
                deepest[index] = best._replace(scale=1.0)
                continue
            else:
                bracket.shrink(0.9 * best.scale)
            settled = False
        if settled:
            return SmallestScale(prepared, deepest)
        stretch = np.array([bracket.stretch for bracket in brackets])
        if not np.isfinite(stretch * prepared.noise.half_width).all():
            break
        prepared, found = prepared.stretched(stretch), None
    raise BackendError(FAILED)


def fitting_scale(prepared: Prepared, found: SmallestScale | None = None) -> float:
    """The factor to quote. It leans on no allowance if it can, since that changes with W."""
    found = smallest_scale(prepared, found)
    allowance, scale = found.prepared.allowance, _reached(found)
    if not allowance.widening:
        return scale
    if not allowance.swamped or (scale > 1 and not _explodes(found.prepared)):
        exact = _reached(smallest_nearby(found.prepared.varied(STRICT)))
        if exact < np.inf:
            return exact
    return confirmed_scale(prepared, scale) if scale > 1 else scale


def confirmed_scale(prepared: Prepared, scale: float) -> float:
    """`scale`, or a larger one if the allowance that W has at that scale is not enough."""
    if not prepared.allowance.widening:
        return scale
    for spare in _SPARES:
        grown = prepared.stretched(np.full(len(prepared.blocks), scale))
        needed = max(smallest_nearby(grown).scales)
        if needed <= scale * (1 + prepared.tolerances.negligible):
            return scale
        scale = min(needed, LARGEST_SCALE * scale) * (1 + spare)
    raise BackendError(FAILED)


def _reached(found: SmallestScale) -> float:
    """The largest scale. Tangent planes leave a curved block's a hair short of what its Θ needs."""
    prepared, scale = found.prepared, max(found.scales)
    if not prepared.blocks[0].curved or prepared.allowance.swamped or scale == np.inf:
        return scale
    # Even without the allowance, the rounding of this very check must not count.
    rate = None if prepared.variant.widened else prepared.allowance.slack
    needed = prepared.gauges(found.theta, rate).max()
    return max(scale, float(needed * (1.0 if prepared.stretch is None else prepared.stretch[0])))


def _explodes(prepared: Prepared) -> bool:
    margins = prepared.margins()
    return bool(margins.max() > _EXPLODING_MARGINS * margins.min())


def feasible_point(prepared: Prepared, solver: Solver) -> Array:
    """The member that needs the smallest scale, as found by a feasibility backend."""
    sessions = _sessions(prepared, solver, PRIOR_INSET)
    settle(prepared, sessions, deepest_in_backend)
    return settled_theta(prepared, sessions)


def _sessions(prepared: Prepared, solver: Solver, inset: float) -> list[Session]:
    """About √(pn) samples lie as near W's edge as least squares is to the answer."""
    unknowns, near_edge = prepared.unknowns, (prepared.origin.shape[1] * prepared.count) ** 0.5
    most = min(int(2 * near_edge), 100 * unknowns) + 4 * unknowns + 40
    return open_sessions(prepared, solver, most, inset=inset)


class _Bracket:
    """The search for a factor on W that suits the coordinates. The allowance grows with W, so a
    guess can overshoot by any factor, and is kept between those known to be wrong."""

    def __init__(self) -> None:
        self.stretch, self.too_small, self.too_large = 1.0, 1.0, np.inf

    def grow(self, factor: float) -> None:
        self.too_small = self.stretch
        self._guess(self.stretch * factor)

    def shrink(self, factor: float) -> None:
        self.too_large = self.stretch
        self._guess(self.stretch * factor)

    def _guess(self, stretch: float) -> None:
        if self.too_large < 2 * self.too_small:
            stretch = 2 * max(self.too_large, self.too_small)
        elif not self.too_small < stretch < self.too_large:
            stretch = self.too_small**0.5 * self.too_large**0.5
        self.stretch = stretch
