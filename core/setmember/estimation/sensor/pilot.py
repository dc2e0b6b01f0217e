"""A first estimate of Θ without the bias of least squares. No guarantee rests on it.

Least squares is biased because a residual shares its noise with the readings that it is regressed
on. The innovations of the model's Kalman filter do not, so the samples are passed through that
filter and fitted again until Θ settles. Without process noise this is the method of Steiglitz and
McBride, which fits the output error.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms
from setmember.estimation.sensor.covariance import Variances, Whitener, stack, stacked_regressors
from setmember.estimation.sensor.readings import Readings, free_responses
from setmember.model.prior import Prior

_MOST_STEPS = 30
# Θ has settled once a step is under this many standard errors,
_SETTLED_STEP = 0.05
# and no variance changes by more than this share.
_SETTLED_VARIANCE = 0.1
# No sample counts as more exact than this share of its size, so that exploding data stay well
# conditioned.
_RELATIVE_ACCURACY = 1e-11
_LEAST_VARIANCE = 1e-280
_SLOW_POLE = 0.9
# The first guess of the noise ignores samples so many times larger than the few smallest.
_VAST, _FEW_SAMPLES = 1e5, 20
# Singular values below this share of the largest are rounding.
_RANK_TOLERANCE = 1e-13
# The bias from the first readings of a longer run is too small to matter.
_SHORT_RUN = 64
# The curvature is summed over pieces of the record of about this many numbers, to spare memory.
_MOST_ENTRIES = 4_000_000


class Pilot(NamedTuple):
    theta: Array
    root: Array
    """The loss of another Θ is ‖root @ (Θ − theta).ravel()‖², in standard errors."""
    spread: Array
    """The error of `theta.ravel()` is about `spread` times white noise."""
    whitener: Whitener
    strain: float = 0.0
    """How much the prior adds to the loss."""

    @property
    def readings(self) -> Readings:
        return self.whitener.readings

    @property
    def variances(self) -> Variances:
        return self.whitener.variances

    @property
    def residual_scale(self) -> Array:
        """About the size of each output's residuals."""
        scale: Array = np.sqrt(self.variances.process + self.variances.sensor)
        return scale

    @property
    def deviance(self) -> float:
        """−2 times the logarithm of the Gaussian likelihood, up to a constant."""
        innovations = self.whitener.whiten(stack(self.readings.residuals(self.theta)))
        return self.whitener.log_determinant + float(np.square(innovations).sum())

    @property
    def blurred(self) -> Array:
        """Flags the samples so large that the pilot's own rounding outweighs their noise."""
        return np.asarray((self.whitener.floor > self.residual_scale[:, None] ** 2).any(axis=0))

    @property
    def magnitude(self) -> Array:
        """M, for the rounding allowance: twice Θ, plus a move that would treble the residuals."""
        errors = norms(self.spread).reshape(self.theta.shape)
        magnitude: Array = 2 * np.abs(self.theta) + 3 * self.readings.count**0.5 * errors
        return magnitude


def pilot_fit(readings: Readings, process: Array | None, sensor: Array | None) -> Pilot:
    """Fits Θ and the variances of both noises.

    `process` and `sensor` are their bounds, where known. A noise whose bound is zero is left out.
    """
    X, Y = readings.data.X, readings.data.Y
    sizes = np.maximum(np.abs(Y), np.abs(X[: readings.outputs]))
    floor = (max(_RELATIVE_ACCURACY, readings.data.precision) * sizes) ** 2
    floor += _LEAST_VARIANCE
    # With Θ = 0 the residuals share no noise, so the first step is least squares.
    theta = np.zeros((len(Y), len(X)))
    calm = _before_explosion(sizes)
    typical = np.median(floor[:, calm], axis=1) / _RELATIVE_ACCURACY
    whitener = Whitener(readings, readings.polynomial(theta), Variances(typical, typical), floor)
    pilot = _step(whitener, theta, compensate=False)
    unknown = np.median((np.square(readings.residuals(pilot.theta)) + floor)[:, calm], axis=1)
    # A uniform noise has a third of its bound's square as its variance.
    guess = Variances(*(unknown if bound is None else bound**2 / 3 for bound in (process, sensor)))
    starts = [pilot]
    if readings.lags > 1:
        # From least squares, a slow plant's second pole can get stuck among the sensor noise.
        slow = np.poly(np.full(readings.lags, _SLOW_POLE))[:, None, None] * np.eye(len(Y))
        smooth = Variances(guess.process * (1 - _SLOW_POLE) ** (2 * readings.lags), guess.sensor)
        with suppress(np.linalg.LinAlgError):
            starts.append(_step(Whitener(readings, slow, smooth, floor), theta, compensate=False))
    pilot = min((_settled(start, guess) for start in starts), key=lambda each: each.deviance)
    if (prior := readings.data.prior) is not None:
        pilot = pilot._replace(spread=_spread_within_prior(pilot.root, prior))
    return pilot


