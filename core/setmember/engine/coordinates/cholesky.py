"""Whitening by Cholesky factors, shared by all outputs: the usual case, and the hot path."""

from functools import partial
from operator import truediv

import numpy as np

from setmember.arrays import Array
from setmember.engine.coordinates.frames import Frame, Whitening, known_entries, refined_origin
from setmember.engine.coordinates.magnitude import (
    Output,
    entry_sizes,
    harmless_allowance,
    rough_magnitude,
    tightened,
)
from setmember.model.mode_data import ModeData

# One Cholesky factor is good to ε·condition², and a second one repairs that while it is below 1.
_ONE_PASS_CONDITION = 1e4
_TWO_PASS_CONDITION = 3e6
# Products of numbers above this size stay clear of underflow.
_SMALLEST_SAFE_SIZE = 1e-140
# In half-widths: the 2-norm of all the samples' allowances, up to which none needs a weight.
_LARGEST_ALLOWANCE = 0.5


def whiten_by_cholesky(
    data: ModeData, centre: Array | None, half: Array, rate: float, unknown: Array | None
) -> Whitening | None:
    """None unless the data are well conditioned and their rounding is far below W.

    `unknown` flags the columns of Θ that are not known; None means all.
    """
    if data.widening is not None:
        return None
    X, Y = data.X, data.Y
    regressors, count = X.shape
    gram = X.dot(X.T)
    lengths = np.sqrt(gram.diagonal())
    try:
        if unknown is None:
            basis = _inverse_factor(gram)
        else:
            basis = np.zeros((regressors, np.count_nonzero(unknown)))
            basis[unknown] = _inverse_factor(gram[unknown][:, unknown])
    except np.linalg.LinAlgError:
        return None
    spread = np.sqrt(np.add.reduce(basis * basis, 1))
    condition = float(spread.dot(lengths))
    halves = half.tolist()
    smallest = min(lengths.tolist()) * min(1, *halves)
    if not (condition < _TWO_PASS_CONDITION and smallest > _SMALLEST_SAFE_SIZE):
        return None
    if condition < _ONE_PASS_CONDITION:
        known = None if unknown is None else known_entries(data, unknown)
        moments = Y.dot(X.T) if known is None else Y.dot(X.T) - known @ gram
        level = None if centre is None else X.sum(axis=1) @ basis
        fit = moments.dot(basis)
        if centre is not None and level is not None:
            fit -= centre[:, None] * level
        origin = fit.dot(basis.T) if known is None else known + fit @ basis.T
    else:
        Q = basis.T @ X
        repair = _inverse_factor(Q @ Q.T)
        basis, Q = basis @ repair, repair.T @ Q
        origin, level = refined_origin(X, Y, centre, basis, Q, None, known_entries(data, unknown))
    # A member's residuals, in half-widths, are no longer than this.
    radius = count**0.5 + _LARGEST_ALLOWANCE
    sizes = entry_sizes(data.prior, origin).dot(lengths)
    shares = list(
        map(truediv, (sizes if centre is None else sizes + np.abs(centre)).tolist(), halves)
    )
    size = 1 + 4 * max(shares) + 2 * radius * condition
    if not (rate * size < _LARGEST_ALLOWANCE and sum(shares) < np.inf):
        return None
    frame = Frame(basis, basis[:, :0], 2 * radius, level)
    magnitude = partial(_magnitude, data, centre, half, rate, origin, frame, radius * spread, size)
    return Whitening(origin, [frame] * len(half), magnitude, size, rate)


def _inverse_factor(gram: Array) -> Array:
    """L⁻ᵀ, where gram = L Lᵀ."""
    return np.linalg.inv(np.linalg.cholesky(gram).T)


def _magnitude(
    data: ModeData,
    centre: Array | None,
    half: Array,
    rate: float,
    origin: Array,
    frame: Frame,
    distance: Array,
    size: float,
) -> Array:
    """M. In half-widths, no member's entries are further from the origin's than `distance`."""
    magnitude = rough_magnitude(data.prior, origin, np.outer(half, distance))
    # `size` bounds the 2-norm over the samples, which is √n times a typical one.
    if rate * size > harmless_allowance(data.X) * data.X.shape[1] ** 0.5:
        for j in range(len(half)):
            output = Output.of(data, j, centre, half, rate)
            magnitude[j] = tightened(output, magnitude[j], origin[j], frame.basis, frame.null, 1.0)
    return magnitude
