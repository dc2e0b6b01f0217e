"""The one-pass case of `cholesky.py`, for a stack of modes with a leading axis for the mode."""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.engine.coordinates.cholesky import (
    ONE_PASS_CONDITION,
    SMALLEST_SAFE_SIZE,
    residual_radius,
    size_bound,
)


class StackedWhitening(NamedTuple):
    origin: Array
    basis: Array
    size: Array
    """As in `Whitening`."""
    plain: Array
    """Flags the modes that one Cholesky factor whitens. The others' numbers mean nothing."""


def whiten_stack(X: Array, Y: Array, centre: Array, half: Array, counts: Array) -> StackedWhitening:
    """X is m×p×n and Y, about W's centre, is m×d×n; zeros pad a mode beyond its one of `counts`.
    `centre` and `half` are m×d×1."""
    gram = X @ X.swapaxes(1, 2)
    lengths = np.sqrt(gram.diagonal(0, 1, 2))
    plain = lengths.min(axis=1) * np.minimum(half.min(axis=(1, 2)), 1) > SMALLEST_SAFE_SIZE
    try:
        factors = np.linalg.cholesky(gram)
    except np.linalg.LinAlgError:
        # One singular mode fails the whole call, so those near it are taken out first.
        gram[~plain], lengths[~plain] = np.eye(X.shape[1]), 1.0
        cosines = gram / lengths[:, :, None] / lengths[:, None]
        plain &= np.linalg.eigvalsh(cosines)[:, 0] > ONE_PASS_CONDITION**-2
        gram[~plain] = np.eye(X.shape[1])
        factors = np.linalg.cholesky(gram)
    basis = np.linalg.inv(factors.swapaxes(1, 2))
    condition = (np.sqrt((basis * basis).sum(axis=2)) * lengths).sum(axis=1)
    origin = Y @ X.swapaxes(1, 2) @ basis @ basis.swapaxes(1, 2)
    shares = (np.abs(origin) @ lengths[:, :, None] + np.abs(centre)) / half
    size = size_bound(shares.max(axis=(1, 2)), residual_radius(counts), condition)
    return StackedWhitening(origin, basis, size, plain & (condition < ONE_PASS_CONDITION))
