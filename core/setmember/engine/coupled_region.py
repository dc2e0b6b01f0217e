"""Polytope and ellipsoid noise, which tie the outputs together.

A constraint is a sample and a facet of W, or a tangent plane. The faces of W's bounding box count
as facets too: when one output's allowance swamps every facet that it touches, they still hold the
other outputs.
"""

from functools import cached_property
from typing import Self

import numpy as np

from setmember.arrays import Array, norms
from setmember.engine.coordinates.frames import Allowance
from setmember.engine.region import ALL, Pass, Region
from setmember.engine.rows import Rows, Trial
from setmember.geometry.cones import Cones
from setmember.model.ellipsoid import Ellipsoid
from setmember.model.polytope import Polytope


class CoupledRegion(Region):
    @property
    def parts(self) -> range:
        return range(1)

    @property
    def curved(self) -> bool:
        return isinstance(self.noise, Ellipsoid)

    @property
    def facets(self) -> int:
        return len(self._normals)

    def outputs(self, part: int) -> range:
        return range(len(self.frames))

    def theta(self, part: int, z: Array) -> Array:
        theta = np.empty((*z.shape[:-1], *self.origin.shape))
        for j, span in enumerate(self.spans(0)):
            theta[..., j, :] = z[..., span] @ self.axes[j].T
        theta *= self.half[:, None]
        theta += self.origin
        return theta

    def loads(self, theta: Array, rate: float) -> Array:
        loads = np.empty((1, self.count))
        for chunk in self._chunks():
            margins = self.margins(rate, ALL, chunk) if rate else None
            by_facet = self._facet_loads(self.residuals(theta, ALL, chunk), margins)
            by_facet.max(axis=0, out=loads[0, chunk])
        return loads

    def rows(
        self, part: int, samples: Array, z: Array | None, widened: bool, floor: float = -np.inf
    ) -> Rows:
        residuals = self.residuals(self.origin if z is None else self.theta(0, z), ALL, samples)
        rate = self.screening_rate(widened)
        margins = self.margins(rate, ALL, samples) if rate else None
        loads = self._facet_loads(residuals, margins)
        facets = loads.argmax(axis=0)
        if not self.curved:
            if floor > 0.5 and margins is None:
                facets, which = np.nonzero(loads >= np.minimum(loads.max(axis=0), floor))
                samples = samples[which]
            return self._planes(samples, facets, widened)
        round_ones = samples[facets == 0]
        point = np.zeros(self.unknowns(0)) if z is None else z
        tangents = self.tangents(round_ones, self.cones(round_ones, widened), point)
        return tangents.join(self._planes(samples[facets > 0], facets[facets > 0], widened))

    def every_row(self, part: int, samples: Array) -> Rows:
        last = self.facets - (0 if self.needs_widening else 2 * len(self.frames))
        facets = np.arange(int(self.curved), last)
        return self.keyed_rows(part, (samples[:, None] * self.facets + facets).ravel())

    def keyed_rows(self, part: int, keys: Array) -> Rows:
        return self._planes(keys // self.facets, keys % self.facets, True)

    def normals(self, keys: Array) -> Array:
        return self._normals.take(keys % self.facets, 0)

    def touching(self, part: int, middle: Array, reach: Array, scale: float) -> Array:
        theta, found = self.theta(0, middle), []
        axes = [(self._seen_axes[j] * reach[span]).T for j, span in enumerate(self.spans(0))]
        last = self.facets - (0 if self.effective(self.allowance_rate) else 2 * len(self.frames))
        for chunk in self._chunks():
            swing = np.array([np.abs(each @ self.X[:, chunk]).sum(axis=0) for each in axes])
            margins = self.margins(self.certain_rate, ALL, chunk) - swing
            loads = self._facet_loads(self.residuals(theta, ALL, chunk), margins)[:last]
            facets, samples = np.nonzero(~(loads < scale - self.negligible))
            found.append((samples + chunk.start) * self.facets + facets)
        return np.sort(np.concatenate(found))

    def cones(self, samples: Array, widened: bool) -> Cones:
        """The ellipsoid's constraints, each with a limit of one at the scale of W."""
        assert isinstance(self.noise, Ellipsoid)
        rounder = self.noise.rounder
        reach = self._reach(samples, self._normals[:1], widened)
        X = self.X[:, samples] * reach
        slopes = np.empty((len(samples), len(rounder), self.unknowns(0)))
        for j, span in enumerate(self.spans(0)):
            slopes[:, :, span] = rounder[:, j, None] * (X.T @ self._seen_axes[j])[:, None, :]
        return Cones(
            (rounder @ (self.residuals(self.origin, ALL, samples) * reach)).T, slopes, reach
        )

    def tangents(self, samples: Array, cones: Cones, z: Array) -> Rows:
        G, upper = cones.tangents(z)
        return Rows(G, np.full(len(G), -np.inf), upper, cones.reach, samples * self.facets)

    def is_tangent(self, rows: Rows) -> Array:
        flags: Array = ~rows.fixed & (rows.keys % self.facets == 0)
        return flags

    def cuts(self, trials: dict[int, Trial], widened: bool, most: int) -> dict[int, Rows]:
        trial, rate = trials[0], self.screening_rate(widened)
        points = np.atleast_2d(trial.x)
        found = []
        for z, theta in zip(points, self.theta(0, points), strict=True):
            loads = self.loads(theta, rate)[0]
            if trial.x.ndim == 1:
                self._last_pass = Pass(trials, theta, rate, float(loads.max()))
            samples = self.most_loaded(0, loads, trial.scale * self.ceiling, most)
            if len(samples):
                found.append(self.rows(0, samples, z, widened))
        if not found:
            return {}
        rows = Rows.join(*found)
        return {0: rows.take(np.unique(rows.keys, return_index=True)[1])}

    def subset(self, part: int, samples: Array) -> Self:
        data = self.data.take(samples)
        imposed = Allowance(self.allowance_rate, self.magnitude)
        region = type(self)(data, self.noise, self.tolerance, self.stretch, imposed)
        return region.with_faint_axes() if self.has_faint_axes else region

    @cached_property
    def _normals(self) -> Array:
        """In half-widths: W's own facets, then its box's. An ellipsoid has one stand-in row,
        whose entries bound those of all its tangents."""
        noise = self.noise
        if isinstance(noise, Polytope):
            own = noise.normals * noise.half_width
        else:
            assert isinstance(noise, Ellipsoid)
            own = norms(noise.rounder, axis=0)[None]
        sides = (noise.half_width / (limit - noise.centre) for limit in (noise.upper, noise.lower))
        return np.vstack([own, *map(np.diag, sides)])

    def _chunks(self) -> list[slice]:
        return self.chunks(max(self.facets // 2, len(self.frames)))

    def _facet_loads(self, residuals: Array, margins: Array | None) -> Array:
        normals = self._normals[: -2 * len(residuals)] if margins is None else self._normals
        loads = normals @ residuals
        if isinstance(self.noise, Ellipsoid):
            rounded = self.noise.rounder @ residuals
            loads[0] = np.sqrt(np.einsum("ij,ij->j", rounded, rounded))
            if loads[0].max(initial=0.0) == np.inf:
                loads[0] = norms(rounded, axis=0)
        if margins is not None:
            loads -= np.abs(normals) @ margins
        return loads

    def _reach(self, samples: Array, normals: Array, widened: bool) -> Array:
        if not widened:
            return np.ones(len(samples))
        margins = self.margins(self.allowance_rate, ALL, samples)
        reach: Array = 1 / (1 + (np.abs(normals).T * margins).sum(axis=0))
        return reach

    def _planes(self, samples: Array, facets: Array, widened: bool) -> Rows:
        reach = self._reach(samples, self._normals[facets], widened)
        normals, X = self._normals[facets] * reach[:, None], self.X.take(samples, 1)
        G = np.hstack([(X * -normals[:, j]).T @ axes for j, axes in enumerate(self._seen_axes)])
        upper = 1 - np.einsum("ij,ji->i", normals, self.residuals(self.origin, ALL, samples))
        return Rows(G, np.full(len(G), -np.inf), upper, reach, samples * self.facets + facets)
