"""Mehrotra's interior-point method for many objectives at once, over cones and half-spaces.

Each cone counts as the quadratic constraint (‖offset − slope @ z‖² − limit²)/2 <= 0. Nothing here
is checked: the caller proves each bound from the multipliers.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.geometry.cones import Cones

MOST_ENTRIES = 1 << 24
"""Of the cones' Hessians together, which are kept."""
_BATCH_ENTRIES = 1 << 22
_MOST_STEPS = 40
# At this gap the constraints that bind stand out, and rounding has not yet spoilt the steps.
_GAP = 1e-8
_FINISHING_STEPS = 3
_TO_BOUNDARY = 0.99


class Answers(NamedTuple):
    points: Array
    multipliers: Array
    """For each objective, of the cones' tangent planes at its point and then of the half-spaces."""


class InteriorPoint:
    def __init__(self, cones: Cones, limits: Array, G: Array, upper: Array) -> None:
        """The region is ‖offset − slope @ z‖ <= `limits` with G z <= upper. It must be bounded."""
        self._cones, self._limits, self._G, self._upper = cones, limits, G, upper
        self._count, _, self._size = cones.slopes.shape
        self._hessians = (cones.slopes.swapaxes(1, 2) @ cones.slopes).reshape(self._count, -1)

    def maximise(self, objectives: Array) -> Answers:
        step = max(_BATCH_ENTRIES // (self._size * (self._count + len(self._G))), 1)
        parts = [self._solve(objectives[at : at + step]) for at in range(0, len(objectives), step)]
        points, weights, slacks = map(np.concatenate, zip(*parts, strict=True))
        for each in zip(objectives, points, weights, slacks, strict=True):
            with suppress(np.linalg.LinAlgError):
                self._finish(*each)
        lengths = np.linalg.norm(self._cones.offsets - self._moves(points), axis=2)
        weights[:, : self._count] *= lengths
        return Answers(points, weights)

    def _moves(self, z: Array) -> Array:
        slopes = self._cones.slopes
        moves: Array = (z @ slopes.reshape(-1, self._size).T).reshape(len(z), *slopes.shape[:2])
        return moves

    def _constraints(self, z: Array) -> tuple[Array, Array]:
        """Their values and their gradients at each row of z."""
        vectors = self._moves(z) - self._cones.offsets
        curved = (np.einsum("bkd,bkd->bk", vectors, vectors) - self._limits**2) / 2
        gradients = np.empty((len(z), self._count + len(self._G), self._size))
        np.matmul(
            vectors.swapaxes(0, 1),
            self._cones.slopes,
            out=gradients[:, : self._count].swapaxes(0, 1),
        )
        gradients[:, self._count :] = self._G
        return np.hstack([curved, z @ self._G.T - self._upper]), gradients

    def _solve(self, objectives: Array) -> tuple[Array, Array, Array]:
        z = np.zeros(objectives.shape)
        values, gradients = self._constraints(z)
        slacks = np.maximum(-values, 0.2)
        weights = 1 / (np.linalg.norm(gradients[0]) * self._size**0.5 * slacks)
        last, going = (z.copy(), weights.copy(), slacks.copy()), np.arange(len(z))
        for _ in range(_MOST_STEPS):
            last[0][going], last[1][going], last[2][going] = z, weights, slacks
            still = (weights * slacks).sum(axis=1) + np.abs(values + slacks).max(axis=1) > _GAP
            if not still.all():
                state = going, objectives, z, slacks, weights, values, gradients
                going, objectives, z, slacks, weights, values, gradients = (a[still] for a in state)
            if not len(going):
                break
            dual = (weights[:, None] @ gradients)[:, 0] - objectives
            try:
                z, slacks, weights = self._step(z, slacks, weights, values, gradients, dual)
            except np.linalg.LinAlgError:
                break
            values, gradients = self._constraints(z)
        return last

    def _finish(self, objective: Array, z: Array, weights: Array, slacks: Array) -> None:
        """Makes z and `weights` exact, in place. A constraint that only nearly binds shows itself
        by a negative multiplier."""
        self._on_boundary(objective, z, weights, weights > slacks * weights.max())
        if weights.min() < 0:
            self._on_boundary(objective, z, weights, weights > 0)

    def _on_boundary(self, objective: Array, z: Array, weights: Array, binds: Array) -> None:
        """Newton's method, with the constraints that `binds` flags as equations."""
        weights[~binds] = 0.0
        curved, flat = np.split(binds, [self._count])
        offsets, slopes = self._cones.offsets[curved], self._cones.slopes[curved]
        hessians, G = self._hessians[curved], self._G[flat]
        system = np.zeros((self._size + np.count_nonzero(binds),) * 2)
        own, others = slice(self._size), slice(self._size, None)
        for _ in range(_FINISHING_STEPS):
            vectors = slopes @ z - offsets
            values = ((vectors * vectors).sum(axis=1) - self._limits[curved] ** 2) / 2
            gradients = np.vstack([(vectors[:, None] @ slopes)[:, 0], G])
            system[own, own] = (weights[: self._count][curved] @ hessians).reshape(self._size, -1)
            system[others, own], system[own, others] = gradients, gradients.T
            wanted = np.concatenate([objective, -values, self._upper[flat] - G @ z])
            step, weights[binds] = np.split(np.linalg.solve(system, wanted), [self._size])
            z += step

    def _step(
        self, z: Array, slacks: Array, weights: Array, values: Array, gradients: Array, dual: Array
    ) -> tuple[Array, Array, Array]:
        scaled = gradients * np.sqrt(weights / slacks)[:, :, None]
        hessian = (weights[:, : self._count] @ self._hessians).reshape(-1, self._size, self._size)
        hessian += scaled.swapaxes(1, 2) @ scaled

        def direction(primal: Array, wanted: Array | float) -> tuple[Array, Array, Array, Array]:
            """Newton's step towards slacks·weights = `wanted`, and how far it may go."""
            pull = (wanted + weights * primal) / slacks - weights
            right = -dual - (pull[:, None] @ gradients)[:, 0]
            dz = np.linalg.solve(hessian, right[..., None])
            change = (gradients @ dz)[..., 0]
            d_slacks, d_weights = -primal - change, pull + weights / slacks * change
            fastest = np.maximum(-d_slacks / slacks, -d_weights / weights).max(
                axis=1, keepdims=True
            )
            return dz[..., 0], d_slacks, d_weights, 1 / fastest.clip(1e-9)

        primal, gap = values + slacks, (slacks * weights).mean(axis=1, keepdims=True)
        dz, d_slacks, d_weights, length = direction(primal, 0.0)
        length = length.clip(max=1)
        reached = (slacks + length * d_slacks) * (weights + length * d_weights)
        centring = (reached.mean(axis=1, keepdims=True) / gap) ** 3
        # The corrector also allows for how far the cones bend away over the step.
        moves = self._moves(dz)
        primal[:, : self._count] += length * np.einsum("bkd,bkd->bk", moves, moves) / 2
        wanted = centring * gap - length * d_slacks * d_weights
        dz, d_slacks, d_weights, length = direction(primal, wanted)
        length = np.minimum(_TO_BOUNDARY * length, 1)
        return z + length * dz, slacks + length * d_slacks, weights + length * d_weights
