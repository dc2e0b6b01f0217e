"""Whitening by Cholesky factors, shared by all outputs: the usual case, and the hot path."""

from functools import partial
from operator import truediv
from typing import Any

import numpy as np

from setmember.arrays import EPSILON, Array, norms, thin_product
from setmember.engine.coordinates.frames import Frame, Whitening, known_entries
from setmember.engine.coordinates.magnitude import (
    Output,
    entry_sizes,
    harmless_allowance,
    rough_magnitude,
    tightened,
)
from setmember.model.mode_data import ModeData

# One Cholesky factor is good to ε·condition², and a second one repairs that while it is below 1.
ONE_PASS_CONDITION = 1e4
_TWO_PASS_CONDITION = 3e6
# Products of numbers above this size stay clear of underflow.
SMALLEST_SAFE_SIZE = 1e-140
# In half-widths: the 2-norm of all the samples' allowances, up to which none needs a weight.
_LARGEST_ALLOWANCE = 0.5
# In half-widths: an error in the origin this small changes no digit of an answer that counts.
_SETTLED, _MOST_REFINEMENTS = 1e-10, 4
# So many numbers stay in cache between the steps of a refinement.
_CHUNK_ENTRIES = 1 << 15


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
    gram = thin_product(X, X.T)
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
    if not (condition < _TWO_PASS_CONDITION and smallest > SMALLEST_SAFE_SIZE):
        return None
    known = None if unknown is None else known_entries(data, unknown)
    moments = thin_product(Y, X.T)
    if known is not None:
        moments -= known @ gram
    level = None if centre is None else X.sum(axis=1) @ basis
    fit = moments.dot(basis)
    if centre is not None and level is not None:
        fit -= centre[:, None] * level
    origin = fit.dot(basis.T) if known is None else known + fit @ basis.T
    for _ in range(_MOST_REFINEMENTS if condition >= ONE_PASS_CONDITION else 0):
        basis, step, level = _refinement(X, Y, centre, origin, basis)
        origin = origin + step @ basis.T
        if (norms(step) * (EPSILON * condition) <= _SETTLED * half).all():
            break
    radius = residual_radius(count)
    sizes = entry_sizes(data.prior, origin).dot(lengths)
    shares = list(
        map(truediv, (sizes if centre is None else sizes + np.abs(centre)).tolist(), halves)
    )
    size = size_bound(max(shares), radius, condition)
    if not (rate * size < _LARGEST_ALLOWANCE and sum(shares) < np.inf):
        return None
    frame = Frame(basis, basis[:, :0], 2 * radius, level)
    magnitude = partial(_magnitude, data, centre, half, rate, origin, frame, radius * spread, size)
    return Whitening(origin, [frame] * len(half), magnitude, size, rate)


def residual_radius(count: Any) -> Any:
    """A member's residuals, in half-widths, are no longer than this."""
    return count**0.5 + _LARGEST_ALLOWANCE


def size_bound(share: Any, radius: Any, condition: Any) -> Any:
    """`Whitening.size`, where `share` bounds the origin's terms |Θ||x| in half-widths."""
    return 1 + 4 * share + 2 * radius * condition


def _refinement(
    X: Array, Y: Array, centre: Array | None, origin: Array, basis: Array
) -> tuple[Array, Array, Array | None]:
    """One pass over the data: the repaired basis, the step in it to least squares, the level."""
    rank, both = basis.shape[1], np.vstack([basis.T, origin])
    products, level = np.zeros((len(both), rank)), np.zeros(rank)
    step = max(_CHUNK_ENTRIES // len(both), 256)
    for start in range(0, X.shape[1], step):
        rows = both @ X[:, start : start + step]
        whitened, residuals = rows[:rank], rows[rank:]
        np.subtract(Y[:, start : start + step], residuals, residuals)
        if centre is not None:
            residuals -= centre[:, None]
            level += whitened.sum(axis=1)
        products += rows @ whitened.T
    repair = _inverse_factor(products[:rank])
    return basis @ repair, products[rank:] @ repair, None if centre is None else level @ repair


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
