"""Finds the samples that may still bound the set."""

import numpy as np

from setmember.arrays import Array
from setmember.engine.region import Region
from setmember.model.errors import BackendError
from setmember.sets.facets import narrowings
from setmember.sets.support import Support


def prune(region: Region, member: Array, enough: int) -> tuple[Array, list[tuple[Array, Array]]]:
    """The samples to keep, and each part's box. Dearer tests run while over `enough` remain."""
    support = Support(region, 0, member)
    boxes = [support.box(part) for part in region.parts]
    if not np.isfinite(np.concatenate([reach for _, reach in boxes])).all():
        raise BackendError("The set has no finite box.")
    keys = [region.touching(part, *boxes[part], support.scales[part]) for part in region.parts]
    kept = np.unique(np.concatenate(keys) // region.facets)
    if len(kept) <= enough or region.curved or (region.needs_widening and region.widening is None):
        return kept, boxes
    stages = (narrowings(support, part, boxes[part], keys[part]) for part in region.parts)
    for found in zip(*stages, strict=True):
        bounding = np.concatenate([rows.keys[~rows.fixed] for rows, _ in found])
        kept = np.unique(bounding // region.facets)
        if len(kept) <= enough:
            break
    return kept, boxes
