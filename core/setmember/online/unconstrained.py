"""Under a loose W, plain least squares is a member, and so is the estimate.

Proving that on every sample held would take most of the time. So one Θ, the *anchor*, is tried on
them, and later ones need only be near it: no sample's prediction moves by more than ‖R·ΔΘ'‖.
"""

import numpy as np

from setmember.arrays import Array, norms, read_only
from setmember.model.noise import NoiseSet
from setmember.model.prior import Prior
from setmember.online.store import Store

# A gauge below this is below one despite rounding, given the next two limits.
_LIMIT = 1 - 1e-3
# The condition number, and the size of the outputs in half-widths, times the data's precision.
_MOST_CONDITION, _MOST_SIZE = 1e-10, 1e-5
# Where it fails, the stream must grow by this factor before another try.
_PAUSE = 1.2


class Unconstrained:
    def __init__(self, noise: NoiseSet, prior: Prior | None) -> None:
        self._noise, self._geometry, self._prior = noise, noise.geometry, prior
        self._normals = np.abs(self._geometry.normals) / noise.half_width
        self._anchor: tuple[Array, Array, int] | None = None
        """Θ, its largest gauge on each face of W, and the place before which that is known."""
        self._next_try = 0

    def member(self, R: Array, C: Array, store: Store, precision: float) -> Array | None:
        """The minimiser of ‖C − RΘ'‖², if it is surely the only one and within the set."""
        end = int(store.places[-1]) + 1 if store.size else 0
        if end < max(self._next_try, R.shape[1]):
            return None
        theta = self._least_squares(R, C, precision)
        if theta is not None and (self._near_anchor(theta, R, store) or self._fits(theta, store)):
            return read_only(theta)
        self._anchor, self._next_try = None, int(_PAUSE * end) + 1
        return None

    def _least_squares(self, R: Array, C: Array, precision: float) -> Array | None:
        lengths = norms(R, axis=0)
        if not (np.isfinite(lengths).all() and lengths.all()):
            return None
        scaled, _, _, values = np.linalg.lstsq(R / lengths, C)
        theta: Array = scaled.T / lengths
        sizes = np.abs(scaled).sum(axis=0) + norms(C, axis=0)
        plain = precision * values[0] < _MOST_CONDITION * values[-1]
        plain &= precision * (self._normals @ sizes).max() < _MOST_SIZE
        if self._prior is not None:
            plain &= ((self._prior.lower <= theta) & (theta <= self._prior.upper)).all()
        return theta if plain else None

    def _near_anchor(self, theta: Array, R: Array, store: Store) -> bool:
        if self._anchor is None:
            return False
        anchor, worst, end = self._anchor
        newer = store.columns[:, store.places.searchsorted(end) :]
        worst = np.maximum(worst, self._worst_gauges(anchor, newer))
        self._anchor = anchor, worst, max(end, int(store.places[-1]) + 1)
        return bool((worst + self._normals @ norms((theta - anchor) @ R.T)).max() < _LIMIT)

    def _fits(self, theta: Array, store: Store) -> bool:
        worst = self._worst_gauges(theta, store.columns)
        self._anchor = theta, worst, int(store.places[-1]) + 1
        return bool(worst.max() < _LIMIT)

    def _worst_gauges(self, theta: Array, columns: Array) -> Array:
        p, noise = theta.shape[1], self._noise
        residuals = columns[p:] - theta @ columns[:p] - noise.centre[:, None]
        gauges = self._geometry.face_gauges(residuals / noise.half_width[:, None])
        worst: Array = gauges.max(axis=1, initial=-np.inf)
        return worst
