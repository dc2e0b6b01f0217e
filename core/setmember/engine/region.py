"""One mode's constraints in whitened coordinates, built only for the samples asked for.

A *part* is a set of outputs that must be solved together: each output by itself for a box, all of
them otherwise. A sample's *load* is the factor on W that it needs, so members have loads <= 1.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Self

import numpy as np

from setmember.arrays import Array, norms
from setmember.engine import rounding
from setmember.engine.rows import Rows, Trial, fixed_rows
from setmember.engine.whitening import whiten
from setmember.model.noise import NoiseSet
from setmember.model.problem import ModeData

CHUNK_ENTRIES = 1 << 15
"""Arrays of this size stay in cache between the steps of a pass over the data."""
_NEAR_OVERFLOW = 1e280
_SHRINK = 2.0**-96


class Region(ABC):
    def __init__(
        self,
        data: ModeData,
        noise: NoiseSet,
        tolerance: float,
        stretch: Array | None = None,
        magnitude: Array | None = None,
    ) -> None:
        """`stretch` scales W about its centre, per output; `magnitude` imposes M."""
        self.data, self.noise, self.tolerance, self.stretch = data, noise, tolerance, stretch
        self.half = noise.half_width if stretch is None else noise.half_width * stretch
        self.centre = noise.centre if any(noise.centre.tolist()) else None
        if data.huge and max(np.abs(data.X).max(), np.abs(data.Y).max()) > _NEAR_OVERFLOW:
            # Scaling everything by a power of two leaves Θ as it is, and room for sums.
            data = data._replace(X=data.X * _SHRINK, Y=data.Y * _SHRINK)
            self.half = self.half * _SHRINK
            self.centre = None if self.centre is None else self.centre * _SHRINK
        self.X, self.Y, self.prior = data.X, data.Y, data.prior
        regressors, self.count = len(self.X), len(self.X[0])
        self.origin, self.frames, self.magnitude, self._size = whiten(
            data, self.centre, self.half, magnitude
        )
        self.allowance_rate = rounding.allowance_rate(regressors, data.precision)
        self.slack_rate = 2 * rounding.rounding_rate(regressors)
        """Covers storing Θ in floats and computing its residuals."""
        self.negligible = min(tolerance, 1e-8) / 10
        """Loads that differ by less than this count as equal."""
        self.axes = [frame.basis for frame in self.frames]
        """Per output, the directions of z; free directions count only where a prior limits them."""
        self._seen_axes = list(self.axes)
        if self.prior is not None:
            self._add_limited_null_axes(
                np.isfinite(self.prior.lower) | np.isfinite(self.prior.upper)
            )

    @property
    @abstractmethod
    def parts(self) -> range: ...

    @property
    def facets(self) -> int:
        """Keys of rows are sample · facets + facet."""
        return 1

    @property
    def curved(self) -> bool:
        return False

    @abstractmethod
    def outputs(self, part: int) -> range: ...

    @abstractmethod
    def theta(self, part: int, z: Array) -> Array:
        """The part's rows of Θ at z, with a leading axis if z has one."""

    @abstractmethod
    def loads(self, theta: Array, rate: float) -> Array:
        """parts×n, for a whole Θ, after an allowance at `rate`."""

    @abstractmethod
    def rows(self, part: int, samples: Array, z: Array | None, widened: bool) -> Rows:
        """The constraints of `samples`; where W has many facets, the one that binds most at z."""

    @abstractmethod
    def cuts(self, trials: dict[int, Trial], widened: bool, most: int) -> dict[int, Rows]:
        """For each part whose trial breaks constraints, about the worst `most` of them."""

    @abstractmethod
    def subset(self, part: int, samples: Array) -> Self:
        """The same widened constraints on fewer samples, as one part in coordinates of its own."""

    def stretched(self, stretch: Array) -> Self:
        return type(self)(self.data, self.noise, self.tolerance, stretch)

    def unknowns(self, part: int) -> int:
        return sum(self.axes[j].shape[1] for j in self.outputs(part))

    def radius(self, part: int) -> float:
        return float(np.linalg.norm([self.frames[j].radius for j in self.outputs(part)]))

    def free(self, part: int) -> Array:
        """Flags for the coordinates of z that no sample sees."""
        return np.concatenate(
            [
                np.arange(self.axes[j].shape[1]) >= self.frames[j].basis.shape[1]
                for j in self.outputs(part)
            ]
        )

    def jacobian(self, part: int) -> Array:
        """The part's entries of Θ, row after row, are origin + jacobian @ z."""
        regressors, first = len(self.X), 0
        result = np.zeros((len(self.outputs(part)) * regressors, self.unknowns(part)))
        for position, j in enumerate(self.outputs(part)):
            last = first + self.axes[j].shape[1]
            block = self.half[j] * self.axes[j]
            result[position * regressors : (position + 1) * regressors, first:last] = block
            first = last
        return result

    def assemble(self, trials: dict[int, Trial]) -> Array:
        """Θ from a point for each part."""
        theta = np.concatenate([self.theta(part, trials[part].x) for part in self.parts])
        return theta if self.prior is None else theta.clip(self.prior.lower, self.prior.upper)

    def prior_rows(self, part: int, inset: float = 0.0) -> Rows | None:
        """The prior's limits, scaled like a typical sample and moved inward by `inset`."""
        if self.prior is None:
            return None
        outputs, G = self.outputs(part), self.jacobian(part)
        lower, upper = (
            (limit - self.origin)[outputs].ravel() for limit in (self.prior.lower, self.prior.upper)
        )
        lengths = norms(G) * max(self.count / len(self.X), 1.0) ** 0.5
        used = (lengths > 0) & ((lower > -np.inf) | (upper < np.inf))
        lower, upper = lower[used] / lengths[used], upper[used] / lengths[used]
        inward = np.minimum(inset, (upper - lower) / 4)
        return fixed_rows(G[used] / lengths[used, None], lower + inward, upper - inward)

    def violation(self, theta: Array) -> float:
        """How far the worst residual is outside the widened W, as a share of W's width."""
        rate = self.effective(self.allowance_rate + self.slack_rate)
        worst = float(np.maximum.reduce(self.loads(theta, rate), None))
        return max(worst - 1, 0.0) / self.noise.width if worst < np.inf else np.inf

    def obeys_prior(self, theta: Array) -> bool:
        if self.prior is None:
            return True
        outside = np.abs(theta - theta.clip(self.prior.lower, self.prior.upper))
        return bool((outside <= self.tolerance * self.magnitude).all())

    def effective(self, rate: float) -> float:
        """`rate`, or zero if no sample would feel it."""
        return rate if rate * self._size > self.negligible else 0.0

    def screening_rate(self, widened: bool) -> float:
        """Half of the slack keeps rounding from posing as a broken constraint."""
        return self.effective(self.slack_rate / 2 + (self.allowance_rate if widened else 0.0))

    def ceiling(self, scale: float) -> float:
        """The load above which a sample breaks W at `scale`."""
        return scale * (1 + 2 * self.negligible)

    @cached_property
    def largest_allowance(self) -> float:
        """As a share of W's width, over all samples and outputs."""
        margins = (
            self.margins(self.allowance_rate, slice(None), self.X[:, chunk], self.Y[:, chunk]).max()
            for chunk in self.chunks(len(self.Y))
        )
        return float(max(margins)) / 2

    def margins(self, rate: float, outputs: slice | Array, X: Array, Y: Array) -> Array:
        """Allowances in half-widths; `Y` holds the rows of `outputs`."""
        margins = rounding.allowance(rate, self.magnitude[outputs], X, Y)
        margins /= self.half[outputs, None]
        margins += rate
        return margins

    def residuals(self, theta: Array, outputs: slice | Array, X: Array, Y: Array) -> Array:
        """y − Θx about W's centre, in half-widths; `Y` holds the rows of `outputs`."""
        residuals = theta @ X
        np.subtract(Y, residuals, out=residuals)
        if self.centre is not None:
            residuals -= self.centre[outputs, None]
        residuals /= self.half[outputs, None]
        return residuals

    def chunks(self, height: int) -> list[slice]:
        step = max(CHUNK_ENTRIES // height, 256)
        return [slice(start, start + step) for start in range(0, self.count, step)]

    def _add_limited_null_axes(self, limited: Array) -> None:
        for j, frame in enumerate(self.frames):
            if frame.null[limited[j]].any():
                # An entry that no sample reads has no natural size but its own units.
                unread = np.count_nonzero(frame.null, axis=0) == 1
                null = frame.null / np.where(unread, self.half[j], 1.0)
                self.axes[j] = np.hstack([frame.basis, null])
                self._seen_axes[j] = np.hstack([frame.basis, np.zeros_like(null)])
