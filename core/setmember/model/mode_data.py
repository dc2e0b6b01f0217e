"""The samples of one mode, as the engine takes them."""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.model.prior import Prior

# Modes of up to so many samples are views of one copy; larger ones repay a contiguous one each.
_SMALL_MODE = 4096


class ModeData(NamedTuple):
    """One mode's samples in time order, as columns: X is p×n and Y is d×n."""

    X: Array
    Y: Array
    prior: Prior | None
    precision: float
    """The machine epsilon of the user's data."""
    rows: Array | None = None
    """The user's row of each sample; None for 0, 1, 2, …"""
    huge: bool = True
    """False if squares of the data are known not to overflow."""
    widening: Array | None = None
    """d×n: how much further than W each sample may miss, as when Θ has drifted since."""
    scale: Array | None = None
    """Positive, 1×n: sample i has the noise set scale[0, i]·W, and its residual counts 1/scale in
    the loss. With a box it may be d×n, a factor for each output."""

    def user_rows(self, samples: Array) -> list[int]:
        return list((samples if self.rows is None else self.rows[samples]).tolist())

    def take(self, samples: Array) -> "ModeData":
        rows = samples if self.rows is None else self.rows[samples]
        widening = None if self.widening is None else self.widening.take(samples, 1)
        scale = None if self.scale is None else self.scale.take(samples, 1)
        # No index is out of range, and wrapping is three times as quick as checking.
        X, Y = self.X.take(samples, 1, mode="wrap"), self.Y.take(samples, 1, mode="wrap")
        return self._replace(X=X, Y=Y, rows=rows, widening=widening, scale=scale)

    def grouped(self, codes: Array, priors: list[Prior | None]) -> "list[ModeData]":
        """The samples with each of the `codes` 0, 1, …, under its one of `priors`."""
        # The narrow type lets numpy use a radix sort.
        order = np.argsort(codes.astype(np.min_scalar_type(len(priors))), kind="stable")
        ends = np.cumsum(np.bincount(codes)).tolist()
        groups = list(zip(map(slice, [0, *ends], ends), priors, strict=True))
        if len(codes) > _SMALL_MODE * len(priors) or self.widening is not None:
            return [self.take(order[own])._replace(prior=prior) for own, prior in groups]
        X, Y, _, precision, rows, huge, _, scale = self.take(order)
        assert rows is not None
        return [
            ModeData(
                X[:, own],
                Y[:, own],
                prior,
                precision,
                rows[own],
                huge,
                None,
                None if scale is None else scale[:, own],
            )
            for own, prior in groups
        ]

    def followed_by(self, later: "ModeData") -> "ModeData":
        """Both as two recordings, with this prior. It drops any widening."""
        rows = [
            np.arange(each.X.shape[1]) if each.rows is None else each.rows for each in (self, later)
        ]
        return ModeData(
            np.hstack([self.X, later.X]),
            np.hstack([self.Y, later.Y]),
            self.prior,
            max(self.precision, later.precision),
            np.concatenate([rows[0], rows[1] + rows[0][-1] + 2]),
            scale=joined_scales([(each.scale, each.X.shape[1]) for each in (self, later)]),
        )

    def of_outputs(self, outputs: slice | list[int]) -> "ModeData":
        return self._replace(
            Y=self.Y[outputs],
            prior=self.prior and Prior(self.prior.lower[outputs], self.prior.upper[outputs]),
            widening=None if self.widening is None else self.widening[outputs],
            scale=self.scale if self.scale is None or len(self.scale) == 1 else self.scale[outputs],
        )

    def unscaled(self) -> "ModeData":
        """The same constraints with W itself for every sample. `scale` must not be d×n."""
        if self.scale is None:
            return self
        (scale,) = self.scale
        widening = None if self.widening is None else self.widening / scale
        X, Y = self.X / scale, self.Y / scale
        return self._replace(X=X, Y=Y, huge=True, widening=widening, scale=None)


def joined_scales(scales: list[tuple[Array | None, int]]) -> Array | None:
    """The scales of several recordings in a row. Each comes with its number of samples."""
    rows = max((len(scale) for scale, _ in scales if scale is not None), default=0)
    if not rows:
        return None
    each = [np.ones((rows, count)) * (1.0 if scale is None else scale) for scale, count in scales]
    return np.hstack(each)
