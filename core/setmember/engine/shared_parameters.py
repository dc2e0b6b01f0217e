"""Compiles modes whose Θ are linear in a few shared parameters θ into one block.

The result stands for θ as a 1×K matrix: that is the "Θ" of its fits, its sets and its prior. Each
output of each sample is one equation in θ, and those equations are what is whitened.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.engine import rounding
from setmember.engine.allowance import AllowanceRates
from setmember.engine.blocks.block import Block, Terms
from setmember.engine.blocks.coordinates import Coordinates
from setmember.engine.blocks.shared import MappedBlock, SharedBlock
from setmember.engine.coordinates.frames import Allowance
from setmember.engine.coordinates.magnitude import harmless_allowance
from setmember.engine.coordinates.whitening import coarse_at_a_level
from setmember.engine.prepared import Prepared
from setmember.engine.samples import ALL, Samples
from setmember.engine.tolerances import TOLERANCE, Tolerances, tolerances_for
from setmember.engine.whitened import Whitened, whitened
from setmember.model.errors import Unsupported
from setmember.model.linear_map import LinearMap
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet
from setmember.model.prior import Prior

# The allowance depends on M and M on the allowance; they agree after a round or two.
_MOST_ROUNDS = 8


class SharingMode(NamedTuple):
    data: ModeData
    """Its own prior is not read, and its scale is at most one for each sample."""
    noise: NoiseSet
    mapping: LinearMap


def prepare_shared(
    modes: Sequence[SharingMode], limits: Prior | None = None, tolerance: float = TOLERANCE
) -> Prepared:
    """The engine's form of y − (base + Σ θₖEₖ)x ∈ W, for the samples of all the `modes`.

    Args:
        modes: Each one's samples, noise set and map from θ. Samples are numbered mode after mode.
        limits: On θ, as 1×K arrays.
        tolerance: How far a verified θ may leave W, as a share of its width.
    """
    return _PreparedShared(modes, limits, tolerances_for(tolerance))


class _PreparedShared(Prepared):
    def __init__(
        self,
        modes: Sequence[SharingMode],
        limits: Prior | None,
        tolerances: Tolerances,
        stretch: Array | None = None,
        imposed: Allowance | None = None,
    ) -> None:
        narrowest = min((mode.noise for mode in modes), key=lambda noise: noise.width)
        super().__init__(_all_samples(modes, limits), narrowest, tolerances, stretch)
        factor = 1.0 if stretch is None else stretch
        self._modes = modes
        self._samples = [
            Samples(m.data, m.noise.centre, m.noise.half_width * factor) for m in modes
        ]
        # Forming Θ from θ adds a rounding for each parameter.
        terms = len(modes[0].data.X) + len(modes[0].mapping.matrices)
        self._source, largest_margin = self._whitened_at_its_rate(terms, imposed)
        self.origin, self.frames = self._source.origin, self._source.frames
        drifts = any(mode.data.widening is not None for mode in modes)
        least_felt = 0.0 if drifts else self._rate * tolerances.negligible / largest_margin
        slack = rounding.slack_rate(terms)
        self.allowance = AllowanceRates(self._rate, slack, least_felt, drifts or largest_margin > 1)

    def make_blocks(self, terms: Terms) -> Sequence[Block]:
        coordinates = Coordinates(self._source, ALL, terms.variant)
        pairs = zip(self._samples, self._modes, strict=True)
        blocks = [MappedBlock(own, m.noise, m.mapping, coordinates, terms) for own, m in pairs]
        return [SharedBlock(blocks)]

    def stretched(self, stretch: Array) -> Prepared:
        return _PreparedShared(self._modes, self.prior, self.tolerances, stretch)

    def subset(self, block: int, samples: Array) -> Prepared:
        modes, start = [], 0
        for mode, own in zip(self._modes, self._samples, strict=True):
            chosen = samples[(start <= samples) & (samples < start + own.count)] - start
            modes += [mode._replace(data=mode.data.take(chosen))] if len(chosen) else []
            start += own.count
        imposed = Allowance(self._rate, self.magnitude)
        return _PreparedShared(modes, self.prior, self.tolerances, self.stretch, imposed)

    def residuals(self, theta: Array) -> Array:
        pairs = zip(self._samples, self._modes, strict=True)
        return np.hstack([samples.residuals(mode.mapping.theta(theta)) for samples, mode in pairs])

    @property
    def regressors(self) -> Array:
        """Of the equations: K×nd."""
        return self._source.samples.X

    def plain(self) -> tuple[ModeData, NoiseSet]:
        raise Unsupported("Shared parameters need a QP backend, presolve=True and no loss.")

    def _whitened_at_its_rate(
        self, terms: int, imposed: Allowance | None
    ) -> tuple[Whitened, float]:
        """Chooses the allowance's rate as `whiten` does for a mode by itself."""
        if imposed is not None:
            self._rate, magnitude = imposed
            return self._whitened(magnitude)
        computed = rounding.allowance_rate(terms, self.data.precision)
        if all(coarse_at_a_level(mode.data) for mode in self._modes):
            self._rate = rounding.reading_rate(terms, self.data.precision)
            source, margin = self._whitened(None)
            if margin * computed / self._rate > harmless_allowance(source.samples.X):
                return source, margin
        self._rate = computed
        return self._whitened(None)

    def _whitened(self, imposed: Array | None) -> tuple[Whitened, float]:
        """The whitened equations, and their largest allowance in half-widths.

        Cancellation in y − base·x hides rounding from the equations, so they get the allowance of
        the samples as a widening, wherever it matters.
        """
        equations, negligible = self._equations(), self.tolerances.negligible

        def whiten(widening: Array | None) -> Whitened:
            samples = Samples(equations._replace(widening=widening), np.zeros(1), np.ones(1))
            return whitened(
                samples, negligible, None if imposed is None else Allowance(self._rate, imposed)
            )

        source = whiten(None)
        for _ in range(_MOST_ROUNDS):
            assumed = 2 * source.samples.magnitude if imposed is None else imposed
            margins = self._margins(assumed)
            if margins.max() > negligible:
                source = whiten(margins)
            if (source.samples.magnitude <= assumed).all():
                break
        source.samples.magnitude = assumed
        return source, float(margins.max())

    def _equations(self) -> ModeData:
        """In half-widths of W, about its centre."""
        regressors, targets = [], []
        for samples, (base, matrices) in zip(
            self._samples, (mode.mapping for mode in self._modes), strict=True
        ):
            effects = matrices @ samples.X / samples.half[:, None]
            regressors.append(effects.reshape(len(matrices), -1))
            targets.append(samples.residuals(base).reshape(1, -1))
        return ModeData(np.hstack(regressors), np.hstack(targets), self.prior, self.data.precision)

    def _margins(self, magnitude: Array) -> Array:
        """Takes `magnitude` as the bound on |θ|, and gives the allowance of each equation."""
        for samples, mode in zip(self._samples, self._modes, strict=True):
            samples.magnitude = LinearMap(*map(np.abs, mode.mapping)).theta(magnitude)
        return np.hstack([samples.margins(self._rate).reshape(1, -1) for samples in self._samples])


def _all_samples(modes: Sequence[SharingMode], limits: Prior | None) -> ModeData:
    """The modes' samples side by side, for their count and their rows in the user's data."""
    each = [mode.data for mode in modes]
    rows = [np.arange(data.X.shape[1]) if data.rows is None else data.rows for data in each]
    X, Y = np.hstack([data.X for data in each]), np.hstack([data.Y for data in each])
    return ModeData(X, Y, limits, max(data.precision for data in each), np.concatenate(rows))
