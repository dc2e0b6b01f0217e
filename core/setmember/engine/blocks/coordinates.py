"""The coordinates z of some rows of Θ: row j is origin[j] + half[j] · axes[j] @ z[spans[j]].

In them the loss is about ‖z‖², and each constraint is of order one. Known entries have no
coordinate. A *free* direction, which no sample sees, has one only where a prior limits it.
"""

from functools import cached_property
from itertools import accumulate

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms
from setmember.engine.constraints import Constraints, fixed_constraints
from setmember.engine.coordinates.frames import Frame
from setmember.engine.variant import Variant
from setmember.engine.whitened import Whitened
from setmember.model.prior import Prior

# Free directions are the core's own business, and need only this share of a solver's inset.
_LEAST_INSET_SHARE = 0.03


class Coordinates:
    """Nothing is computed until asked for, as an ordinary fit asks for none of it."""

    def __init__(self, source: Whitened, rows: slice, variant: Variant) -> None:
        """For the `rows` of Θ among the outputs of `source`."""
        self._source, self._rows, self._variant = source, rows, variant

    @property
    def origin(self) -> Array:
        return self._source.origin[self._rows]

    @property
    def half(self) -> Array:
        """W's half-width for each row."""
        return self._source.samples.half[self._rows]

    @cached_property
    def frames(self) -> list[Frame]:
        frames = self._source.frames[self._rows]
        return [frame.with_faint_axes() for frame in frames] if self._variant.faint_axes else frames

    @property
    def magnitude(self) -> Array:
        """M, a bound on the size of each entry."""
        return self._source.samples.magnitude[self._rows]

    @cached_property
    def prior(self) -> Prior | None:
        prior = self._source.samples.data.prior
        return prior and Prior(prior.lower[self._rows], prior.upper[self._rows])

    @cached_property
    def axes(self) -> list[Array]:
        """For each row: the directions that the data determine, then the free ones."""
        axes = [frame.basis for frame in self.frames]
        for j, frame in enumerate(self.frames):
            if frame.null.size and frame.null[self._limited(j)].any():
                # An entry that no sample reads has no natural size but its own units.
                unread = np.count_nonzero(frame.null, axis=0) == 1
                null = frame.null * np.where(unread, 1 / self.half[j], frame.stride)
                axes[j] = np.hstack([frame.basis, null])
        return axes

    @cached_property
    def seen_axes(self) -> list[Array]:
        """`axes` with zeros for the free ones, whose effect on a residual is only rounding."""
        return [
            axes if axes is frame.basis else np.where(self.free[span], 0.0, axes)
            for axes, frame, span in zip(self.axes, self.frames, self.spans, strict=True)
        ]

    @cached_property
    def spans(self) -> list[slice]:
        """Where each row sits in z."""
        ends = list(accumulate(axes.shape[1] for axes in self.axes))
        return list(map(slice, [0, *ends], ends))

    @property
    def unknowns(self) -> int:
        return int(self.spans[-1].stop)

    @cached_property
    def free(self) -> Array:
        """Flags the coordinates that no sample sees."""
        pairs = zip(self.axes, self.frames, strict=True)
        return np.concatenate([np.arange(len(a.T)) >= len(frame.basis.T) for a, frame in pairs])

    @cached_property
    def radius(self) -> float:
        """No member has a larger ‖z[~free]‖."""
        return float(np.linalg.norm([frame.radius for frame in self.frames]))

    @property
    def typical_length(self) -> float:
        """Of the row of G that a sample gives."""
        samples = self._source.samples
        return float(min(len(samples.X) / samples.count, 1.0) ** 0.5)

    def theta(self, z: Array) -> Array:
        """The rows of Θ at z, with a leading axis if z has one."""
        origin = self.origin
        theta = np.empty((*z.shape[:-1], *origin.shape))
        for j, span in enumerate(self.spans):
            theta[..., j, :] = z[..., span].dot(self.axes[j].T)
        theta *= self.half[:, None]
        theta += origin
        return theta

    def jacobian(self, seen_only: bool = False) -> Array:
        """The entries of Θ, row after row, are origin + jacobian @ z."""
        jacobian = np.zeros((*self.origin.shape, self.unknowns))
        for j, axes in enumerate(self.seen_axes if seen_only else self.axes):
            jacobian[j, :, self.spans[j]] = self.half[j] * axes
        return jacobian.reshape(self.origin.size, self.unknowns)

    def least_squares(self) -> Array | None:
        """The z at which the loss is least; None for zero, as it is when W is centred."""
        centre = self._source.samples.centre
        if centre is None:
            return None
        z, shifts = np.zeros(self.unknowns), centre[self._rows] / self.half
        for frame, span, shift in zip(self.frames, self.spans, shifts, strict=True):
            if frame.level is not None:
                z[span][: len(frame.level)] = frame.level * shift
        return z

    def prior_constraints(self, inset: float = 0.0) -> Constraints:
        """The prior's limits, scaled like a typical sample and moved inward by `inset`.

        The key of a limit on the k-th entry is −1 − k.
        """
        if self.prior is None:
            return fixed_constraints(np.empty((0, self.unknowns)), np.empty(0), np.empty(0))
        G = self.jacobian()
        lower, upper = ((end - self.origin).ravel() for end in (self.prior.lower, self.prior.upper))
        lower[self.unheeded], upper[self.unheeded] = -np.inf, np.inf
        lengths = norms(G) / self.typical_length
        used = (lengths > 0) & ((lower > -np.inf) | (upper < np.inf))
        lengths[~used] = 1.0
        lower, upper = lower / lengths, upper / lengths
        seen = norms(G * ~self.free) / lengths / self.typical_length
        inward = np.minimum(inset * np.maximum(seen, _LEAST_INSET_SHARE), (upper - lower) / 4)
        return fixed_constraints(G / lengths[:, None], lower + inward, upper - inward).take(used)

    @cached_property
    def unheeded(self) -> Array:
        """Flags the entries, row after row, whose limits programs leave out. They move 1e7 times
        as fast as the rest along a faint axis, which the prior leaves open in any case."""
        faint = self._variant.faint_axes
        return np.concatenate(
            [frame.null.any(axis=1) & (faint and frame.faint is not None) for frame in self.frames]
        )

    def outer_box(self, fence: float = np.inf) -> Constraints:
        """A box that holds every member with room to spare, and keeps partial problems bounded.
        Along free directions it reaches as far as `fence`."""
        radii = np.where(self.free, fence, self.radius)
        G = np.eye(len(radii))[radii < np.inf] * self.typical_length
        limit = radii[radii < np.inf] * self.typical_length
        box = fixed_constraints(G, -limit, limit)
        return box._replace(keys=box.keys - self.origin.size)

    def without_free_part(self, theta: Array) -> Array:
        """Rows beyond M, brought back along the free directions: out there a residual is all
        rounding."""
        if not any(frame.null.size for frame in self.frames):
            return theta
        theta, origin, magnitude = theta.copy(), self.origin, self.magnitude
        for j in np.flatnonzero((np.abs(theta) > magnitude).any(axis=1)):
            change = self.frames[j].without_free_part(theta[j] - origin[j], magnitude[j])
            theta[j] = origin[j] + change
        return theta

    def felt_sizes(self) -> Array:
        """The change in each entry that moves some residual by a half-width."""
        return np.outer(self.half, 1 / nonzero_or_one(np.abs(self._source.samples.X).max(axis=1)))

    def _limited(self, row: int) -> Array:
        if self.prior is None or self._variant.all_axes:
            return np.full(self.origin.shape[1], self._variant.all_axes)
        flags = np.isfinite(self.prior.lower[row]) | np.isfinite(self.prior.upper[row])
        return np.asarray(flags & ~self.unheeded.reshape(self.origin.shape)[row])
