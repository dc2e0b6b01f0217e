"""The least-squares loss of all the samples so far, in constant memory."""

from contextlib import suppress

import numpy as np

from setmember.arrays import EPSILON, Array

_WAITING_ROWS = 64
# A Cholesky factor loses the square of this; beyond it a block goes through QR.
_SMALLEST_PIVOT = 1e-2


class LossFactor:
    """Rows [R C] with Σ‖y − Θx‖² = ‖C − RΘ'‖² + a constant. The first p are triangular, and new
    ones wait below them to be folded in a batch at a time."""

    def __init__(self, regressors: int, outputs: int) -> None:
        self._regressors = regressors
        self._rows = np.zeros((regressors + max(_WAITING_ROWS, regressors), regressors + outputs))
        self._used = regressors
        self._rounding = [0.0] * outputs

    def add_row(self, row: Array) -> None:
        self._rows[self._used] = row
        self._used += 1
        if self._used == len(self._rows):
            self._fold(self._rows)

    def add_columns(self, columns: Array) -> None:
        rows = self._condensed(columns)
        end = self._used + len(rows)
        if end >= len(self._rows):
            self._fold(np.vstack([self._rows[: self._used], rows]))
        else:
            self._rows[self._used : end], self._used = rows, end
            self._note_rounding()

    def rows(self, half_widths: Array) -> tuple[Array, Array] | None:
        """R and C; None once their rounding has swamped noise of these `half_widths`."""
        if not all(map(float.__lt__, self._rounding, half_widths.tolist())):
            return None
        used = self.used_rows()
        return used[:, : self._regressors], used[:, self._regressors :]

    def used_rows(self) -> Array:
        return self._rows[: self._used]

    def restore(self, rows: Array) -> None:
        """Takes up what `used_rows` gave."""
        self._rows[: len(rows)], self._used = rows, len(rows)
        self._note_rounding()

    def _condensed(self, columns: Array) -> Array:
        """Rows with the loss of these samples: only p of them, where Cholesky is safe."""
        p = self._regressors
        if columns.shape[1] > 4 * p:
            moments = columns[:p] @ columns.T
            squares = moments.diagonal()
            with suppress(np.linalg.LinAlgError):
                L = np.linalg.cholesky(moments[:, :p])
                in_range = squares.min() > 1e-100 and np.isfinite(moments).all()
                if in_range and (L.diagonal() > _SMALLEST_PIVOT * np.sqrt(squares)).all():
                    return np.concatenate([L.T, np.linalg.inv(L.T).T @ moments[:, p:]], axis=1)
        return columns.T

    def _fold(self, rows: Array) -> None:
        p = self._regressors
        with np.errstate(all="ignore"):
            self._rows[:p] = np.asarray(np.linalg.qr(rows, mode="r"))[:p]
        self._used = p
        self._note_rounding()

    def _note_rounding(self) -> None:
        C = self._rows[: self._used, self._regressors :]
        self._rounding = (EPSILON * np.abs(C).max(axis=0)).tolist()
