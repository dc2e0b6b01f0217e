"""A problem compiled into independent blocks: the one object of the engine that others hold."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Self

import numpy as np

from setmember.arrays import Array, norms
from setmember.engine.allowance import AllowanceRates
from setmember.engine.blocks.block import Block, Check, Terms
from setmember.engine.constraints import Candidate, Constraints
from setmember.engine.coordinates.frames import Frame
from setmember.engine.samples import CHUNK_ENTRIES
from setmember.engine.tolerances import Tolerances
from setmember.engine.variant import Variant
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet
from setmember.model.prior import Prior


class Prepared(ABC):
    """Θ stacks the rows of the blocks, in order. `prepare` chooses the subclass."""

    data: ModeData
    """As it was given."""
    noise: NoiseSet
    stretch: Array | None
    """For each block, a factor on W about its centre that the blocks were made with."""
    tolerances: Tolerances
    allowance: AllowanceRates
    origin: Array
    """d×p: least squares about W's centre, of least norm."""
    frames: list[Frame]
    """The whitening of each row of Θ."""
    variant = Variant()

    def __init__(
        self, data: ModeData, noise: NoiseSet, tolerances: Tolerances, stretch: Array | None
    ) -> None:
        self.data, self.noise, self.tolerances, self.stretch = data, noise, tolerances, stretch
        self.prior: Prior | None = data.prior
        self.count = int(data.X.shape[1])
        self._last_check: list[tuple[Array, float]] = []
        """A Θ that the working set has just checked, and its largest gauge, which verification
        need not find again. Variants share the list."""

    @abstractmethod
    def make_blocks(self, terms: Terms) -> Sequence[Block]: ...

    @abstractmethod
    def stretched(self, stretch: Array) -> "Prepared":
        """The same samples, prepared anew for W grown by a factor for each block."""

    @abstractmethod
    def subset(self, block: int, samples: Array) -> "Prepared":
        """One block's widened constraints on fewer samples, in coordinates of their own."""

    @abstractmethod
    def residuals(self, theta: Array) -> Array:
        """d×n: y − Θx about W's centre, in half-widths of each sample's own W."""

    @property
    @abstractmethod
    def regressors(self) -> Array:
        """p×n: those that the first of `frames` whitens."""

    @cached_property
    def blocks(self) -> Sequence[Block]:
        return self.make_blocks(Terms(self.allowance, self.tolerances, self.variant))

    def varied(self, variant: Variant) -> Self:
        """A copy that shares everything but its blocks."""
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), variant=variant)
        vars(copy).pop("blocks", None)
        return copy

    def with_faint_axes(self) -> Self:
        """The variant for the set and the verdict; estimates stay off the faint axes."""
        if self.variant.faint_axes or all(frame.faint is None for frame in self.frames):
            return self
        return self.varied(self.variant._replace(faint_axes=True))

    def split(self, theta: Array) -> list[Array]:
        """Each block's rows of `theta`."""
        ends = list(accumulate(len(block.coordinates.frames) for block in self.blocks))
        return [theta[rows] for rows in map(slice, [0, *ends], ends)]

    def theta(self, points: Sequence[Array]) -> Array:
        """Θ from a point z for each block, clipped to the prior."""
        pairs = zip(self.blocks, points, strict=True)
        return self.clipped(np.concatenate([block.coordinates.theta(z) for block, z in pairs]))

    def clipped(self, theta: Array) -> Array:
        return theta if self.prior is None else theta.clip(self.prior.lower, self.prior.upper)

    def gauges(self, theta: Array, rate: float | None = None, floor: float = -np.inf) -> Array:
        """For each block and sample, the factor on W that `theta` needs, after the allowance.

        Those that are below `floor` anyway may come without it, which is quicker.
        """
        rate = self.allowance.widening if rate is None else rate
        pairs = zip(self.blocks, self.split(theta), strict=True)
        each = [block.gauges(rows, rate) for block, rows in pairs]
        return each[0][None] if len(each) == 1 else np.array(each)

    def first_constraints(self, near: Array | None, floor: float, most: int) -> list[Constraints]:
        """For each block, up to `most` samples whose gauges are above `floor` at the Θ `near`, or
        else at the origin, and at least one."""
        rate, found = self.allowance.screening(self.variant.widened), []
        all_gauges = self.gauges(self.origin if near is None else near, rate, floor)
        for block, gauges in zip(self.blocks, all_gauges, strict=True):
            samples = block.worst_samples(gauges, floor, most)
            samples = samples if len(samples) else gauges.argmax(keepdims=True)
            found.append(block.binding(samples, None, floor))
        return found

    def check(
        self, blocks: Sequence[Block], candidates: Sequence[Candidate], most: int
    ) -> list[Check]:
        """`Block.check` for some of the blocks."""
        return [block.check(each, most) for block, each in zip(blocks, candidates, strict=True)]

    def note_check(self, theta: Array, worst: float) -> None:
        """Spares verification a pass, given the largest gauge of `theta` under less allowance."""
        # Verification forgives more rounding, which matters only outside W.
        if worst <= 1 or not self.allowance.verifying:
            self._last_check[:] = [(theta, worst)]

    def violation(self, theta: Array) -> float:
        """How far the worst residual is outside the widened W, as a share of W's width."""
        if self._last_check and (last := self._last_check[0])[0] is theta:
            worst = last[1]
        else:
            worst = float(self.gauges(theta, self.allowance.verifying, 1.0).max())
        return max(worst - 1, 0.0) / self.noise.width if worst < np.inf else np.inf

    @property
    def tolerance(self) -> float:
        """The user's, as a share of W's width."""
        return self.tolerances.member

    @property
    def unknowns(self) -> int:
        """How many entries of Θ each block has."""
        return int(self.origin.size // len(self.blocks))

    @property
    def magnitude(self) -> Array:
        """d×p: M, a bound on |Θ| for every member, up to the free directions."""
        return np.concatenate([block.coordinates.magnitude for block in self.blocks])

    @property
    def rank(self) -> int:
        """The number of directions of a row of Θ that the data and known entries determine."""
        return int(self.origin.shape[1] - max(frame.null.shape[1] for frame in self.frames))

    @property
    def down_weighted(self) -> int:
        """How many samples count less in the loss, because their allowance exceeds W."""
        return max(frame.down_weighted for frame in self.frames)

    def spread(self) -> Array:
        """d×p: how far each entry can move if no residual moves by more than a half-width."""
        half = np.concatenate([block.coordinates.half for block in self.blocks])
        lengths = np.array([norms(frame.basis) for frame in self.frames])
        spread: Array = lengths * half[:, None] * self.count**0.5
        return spread

    def margins(self) -> Array:
        """The largest allowance of each sample, in half-widths."""
        margins, step = np.empty(self.count), CHUNK_ENTRIES // 8
        for start in range(0, self.count, step):
            chunk = slice(start, start + step)
            margins[chunk] = np.max([block.margins(chunk) for block in self.blocks], axis=0)
        return margins

    @property
    def allowance_used(self) -> bool:
        """Whether rounding widens W by more than the tolerance for some sample."""
        return bool(self.allowance.widening) and self.largest_allowance > self.tolerance

    @cached_property
    def largest_allowance(self) -> float:
        """As a share of W's width, over all samples and outputs."""
        return float(self.margins().max()) / 2

    def plain(self) -> tuple[ModeData, NoiseSet]:
        """The problem as samples that all have one noise set, for a backend that takes it whole."""
        return self.data.unscaled(), self.noise
