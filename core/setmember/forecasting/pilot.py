"""The pilot: the model whose forecast is the middle of an estimated band.

It is least squares, unless a fit to the errors over the whole horizon does clearly better, as
when the sensor is noisy.
"""

import math
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, norms
from setmember.forecasting.recursion import sensitivities, simulate
from setmember.forecasting.runs import Pairs, Runs, thinned

AMPLE_PAIRS = 10
"""With fewer pairs than this for each unknown, or for each step ahead, a record is short."""
# Errors of neighbouring forecasts are alike, so an unknown fitted to them gains by chance about as
# much as this many would in a regression.
_CHANCE_GAIN = 5
# A direction in which the scaled regressors vary by less than this share counts as unseen.
_UNSEEN = 1e-11
# Errors below this share of an output's size are rounding, and tell no model from another.
_ROUNDING = 1e-11
# A step costs the square of the unknowns for each error, so larger models keep least squares.
_MOST_REFINED = 200
_MOST_ITERATIONS = 8
_STEP_LENGTHS = (1.0, 0.4, 0.1)
# Refining stops when a step takes less than this off the loss, which is a logarithm.
_SETTLED = 2e-3


class Pilot(NamedTuple):
    thetas: Array
    """modes×d×p."""
    loss: float
    """The logarithm of the mean squared error, averaged over the steps and the outputs."""


def least_squares(pairs: Pairs, modes: int) -> tuple[Array, Array]:
    """Each mode's Θ, and the matrix that makes its regressors orthonormal."""
    size = len(pairs.X)
    thetas, whiteners = np.empty((modes, len(pairs.Y), size)), np.empty((modes, size, size))
    for code in range(modes):
        factor = triangular_factor(pairs, code)
        thetas[code], whiteners[code] = solve(factor[:, :size], factor[:, size:])
    return thetas, whiteners


def triangular_factor(pairs: Pairs, code: int) -> Array:
    """R of the QR factors of one mode's [Xᵀ Yᵀ]: a square matrix with the same least squares."""
    own, width = np.flatnonzero(pairs.codes == code), len(pairs.X) + len(pairs.Y)
    factor = np.zeros((width, width))
    # In pieces that stay in cache, which is several times quicker.
    for piece in np.array_split(own, len(own) // (1000 + 10 * width) + 1):
        table = np.vstack([pairs.X.take(piece, axis=1), pairs.Y.take(piece, axis=1)])
        factor = np.asarray(np.linalg.qr(np.vstack([factor, table.T]), mode="r"))
    return factor


def solve(X: Array, Y: Array) -> tuple[Array, Array]:
    """Θ and the whitener, from a row per sample. The whitener magnifies what X never shows."""
    # A column of zeros has no scale, and any value in it later is to count as huge.
    sizes = np.maximum(norms(X, axis=0), 1e-100)
    left, values, right = np.linalg.svd(X / sizes, full_matrices=False)
    whitener = right / np.maximum(values, _UNSEEN)[:, None] / sizes
    seen = values > _UNSEEN
    return (Y.T @ left[:, seen]) @ whitener[seen], whitener


class Loss:
    """The error of models along the same runs, in which every step and output counts alike."""

    def __init__(self, runs: Runs, precision: float) -> None:
        self._ended = np.isnan(runs.outputs)
        self._recorded = np.where(self._ended, 0.0, runs.outputs)
        self._counts = np.maximum((~self._ended).sum(axis=2), 1)
        self._sizes = np.maximum(np.abs(self._recorded).max(axis=(0, 2)), 1e-300)[:, None]
        self._floor = max(_ROUNDING, precision) ** 2

    def of_rms(self, errors: Array) -> float:
        """The loss of a model whose every step has these root mean squares, one per output."""
        return float(np.log((errors / self._sizes[:, 0]) ** 2 + self._floor).mean())

    def __call__(self, thetas: Array, runs: Runs) -> Pilot:
        loss = float(np.log(self._mean_squares(self._errors(thetas, runs))).mean())
        return Pilot(thetas, math.inf if math.isnan(loss) else loss)

    def refine(self, start: Pilot, whiteners: Array, runs: Runs, samples: int) -> Pilot:
        """Gauss–Newton steps from `start`, kept if they gain more than chance would.

        On a short record they would only learn it by heart, so none is taken.
        """
        unknowns = start.thetas[:, 0].size
        hopeless = samples < AMPLE_PAIRS * unknowns or not math.isfinite(start.loss)
        if hopeless or start.thetas.size > _MOST_REFINED:
            return start
        best = start
        for _ in range(_MOST_ITERATIONS):
            change, before = self._gauss_newton(best.thetas, whiteners, runs), best
            tries = (self(before.thetas + length * change, runs) for length in _STEP_LENGTHS)
            best = next((pilot for pilot in tries if pilot.loss < before.loss), before)
            if before.loss - best.loss < _SETTLED:
                break
        chance = _CHANCE_GAIN * unknowns / samples
        return min(start, Pilot(best.thetas, best.loss + chance), key=lambda pilot: pilot.loss)

    def _errors(self, thetas: Array, runs: Runs) -> Array:
        errors: Array = (self._recorded - simulate(thetas, runs)) / self._sizes
        errors[self._ended] = 0.0
        return errors

    def _mean_squares(self, errors: Array) -> Array:
        squares: Array = np.einsum("hjn,hjn->hj", errors, errors) / self._counts + self._floor
        return squares

    def _gauss_newton(self, thetas: Array, whiteners: Array, runs: Runs) -> Array:
        modes, outputs, size = thetas.shape
        errors = self._errors(thetas, runs)
        weights = ~self._ended / np.sqrt(self._mean_squares(errors) * self._counts)[:, :, None]
        hessian, gradient = np.zeros((thetas.size, thetas.size)), np.zeros(thetas.size)
        # Each row of the change is in units of its own output.
        ratios = (self._sizes.T / self._sizes).repeat(modes * size, axis=1)[:, :, None]
        for step, moved in enumerate(sensitivities(thetas, whiteners, runs)):
            jacobian = moved.reshape(outputs, -1, runs.size) * ratios * weights[step][:, None]
            for rows, residuals in zip(jacobian, errors[step] * weights[step], strict=True):
                hessian += rows @ rows.T
                gradient += rows @ residuals
        if not np.isfinite(hessian).all():
            return np.zeros(thetas.shape)
        change = np.linalg.lstsq(hessian, gradient, rcond=1e-10)[0].reshape(outputs, modes, size)
        result: Array = self._sizes * (change.swapaxes(0, 1) @ whiteners)
        return result


def fit_pilot(
    pairs: Pairs, modes: int, rival: Array | None, steps: int, precision: float
) -> tuple[Array, Array]:
    """The pilot for so many steps, and each mode's whitener. A `rival` is tried too."""
    thetas, whiteners = least_squares(pairs, modes)
    count = affordable_runs(steps, thetas.size, len(pairs.Y))
    runs = pairs.runs(thinned(pairs.starts(1), count), steps)
    loss = Loss(runs, precision)
    pilots = [loss(each, runs) for each in (thetas, rival) if each is not None]
    start = min(pilots, key=lambda pilot: pilot.loss)
    return loss.refine(start, whiteners, runs, len(pairs.codes)).thetas, whiteners


def affordable_runs(steps: int, unknowns: int, outputs: int) -> int:
    """How many runs a Gauss–Newton step can take in about a hundredth of a second."""
    work = steps * outputs * unknowns * (unknowns + 100)
    return int(np.clip(2e8 / work, 100, 1000))
