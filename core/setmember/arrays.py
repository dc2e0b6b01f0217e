"""The array type, and small operations on arrays, shared by every layer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
"""An array of float64, unless its name says that it holds indices or flags."""

EPSILON = float(np.finfo(np.float64).eps)
_THIN, _SMALL_PRODUCT, _IN_CACHE = 8, 1 << 13, 1 << 20


def norms(values: Array, axis: int = -1) -> Array:
    """Euclidean norms that survive entries whose squares would overflow or underflow."""
    if values.size > 1000:
        along = np.moveaxis(values, axis, -1)
        squares = np.einsum("...i,...i->...", along, along)
        if squares.min() > 1e-280 and squares.max() < np.inf:
            return np.asarray(np.sqrt(squares))
    largest = np.abs(values).max(axis=axis, keepdims=True, initial=0.0)
    scaled = values / np.where(largest > 0, largest, 1.0)
    result: Array = np.sqrt((scaled * scaled).sum(axis=axis)) * largest.squeeze(axis)
    return result


def thin_product(rows: Array, matrix: Array) -> Array:
    """rows @ matrix. For a few long rows that fit in cache, BLAS is 40% quicker one at a time."""
    product: Array
    if matrix.size < _SMALL_PRODUCT:
        product = rows.dot(matrix)
    elif max(len(rows), min(matrix.shape)) <= _THIN and matrix.size <= _IN_CACHE:
        product = (rows[:, None] @ matrix)[:, 0]
    else:
        product = rows @ matrix
    return product


def nonzero_or_one(sizes: Array) -> Array:
    """Sizes that are safe to divide by."""
    return np.where(sizes > 0, sizes, 1.0)


def largest(values: Array, floor: float, most: int) -> Array:
    """Indices, in order, of the `most` largest values above `floor`."""
    chosen = (values > floor).nonzero()[0]
    if len(chosen) > most:
        everything = len(chosen) == len(values)
        best = np.argpartition(values if everything else values[chosen], -most)[-most:]
        chosen = np.sort(chosen[best])
    return chosen


def read_only(values: Array) -> Array:
    values.setflags(write=False)
    return values


def one_sided(G: Array, lower: Array, upper: Array) -> tuple[Array, Array]:
    """lower <= G x <= upper as A x <= b: the finite upper limits, then the finite lower ones."""
    above, below = upper < np.inf, lower > -np.inf
    return np.concatenate([G[above], -G[below]]), np.concatenate([upper[above], -lower[below]])


def run_edges(numbers: Array) -> Array:
    """Where each run of consecutive `numbers` starts, and then where the last one stops."""
    return np.concatenate([[0], np.flatnonzero(np.diff(numbers) != 1) + 1, [len(numbers)]])


def companion(rows: Array) -> Array:
    """The state matrix whose first rows are these, and whose others move each lag one down."""
    matrix = np.eye(rows.shape[1], k=-len(rows))
    matrix[: len(rows)] = rows
    return matrix


def spectral_radii(matrices: Array) -> Array:
    """Of one matrix or of a stack."""
    radii: Array = np.abs(np.linalg.eigvals(matrices)).max(axis=-1)
    return radii


def square_axes(spread: Array) -> tuple[Array, Array]:
    """Square axes along which a ball's image under `spread` is round, and their inverse."""
    units = nonzero_or_one(norms(spread))
    scaled = spread / units[:, None]
    variances, vectors = np.linalg.eigh(scaled @ scaled.T)
    # Very thin axes are widened, so that the inverse is accurate.
    lengths = np.sqrt(variances.clip(1e-12))
    return units[:, None] * vectors * lengths, (vectors / lengths).T / units
