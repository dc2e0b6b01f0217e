"""Least trimmed squares: a first Θ that wrong rows cannot drag away. No guarantee rests on it."""

import numpy as np

from setmember.arrays import Array, nonzero_or_one
from setmember.model.mode_data import ModeData

BULK = 0.9
"""At least this share of the samples is taken to be sound when none are said to be wrong."""
_STARTS = 40
_TRIAL_SAMPLES = 400
_REFITS = 3
# So many times the bulk of the residuals is 5.8 standard deviations of a Gaussian noise, and 3.15
# bounds of a uniform one.
_FAR = 3.5
# Singular values below this share of the largest are rounding.
_RANK_TOLERANCE = 1e-13
# This share of a regressor's largest value is no rounding, in any precision.
_CLEARLY_OFF = 1e-3


def robust_fit(data: ModeData, wrong: int, centre: Array | None = None) -> Array:
    """The d×p Θ that best fits all but about `wrong` samples, with W's `centre` taken off."""
    scale = 1.0 if data.scale is None else data.scale
    Y = data.Y if centre is None else data.Y - centre[:, None] * scale
    share = min(max(1 - wrong / Y.shape[1], 0.5), BULK)
    rng = np.random.default_rng(0)
    trial = rng.permutation(Y.shape[1])[: max(_TRIAL_SAMPLES, 10 * len(data.X))]
    weights = np.broadcast_to(1 / np.atleast_2d(scale).max(axis=0), Y.shape[1])
    theta = np.empty((len(Y), len(data.X)))
    X, y = data.X[:, trial] * weights[trial], Y[:, trial] * weights[trial]
    for row in range(len(Y)):
        theta[row] = _best_start(X, y[row], share, rng)
    X, Y = (data.X, Y) if data.scale is None else (data.X * weights, Y * weights)
    for _ in range(_REFITS - 1):
        residuals = Y - theta @ X
        kept = np.all(np.abs(residuals) <= gross_limits(residuals, share)[:, None], axis=0)
        theta = _refit(X, Y, theta, np.asarray(kept))
    if (unopposed := _unopposed(X, np.asarray(kept))).any():
        theta = _refit(X, Y, theta, kept | unopposed)
    return theta


def _unopposed(X: Array, kept: Array) -> Array:
    """Flags the samples left out that lie in a direction which the kept ones never show.

    At a rare step of an input, only they say what Θ is, so nothing says that they are wrong.
    """
    if kept.all() or not kept.any():
        return np.zeros(len(kept), dtype=bool)
    X = X / nonzero_or_one(np.abs(X).max(axis=1, keepdims=True))
    values, axes = np.linalg.svd(np.linalg.qr(X.compress(kept, axis=1).T, mode="r"))[1:]
    unseen = axes[np.count_nonzero(values > _RANK_TOLERANCE * values[0]) :]
    flags: Array = ~kept & (np.abs(unseen @ X) > _CLEARLY_OFF).any(axis=0)
    # A wild value dwarfs the rest of its column, which then only seems to be unseen.
    flags &= bool(np.abs(X[:, kept]).max(axis=1).min() > _CLEARLY_OFF)
    return flags


def gross_limits(residuals: Array, share: float = BULK) -> Array:
    """For each output, the size at which a residual is far from the smallest `share` of them."""
    sizes = np.nan_to_num(np.abs(residuals), nan=np.inf)
    limits: Array = _FAR * np.quantile(sizes, share, axis=1, method="lower")
    return limits


def _best_start(X: Array, y: Array, share: float, rng: "np.random.Generator") -> Array:
    """Of fits to a few random samples, and to all, the one whose trimmed refit does best."""
    size, count = X.shape
    kept = max(int(share * count), 1)
    chosen = rng.random((_STARTS, count)).argsort(axis=1)[:, : size + 2]
    theta = np.vstack([_least_squares(X.T[chosen], y[chosen]), _least_squares(X.T[None], y[None])])
    for _ in range(_REFITS):
        chosen = np.abs(y - theta @ X).argpartition(kept - 1, axis=1)[:, :kept]
        theta = _least_squares(X.T[chosen], y[chosen])
        errors = np.take_along_axis(np.abs(y - theta @ X), chosen, axis=1).mean(axis=1)
        theta = theta[np.nan_to_num(errors, nan=np.inf).argsort()[: len(theta) // 8 + 1]]
    best: Array = theta[0]
    return best


def _least_squares(X: Array, y: Array) -> Array:
    """For a stack of n×p matrices, whatever the units of their columns."""
    units = nonzero_or_one(np.abs(X).max(axis=1, keepdims=True))
    fits: Array = (np.linalg.pinv(X / units, rcond=_RANK_TOLERANCE) @ y[..., None])[..., 0] / units[
        :, 0
    ]
    return fits


def _refit(X: Array, Y: Array, theta: Array, kept: Array) -> Array:
    X, Y = X.compress(kept, axis=1), Y.compress(kept, axis=1)
    units = nonzero_or_one(np.abs(X).max(axis=1, initial=0.0))
    residuals = np.nan_to_num(Y - theta @ X)
    step = np.linalg.lstsq((X / units[:, None]).T, residuals.T, rcond=_RANK_TOLERANCE)[0]
    refitted: Array = theta + step.T / units
    return refitted
