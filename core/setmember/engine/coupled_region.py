"""Polytope and ellipsoid noise, which tie the outputs together.

A constraint is a sample and a facet of W, or a tangent plane. The faces of W's bounding box count
as facets too: when one output's allowance swamps every facet that it touches, they still hold the
other outputs.
"""

from functools import cached_property
from typing import Self

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms
from setmember.engine.region import Region
from setmember.engine.rows import FIXED, Rows, Trial, largest
from setmember.model.ellipsoid import Ellipsoid
from setmember.model.polytope import Polytope

_ALL = slice(None)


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
        for j, span in enumerate(self._spans):
            theta[..., j, :] = z[..., span] @ self.axes[j].T
        theta *= self.half[:, None]
        theta += self.origin
        return theta

    def loads(self, theta: Array, rate: float) -> Array:
        loads = np.empty((1, self.count))
        for chunk in self.chunks(max(self.facets // 2, len(theta))):
            X, Y = self.X[:, chunk], self.Y[:, chunk]
            margins = self.margins(rate, _ALL, X, Y) if rate else None
            by_facet = self._facet_loads(self.residuals(theta, _ALL, X, Y), margins)
            by_facet.max(axis=0, out=loads[0, chunk])
        return loads

    def rows(self, part: int, samples: Array, z: Array | None, widened: bool) -> Rows:
        return self._rows(samples, z, widened, None)

    def tangents(self, samples: Array, z: Array, widened: bool) -> Rows:
        """The ellipsoid's tangent planes, facing the residuals at z."""
        return self._rows(samples, z, widened, np.zeros(len(samples), dtype=int))

    def is_tangent(self, rows: Rows) -> Array:
        flags: Array = (rows.keys != FIXED) & (rows.keys % self.facets == 0)
        return flags

    def curvature(self, rows: Rows, multipliers: Array, z: Array) -> Array:
        """The Hessian at z of the ellipsoid's constraints, weighted by their multipliers."""
        assert isinstance(self.noise, Ellipsoid)
        used = self.is_tangent(rows) & (multipliers > 0)
        samples = rows.keys[used] // self.facets
        X, Y = self.X.take(samples, 1), self.Y.take(samples, 1)
        rounded = self.noise.rounder @ self._moved(self.residuals(self.origin, _ALL, X, Y), X, z)
        gauge = nonzero_or_one(norms(rounded, axis=0))
        weights = np.sqrt(multipliers[used] * rows.reach[used] / np.maximum(gauge, 0.1))
        # For each sample, the rounder less its component along the residual.
        unit = (rounded / gauge).T
        across = self.noise.rounder - unit[:, :, None] * (unit @ self.noise.rounder)[:, None, :]
        root = np.empty((len(samples), len(self.frames), len(z)))
        for j, span in enumerate(self._spans):
            seen = (X * weights).T @ self._seen_axes[j]
            root[:, :, span] = across[:, :, j, None] * seen[:, None, :]
        hessian: Array = np.tensordot(root, root, axes=([0, 1], [0, 1]))
        return hessian

    def cuts(self, trials: dict[int, Trial], widened: bool, most: int) -> dict[int, Rows]:
        trial, rate = trials[0], self.screening_rate(widened)
        points = np.atleast_2d(trial.x)
        found = []
        for z, theta in zip(points, self.theta(0, points), strict=True):
            samples = largest(self.loads(theta, rate)[0], self.ceiling(trial.scale), most)
            if len(samples):
                found.append(self.rows(0, samples, z, widened))
        if not found:
            return {}
        rows = Rows.join(*found)
        return {0: rows.take(np.unique(rows.keys, return_index=True)[1])}

    def subset(self, part: int, samples: Array) -> Self:
        data = self.data.take(samples)
        return type(self)(data, self.noise, self.tolerance, self.stretch, self.magnitude)

    @cached_property
    def _spans(self) -> list[slice]:
        ends = np.cumsum([axes.shape[1] for axes in self.axes]).tolist()
        return [slice(*pair) for pair in zip([0, *ends], ends, strict=False)]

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

    def _moved(self, at_origin: Array, X: Array, z: Array) -> Array:
        """Residuals at z, smooth in z as they would not be after rounding Θ."""
        shifts = [
            z[span] @ (axes.T @ X) for span, axes in zip(self._spans, self._seen_axes, strict=True)
        ]
        moved: Array = at_origin - np.array(shifts)
        return moved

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

    def _rows(self, samples: Array, z: Array | None, widened: bool, facets: Array | None) -> Rows:
        X, Y = self.X.take(samples, 1), self.Y.take(samples, 1)
        at_origin = self.residuals(self.origin, _ALL, X, Y)
        at_point = at_origin if z is None else self._moved(at_origin, X, z)
        margins = self.margins(self.allowance_rate, _ALL, X, Y) if widened else None
        if facets is None:
            felt = margins if self.screening_rate(widened) else None
            facets = self._facet_loads(at_point, felt).argmax(axis=0)
        normals = self._normals[facets]
        reach = np.ones(len(samples))
        if margins is not None:
            reach /= 1 + np.einsum("ij,ji->i", np.abs(normals), margins)
        if isinstance(self.noise, Ellipsoid):
            rounded = (self.noise.rounder @ at_point[:, facets == 0]).T
            normals[facets == 0] = (
                rounded / nonzero_or_one(norms(rounded))[:, None] @ self.noise.rounder
            )
        normals *= reach[:, None]
        G = np.hstack([(X * -normals[:, j]).T @ axes for j, axes in enumerate(self._seen_axes)])
        upper = 1 - np.einsum("ij,ji->i", normals, at_origin)
        return Rows(G, np.full(len(G), -np.inf), upper, reach, samples * self.facets + facets)
