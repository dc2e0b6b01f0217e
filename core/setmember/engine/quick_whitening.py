"""Whitening by Cholesky factors, shared by all outputs: the usual case, and the hot path."""

from functools import cache, partial
from operator import truediv

import numpy as np

from setmember.arrays import Array
from setmember.engine.frames import (
    Frame,
    Whitening,
    entry_sizes,
    known_entries,
    magnitude_bound,
    refined_origin,
)
from setmember.engine.rounding import allowance_rate
from setmember.model.mode_data import ModeData
from setmember.model.prior import Prior

# One Cholesky factor is good to ε·condition², and a second one repairs that while it is below 1.
_ONE_PASS_CONDITION = 1e4
_TWO_PASS_CONDITION = 3e6
_SMALL_GRAM = 16


def by_cholesky(
    data: ModeData, centre: Array | None, half: Array, free: Array | None = None
) -> Whitening | None:
    """None unless the data are well conditioned and their rounding is far below W."""
    if data.widening is not None:
        return None
    X, Y = data.X, data.Y
    regressors, count = X.shape
    gram = X.dot(X.T)
    lengths = np.sqrt(gram.diagonal())
    try:
        if free is None:
            basis = _inverse_factor(gram)
        else:
            basis = np.zeros((regressors, np.count_nonzero(free)))
            basis[free] = _inverse_factor(gram[free][:, free])
    except np.linalg.LinAlgError:
        return None
    spread = np.sqrt(np.add.reduce(basis * basis, 1))
    condition = float(spread.dot(lengths))
    halves = half.tolist()
    # The second test keeps products of the data clear of underflow.
    if not (condition < _TWO_PASS_CONDITION and min(lengths.tolist()) * min(1, *halves) > 1e-140):
        return None
    if condition < _ONE_PASS_CONDITION:
        moments = Y.dot(X.T) if free is None else Y.dot(X.T) - known_entries(data, free) @ gram
        level = None if centre is None else X.sum(axis=1) @ basis
        fit = moments.dot(basis)
        if centre is not None and level is not None:
            fit -= centre[:, None] * level
        origin = fit.dot(basis.T) if free is None else known_entries(data, free) + fit @ basis.T
    else:
        Q = basis.T @ X
        repair = _inverse_factor(Q @ Q.T)
        basis, Q = basis @ repair, repair.T @ Q
        origin, level = refined_origin(X, Y, centre, basis, Q, None, known_entries(data, free))
    radius = count**0.5
    magnitude = partial(_quick_magnitude, data.prior, origin, half, radius, spread)
    sizes = entry_sizes(data.prior, origin).dot(lengths)
    shares = list(
        map(truediv, (sizes if centre is None else sizes + np.abs(centre)).tolist(), halves)
    )
    size = 1 + 4 * max(shares) + 2 * radius * condition
    if not (allowance_rate(regressors, data.precision) * size < 0.5 and sum(shares) < np.inf):
        return None
    frame = Frame(basis, basis[:, :0], 2 * radius, level)
    return Whitening(origin, [frame] * len(half), magnitude, size)


def _inverse_factor(gram: Array) -> Array:
    """L⁻ᵀ, where gram = L Lᵀ."""
    size = len(gram)
    if size > _SMALL_GRAM:
        return np.linalg.inv(np.linalg.cholesky(gram).T)
    # A call costs more than its arithmetic here, and the factor of [[gram, I], [I, ∞]] has L⁻ᵀ.
    bordered = _border(size).copy()
    bordered[:size, :size] = gram
    return np.linalg.cholesky(bordered)[size:, :size].copy()


@cache
def _border(size: int) -> Array:
    return np.kron([[0, 1], [1, 1e300]], np.eye(size))


def _quick_magnitude(
    prior: Prior | None, origin: Array, half: Array, radius: float, spread: Array
) -> Array:
    return magnitude_bound(prior, origin, np.outer(half, radius * spread))
