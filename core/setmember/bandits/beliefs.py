"""A Gaussian posterior for each mode's matrix: a quick guess that proves nothing.

Each state is measured against the root of its sum of squares so far, which removes its unit and
keeps numbers small, however far the plant explodes. In those units the prior gives each entry the
variance 1/d. That puts the spectral radius near one, so it favours neither verdict.
"""

import math
from collections.abc import Sequence

import numpy as np

from setmember.arrays import EPSILON, Array, norms, spectral_radii
from setmember.model.noise import NoiseSet
from setmember.model.storable import Storable

_DRAWS = 64
_TINY, _HUGE = float(np.finfo(float).tiny), float(np.finfo(float).max)
# Beyond this many standard deviations, the normal tail underflows.
_CERTAIN = 37.0
# New units mean new draws for every mode, so they wait until a state has grown by this factor.
_STALE = 1.1


class Beliefs(Storable):
    def __init__(self, noises: Sequence[NoiseSet], rng: "np.random.Generator") -> None:
        size = len(noises[0].centre)
        self._centres = np.array([noise.centre for noise in noises])
        # The standard deviation of noise that is uniform over its range.
        self._deviations = np.array([noise.half_width for noise in noises]) / math.sqrt(3)
        self._units = self._sizes = np.max([noise.half_width for noise in noises], axis=0)
        self._factors = np.zeros((len(noises), size, 2 * size))
        """[R C] for each mode, with Σ‖y − Ax‖² = ‖C − RA'‖² + a constant."""
        self._state = np.zeros(size)
        self._observations, self._search_length = 0, 3 * size * len(noises)
        # The same draws serve every mode and step, so that only the data change the ranking.
        half = rng.standard_normal((_DRAWS // 2, size, size))
        self._draws = np.concatenate([half, -half])
        self._posteriors: dict[int, tuple[Array, float]] = {}
        """Matrices drawn for a mode, and the log of the odds that it is unstable."""

    def add(self, mode: int, x: Array, y: Array) -> None:
        self._observations += 1
        with np.errstate(over="ignore"):
            self._sizes = np.hypot(np.maximum(self._sizes, np.abs(x)), y).clip(max=_HUGE)
        if (self._sizes / _STALE > self._units).any():
            self._factors *= np.tile(self._units / self._sizes, 2)
            self._units = self._sizes
            self._posteriors.clear()
        self._posteriors.pop(mode, None)
        units = self._units
        self._state = y / units
        row = np.append(x / units, self._state - self._centres[mode] / units)
        factor = np.asarray(np.linalg.qr(np.vstack([self._factors[mode], row]), mode="r"))
        self._factors[mode] = factor[: len(x)]

    def risk(self, mode: int) -> float:
        """The log of (the odds that `mode` is unstable) × (a power of the next state's size)."""
        if mode not in self._posteriors:
            matrices = self._matrices(mode)
            self._posteriors[mode] = matrices, _log_odds_of_instability(matrices)
        matrices, log_odds = self._posteriors[mode]
        following = matrices @ self._state + self._centres[mode] / self._units
        sizes = np.hypot(norms(following), norms(self._deviations[mode] / self._units))
        # The peak is decided during the search. Later the odds must win, or it would never settle.
        power = 4 * min(1.0, self._search_length / self._observations)
        return log_odds + power * float(np.log(sizes + _TINY).mean())

    def _matrices(self, mode: int) -> Array:
        R, C = np.hsplit(self._factors[mode], 2)
        left, strengths, axes = np.linalg.svd(R)
        # In a huge state, rounding is the larger noise.
        rounding = len(R) * EPSILON * np.abs(self._factors[mode]).max() + _TINY
        deviations = np.maximum(self._deviations[mode] / self._units, rounding)[:, None]
        signals = strengths / deviations
        precisions = signals**2 + len(R)
        mean = C.T @ left / deviations * signals / precisions
        matrices: Array = (mean + self._draws @ axes.T / np.sqrt(precisions)) @ axes
        return matrices


def _log_odds_of_instability(matrices: Array) -> float:
    """From a normal curve fitted to log ρ, which still ranks modes when all the draws agree."""
    growth = np.log(spectral_radii(matrices) + _TINY)
    score = np.clip(growth.mean() / (growth.std() + EPSILON), -_CERTAIN, _CERTAIN) / math.sqrt(2)
    return math.log(math.erfc(-score)) - math.log(math.erfc(score))
