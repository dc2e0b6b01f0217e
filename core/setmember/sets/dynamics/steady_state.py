"""Intervals that hold every member's steady-state gain, with D as in frequency.py at z = 1.

For any guess g₀, a member's gain is g₀ + D⁻¹ρ, where the residual ρ = Θ φ(g₀) − g₀ is affine in Θ.
So every guess gives a bound, and the bound is exact once the extreme member has no residual.
"""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.sets.dynamics.plants import ROUNDING, AxesBox, Plants, contracts, inverses
from setmember.sets.dynamics.transfer import Transfer, central_model, in_users_units, rounding

_MOST_GUESSES = 30
# Guessing stops when it could gain no more than this share of the width, for one output or several.
_EXACT, _CLOSE = 1e-10, 0.01


class _Inverse(NamedTuple):
    """Limits on every member's D⁻¹, and a matrix between them."""

    lower: Array
    central: Array
    upper: Array


def dc_gain(plants: Plants) -> tuple[Array, Array]:
    """The lower and upper limits, each d×inputs; infinite where none is proved."""
    unlimited = np.full((plants.outputs, plants.layout.inputs), np.inf)
    transfer = Transfer(plants.layout, np.ones(1))
    if not unlimited.size or (inverse := _enclose_inverse(plants, transfer)) is None:
        return -unlimited, unlimited
    theta = central_model(plants)
    limits = _from_centre(plants, transfer, theta, inverse)
    limits = _from_extremes(plants, transfer, theta, inverse, limits)
    limits += ROUNDING * np.abs(limits)
    below, above = in_users_units(plants, np.where(np.isnan(limits), np.inf, limits))
    return -below, above


def _enclose_inverse(plants: Plants, transfer: Transfer) -> _Inverse | None:
    """None if a member may have a pole at 1."""
    box: AxesBox | None = plants.state_box
    if box is None:
        return None
    identity = np.eye(plants.outputs)
    R = inverses(transfer.denominator(box.centre)[0]) if plants.outputs > 1 else identity
    if not np.isfinite(R).all():
        return None
    lagged = transfer.lagged(R)[0]
    lower, upper = plants.row_ranges(lagged.T)
    # D·R lies within `radius` of `middle`, so D·R·middle⁻¹ lies within `loop` of the identity.
    middle, radius = R - (lower + upper).T / 2, (upper - lower).T / 2
    correction = inverses(middle)
    loop = (radius + rounding(box.centre, lagged, R)) @ np.abs(correction)
    loop += np.abs(identity - middle @ correction)
    if not contracts(loop):
        return None
    # Rohn's limits on the inverse of such a matrix.
    largest = np.abs(inverses(identity - loop))
    least = np.where(identity, largest / (2 * largest - 1), -largest)
    R = R @ correction
    centre, reach = R @ (least + largest) / 2, np.abs(R) @ (largest - least) / 2
    reach += ROUNDING * np.abs(R) @ largest
    return _Inverse(centre - reach, R, centre + reach)


def _residuals(plants: Plants, transfer: Transfer, theta: Array, guesses: Array) -> Array:
    """The lower and upper limits on ρ, for a stack of d×inputs guesses."""
    regressors = transfer.regressors(guesses)
    lower, upper = np.swapaxes(plants.row_ranges(regressors.swapaxes(-1, -2)), -1, -2) - guesses
    error = rounding(theta, regressors, guesses)
    return np.array([lower - error, upper + error])


def _from_centre(plants: Plants, transfer: Transfer, theta: Array, inverse: _Inverse) -> Array:
    """Upper limits on −gain and on gain, exact to first order however the rows are tied."""
    guess, R = transfer.guess(theta), inverse.central
    regressors, signs = transfer.regressors(guess)[0], np.array([-1.0, 1.0])
    linear = plants.support(np.einsum("s,ir,cj->sijrc", signs, R, regressors))
    residual = np.abs(_residuals(plants, transfer, theta, guess)).max(axis=0)[0]
    remainder = np.maximum(inverse.upper - R, R - inverse.lower) @ residual
    remainder += np.abs(R) @ rounding(theta, regressors, guess[0])
    return np.asarray(linear + signs[:, None, None] * (guess - R @ guess) + remainder)


def _from_extremes(
    plants: Plants, transfer: Transfer, theta: Array, inverse: _Inverse, limits: Array
) -> Array:
    """Tightens each limit from a guess of its own, moved towards its extreme member's gains."""
    outputs, inputs = limits.shape[1:]
    # One search for each sign and output; it serves all inputs, as a column each.
    signs, own = np.repeat([-1.0, 1.0], outputs)[:, None], np.tile(np.arange(outputs), 2)
    low, central, high = (signs * matrix[own] for matrix in inverse)
    tolerance = (_EXACT if outputs == 1 else _CLOSE) * limits.sum(axis=0)[own]
    limits = limits.reshape(-1, inputs)
    guesses = np.repeat(transfer.guess(theta), len(own), axis=0)
    last_move = last_step = np.zeros(guesses.shape)
    for _ in range(_MOST_GUESSES):
        lower, upper = _residuals(plants, transfer, theta, guesses)
        products = [weight[:, :, None] * end for weight in (low, high) for end in (lower, upper)]
        reached = signs * guesses[np.arange(len(own)), own]
        limits = np.fmin(limits, reached + np.max(products, axis=0).sum(axis=1))
        extreme = np.where(central[:, :, None] > 0, upper, lower)
        extreme = np.where(np.isfinite(extreme), extreme, 0)
        open_to_gain = np.einsum("kr,krj->kj", np.abs(high - low), np.abs(extreme))
        if not (open_to_gain > np.maximum(tolerance, 100 * ROUNDING * np.abs(limits))).any():
            break
        # Newton's step with the central D, sped up by the secant rule.
        step = inverse.central @ extreme
        change = step - last_step
        weight = (step * change).sum(axis=1) / (change * change).sum(axis=1)
        weight = np.where(np.isfinite(weight) & last_move.any(axis=1), weight, 0)[:, None]
        last_move, last_step = step - weight * (last_move + change), step
        guesses = guesses + last_move
    return limits.reshape(2, outputs, inputs)
