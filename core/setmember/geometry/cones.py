"""Round constraints, ‖offset − slope @ z‖ <= limit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, nonzero_or_one


class Cones(NamedTuple):
    offsets: Array
    """k×d"""
    slopes: Array
    """k×d×m"""
    growth: Array
    """How far each limit, which is one, moves when W's scale grows by one."""

    @classmethod
    def joined(cls, parts: Sequence["Cones"]) -> "Cones":
        """Those of fewer dimensions are padded with zeros."""
        size = max(part.offsets.shape[1] for part in parts)

        def padded(table: Array) -> Array:
            return np.pad(table, [(0, 0), (0, size - table.shape[1]), (0, 0)][: table.ndim])

        offsets = np.concatenate([padded(part.offsets) for part in parts])
        slopes = np.concatenate([padded(part.slopes) for part in parts])
        return cls(offsets, slopes, np.concatenate([part.growth for part in parts]))

    def at(self, z: Array) -> tuple[Array, Array]:
        """The vectors at z, and their lengths."""
        vectors = self.offsets - self.slopes @ z
        return vectors, np.linalg.norm(vectors, axis=1)

    def tangents(self, z: Array) -> tuple[Array, Array]:
        """G and upper of the planes G z <= upper that face z."""
        vectors, lengths = self.at(z)
        units = vectors / nonzero_or_one(lengths)[:, None]
        return -np.einsum("kd,kdm->km", units, self.slopes), 1 - (units * self.offsets).sum(axis=1)

    def hessian(self, multipliers: Array, z: Array) -> Array:
        """The Hessian at z of the lengths, summed with these weights."""
        used = multipliers > 0
        slopes, (vectors, lengths) = self.slopes[used], (each[used] for each in self.at(z))
        units = (vectors / nonzero_or_one(lengths)[:, None])[:, :, None]
        across = slopes - units * (units * slopes).sum(axis=1, keepdims=True)
        across *= np.sqrt(multipliers[used] / np.maximum(lengths, 0.1))[:, None, None]
        hessian: Array = np.tensordot(across, across, axes=([0, 1], [0, 1]))
        return hessian

    def barrier(self, limits: Array, z: Array) -> tuple[float, Array, Array] | None:
        """−Σ log(limit² − length²): its value, its gradient and a root of its Hessian."""
        vectors, lengths = self.at(z)
        if not (lengths < limits).all():
            return None
        room = (limits - lengths) * (limits + lengths)
        gradients = -2 * np.einsum("kd,kdm->km", vectors / room[:, None], self.slopes)
        rest = (self.slopes * np.sqrt(2 / room)[:, None, None]).reshape(-1, len(z))
        return -float(np.log(room).sum()), gradients.sum(axis=0), np.vstack([gradients, rest])

    def chord(self, limits: Array, points: Array, axis: int) -> tuple[Array, Array]:
        """How far each of `points` can go back and forth along a coordinate axis."""
        vectors = self.offsets[:, :, None] - self.slopes @ points.T
        slope = self.slopes[:, :, axis]
        speed = np.maximum((slope * slope).sum(axis=1), 1e-60)[:, None]
        nearest = np.einsum("kdc,kd->kc", vectors, slope) / speed
        room = np.maximum(limits[:, None] ** 2 - np.einsum("kdc,kdc->kc", vectors, vectors), 0.0)
        half = np.sqrt(nearest * nearest + room / speed)
        return (nearest - half).max(axis=0, initial=-1e30), (nearest + half).min(
            axis=0, initial=1e30
        )

    def moved(self, centre: Array, axes: Array) -> "Cones":
        """The same constraints on u, where z = centre + axes @ u."""
        return Cones(self.at(centre)[0], self.slopes @ axes, self.growth)
