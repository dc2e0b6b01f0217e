"""Estimates an unknown noise bound: the smallest that fits, plus a margin."""

from typing import NamedTuple

import numpy as np

from setmember.arrays import EPSILON, Array
from setmember.engine.prepare import prepare
from setmember.engine.prepared import Prepared
from setmember.engine.smallest_scale import SmallestScale, smallest_scale
from setmember.engine.tolerances import TOLERANCE
from setmember.estimation.edge import TAIL, find_edge
from setmember.model.box import Box
from setmember.model.errors import InputError, Label
from setmember.model.layout import Layout
from setmember.model.mode_data import ModeData
from setmember.model.noise import Auto

_MOST_RESCALINGS = 25
# A change of the rounding allowance may use up this share of the margin.
_MARGIN_AT_RISK = 0.1
# A trial box within this factor of the residuals gives coordinates that are good enough.
_NEAR_ENOUGH = 30
# In half-widths: a sample with a larger rounding allowance says little of the noise.
_BLURRED = 0.1
# An output's smaller values are this quantile of about so many of its samples.
_SMALL_QUANTILE, _SAMPLES_FOR_FLOOR = 0.02, 2000


class Bound(NamedTuple):
    smallest: Array
    bound: Array
    minimax: SmallestScale


def samples_needed(regressors: int) -> int:
    return regressors + TAIL


def require_samples(count: int, regressors: int, label: Label) -> None:
    if count < (needed := samples_needed(regressors)):
        raise InputError(
            f"Mode {label!r} has too few samples to estimate a noise bound, {count} "
            f"where {needed} are needed; state the bound instead."
        )


def estimate_bound(data: ModeData, auto: Auto, layout: Layout, label: Label) -> Bound:
    """A symmetric bound for each output. Raises InputError if there are too few samples."""
    minimax = smallest_bounds(data)
    edge, count = find_edge(minimax, layout), data.X.shape[1]
    require_samples(count, int(edge.unknowns.max()), label)
    unit = minimax.prepared.noise.half_width
    bound = np.maximum(edge.with_margin(auto.margin) * unit, _floor(data))
    smallest = edge.smallest * unit
    if minimax.prepared.allowance_used:
        shortfall = _shortfall(data, smallest, bound)
        smallest, bound = smallest + shortfall, bound + shortfall
    return Bound(smallest, bound, minimax)


def _shortfall(data: ModeData, smallest: Array, bound: Array) -> Array:
    """What `smallest` lacks, as it was found under a trial W whose allowance was larger."""
    shortfall = np.zeros(len(bound))
    for _ in range(_MOST_RESCALINGS):
        half = bound + shortfall
        needed = np.array(smallest_scale(prepare(data, Box(half), TOLERANCE)).scales) * half
        if (needed - smallest - shortfall <= _MARGIN_AT_RISK * (bound - smallest)).all():
            break
        shortfall = np.maximum(shortfall, needed - smallest)
    return shortfall


def smallest_bounds(data: ModeData) -> SmallestScale:
    """The minimax fit of each output, in coordinates made for a box of about the right size."""
    floor = _floor(data)
    half = floor / (4 * EPSILON)
    for _ in range(_MOST_RESCALINGS):
        prepared = prepare(data, Box(half), TOLERANCE)
        gauges = prepared.gauges(prepared.origin).max(axis=1)
        better = np.maximum(half * np.clip(gauges, 1e-6, 1e300), floor)
        if (np.abs(np.log(better / half)) < np.log(_NEAR_ENOUGH)).all():
            break
        half = better
    return smallest_scale(prepared)


def informative(prepared: Prepared) -> Array:
    """Flags the samples whose noise shows above their rounding."""
    if not prepared.allowance.widening:
        return np.ones(prepared.count, dtype=bool)
    flags: Array = prepared.margins() < _BLURRED
    return flags


def _floor(data: ModeData) -> Array:
    """Per output, the rounding of its smaller values: noise cannot be seen below that."""
    sizes = np.abs(data.Y[:, :: max(data.Y.shape[1] // _SAMPLES_FOR_FLOOR, 1)])
    small = [np.quantile(row[row > 0], _SMALL_QUANTILE) if row.any() else 1.0 for row in sizes]
    floor: Array = np.maximum(4 * EPSILON * np.array(small), 1e-300)
    return floor
