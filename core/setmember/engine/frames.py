"""Coordinates z in which the loss is ‖z − pull‖² and every constraint is of order one.

Row j of Θ is origin[j] + half_width[j] · axes @ z. The change of variables need not be exact:
constraints are built from the data and these axes, so its rounding costs no feasibility.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, norms
from setmember.model.mode_data import ModeData
from setmember.model.prior import Prior

_MOST_REFINEMENTS = 30
_SMALLEST_MAGNITUDE = 1e-307


class Frame(NamedTuple):
    """The coordinates of one row of Θ. Known entries have none."""

    basis: Array
    """p×r: the directions that the data determine, whitened."""
    null: Array
    """p×k: the directions that they leave free."""
    radius: float
    """No member has a larger ‖z‖ along `basis`."""
    level: Array | None = None
    """The z that fits a constant 1; an off-centre W pulls the loss's minimiser along it."""
    down_weighted: int = 0
    stride: float = 1.0
    """The multiple of `null` that moves Θ by about its own size."""


class Whitening(NamedTuple):
    origin: Array
    """d×p: least squares about W's centre, of least norm."""
    frames: list[Frame]
    magnitude: Callable[[], Array]
    """Makes M, which most fits never need."""
    size: float
    """A bound on (|y| + M|x|) / half_width over the samples."""


def refined_origin(
    X: Array,
    Y: Array,
    centre: Array | None,
    basis: Array,
    Q: Array,
    weights: Array | None,
    start: Array,
) -> tuple[Array, Array | None]:
    """Refines until it stalls: near the rounding limit a pass gains only a digit or two."""
    origin, last = start, np.array(np.inf)
    for _ in range(_MOST_REFINEMENTS):
        residuals = Y - origin @ X
        if centre is not None:
            residuals -= centre[:, None]
        if weights is not None:
            residuals *= weights
        step = residuals @ Q.T
        origin = origin + step @ basis.T
        size = norms(step)
        if ((size >= last / 2) | (size <= 1e-5 * np.abs(residuals).max(axis=-1))).all():
            break
        last = size
    if centre is None:
        return origin, None
    return origin, Q.sum(axis=1) if weights is None else Q @ weights


def known_entries(data: ModeData, free: Array | None) -> Array:
    if free is None or data.prior is None:
        return np.zeros((len(data.Y), len(data.X)))
    return np.where(free, 0.0, data.prior.lower)


def entry_sizes(prior: Prior | None, origin: Array) -> Array:
    sizes: Array = np.abs(origin)
    return (
        sizes if prior is None else np.maximum(sizes, np.abs(origin.clip(prior.lower, prior.upper)))
    )


def magnitude_bound(prior: Prior | None, origin: Array, reach: Array) -> Array:
    magnitude: Array = 2 * entry_sizes(prior, origin) + reach + _SMALLEST_MAGNITUDE
    return magnitude
