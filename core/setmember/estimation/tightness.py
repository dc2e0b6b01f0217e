"""Whether a given W exceeds the smallest that fits by too little to be the true one.

Such a W shrinks the set to a speck round the minimax Θ, wherever the truth is.
"""

from collections.abc import Callable

import numpy as np

from setmember.arrays import Array
from setmember.estimation.edge import Edge
from setmember.model.layout import Layout
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet

FAR_LESS = 0.25
"""Room of this share of one gap between the largest residuals is never too little."""
GAPS = 10
"""How many of those gaps are measured."""
_FEWEST_GAPS = 5
_FALSE_ALARM_RATE = 0.002
"""Shared among the parts of a mode."""
_TIE = 1e-3
"""In gaps: residuals that are closer count as equal."""
_ON_GRID = 1e-4
"""In steps: how near the grid the residuals of exact data lie."""
_CORNERS = 256


def within_the_gaps(edge: Edge, pinned: Callable[[], float]) -> Array:
    """Flags the parts whose room is far less than the gaps between their largest residuals.

    The true W exceeds the smallest by about k + 1 gaps, where k is the number of directions of Θ
    that typical samples pin. `pinned` gives that k; it is seldom needed.
    """
    flags = np.zeros(len(edge.smallest), dtype=bool)
    for part, (gauges, unknowns) in enumerate(zip(edge.gauges, edge.unknowns, strict=True)):
        # The fit itself puts p + 1 residuals at the edge, and the gaps start below those.
        top = np.sort(gauges)[::-1][unknowns : unknowns + GAPS + 1]
        gaps, room = len(top) - 1, max(1 - edge.smallest[part], 0.0)
        if gaps < _FEWEST_GAPS:
            continue
        span = edge.smallest[part] - top[-1]
        # More ties than the fit can make show a noise that sits at its bound, and needs no room.
        at_bound = edge.smallest[part] - top[1] <= _TIE * max(span / gaps, _TIE / len(gauges))
        if not at_bound and room < FAR_LESS * span / gaps:
            chance = _beta_probability(room / (room + span), pinned() + 1, gaps)
            flags[part] = chance < _FALSE_ALARM_RATE / len(flags)
    return flags


def rounding_gauge(
    steps: Array, theta: Array, layout: Layout, noise: NoiseSet, parts: int
) -> Array:
    """For each part, the most that rounding the readings to `steps` can add to a gauge.

    Inputs and plain regressors are taken as exact: round ones were usually set so.
    """
    states = np.abs(theta[:, : layout.outputs * layout.lags])
    added: Array = (steps + states @ np.tile(steps, layout.lags)) / 2
    if parts == layout.outputs:
        return added / noise.half_width
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (_CORNERS, layout.outputs))
    return np.array([noise.gauge(noise.centre + signs * added).max()])


def rounding_to_cover(
    edge: Edge, steps: Array, data: ModeData, layout: Layout, noise: NoiseSet
) -> Array:
    """For each part, the room that W must have for the readings' rounding."""
    if not steps.any():
        return np.zeros(len(edge.smallest))
    # Counts lie on a grid though nothing was rounded, and then their residuals do so too.
    offsets = (data.Y - edge.theta @ data.X) / np.where(steps > 0, steps, np.inf)[:, None]
    offsets -= offsets[:, :1]
    exact = (np.abs(offsets - np.rint(offsets)) < _ON_GRID).all(axis=1) & ~edge.soft
    added = rounding_gauge(steps * ~exact, edge.theta, layout, noise, len(edge.smallest))
    if layout.lags:
        return added
    # In plain pairs the rounding of y may be all the noise there is, and then W need only hold it.
    return np.where(edge.smallest <= added, added - edge.smallest, added)


def _beta_probability(x: float, a: float, b: int) -> float:
    """The chance that the first `a` of a + b random gaps make less than the share `x` of all."""
    orders = np.arange(1, b)
    return float(x**a * (1 + np.cumprod((a + orders - 1) / orders * (1 - x)).sum()))
