"""One mode whose outputs share their regressors, and so are whitened together."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from setmember.arrays import Array
from setmember.engine.blocks.block import Block, Terms
from setmember.engine.blocks.coordinates import Coordinates
from setmember.engine.blocks.coupled import CoupledBlock
from setmember.engine.coordinates.frames import Allowance
from setmember.engine.prepared import Prepared
from setmember.engine.samples import ALL, Samples
from setmember.engine.tolerances import Tolerances
from setmember.engine.whitened import whitened
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet


class PreparedMode(Prepared):
    """All the outputs are one block, which suits any W."""

    def __init__(
        self,
        data: ModeData,
        noise: NoiseSet,
        tolerances: Tolerances,
        stretch: Array | None = None,
        imposed: Allowance | None = None,
    ) -> None:
        """`imposed` is the allowance of a larger problem, of which these samples are a part."""
        super().__init__(data, noise, tolerances, stretch)
        half = noise.half_width if stretch is None else noise.half_width * stretch
        self.source = whitened(Samples(data, noise.centre, half), tolerances.negligible, imposed)
        self.samples, self.origin, self.frames, self.allowance = self.source

    def make_blocks(self, terms: Terms) -> Sequence[Block]:
        coordinates = Coordinates(self.source, ALL, terms.variant)
        return [CoupledBlock(self.samples, self.noise, coordinates, terms)]

    def stretched(self, stretch: Array) -> Self:
        return type(self)(self.data, self.noise, self.tolerances, stretch)

    def subset(self, block: int, samples: Array) -> "PreparedMode":
        data, imposed = self.data.take(samples), Allowance(self.allowance.rate, self.magnitude)
        return PreparedMode(data, self.noise, self.tolerances, self.stretch, imposed)

    def residuals(self, theta: Array) -> Array:
        return self.samples.residuals(theta)

    @property
    def regressors(self) -> Array:
        return self.samples.X

    def limit_magnitude(self, limit: Array) -> None:
        """Lowers M to `limit`, a d×p bound on every member that is known from other samples."""
        self.samples.magnitude = np.minimum(self.samples.magnitude, limit)
