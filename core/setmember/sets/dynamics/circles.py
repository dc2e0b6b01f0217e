"""Proves that no member has a pole on a circle.

Poles move continuously from the central model to any member. So if none can touch a circle, every
member has as many poles inside it as the central model has.

In some basis, every member's state matrix is A₀ + EΔ with |Δ| <= b. Let R = (z₀I − A₀)⁻¹. If a
member had a pole within ρ of z₀, the nonnegative matrix N = |RE|·b + ρ|R| would have a spectral
radius of at least one. A positive v with Nv < v rules that out, and such discs cover the circle.

The bases tried are the set's own axes, the entries, and one that starts with the eigenvectors of
the slowest poles. There a pole's row of N is divided by the distance from z₀ to the range of its
diagonal entry, so that only second-order terms are overstated.
"""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.sets.dynamics.plants import ROUNDING, contracts, inverses

_FIRST_ARCS = 16
# An arc that is not cleared is cut into so many, at most so often: down to 1e-10 of the circle.
_PIECES, _MOST_CUTS = 4, 16
# The memory that one round of arcs may take, in matrix entries.
_MOST_ENTRIES = 1 << 21


class PoleEnclosure(NamedTuple):
    """Every member's state matrix, in some basis, is centre + entry @ Δ with |Δ| <= reach.

    The first basis vectors are eigenvectors of the central model. Their poles are *tracked*: the
    diagonal entry that moves each to first order is bounded over the set itself, not over a box.
    """

    poles: Array
    """Of the central model, the tracked ones first."""
    rest: Array
    """The centre is block diagonal: the tracked poles, then this."""
    entry: Array
    reach: Array
    shifts: Array
    """How far each tracked pole's entry can move: outward, inward, anticlockwise, clockwise."""
    error: float
    """What rounding may add to any entry."""

    def is_clear(self, centre: complex, radius: float) -> bool:
        """Whether the circle is proved free of every member's poles."""
        nearest = centre + radius * np.exp(1j * np.angle(self.poles - centre))
        if not contracts(self._loop_gains(nearest, 0.0)[0]).all():
            return False
        half_angle = np.pi / _FIRST_ARCS
        angles = half_angle * np.arange(1, 2 * _FIRST_ARCS, 2)
        if not np.imag(centre):
            angles = angles[angles < np.pi]  # The poles below the real axis mirror those above.
        for _ in range(_MOST_CUTS):
            points = centre + radius * np.exp(1j * angles)
            at_point, on_arc = contracts(self._loop_gains(points, radius * half_angle))
            if on_arc.all():
                return True
            angles = angles[~on_arc]
            if not at_point.all() or _PIECES * len(angles) * len(self.poles) ** 2 > _MOST_ENTRIES:
                return False
            half_angle /= _PIECES
            angles = np.add.outer(angles, half_angle * np.arange(1 - _PIECES, _PIECES, 2)).ravel()
        return False

    def _loop_gains(self, points: Array, distance: float) -> Array:
        """Matrices that cannot contract if a pole is at a point, or within `distance` of it."""
        tracked, order = len(self.shifts), len(self.poles)
        error = self.error + ROUNDING * order * np.abs(points).max()
        gains = np.empty((2, len(points), order, order))

        resolvents = inverses(points[:, None, None] * np.eye(order - tracked) - self.rest)
        sizes = np.abs(resolvents)
        gains[:, :, tracked:] = np.abs(resolvents @ self.entry[tracked:]) @ self.reach
        gains[:, :, tracked:] += error * sizes.sum(axis=2, keepdims=True)
        gains[1, :, tracked:, tracked:] += distance * sizes

        if tracked:
            couplings = np.abs(self.entry[:tracked]) @ self.reach * (1 - np.eye(tracked, order))
            gaps = self._gaps(points) - np.reshape([0, distance], (2, 1, 1))
            gains[:, :, :tracked] = (couplings + error) / gaps.clip(error / 2)[..., None]
        return gains

    def _gaps(self, points: Array) -> Array:
        """From each point to the rectangle that holds each tracked pole's diagonal entry."""
        poles = self.poles[: len(self.shifts)]
        offsets = (points[:, None] - poles) * np.exp(-1j * np.angle(poles))
        outward, inward, anticlockwise, clockwise = self.shifts.T
        along = np.maximum(offsets.real - outward, -offsets.real - inward)
        across = np.maximum(offsets.imag - anticlockwise, -offsets.imag - clockwise)
        return np.asarray(np.hypot(along.clip(0), across.clip(0)))
