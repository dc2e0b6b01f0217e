"""Compiles one mode into blocks, and refuses problems that are too large."""

from collections.abc import Sequence

import numpy as np

from setmember.arrays import Array
from setmember.engine.allowance import AllowanceRates
from setmember.engine.blocks.block import Block, Terms
from setmember.engine.one_pass import PreparedBox
from setmember.engine.prepared import Prepared
from setmember.engine.prepared_mode import PreparedMode
from setmember.engine.tolerances import TOLERANCE, Tolerances, tolerances_for
from setmember.model.box import interval
from setmember.model.errors import InputError, Unsupported
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet
from setmember.model.pairs import MOST_REGRESSORS


def prepare(data: ModeData, noise: NoiseSet, tolerance: float = TOLERANCE) -> Prepared:
    """The engine's form of y − Θx ∈ W. Call it, and all else here, with numpy's warnings off.

    Args:
        data: The samples, with their scales and the prior.
        noise: W, with an entry for each output.
        tolerance: How far a verified Θ may leave W, as a share of its width.
    """
    if data.scale is None or len(data.scale) == 1:
        return prepare_together(data, noise, tolerance)
    if not noise.independent_outputs:
        raise InputError("A scale for each output needs a Box; give one for each sample instead.")
    return _PreparedApart(data, noise, tolerances_for(tolerance))


def prepare_together(data: ModeData, noise: NoiseSet, tolerance: float = TOLERANCE) -> PreparedMode:
    """`prepare`, for samples that have no more than one scale each."""
    if noise.independent_outputs:
        return PreparedBox(data, noise, tolerances_for(tolerance))
    unknowns = len(data.X) * len(data.Y)
    if unknowns > MOST_REGRESSORS:
        raise InputError(
            f"This noise set ties all {unknowns:,} entries of Θ together, and the limit is "
            f"{MOST_REGRESSORS:,}, as time grows with their cube; a Box splits the problem by rows."
        )
    return PreparedMode(data, noise, tolerances_for(tolerance))


class _PreparedApart(Prepared):
    """A box with a scale for each sample and output, so that each output is whitened by itself."""

    def __init__(
        self, data: ModeData, noise: NoiseSet, tolerances: Tolerances, stretch: Array | None = None
    ) -> None:
        super().__init__(data, noise, tolerances, stretch)
        self._outputs = [
            PreparedBox(
                data.of_outputs(own),
                interval(noise, own.start),
                tolerances,
                None if stretch is None else stretch[own],
            )
            for own in (slice(j, j + 1) for j in range(len(data.Y)))
        ]
        self.origin = np.concatenate([output.origin for output in self._outputs])
        self.frames = [output.frames[0] for output in self._outputs]
        rates, slacks, felt, swamped = zip(*(each.allowance for each in self._outputs), strict=True)
        self.allowance = AllowanceRates(max(rates), max(slacks), min(felt), any(swamped))

    def make_blocks(self, terms: Terms) -> Sequence[Block]:
        return [output.make_blocks(terms)[0] for output in self._outputs]

    def stretched(self, stretch: Array) -> Prepared:
        return _PreparedApart(self.data, self.noise, self.tolerances, stretch)

    def subset(self, block: int, samples: Array) -> Prepared:
        return self._outputs[block].subset(0, samples)

    def residuals(self, theta: Array) -> Array:
        return np.concatenate([each.residuals(theta[[j]]) for j, each in enumerate(self._outputs)])

    @property
    def regressors(self) -> Array:
        return self._outputs[0].regressors

    def plain(self) -> tuple[ModeData, NoiseSet]:
        raise Unsupported("A scale for each output needs a QP backend, and presolve=True.")
