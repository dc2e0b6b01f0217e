"""The covariance of the residuals, if the noises are white. No guarantee rests on it.

The residuals are stacked step by step, and each shares noise with the L steps either side, so
their covariance is banded and all work on it grows like the number of samples.
"""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.estimation.sensor.readings import Readings

# Keeps the factorisation from failing where there is no process noise and a pole on the circle.
_LEAST_VARIANCE_SHARE = 1e-11
# The logarithm of a variance moves by at most this in one step.
_LONGEST_STEP = 2.0
# Where the data cannot tell the noises apart, the variances stay near the first guess, as if it
# had this much information on their logarithms.
_PULL_OF_GUESS = 0.05
# No variance is taken to be in doubt by more than ten times itself.
_LEAST_INFORMATION = 0.01
_DIFFERENCE_STEP = 1e-4


class Variances(NamedTuple):
    process: Array
    sensor: Array


class Whitener:
    """The Cholesky factor of the covariance. Its inverse is the Kalman filter of the model."""

    def __init__(
        self, readings: Readings, polynomial: Array, variances: Variances, floor: Array
    ) -> None:
        """`floor`, d×n, is a further variance for each residual, which stands for rounding."""
        from scipy.linalg.lapack import dpbtrf

        self.readings, self.polynomial = readings, polynomial
        self.variances, self.floor = variances, floor
        band = _band(readings, polynomial, variances)
        band[0] += floor.T.ravel() + _LEAST_VARIANCE_SHARE * band[0]
        self._factor, failed = dpbtrf(band, lower=1, overwrite_ab=1)
        if failed or not np.isfinite(self._factor[0]).all():
            raise np.linalg.LinAlgError("The residuals' covariance has no Cholesky factor.")

    def whiten(self, stacked: Array, first: int = 0) -> Array:
        """The innovations of each column of `stacked`, which has a row for each step and output.

        It may hold only some steps, from the `first` on, and the filter then starts there.
        """
        start = first * self.readings.outputs
        return solve_banded(self._factor[:, start : start + len(stacked)], stacked)

    def weigh(self, stacked: Array) -> Array:
        """The inverse of the covariance, times `stacked`."""
        return solve_banded(self._factor, self.whiten(stacked), transposed=True)

    @property
    def log_determinant(self) -> float:
        return 2 * float(np.log(self._factor[0]).sum())

    def likelier_variances(self, residuals: Array, guess: Variances) -> Variances:
        """One Newton step on the Gaussian likelihood, in the logarithms of the variances."""
        present = np.concatenate(self.variances)
        weights = self.weigh(stack(residuals))
        shares = self._shares(weights.reshape(-1, self.readings.outputs))
        # The slope of the determinant is exact enough by differences.
        traces = np.zeros(len(present))
        for index in np.flatnonzero(present):
            moved = present.copy()
            moved[index] *= 1 + _DIFFERENCE_STEP
            other = Whitener(
                self.readings, self.polynomial, Variances(*np.split(moved, 2)), self.floor
            )
            traces[index] = (other.log_determinant - self.log_determinant) / _DIFFERENCE_STEP
        free = present > 0
        drift = np.log(present[free] / np.concatenate(guess)[free])
        slope = (weights[:, 0] @ shares - traces)[free] / 2 - _PULL_OF_GUESS * drift
        whitened = self.whiten(shares[:, free])
        information = whitened.T @ whitened / 2 + _PULL_OF_GUESS * np.eye(len(slope))
        step = np.linalg.solve(information, slope)
        present[free] *= np.exp(step.clip(-_LONGEST_STEP, _LONGEST_STEP))
        return Variances(*np.split(present, 2))

    def errors_of_variances(self, residuals: Array) -> Variances:
        """Standard errors, each as if the other variances were known."""
        shares = self._shares(self.weigh(stack(residuals)).reshape(-1, self.readings.outputs))
        information = np.square(self.whiten(shares)).sum(axis=0) / 2
        errors = np.concatenate(self.variances) / np.sqrt(information + _LEAST_INFORMATION)
        return Variances(*np.split(errors, 2))

    def _shares(self, weights: Array) -> Array:
        """The part of the stacked residuals that each noise is expected to account for."""
        readings, (count, outputs) = self.readings, weights.shape
        lags = readings.lags
        # Each run has L more readings than samples, so leave room between the runs.
        places = np.arange(count) + lags * np.cumsum(readings.age == 0)
        noise = np.zeros((places[-1] + 1, outputs))
        for lag, matrix in enumerate(self.polynomial):
            noise[places - lag] += weights @ matrix
        noise *= self.variances.sensor
        shares = np.zeros((count, outputs, 2 * outputs))
        shares[:, range(outputs), range(outputs)] = weights * self.variances.process
        for lag, matrix in enumerate(self.polynomial):
            shares[:, :, outputs:] += noise[places - lag, None, :] * matrix
        return shares.reshape(count * outputs, -1)


def solve_banded(band: Array, stacked: Array, transposed: bool = False) -> Array:
    """Solves with a lower triangular matrix in band form, which runs a recursion over time."""
    from scipy.linalg.lapack import dtbtrs

    solution: Array = dtbtrs(band, stacked, uplo="L", trans="T" if transposed else "N")[0]
    return solution


def stacked_regressors(X: Array, outputs: int) -> Array:
    """The matrix that takes Θ.ravel() to the stacked Θ @ X."""
    columns = np.zeros((outputs, *X.shape, outputs))
    for j in range(outputs):
        columns[j, :, :, j] = X
    return columns.reshape(outputs * len(X), -1).T


def stack(residuals: Array) -> Array:
    """d×n residuals as one column, step by step."""
    return residuals.T.reshape(-1, 1)


def banded(readings: Readings, blocks: Array) -> Array:
    """LAPACK's lower band form of the matrix with blocks[k] at each (t + k, t) within a run."""
    depth, outputs = blocks.shape[:2]
    below = np.arange(outputs)[:, None] + np.arange(depth * outputs)
    column = np.vstack([*blocks, np.zeros((outputs, outputs))])
    pattern = column[below, np.arange(outputs)[:, None]]
    # The last L samples of a run have fewer neighbours.
    by_remaining = pattern * (below // outputs < np.arange(depth + 1)[:, None, None])
    band: Array = by_remaining[np.minimum(readings.remaining, depth)].reshape(-1, depth * outputs).T
    return band


def _band(readings: Readings, polynomial: Array, variances: Variances) -> Array:
    weighted, depth = polynomial * variances.sensor, len(polynomial)
    blocks = np.array(
        [np.einsum("lik,ljk->ij", polynomial[k:], weighted[: depth - k]) for k in range(depth)]
    )
    blocks[0] += np.diag(variances.process)
    return banded(readings, blocks)
