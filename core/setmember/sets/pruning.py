"""Finds the samples that may still bound the set, for whoever cannot keep them all."""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, norms
from setmember.engine.blocks.block import Enclosure
from setmember.engine.prepare import prepare_together
from setmember.engine.prepared_mode import PreparedMode
from setmember.engine.samples import ALL
from setmember.model.box import Box
from setmember.model.errors import BackendError
from setmember.model.mode_data import ModeData
from setmember.model.prior import Prior
from setmember.sets.facets import narrowings
from setmember.sets.support import Sessions

FEW_UNKNOWNS = 16
"""Up to this many in a block, pruning is quick and leaves few samples."""
# The last test takes time quadratic in the samples, and helps only where many tie.
_MOST_FOR_TIES = 1000


class Pruned(NamedTuple):
    kept: Array
    """The samples that give the same set."""
    boxes: list[Enclosure]
    """Round each block's set."""


def prune(prepared: PreparedMode, member: Array, enough: int) -> Pruned:
    """Dearer tests run while over `enough` samples remain. `member` is a Θ in the set."""
    supports, faces = Sessions(prepared, 0, member).supports(), prepared.blocks[0].faces
    for rough in (True, False):
        boxes = [support.enclosure(rough=rough) for support in supports]
        if not all(np.isfinite(box.radii).all() for box in boxes):
            raise BackendError("The set has no finite box.")
        keys = [
            s.block.touching(box, s.session.scale) for s, box in zip(supports, boxes, strict=True)
        ]
        kept = np.unique(np.concatenate(keys) // faces)
        if len(kept) <= enough // 3:
            break
    curved, drifts = prepared.blocks[0].curved, prepared.data.widening is not None
    if len(kept) <= enough or (prepared.allowance.swamped and (curved or not drifts)):
        return Pruned(kept, boxes)
    if curved:
        return Pruned(_on_hull(prepared, member, kept, enough), boxes)
    for found in zip(*map(narrowings, supports, boxes, keys), strict=True):
        kept = np.unique(np.concatenate([each.keys[~each.fixed] for each, _ in found]) // faces)
        if not enough < len(kept) <= _MOST_FOR_TIES:
            break
    return Pruned(kept, boxes)


def spanning(prepared: PreparedMode) -> Array:
    """Samples that see every direction that any sample sees, by Gram-Schmidt with pivoting."""
    chosen = []
    for basis in {id(frame.basis): frame.basis for frame in prepared.frames}.values():
        rest = basis.T @ prepared.samples.X
        for _ in range(len(rest)):
            lengths = norms(rest, axis=0)
            chosen.append(best := lengths.argmax())
            unit = rest[:, best] / lengths[best]
            rest -= np.outer(unit, unit @ rest)
    return np.array(chosen, dtype=int)


def _on_hull(prepared: PreparedMode, member: Array, samples: Array, enough: int) -> Array:
    """For an ellipsoid: a sample in the convex hull of the others, their negatives and W holds
    wherever they do. Those outside it bound the polar polytope, which is a problem with a box."""
    facets, rounder = prepared.noise.geometry
    if rounder is None or len(facets):
        return samples
    rounded = rounder @ prepared.samples.residuals(member, ALL, samples)
    points = np.vstack([prepared.samples.X[:, samples], rounded])
    limits = np.append(np.full(len(prepared.data.X), np.inf), np.ones(len(rounded)))[None]
    nothing, prior = np.zeros((1, len(samples))), Prior(-limits, limits)
    data = ModeData(points, nothing, prior, prepared.data.precision)
    polar = prepare_together(data, Box([1.0]), prepared.tolerance)
    on_hull: Array = samples[prune(polar, np.zeros(limits.shape), enough).kept]
    return on_hull
