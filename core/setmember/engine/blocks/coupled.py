"""Outputs that W or shared parameters tie together. A constraint is a sample and a face of W.

The sides of W's bounding box count as faces too: when one output's allowance swamps every facet
that it touches, they still hold the other outputs.
"""

from functools import cached_property

import numpy as np

from setmember.arrays import Array
from setmember.engine.blocks.block import Block, Enclosure, Terms
from setmember.engine.blocks.coordinates import Coordinates
from setmember.engine.constraints import Constraints
from setmember.engine.samples import ALL, Choice, Samples
from setmember.geometry.cones import Cones
from setmember.model.noise import NoiseSet

# Below such a floor most faces of a sample would pass it, and one is enough to start from.
_FLOOR_NEAR_ONE = 0.5


class CoupledBlock(Block):
    def __init__(
        self, samples: Samples, noise: NoiseSet, coordinates: Coordinates, terms: Terms
    ) -> None:
        self.samples, self.coordinates, self.terms = samples, coordinates, terms
        self._geometry = noise.geometry
        sides = (noise.half_width / (limit - noise.centre) for limit in (noise.upper, noise.lower))
        self._sides = np.vstack(list(map(np.diag, sides)))
        self._normals = np.vstack([self._geometry.normals, self._sides])
        self.count, self.faces = samples.count, len(self._normals)
        self.curved = self._geometry.curved

    def mode_theta(self, theta: Array) -> Array:
        """The Θ that predicts the outputs, given what the coordinates describe."""
        return theta

    @cached_property
    def slopes(self) -> list[tuple[slice, Array]]:
        """For each output, `span` and `axes`: it moves by x @ axes @ z[span] half-widths."""
        return list(zip(self.coordinates.spans, self.coordinates.seen_axes, strict=True))

    def gauges(self, theta: Array, rate: float) -> Array:
        gauges, theta = np.empty(self.count), self.mode_theta(theta)
        for chunk in self._chunks():
            self._face_gauges(theta, chunk, rate).max(axis=0, out=gauges[chunk])
        return gauges

    def margins(self, samples: Choice) -> Array:
        margins: Array = self.samples.margins(self.terms.allowance.rate, ALL, samples).max(axis=0)
        return margins

    def binding(
        self, samples: Array, z: Array | None = None, floor: float = -np.inf
    ) -> Constraints:
        z = np.zeros(self.coordinates.unknowns) if z is None else z
        rate = self.terms.screening_rate
        gauges = self._face_gauges(self.mode_theta(self.coordinates.theta(z)), samples, rate)
        faces = gauges.argmax(axis=0)
        if self.curved:
            on_curve, flat = samples[faces == 0], faces > 0
            tangents = self.tangents(on_curve, self.cones(on_curve), z)
            return tangents.join(self._planes(samples[flat], faces[flat]))
        if floor > _FLOOR_NEAR_ONE and not rate:
            faces, which = np.nonzero(gauges >= np.minimum(gauges.max(axis=0), floor))
            samples = samples[which]
        return self._planes(samples, faces)

    def keyed(self, keys: Array) -> Constraints:
        return self._planes(keys // self.faces, keys % self.faces)

    def flat_keys(self, samples: Array) -> Array:
        last = self.faces - (0 if self.terms.allowance.swamped else len(self._sides))
        keys: Array = (samples[:, None] * self.faces + np.arange(int(self.curved), last)).ravel()
        return keys

    def touching(self, box: Enclosure, scale: float) -> Array:
        samples, allowance = self.samples, self.terms.allowance
        theta, keys = self.mode_theta(self.coordinates.theta(box.middle)), []
        spreads = [(axes * box.radii[span]).T for span, axes in self.slopes]
        last = self.faces - (0 if allowance.widening else len(self._sides))
        for chunk in self._chunks():
            swing = np.array([np.abs(each @ samples.X[:, chunk]).sum(axis=0) for each in spreads])
            margins = samples.margins(allowance.certain, ALL, chunk) - swing
            gauges = self._with_margins(samples.residuals(theta, ALL, chunk), margins)[:last]
            faces, found = np.nonzero(~(gauges < scale - self.terms.tolerances.negligible))
            keys.append((found + (chunk.start or 0)) * self.faces + faces)
        return np.sort(np.concatenate(keys))

    def halfspaces(self, keys: Array, sides: Array, scale: float) -> tuple[Array, Array]:
        normals, rate = self._normals[keys % self.faces], self.terms.allowance.rate
        return self.samples.halfspaces(ALL, keys // self.faces, normals, rate, scale)

    def cones(self, samples: Array) -> Cones:
        rounder = self._geometry.rounder
        assert rounder is not None
        growth = self._growth(samples, self._normals[:1])
        X = self.samples.X[:, samples] * growth
        slopes = np.zeros((len(samples), len(rounder), self.coordinates.unknowns))
        for j, (span, axes) in enumerate(self.slopes):
            slopes[:, :, span] += rounder[:, j, None] * (X.T @ axes)[:, None, :]
        return Cones((rounder @ (self.at_origin(samples) * growth)).T, slopes, growth)

    def at_origin(self, samples: Choice) -> Array:
        """The residuals at z = 0."""
        return self.samples.residuals(self.mode_theta(self.coordinates.origin), ALL, samples)

    def _chunks(self) -> list[slice]:
        return self.samples.chunks(max(self.faces // 2, len(self.samples.Y)))

    def _face_gauges(self, theta: Array, samples: Choice, rate: float) -> Array:
        residuals = self.samples.residuals(theta, ALL, samples)
        if not rate:
            return self._geometry.face_gauges(residuals)
        return self._with_margins(residuals, self.samples.margins(rate, ALL, samples))

    def _with_margins(self, residuals: Array, margins: Array) -> Array:
        gauges = np.vstack([self._geometry.face_gauges(residuals), self._sides @ residuals])
        gauges -= np.abs(self._normals) @ margins
        return gauges

    def _growth(self, samples: Array, normals: Array) -> Array:
        if not self.terms.variant.widened:
            return np.ones(len(samples))
        margins = self.samples.margins(self.terms.allowance.rate, ALL, samples)
        growth: Array = 1 / (1 + (np.abs(normals).T * margins).sum(axis=0))
        return growth

    def _planes(self, samples: Array, faces: Array) -> Constraints:
        growth = self._growth(samples, self._normals[faces])
        normals, X = self._normals[faces] * growth[:, None], self.samples.X.take(samples, 1)
        G = np.zeros((len(samples), self.coordinates.unknowns))
        for j, (span, axes) in enumerate(self.slopes):
            G[:, span] -= (X * normals[:, j]).T @ axes
        upper = 1 - np.einsum("ij,ji->i", normals, self.at_origin(samples))
        return Constraints(G, np.full(len(G), -np.inf), upper, growth, samples * self.faces + faces)
