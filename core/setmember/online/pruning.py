"""Finds the samples that may still bound the set."""

import numpy as np

from setmember.arrays import Array, norms
from setmember.engine.prepare import prepare
from setmember.engine.region import ALL, Region
from setmember.model.box import Box
from setmember.model.ellipsoid import Ellipsoid
from setmember.model.errors import BackendError
from setmember.model.mode_data import ModeData
from setmember.model.prior import Prior
from setmember.sets.facets import narrowings
from setmember.sets.support import Support

FEW_UNKNOWNS = 16
"""Up to this many in a part, pruning is quick and leaves few samples."""
# The last test takes time quadratic in the samples, and helps only where many tie.
_MOST_FOR_TIES = 1000


def prune(region: Region, member: Array, enough: int) -> tuple[Array, list[tuple[Array, Array]]]:
    """The samples to keep, and each part's box. Dearer tests run while over `enough` remain."""
    support = Support(region, 0, member)
    for rough in (True, False):
        support.rough = rough
        boxes = [support.box(part) for part in region.parts]
        if not np.isfinite(np.concatenate([reach for _, reach in boxes])).all():
            raise BackendError("The set has no finite box.")
        keys = [region.touching(part, *boxes[part], support.scales[part]) for part in region.parts]
        kept = np.unique(np.concatenate(keys) // region.facets)
        if len(kept) <= enough // 3:
            break
    if len(kept) <= enough or (
        region.needs_widening and (region.curved or region.widening is None)
    ):
        return kept, boxes
    if region.curved:
        return kept[_on_hull(region, member, kept, enough)], boxes
    stages = (narrowings(support, part, boxes[part], keys[part]) for part in region.parts)
    for found in zip(*stages, strict=True):
        bounding = np.concatenate([rows.keys[~rows.fixed] for rows, _ in found])
        kept = np.unique(bounding // region.facets)
        if not enough < len(kept) <= _MOST_FOR_TIES:
            break
    return kept, boxes


def spanning(region: Region) -> Array:
    """Samples that see every direction that any sample sees, by Gram-Schmidt with pivoting."""
    chosen = []
    for basis in {id(frame.basis): frame.basis for frame in region.frames}.values():
        rest = basis.T @ region.X
        for _ in range(len(rest)):
            lengths = norms(rest, axis=0)
            chosen.append(best := lengths.argmax())
            unit = rest[:, best] / lengths[best]
            rest -= np.outer(unit, unit @ rest)
    return np.array(chosen, dtype=int)


def _on_hull(region: Region, member: Array, samples: Array, enough: int) -> Array:
    """For an ellipsoid: a sample in the convex hull of the others, their negatives and W holds
    wherever they do. Those outside it bound the polar polytope, which is a problem with a box."""
    assert isinstance(region.noise, Ellipsoid)
    rounded = region.noise.rounder @ region.residuals(member, ALL, samples)
    points = np.vstack([region.X[:, samples], rounded])
    limits = np.append(np.full(len(region.X), np.inf), np.ones(len(rounded)))[None]
    data = ModeData(
        points, np.zeros((1, len(samples))), Prior(-limits, limits), region.data.precision
    )
    polar = prepare(data, Box([1.0]), region.tolerance)
    return prune(polar, np.zeros(limits.shape), enough)[0]
