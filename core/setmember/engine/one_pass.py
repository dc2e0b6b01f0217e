"""Box noise: each output is a block of its own, and one pass over the data checks them all."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from setmember.arrays import Array, largest
from setmember.engine.blocks.block import Block, Check, Terms
from setmember.engine.blocks.strips import StripBlock, strip_gauges
from setmember.engine.constraints import Candidate, Constraints
from setmember.engine.coordinates.frames import Allowance
from setmember.engine.prepared_mode import PreparedMode
from setmember.engine.samples import ALL
from setmember.model.box import interval

# Up to so many residuals, Python's overhead is most of the cost of choosing among them.
_FEW_RESIDUALS = 1 << 17
_ONES = np.broadcast_to(1.0, _FEW_RESIDUALS)


class PreparedBox(PreparedMode):
    def make_blocks(self, terms: Terms) -> list[StripBlock]:
        return [StripBlock(self.source, j, terms) for j in range(len(self.frames))]

    def subset(self, block: int, samples: Array) -> "PreparedBox":
        own = slice(block, block + 1)
        return PreparedBox(
            self.data.of_outputs(own).take(samples),
            interval(self.noise, block),
            self.tolerances,
            None if self.stretch is None else self.stretch[own],
            Allowance(self.allowance.rate, self.samples.magnitude[own]),
        )

    def gauges(self, theta: Array, rate: float | None = None) -> Array:
        rate = self.allowance.widening if rate is None else rate
        return strip_gauges(self.samples, theta, ALL, rate)

    def margins(self) -> Array:
        samples, rate = self.samples, self.allowance.rate
        chunks = samples.chunks(len(samples.Y))
        return np.concatenate([samples.margins(rate, ALL, chunk).max(axis=0) for chunk in chunks])

    def first_constraints(self, near: Array | None, floor: float, most: int) -> list[Constraints]:
        """With few samples, the constraints of all the outputs are made at once."""
        samples, count = self.samples, self.count
        size = len(self.frames) * count
        if self.variant.widened or size > _FEW_RESIDUALS or not self._share_axes():
            return super().first_constraints(near, floor, most)
        residuals = samples.residuals(self.origin)
        gauges = np.abs(residuals if near is None else samples.residuals(near))
        ranked = floor == -np.inf and count > most
        cutoff = np.partition(gauges, -most - 1)[:, -most - 1, None] if ranked else floor
        chosen = (gauges > cutoff).ravel().nonzero()[0]
        ends = chosen.searchsorted(range(0, size + 1, count)).tolist()
        keys, middle = chosen % count, residuals.take(chosen)
        G = samples.X.take(keys, 1).T.dot(self.frames[0].basis)
        lower, upper, growth, found = middle - 1, middle + 1, _ONES[: len(keys)], []
        for output, own in enumerate(map(slice, ends, ends[1:])):
            if 0 < own.stop - own.start <= most:
                found.append(Constraints(G[own], lower[own], upper[own], growth[own], keys[own]))
            else:
                some = largest(gauges[output], -1.0, most if own.stop > own.start else 1)
                found.append(self.blocks[output].keyed(some))
        return found

    def check(
        self, blocks: Sequence[Any], candidates: Sequence[Candidate], most: int
    ) -> list[Check]:
        outputs = ALL if len(blocks) == len(self.frames) else np.array([b.output for b in blocks])
        theta = self._rows(blocks, [candidate.x for candidate in candidates], outputs)
        gauges = strip_gauges(self.samples, theta, outputs, blocks[0].terms.screening_rate)
        checks = []
        for k, worst in enumerate(np.maximum.reduce(gauges, 1).tolist()):
            block, cuts = blocks[k], None
            if worst > (ceiling := block.ceiling(candidates[k])):
                cuts = block.keyed(block.worst_samples(gauges[k], ceiling, most))
            checks.append(Check(cuts, theta[k : k + 1], worst))
        return checks

    def _rows(self, blocks: Sequence[Block], points: list[Array], outputs: Any) -> Array:
        if not self._share_axes():
            pairs = zip(blocks, points, strict=True)
            return np.concatenate([block.coordinates.theta(z) for block, z in pairs])
        theta: Array = np.array(points).dot(self.frames[0].basis.T)
        theta *= self.samples.half[outputs, None]
        theta += self.origin[outputs]
        return theta

    def _share_axes(self) -> bool:
        more_axes = self.prior is not None or self.variant.all_axes or self.variant.faint_axes
        return self.frames[0] is self.frames[-1] and not more_axes
