"""Which directions of Θ the data determine, whatever the units and the growth of the data.

A column is dependent only if every sample says so, to the rounding of that sample. A norm of the
whole column would let the last samples of an exploding trajectory outvote the first.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from setmember.arrays import EPSILON, Array, nonzero_or_one, norms
from setmember.engine.rounding import rounding_rate

# A column that adds this share of its length to the span needs no look at each sample.
_CLEARLY_INDEPENDENT = 1e-9
# Features such as the lags of a sinusoid are collinear only to about this much.
_COMPUTED_FEATURE_ERROR = 1e-12
# ... and count as dependent only if that error, as a share of y, is this far below W.
_NEGLIGIBLE_EFFECT = 1e-3
# The outputs follow a column if they do so by this many standard deviations of their noise.
_VISIBLE_SIGMAS = 6.0
# Raw powers of a variable are dependent to rounding without being so in truth. The lower powers
# then have a condition number of at least about this times ε^(-1/2).
_CONDITION_OF_POWERS = 0.035
# So are signals at a high level, whose rounding is more than this share of their variation.
_ROUNDING_OF_LEVELS = 0.01
# A coefficient is lost in rounding below this many times the bound on its error.
_ERROR_MARGIN = 8
# Samples can drown out others only if more than a share `_FEW` are `_TINY` beside the largest.
_TINY, _FEW = 1e-6, 1e-4
_SMALLEST_PIVOT = 1e-17
_SMALLEST_FLOAT, _DENORMAL = 5e-324, 1e-320


class Rank(NamedTuple):
    independent: Array
    """Indices of r regressors that span the others."""
    least_norm: Array
    """p×r: turns coefficients of those regressors into the equivalent row of Θ of least norm."""
    null: Array
    """p×(p − r): directions that change no prediction, with exact zeros in determined entries."""
    weights: Array | None
    """Sample weights under which the independent regressors are well conditioned."""


def find_rank(X: Array, Y: Array, precision: float) -> Rank:
    """X is p×n; Y is d×n, in half-widths of W."""
    strict = rounding_rate(len(X), precision)
    lenient = max(_COMPUTED_FEATURE_ERROR, 4 * strict)
    weights, order, clear = _best_balancing(X, max(_CLEARLY_INDEPENDENT, lenient))
    if clear == len(X):
        return Rank(np.arange(clear), np.eye(clear), np.empty((clear, 0)), weights)
    balanced = X if weights is None else X * weights
    units = nonzero_or_one(norms(balanced))
    balanced = balanced / units[:, None]
    independent, doubtful = list(order[:clear]), list(order[clear:])
    combinations: dict[int, Array] = {}
    while doubtful:
        span = _Span(balanced[independent], strict)
        for column in doubtful:
            found = span.express(balanced[column])
            if found is None and span.nearly_holds(balanced[column], lenient, Y):
                found = span.sparse_fit(balanced[column])
            if found is None or span.shows_in(balanced[column], found, Y, weights):
                continue
            if not span.could_be_rounding(balanced[column], found, precision):
                combinations[column] = found * units[column] / units[independent]
        doubtful = [column for column in doubtful if column not in combinations]
        if doubtful:
            independent.append(doubtful.pop(0))
    span_rows = np.zeros((len(independent), len(X)))
    span_rows[np.arange(len(independent)), independent] = 1.0
    null = np.zeros((len(X), len(combinations)))
    for position, (column, found) in enumerate(combinations.items()):
        span_rows[: len(found), column] = found
        null[independent[: len(found)], position] = -found
        null[column, position] = 1.0
    indices = np.array(independent, dtype=int)
    return Rank(indices, _projector(span_rows)[:, indices], null, weights)


def inverse_triangle(R: Any) -> Array:
    """The inverse of a QR factor of columns near unit size, kept finite if it is singular."""
    R = R.copy()
    np.fill_diagonal(
        R, np.where(np.abs(R.diagonal()) < _SMALLEST_PIVOT, _SMALLEST_PIVOT, R.diagonal())
    )
    return np.linalg.inv(R)


def _best_balancing(X: Array, threshold: float) -> tuple[Array | None, Array, int]:
    """Rank does not depend on scaling, so the scaling that shows the most of it is right."""
    from scipy.linalg import qr

    best: tuple[Array | None, Array, int] = (None, np.arange(len(X)), 0)
    for weights in _balancings(X):
        balanced = X if weights is None else X * weights
        balanced = balanced / nonzero_or_one(norms(balanced))[:, None]
        _, R, order = qr(
            balanced.T, mode="raw", pivoting=True, overwrite_a=True, check_finite=False
        )
        clear = int(np.count_nonzero(np.abs(R.diagonal()) > threshold))
        if clear > best[2]:
            best = weights, order, clear
        if clear == min(X.shape):
            break
    return best


def _balancings(X: Array) -> Iterator[Array | None]:
    """No weights, then weights that shrink each sample to a typical, a small and the least size."""
    yield None
    sizes = [np.abs(column[column != 0]) for column in X]
    # Without a column that spans many orders of magnitude, no sample can drown out the others.
    if all(np.mean(size < _TINY * size.max()) < _FEW for size in sizes if size.size):
        return
    logs = np.log2(np.maximum(np.abs(X), _SMALLEST_FLOAT))
    levels = np.array(
        [np.quantile(np.log2(size) if size.size else 0, [0.5, 0.02, 0]) for size in sizes]
    )
    for level in levels.T:
        yield np.exp2(-np.ceil((logs - level[:, None]).max(axis=0, initial=0.0)))


class _Span:
    """Expresses further columns in terms of the independent ones."""

    def __init__(self, columns: Array, rate: float) -> None:
        self._columns, self._rate = columns, rate
        self._Q, R = np.linalg.qr(columns.T)
        self._inverse = inverse_triangle(R)

    def express(self, column: Array) -> Array | None:
        """Coefficients that reproduce every entry of `column` to its rounding, if there are any."""
        sparse = self.sparse_fit(column)
        if self._reproduces(sparse, column):
            return sparse
        for start in (sparse, self._fit(column)):
            used = start != 0
            size = nonzero_or_one(self._size(start, column))
            rows = self._columns[used] * (size.min() / size)
            units = nonzero_or_one(norms(rows))
            refit = np.zeros(len(start))
            span = _Span(rows / units[:, None], self._rate)
            refit[used] = span._fit(column * (size.min() / size)) / units
            if self._reproduces(refit, column):
                return refit
        return self._fit(column) if len(self._columns) == len(column) else None

    def sparse_fit(self, column: Array) -> Array:
        """A fit without the terms that are lost in their own rounding error."""
        fit = self._fit(column)
        error = _ERROR_MARGIN * self._rate * norms(self._size(fit, column)) * norms(self._inverse)
        used = np.abs(fit) > error
        if not used.all():
            fit[used], fit[~used] = _Span(self._columns[used], self._rate)._fit(column), 0.0
        return fit

    def nearly_holds(self, column: Array, rate: float, Y: Array) -> bool:
        """Whether what `column` adds to the span is tiny, and far below the noise."""
        fit = self.sparse_fit(column)
        size = self._size(fit, column)
        share = (
            np.abs(column - fit @ self._columns) / (size + np.median(size) + _SMALLEST_FLOAT)
        ).max()
        return bool(share <= rate and share * np.abs(Y).max() <= _NEGLIGIBLE_EFFECT)

    def shows_in(self, column: Array, fit: Array, Y: Array, weights: Array | None) -> bool:
        """Whether the outputs follow what `column` adds, in which case it is real however small."""
        if len(self._columns) == len(column):
            return False
        extra = column - fit @ self._columns
        extra -= self._Q @ (extra @ self._Q)
        outputs = Y if weights is None else Y * weights
        residuals = outputs - outputs @ self._Q @ self._Q.T
        noise = (norms(residuals) + _ERROR_MARGIN * self._rate * norms(outputs)) / np.sqrt(
            len(column)
        )
        explained = np.abs(residuals @ (extra / (norms(extra) or 1.0)))
        return bool((explained > _VISIBLE_SIGMAS * np.maximum(noise, 1.0)).any())

    def could_be_rounding(self, column: Array, fit: Array, precision: float) -> bool:
        """Whether the dependence may have come about only by the loss of digits that mattered."""
        if len(self._columns) == len(column):
            return False
        extra = column - fit @ self._columns
        if precision > EPSILON:
            exact = np.abs(extra) <= rounding_rate(len(fit)) * self._size(fit, column)
            if exact.all():
                return False
            if norms(extra) > _ROUNDING_OF_LEVELS * norms(column - column.mean()):
                return True
        condition = norms(_Span(self._columns[fit != 0], self._rate)._inverse).sum()
        return bool(extra.any() and condition > _CONDITION_OF_POWERS / precision**0.5)

    def _fit(self, column: Array) -> Array:
        fit = np.zeros(len(self._columns))
        for _ in range(3):
            fit += self._inverse @ ((column - fit @ self._columns) @ self._Q)
        return fit

    def _size(self, fit: Array, column: Array) -> Array:
        size: Array = np.abs(column) + np.abs(fit) @ np.abs(self._columns)
        return size

    def _reproduces(self, fit: Array, column: Array) -> bool:
        error = np.abs(column - fit @ self._columns)
        return bool((error <= self._rate * self._size(fit, column) + _DENORMAL).all())


def _projector(rows: Array) -> Array:
    """The orthogonal projector onto the span of `rows`, accurate in its small entries too."""
    rows = rows.copy()
    # Pivoting until no entry is large makes the Gram matrix well conditioned in any units.
    while np.abs(rows).max(initial=0.0) > 2:
        row, column = np.unravel_index(np.abs(rows).argmax(), rows.shape)
        pivot = rows[row] / rows[row, column]
        rows -= np.outer(rows[:, column], pivot)
        rows[row] = pivot
    projector: Array = rows.T @ np.linalg.solve(rows @ rows.T, rows)
    return projector
