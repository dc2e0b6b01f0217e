"""One mode's constraints in whitened coordinates, built only for the samples asked for.

A *part* is a set of outputs that must be solved together: each output by itself for a box, all of
them otherwise. A sample's *load* is the factor on W that it needs, so members have loads <= 1.
"""

import copy
from abc import ABC, abstractmethod
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms
from setmember.engine import rounding
from setmember.engine.coordinates.frames import Allowance
from setmember.engine.coordinates.whitening import whiten
from setmember.engine.rows import Rows, Trial, fixed_rows, largest
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet

CHUNK_ENTRIES = 3 << 14
"""Arrays of this size stay in cache between the steps of a pass over the data."""
ALL = slice(None)
_NEAR_OVERFLOW = 1e280
_SHRINK = 2.0**-96


class Pass(NamedTuple):
    """A check of one whole Θ on all the samples."""

    trials: dict[int, Trial]
    theta: Array
    rate: float
    worst: float


class Region(ABC):
    _last_pass: Pass | None = None
    """The working set's last check, which verification of the very same Θ need not repeat."""
    _allows_inset = True
    has_faint_axes = False
    """Whether z spans the directions that only the last digits of the data see."""

    def __init__(
        self,
        data: ModeData,
        noise: NoiseSet,
        tolerance: float,
        stretch: Array | None = None,
        imposed: Allowance | None = None,
    ) -> None:
        """`stretch` scales W about its centre, per output; `imposed` fixes the allowance."""
        data = data.unscaled()
        self.data, self.noise, self.tolerance, self.stretch = data, noise, tolerance, stretch
        self.half = noise.half_width if stretch is None else noise.half_width * stretch
        self.centre = noise.centre if any(noise.centre.tolist()) else None
        if data.huge and max(np.abs(data.X).max(), np.abs(data.Y).max()) > _NEAR_OVERFLOW:
            # Scaling everything by a power of two leaves Θ as it is, and room for sums.
            widening = None if data.widening is None else data.widening * _SHRINK
            data = data._replace(X=data.X * _SHRINK, Y=data.Y * _SHRINK, widening=widening)
            self.half = self.half * _SHRINK
            self.centre = None if self.centre is None else self.centre * _SHRINK
        self._per_half = np.reciprocal(self.half)[:, None]
        self.X, self.Y, self.prior, self.widening = data.X, data.Y, data.prior, data.widening
        regressors, self.count = len(self.X), int(self.X.shape[1])
        self.origin, self.frames, self._magnitude, self._size, self.allowance_rate = whiten(
            data, self.centre, self.half, imposed
        )
        self.slack_rate = 2 * rounding.rounding_rate(regressors)
        """Covers storing Θ in floats and computing its residuals."""
        self.negligible = min(tolerance, 1e-8) / 10
        """Loads that differ by less than this count as equal."""
        self.ceiling = 1 + self.negligible
        self.needs_widening = self.widening is not None or (
            self.allowance_rate * self._size > 1 and any(f.down_weighted for f in self.frames)
        )
        """Whether W alone is hopeless: rounding has swamped some sample, or Θ drifts."""
        self._lay_axes()

    def _lay_axes(self) -> None:
        self.axes = [frame.basis for frame in self.frames]
        """Per output, the directions of z; free directions count only where a prior limits them."""
        self._seen_axes = self.axes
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
    def rows(
        self, part: int, samples: Array, z: Array | None, widened: bool, floor: float = -np.inf
    ) -> Rows:
        """The constraints of `samples`. Where W has many facets: the one that binds most at z, and
        others whose loads are above a `floor` near one."""

    @abstractmethod
    def every_row(self, part: int, samples: Array) -> Rows:
        """All the linear constraints of `samples`, widened."""

    @abstractmethod
    def touching(self, part: int, middle: Array, reach: Array, scale: float) -> Array:
        """Keys of the constraints that fail somewhere in the box |z − middle| <= reach."""

    @abstractmethod
    def keyed_rows(self, part: int, keys: Array) -> Rows: ...

    @abstractmethod
    def normals(self, keys: Array) -> Array:
        """The facets of W, in half-widths, behind the upper limits of these rows."""

    @abstractmethod
    def cuts(self, trials: dict[int, Trial], widened: bool, most: int) -> dict[int, Rows]:
        """For each part whose trial breaks constraints, about the worst `most` of them."""

    @abstractmethod
    def subset(self, part: int, samples: Array) -> Self:
        """The same widened constraints on fewer samples, as one part in coordinates of its own."""

    @cached_property
    def magnitude(self) -> Array:
        """d×p: M, a bound on |Θ| for every member, up to the free directions."""
        return self._magnitude()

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

    def jacobian(self, part: int, seen: bool = False) -> Array:
        """The part's entries of Θ, row after row, are origin + jacobian @ z. With `seen`, the free
        directions are left out, as their effect on a residual is only rounding."""
        regressors = len(self.X)
        result = np.zeros((len(self.outputs(part)) * regressors, self.unknowns(part)))
        for position, (j, span) in enumerate(
            zip(self.outputs(part), self.spans(part), strict=True)
        ):
            block = self.half[j] * (self._seen_axes if seen else self.axes)[j]
            result[position * regressors : (position + 1) * regressors, span] = block
        return result

    def stacked_theta(self, trials: dict[int, Trial]) -> Array:
        """The rows of Θ of the parts in `trials`, each of which has one point."""
        return np.concatenate([self.theta(part, trial.x) for part, trial in trials.items()])

    def assemble(self, trials: dict[int, Trial]) -> Array:
        """Θ from a point for each part."""
        last = self._last_pass
        theta = last.theta if last and last.trials is trials else self.stacked_theta(trials)
        return theta if self.prior is None else theta.clip(self.prior.lower, self.prior.upper)

    def prior_rows(self, part: int, inset: float = 0.0) -> Rows:
        """The prior's limits, scaled like a typical sample and moved inward by `inset`."""
        if self.prior is None:
            return fixed_rows(np.empty((0, self.unknowns(part))), np.empty(0), np.empty(0))
        outputs, G = self.outputs(part), self.jacobian(part)
        lower, upper = (
            (limit - self.origin)[outputs].ravel() for limit in (self.prior.lower, self.prior.upper)
        )
        lengths = norms(G) / self.typical_length
        used = (lengths > 0) & ((lower > -np.inf) | (upper < np.inf))
        lengths[~used] = 1.0
        lower, upper = lower / lengths, upper / lengths
        # Free directions are the core's own business, and need less room for a solver's error.
        seen = norms(G * ~self.free(part)) / lengths / self.typical_length
        inward = np.minimum(
            inset * self._allows_inset * np.maximum(seen, 0.03), (upper - lower) / 4
        )
        return fixed_rows(G / lengths[:, None], lower + inward, upper - inward).take(used)

    def without_inset(self) -> Self:
        """For a thin set that lies along a limit of the prior, where any inset leaves nothing."""
        region = copy.copy(self)
        region._allows_inset = False
        return region

    def radius_rows(self, part: int, fence: float = np.inf) -> Rows:
        """A box that holds every member with room to spare, and keeps partial problems bounded.
        Along free directions it reaches as far as `fence`."""
        reach = np.where(self.free(part), fence, self.radius(part))
        G = np.eye(len(reach))[reach < np.inf] * self.typical_length
        limit = reach[reach < np.inf] * self.typical_length
        rows = fixed_rows(G, -limit, limit)
        return rows._replace(keys=rows.keys - self.origin.size)

    @property
    def typical_length(self) -> float:
        """Of a sample's row."""
        return float(min(len(self.X) / self.count, 1.0) ** 0.5)

    def with_all_axes(self) -> Self:
        """A copy whose z also spans the directions that neither the data nor a prior limit."""
        region = copy.copy(self)
        region._add_limited_null_axes(np.ones(self.origin.shape, dtype=bool))
        return region

    def with_faint_axes(self) -> Self:
        """The region for the set and the verdict; estimates stay off the faint axes."""
        if self.has_faint_axes or all(frame.faint is None for frame in self.frames):
            return self
        region = copy.copy(self)
        region.frames = [frame.with_faint_axes() for frame in self.frames]
        region.has_faint_axes, region._last_pass = True, None
        region._lay_axes()
        return region

    def contains(self, theta: Array) -> bool:
        """Whether Θ is a member, to the tolerance."""
        if not self.obeys_prior(theta):
            return False
        if any(frame.null.size for frame in self.frames):
            # Far along a free direction a residual is all rounding, so Θ is brought back first.
            theta, magnitude = theta.copy(), self.magnitude
            for j in np.flatnonzero((np.abs(theta) > magnitude).any(axis=1)):
                change = theta[j] - self.origin[j]
                theta[j] = self.origin[j] + self.frames[j].without_free_part(change, magnitude[j])
        return self.violation(theta) <= self.tolerance

    def spans(self, part: int) -> list[slice]:
        """Where each of the part's outputs sits in z."""
        ends = list(accumulate(self.axes[j].shape[1] for j in self.outputs(part)))
        return [slice(*pair) for pair in zip([0, *ends], ends, strict=False)]

    def violation(self, theta: Array) -> float:
        """How far the worst residual is outside the widened W, as a share of W's width."""
        rate = self.effective(self.allowance_rate + self.slack_rate)
        if (last := self._last_pass) and last.theta is theta and last.rate == rate:
            worst = last.worst
        else:
            worst = float(self.loads(theta, rate).max())
        return max(worst - 1, 0.0) / self.noise.width if worst < np.inf else np.inf

    def obeys_prior(self, theta: Array) -> bool:
        if self.prior is None:
            return True
        outside = np.abs(theta - theta.clip(self.prior.lower, self.prior.upper))
        if not outside.any():
            return True
        # M says nothing of an entry that is known to be zero, but its effect on a residual does.
        felt = np.outer(self.half, 1 / nonzero_or_one(np.abs(self.X).max(axis=1)))
        sizes = np.where(self.prior.lower == self.prior.upper, felt, 0.0) + self.magnitude
        return bool((outside <= self.tolerance * sizes).all())

    def effective(self, rate: float) -> float:
        """`rate`, or zero if no sample would feel it."""
        return rate if rate * self._size > self.negligible or self.widening is not None else 0.0

    def screening_rate(self, widened: bool) -> float:
        """A little of the slack keeps rounding from posing as a broken constraint."""
        return self.effective(self.slack_rate / 16 + (self.allowance_rate if widened else 0.0))

    @property
    def certain_rate(self) -> float:
        """The allowance that a sample is sure to have left, however its residual was rounded."""
        return self.effective(max(self.allowance_rate - self.slack_rate, 1e-300))

    def most_loaded(self, part: int, loads: Array, floor: float, most: int) -> Array:
        """Up to `most` samples with loads above `floor`, ranked within their own widened W."""
        if not self.needs_widening:
            return largest(loads, floor, most)
        samples, outputs = np.flatnonzero(loads > floor), self.outputs(part)
        margins = self.margins(self.allowance_rate, slice(outputs.start, outputs.stop), samples)
        ranks = (loads[samples] - max(floor, 1.0)) / (1 + margins.max(axis=0))
        return samples[largest(ranks, -np.inf, most)]

    def most_loaded_rows(
        self, near: Array | None, floor: float, most: int, widened: bool
    ) -> dict[int, Rows]:
        """For every part at least one row, chosen at the Θ `near` or else at the origin."""
        loads = self.loads(self.origin if near is None else near, self.screening_rate(widened))
        working = {}
        for part in self.parts:
            samples = self.most_loaded(part, loads[part], floor, most)
            samples = samples if len(samples) else loads[part].argmax(keepdims=True)
            working[part] = self.rows(part, samples, None, widened, floor)
        return working

    @cached_property
    def largest_allowance(self) -> float:
        """As a share of W's width, over all samples and outputs."""
        chunks = self.chunks(len(self.Y))
        return max(float(self.margins(self.allowance_rate, ALL, c).max()) for c in chunks) / 2

    def margins(self, rate: float, outputs: slice | Array, samples: slice | Array) -> Array:
        """How far each sample may lie outside W, in half-widths."""
        X, Y = _columns(self.X, samples), _columns(self.Y, samples)[outputs]
        margins = rounding.allowance(rate, self.magnitude[outputs], X, Y)
        if self.widening is not None:
            margins += self.widening[:, samples][outputs]
        margins /= self.half[outputs, None]
        margins += rate
        return margins

    def residuals(self, theta: Array, outputs: slice | Array, samples: slice | Array) -> Array:
        """y − Θx about W's centre, in half-widths."""
        residuals: Array
        if samples is ALL:
            residuals, Y = theta.dot(self.X), self.Y
        else:
            residuals, Y = theta @ _columns(self.X, samples), _columns(self.Y, samples)
        np.subtract(Y if outputs is ALL else Y[outputs], residuals, residuals)
        if self.centre is not None:
            residuals -= self.centre[outputs, None]
        residuals *= self._per_half[outputs]
        return residuals

    def chunks(self, height: int) -> list[slice]:
        step = max(CHUNK_ENTRIES // height, 256)
        return [slice(start, start + step) for start in range(0, self.count, step)]

    def _add_limited_null_axes(self, limited: Array) -> None:
        self.axes, self._seen_axes = list(self.axes), list(self._seen_axes)
        for j, frame in enumerate(self.frames):
            if frame.null[limited[j]].any():
                # An entry that no sample reads has no natural size but its own units.
                unread = np.count_nonzero(frame.null, axis=0) == 1
                null = frame.null * np.where(unread, 1 / self.half[j], frame.stride)
                self.axes[j] = np.hstack([frame.basis, null])
                self._seen_axes[j] = np.hstack([frame.basis, np.zeros_like(null)])


def _columns(table: Array, samples: slice | Array) -> Array:
    """`take` keeps rows contiguous, where indexing would not."""
    return table[:, samples] if isinstance(samples, slice) else table.take(samples, 1)