def _settled(pilot: Pilot, guess: Variances) -> Pilot:
    readings, floor, variances = pilot.readings, pilot.whitener.floor, guess
    for _ in range(_MOST_STEPS):
        theta, before = pilot.theta, np.concatenate(variances)
        try:
            whitener = Whitener(readings, readings.polynomial(theta), variances, floor)
            pilot = _step(whitener, theta, compensate=True)
            variances = whitener.likelier_variances(readings.residuals(pilot.theta), guess)
        except np.linalg.LinAlgError:
            break
        steady = np.abs(np.concatenate(variances) - before) <= _SETTLED_VARIANCE * before
        if steady.all() and norms(pilot.root @ (pilot.theta - theta).ravel()) < _SETTLED_STEP:
            break
    return pilot


def _before_explosion(sizes: Array) -> Array:
    """Flags the samples that are not vastly larger than the smallest few, in any output."""
    rank = min(_FEW_SAMPLES, sizes.shape[1] - 1)
    small = np.partition(np.where(sizes > 0, sizes, np.inf), rank, axis=1)[:, rank, None]
    calm: Array = (sizes <= _VAST * small).all(axis=0)
    return calm | ~calm.any()


def _step(whitener: Whitener, theta: Array, compensate: bool) -> Pilot:
    readings = whitener.readings
    root, spread = _curvature(whitener)
    weights = whitener.weigh(stack(readings.residuals(theta))).reshape(-1, len(theta))
    slope = (readings.data.X @ weights).T
    if compensate:
        slope[:, : readings.order] -= _bias_of_short_runs(whitener)
    target = spread.T @ slope.ravel()
    moved = theta + (spread @ target).reshape(theta.shape)
    if not np.isfinite(moved).all():
        raise np.linalg.LinAlgError("The step overflowed.")
    if (prior := readings.data.prior) is None:
        return Pilot(moved, root, spread, whitener)
    held = _within_prior(moved, root, prior)
    return Pilot(
        held, root, spread, whitener, float(np.square(root @ (held - moved).ravel()).sum())
    )


def _curvature(whitener: Whitener) -> tuple[Array, Array]:
    """The root of the Hessian of the whitened least squares, and its pseudo-inverse."""
    X, outputs = whitener.readings.data.X, whitener.readings.outputs
    unknowns = outputs * len(X)
    piece = max(_MOST_ENTRIES // (outputs * unknowns), 4 * len(X))
    triangles = []
    for first in range(0, X.shape[1], piece):
        whitened = whitener.whiten(stacked_regressors(X[:, first : first + piece], outputs), first)
        triangles.append(np.linalg.qr(whitened, mode="r"))
    return with_inverse(np.vstack(triangles))


def with_inverse(root: Array) -> tuple[Array, Array]:
    """A root of the same quadratic without its null directions, and its pseudo-inverse."""
    units = nonzero_or_one(norms(root, axis=0))
    _, values, axes = np.linalg.svd(root / units, full_matrices=False)
    seen = values > _RANK_TOLERANCE * values.max(initial=0.0)
    values, axes = values[seen, None], axes[seen]
    return values * axes * units, (axes / values / units).T


def _spread_within_prior(root: Array, prior: Prior) -> Array:
    """Limits count as one more measurement of their entry, and a known entry has no error."""
    widths = (prior.upper - prior.lower).ravel()
    free = widths > 0
    inverse = with_inverse(np.vstack([root[:, free], np.diag(2 / widths[free])]))[1]
    spread = np.zeros((len(free), inverse.shape[1]))
    spread[free] = inverse
    return spread


def _bias_of_short_runs(whitener: Whitener) -> Array | float:
    """The expected slope at the true Θ, which comes from the noise on each run's first readings."""
    readings, polynomial = whitener.readings, whitener.polynomial
    short = readings.age + readings.remaining <= _SHORT_RUN
    if not short.any():
        return 0.0
    outputs, lags, age = readings.outputs, readings.lags, readings.age
    # Entry (t, j, k): how the k-th reading before its run enters residual j of sample t.
    padded = np.concatenate([polynomial[1:], np.zeros((lags + 1, outputs, outputs))])
    entering = np.array([np.hstack(list(padded[t : t + lags])) for t in range(lags + 1)])
    effects = entering[np.minimum(age, lags)] * np.tile(whitener.variances.sensor, lags)
    weights = whitener.weigh(effects.reshape(-1, readings.order)).reshape(effects.shape)
    # The same readings run freely through the later regressors.
    earlier = np.eye(readings.order).reshape(lags, outputs, -1)[:0:-1]
    outputs_by_age = np.concatenate([earlier, free_responses(polynomial, age[short].max() + 1)])
    lagged = outputs_by_age[age[short, None] + lags - 1 - np.arange(lags)]
    bias: Array = np.einsum("tjk,tlik->jli", weights[short], lagged).reshape(outputs, -1)
    return bias


def _within_prior(theta: Array, root: Array, prior: Prior) -> Array:
    """The Θ within the prior whose loss is least."""
    from scipy.optimize import lsq_linear

    lower, upper = prior.lower.ravel(), prior.upper.ravel()
    nearest, free = theta.ravel().clip(lower, upper), lower < upper
    if (nearest != theta.ravel()).any() and free.any() and len(root):
        units = nonzero_or_one(norms(root[:, free], axis=0))
        limits = [(limit - nearest)[free] * units for limit in (lower, upper)]
        target = root @ (theta.ravel() - nearest)
        nearest[free] += lsq_linear(root[:, free] / units, target, limits, method="bvls").x / units
    return nearest.clip(lower, upper).reshape(theta.shape)
