"""Coordinates z in which the loss is a sum of squares and every constraint is of order one.

Row j of Θ is origin[j] + half_width[j] · basis @ z. The change of variables need not be exact:
constraints are built from the data and these axes, so its rounding costs no feasibility.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms
from setmember.model.mode_data import ModeData

_MOST_REFINEMENTS = 30
# A correction this small beside the residuals changes no choice that is made from the origin.
_SETTLED_STEP = 1e-5


class Frame(NamedTuple):
    """The coordinates of one row of Θ. Known entries have none."""

    basis: Array
    """p×r: the directions that the data determine, whitened."""
    null: Array
    """p×k: the directions that they leave free."""
    radius: float
    """No member has a larger ‖z‖ along `basis` and `faint`."""
    level: Array | None = None
    """The z that fits a constant 1; an off-centre W pulls the loss's minimiser along it."""
    down_weighted: int = 0
    """How many samples count less in the loss, because their allowance exceeds W."""
    stride: float = 1.0
    """The multiple of `null` that moves Θ by about its own size."""
    faint: Array | None = None
    """p×f, whitened: free directions that the last digits of the stored data do see."""

    def with_faint_axes(self) -> "Frame":
        """The frame for the set and the verdict, in which `faint` is part of `basis`."""
        if self.faint is None:
            return self
        return self._replace(basis=np.hstack([self.basis, self.faint]), faint=self.faint[:, :0])

    def without_free_part(self, change: Array, units: Array) -> Array:
        """The shortest change of a row of Θ, in `units`, that the data cannot tell from this."""
        if not self.null.size or self.faint is not None:
            return change
        null = self.null / units[:, None]
        lengths = nonzero_or_one(norms(null, axis=0))
        along = np.linalg.lstsq(null / lengths, change / units)[0] / lengths
        shortest: Array = change - self.null @ along
        return shortest


class Allowance(NamedTuple):
    """A residual may leave W by rate · (|y| + magnitude @ |x| + W's half-width)."""

    rate: float
    magnitude: Array


class Whitening(NamedTuple):
    origin: Array
    """d×p: least squares about W's centre, of least norm."""
    frames: list[Frame]
    magnitude: Callable[[], Array]
    """Makes M, which most fits never need."""
    size: float
    """A bound on (|y| + M|x|) / half_width over the samples."""
    rate: float
    """Of the allowance."""


def refined_origin(
    X: Array,
    Y: Array,
    centre: Array | None,
    basis: Array,
    Q: Array,
    weights: Array | None,
    start: Array,
) -> tuple[Array, Array | None]:
    """Weighted least squares from `start`, and a frame's `level`. Q is basis.T @ (X · weights).

    It refines until it stalls, as near the rounding limit a pass gains only a digit or two.
    """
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
        if ((size >= last / 2) | (size <= _SETTLED_STEP * np.abs(residuals).max(axis=-1))).all():
            break
        last = size
    if centre is None:
        return origin, None
    return origin, Q.sum(axis=1) if weights is None else Q @ weights


def known_entries(data: ModeData, unknown: Array | None) -> Array:
    """Θ with its known entries, and zero where `unknown` flags a column."""
    if unknown is None or data.prior is None:
        return np.zeros((len(data.Y), len(data.X)))
    return np.where(unknown, 0.0, data.prior.lower)
