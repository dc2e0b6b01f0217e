"""Blocks whose unknowns are parameters θ, shared among entries, outputs and modes."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from setmember.arrays import Array
from setmember.engine.blocks.block import Block, Enclosure, Quadratic, Terms
from setmember.engine.blocks.coordinates import Coordinates
from setmember.engine.blocks.coupled import CoupledBlock
from setmember.engine.constraints import Constraints
from setmember.engine.samples import ALL, Choice, Samples
from setmember.geometry.cones import Cones
from setmember.model.linear_map import LinearMap
from setmember.model.noise import NoiseSet

# An output counts at least this much in the loss, as no solver resolves a lighter one.
_LIGHTEST_WEIGHT = 1e-4


class MappedBlock(CoupledBlock):
    """One mode's samples as constraints on θ, which the coordinates describe as a 1×K matrix."""

    def __init__(
        self,
        samples: Samples,
        noise: NoiseSet,
        mapping: LinearMap,
        coordinates: Coordinates,
        terms: Terms,
    ) -> None:
        super().__init__(samples, noise, coordinates, terms)
        self._mapping = mapping

    def mode_theta(self, theta: Array) -> Array:
        return self._mapping.theta(theta)

    @cached_property
    def slopes(self) -> list[tuple[slice, Array]]:
        jacobian, matrices = self.coordinates.jacobian(seen_only=True), self._mapping.matrices
        return [(ALL, matrices[:, j].T @ jacobian / h) for j, h in enumerate(self.samples.half)]

    def halfspaces(self, keys: Array, sides: Array, scale: float) -> tuple[Array, Array]:
        G, g = super().halfspaces(keys, sides, scale)
        base, matrices = self._mapping
        return G @ matrices.reshape(len(matrices), -1).T, g - G @ base.ravel()


class SharedBlock(Block):
    """The samples of all the modes, numbered one mode after another, on the same θ."""

    def __init__(self, modes: Sequence[MappedBlock]) -> None:
        self._modes, self.coordinates, self.terms = modes, modes[0].coordinates, modes[0].terms
        self._starts = np.cumsum([0, *(mode.count for mode in modes)]).tolist()
        self.count, self.curved = self._starts[-1], any(mode.curved for mode in modes)
        self.faces = max(mode.faces + self._first_face(mode) for mode in modes)

    def gauges(self, theta: Array, rate: float) -> Array:
        return np.concatenate([mode.gauges(theta, rate) for mode in self._modes])

    def margins(self, samples: Choice) -> Array:
        by_mode = self._by_mode(np.arange(self.count)[samples])
        return np.concatenate([mode.margins(own) for mode, _, own in by_mode])

    def binding(
        self, samples: Array, z: Array | None = None, floor: float = -np.inf
    ) -> Constraints:
        found = []
        for mode, start, own in self._by_mode(samples):
            constraints = mode.binding(own, z, floor)
            found.append(constraints._replace(keys=self._shared(mode, start, constraints.keys)))
        return Constraints.join(*found)

    def keyed(self, keys: Array) -> Constraints:
        found = Constraints.join(*(mode.keyed(own) for mode, own in self._own_keys(keys)))
        return found._replace(keys=keys)

    def flat_keys(self, samples: Array) -> Array:
        by_mode = self._by_mode(samples)
        return np.concatenate([self._shared(m, at, m.flat_keys(own)) for m, at, own in by_mode])

    def touching(self, box: Enclosure, scale: float) -> Array:
        modes = zip(self._modes, self._starts, strict=False)
        return np.concatenate([self._shared(m, at, m.touching(box, scale)) for m, at in modes])

    def halfspaces(self, keys: Array, sides: Array, scale: float) -> tuple[Array, Array]:
        found = [m.halfspaces(own, np.ones(len(own)), scale) for m, own in self._own_keys(keys)]
        return np.concatenate([G for G, _ in found]), np.concatenate([g for _, g in found])

    def cones(self, samples: Array) -> Cones:
        by_mode = self._by_mode(samples)
        return Cones.joined([mode.cones(own) for mode, _, own in by_mode if mode.curved])

    def loss(self) -> Quadratic:
        """Outputs count by their units, as in any fit, so the loss is not ‖z‖² here."""
        free, widest = self.coordinates.free, max(m.samples.half.max() for m in self._modes)
        P, q = np.zeros((len(free), len(free))), np.zeros(len(free))
        for mode in self._modes:
            samples, rate = mode.samples, self.terms.allowance.rate
            targets = mode.at_origin(ALL)
            if samples.centre is not None:
                targets += (samples.centre / samples.half)[:, None]
            weights = np.maximum(samples.half / widest, _LIGHTEST_WEIGHT)[:, None]
            if self.terms.allowance.swamped:
                weights = weights / np.maximum(samples.margins(rate), 1.0)
            for (_, axes), target, weight in zip(mode.slopes, targets, weights, strict=True):
                rows = (samples.X * weight).T @ axes
                P += rows.T @ rows
                q -= (target * weight) @ rows
        size = P.diagonal().max(initial=0.0) or 1.0
        return P / size + np.diag(free), q / size

    def _first_face(self, mode: MappedBlock) -> int:
        """Face 0 is kept for curved surfaces if any mode has one."""
        return int(self.curved and not mode.curved)

    def _by_mode(self, samples: Array) -> Iterator[tuple[MappedBlock, int, Array]]:
        """Each mode, its first sample, and its own numbers for those of `samples` that it has."""
        for mode, start in zip(self._modes, self._starts, strict=False):
            yield mode, start, samples[(start <= samples) & (samples < start + mode.count)] - start

    def _shared(self, mode: MappedBlock, start: int, keys: Array) -> Array:
        samples, faces = np.divmod(keys, mode.faces)
        shared: Array = (samples + start) * self.faces + faces + self._first_face(mode)
        return shared

    def _own_keys(self, keys: Array) -> Iterator[tuple[MappedBlock, Array]]:
        samples, faces = np.divmod(keys, self.faces)
        for mode, start in zip(self._modes, self._starts, strict=False):
            own = (start <= samples) & (samples < start + mode.count)
            yield mode, (samples[own] - start) * mode.faces + faces[own] - self._first_face(mode)
