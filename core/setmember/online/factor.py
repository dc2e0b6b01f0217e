"""The least-squares loss of all the samples so far, in constant memory."""

import numpy as np

from setmember.arrays import EPSILON, Array
from setmember.engine.least_squares import Quadratic
from setmember.engine.region import Region

_WAITING_ROWS = 128
_CACHED_ROWS = 2048


class LossFactor:
    """[R C] with Σ‖y − Θx‖² = ‖C − RΘ'‖² + a constant. New rows are folded in a batch at a time."""

    def __init__(self, regressors: int, outputs: int) -> None:
        self._regressors = regressors
        self._rows = np.zeros((regressors + max(_WAITING_ROWS, regressors), regressors + outputs))
        self._used = regressors

    def add_row(self, row: Array) -> None:
        self._rows[self._used] = row
        self._used += 1
        if self._used == len(self._rows):
            self._fold(self._rows)

    def add_columns(self, columns: Array) -> None:
        step = max(_CACHED_ROWS, 4 * self._regressors)
        for start in range(0, columns.shape[1], step):
            self._fold(np.hstack([self._rows[: self._used].T, columns[:, start : start + step]]).T)

    def losses(self, region: Region) -> list[Quadratic] | None:
        """For each part, in the region's coordinates; None once rounding has swamped the noise."""
        p = self._regressors
        if self._used > p:
            self._fold(self._rows[: self._used])
        R, C = self._rows[:p, :p], self._rows[:p, p:]
        half = region.noise.half_width
        if (
            region.needs_widening
            or region.X is not region.data.X
            or not EPSILON * (np.abs(C) / half).max() < 1
        ):
            return None
        residuals = (C - R.dot(region.origin.T)).T / half[:, None]
        seen, metric, scale, basis = R, R, 0.0, None
        blocks = []
        for frame, residual in zip(region.frames, residuals, strict=True):
            if frame.basis is not basis:
                basis = frame.basis
                seen = R.dot(basis)
                metric = seen.T.dot(seen)
                scale = scale or float(metric.trace()) / (len(metric) or 1)
                seen, metric = seen / -(scale or 1.0), metric / (scale or 1.0)
            blocks.append((metric, residual.dot(seen)))
        if region.facets == 1 and region.prior is None:
            return blocks
        return [_joined(region, part, blocks) for part in region.parts]

    def _fold(self, rows: Array) -> None:
        p = self._regressors
        with np.errstate(all="ignore"):
            self._rows[:p] = np.asarray(np.linalg.qr(rows, mode="r"))[:p]
        self._used = p


def _joined(region: Region, part: int, blocks: list[Quadratic]) -> Quadratic:
    P, q = np.eye(region.unknowns(part)), np.zeros(region.unknowns(part))
    for j, span in zip(region.outputs(part), region.spans(part), strict=True):
        seen = slice(span.start, span.start + len(blocks[j][1]))
        P[seen, seen], q[seen] = blocks[j]
    return P, q
