"""The samples of some outputs that share their regressors, measured in half-widths of W."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from setmember.arrays import Array, nonzero_or_one, thin_product
from setmember.engine import rounding
from setmember.model.mode_data import ModeData

CHUNK_ENTRIES = 3 << 14
"""Arrays of this size stay in cache between the steps of a pass over the data."""
ALL = slice(None)
Choice = slice | Array
"""Some of the outputs, or some of the samples."""

_NEAR_OVERFLOW = 1e280
_SHRINK = 2.0**-96


class Samples:
    """Each sample has the noise set W itself: those with a scale have been divided by it."""

    make_magnitude: Callable[[], Array]
    """Whoever whitens the samples sets this."""

    def __init__(self, data: ModeData, centre: Array, half: Array) -> None:
        """`centre` and `half` are W's centre and half-widths."""
        data = data.unscaled()
        if data.huge and max(np.abs(data.X).max(), np.abs(data.Y).max()) > _NEAR_OVERFLOW:
            # Scaling everything by a power of two leaves Θ as it is, and room for sums.
            widening = None if data.widening is None else data.widening * _SHRINK
            data = data._replace(X=data.X * _SHRINK, Y=data.Y * _SHRINK, widening=widening)
            centre, half = centre * _SHRINK, half * _SHRINK
        self.data, self.X, self.Y, self.half = data, data.X, data.Y, half
        self.centre = centre if any(centre.tolist()) else None
        self.count = int(data.X.shape[1])
        self._per_half = np.reciprocal(half)[:, None]

    @cached_property
    def magnitude(self) -> Array:
        """d×p: M, a bound on |Θ| for every member, up to the free directions."""
        return self.make_magnitude()

    def residuals(self, theta: Array, outputs: Choice = ALL, samples: Choice = ALL) -> Array:
        """y − Θx about W's centre. `theta` has a row for each of `outputs`."""
        residuals = self.errors(theta, outputs, samples)
        residuals *= self._per_half[outputs]
        return residuals

    def errors(self, theta: Array, outputs: Choice = ALL, samples: Choice = ALL) -> Array:
        """The same in the units of Y, which spares a pass over them."""
        X, Y = self.X, self.Y
        if samples is not ALL:
            X, Y = _columns(X, samples), _columns(Y, samples)
        residuals = thin_product(theta, X)
        np.subtract(Y if outputs is ALL else Y[outputs], residuals, residuals)
        if self.centre is not None:
            residuals -= self.centre[outputs, None]
        return residuals

    def margins(self, rate: float, outputs: Choice = ALL, samples: Choice = ALL) -> Array:
        """How far each residual may lie outside W, for an allowance at `rate`."""
        X, Y = _columns(self.X, samples), _columns(self.Y, samples)[outputs]
        margins = rounding.allowance(rate, self.magnitude[outputs], X, Y)
        if self.data.widening is not None:
            margins += self.data.widening[:, samples][outputs]
        margins /= self.half[outputs, None]
        margins += rate
        return margins

    def halfspaces(
        self, outputs: slice, samples: Array, normals: Array, rate: float, scale: float
    ) -> tuple[Array, Array]:
        """G and g with G @ Θ[outputs].ravel() <= g, for normals @ residual <= `scale`.

        They are made from the user's numbers again, rather than by undoing the whitening.
        """
        half, X = self.half[outputs], self.X[:, samples]
        normals = normals / half
        units = nonzero_or_one(np.abs(normals).max(axis=1, initial=0.0))
        normals /= units[:, None]
        margins = self.margins(rate, outputs, samples).T * half
        y = self.Y[outputs][:, samples].T - (0.0 if self.centre is None else self.centre[outputs])
        G = -(normals[:, :, None] * X.T[:, None, :]).reshape(len(samples), len(half) * len(X))
        return G, scale / units + (np.abs(normals) * margins - normals * y).sum(axis=1)

    def chunks(self, height: int) -> list[slice]:
        """Runs of samples for a pass that makes `height` numbers of each."""
        step = max(CHUNK_ENTRIES // height, 256)
        if step >= self.count:
            return [ALL]
        return [slice(start, start + step) for start in range(0, self.count, step)]


def _columns(table: Array, samples: Choice) -> Array:
    """`take` keeps rows contiguous, where indexing would not."""
    return table[:, samples] if isinstance(samples, slice) else table.take(samples, 1)
