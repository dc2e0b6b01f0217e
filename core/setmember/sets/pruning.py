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
from setmember.sets.needless import Candidates, Steps, without_needless
from setmember.sets.sieve import Sieve
from setmember.sets.support import Sessions, Support

# The last test takes time quadratic in the samples, and helps only where many tie.
_MOST_FOR_TIES = 1000
# The checks of W read a block's largest residuals, so this many stay, and two for each unknown.
_EDGE_SAMPLES = 24
# W counts as loose if least squares needs no more than this share of it.
_LOOSE = 0.9
# A sieve that passes a smaller share of the samples costs more than it saves.
_USEFUL_SHARE = 0.05


class Pruned(NamedTuple):
    kept: Array
    """The samples that give the same set, and those nearest W's edge."""
    sieve: Sieve | None
    """For the samples to come; None if it is of no use, Θ drifts, or the data are near overflow."""
    magnitude: Array | None
    """A bound on |Θ| for every member; None while the data leave a direction free."""


def prune(prepared: PreparedMode, member: Array, enough: int, gently: bool) -> Steps[Pruned]:
    """Dearer tests run while over `enough` samples remain. `member` is a Θ in the set.

    `gently` makes the steps shorter, and their sum longer.
    """
    kept, boxes = yield from _bounding(prepared, member, enough, gently)
    if prepared.prior is not None:
        # A prior can make every sample needless, but the loss acts only where samples see.
        kept = np.union1d(kept, _spanning(prepared))
    yield
    middle = prepared.theta([box.middle for box in boxes])
    gauges = prepared.gauges(middle)
    most = min(_EDGE_SAMPLES + 2 * prepared.unknowns, prepared.count)
    nearest = np.argpartition(gauges, -most, axis=1)[:, -most:]
    kept, edge = np.union1d(kept, nearest), np.take_along_axis(gauges, nearest[:, :1], 1)[:, 0]
    yield
    steady = prepared.data.widening is None and not prepared.data.huge
    sieve = Sieve.around(prepared, boxes, edge) if steady else None
    if sieve and len(kept) > enough:
        samples = np.vstack([prepared.data.X, prepared.data.Y])
        sieve = sieve if sieve.passes(samples).mean() > _USEFUL_SHARE else None
    return Pruned(kept, sieve, prepared.magnitude if prepared.rank == member.shape[1] else None)


def _bounding(
    prepared: PreparedMode, member: Array, enough: int, gently: bool
) -> Steps[tuple[Array, list[Enclosure]]]:
    """The samples that may bound the set, and a box round each block's set."""
    loose, faces = _loose(prepared), prepared.blocks[0].faces
    sessions = Sessions(prepared, 0, prepared.origin if loose else member)
    supports = sessions.supports()
    # What these need is kept, so that opening the sessions does not take one long step.
    _ = [(b.coordinates.outer_box(), b.coordinates.seen_axes) for b in prepared.blocks]
    yield
    _ = prepared.magnitude
    yield
    _ = sessions.by_block
    for rough in (True, False):
        boxes, extremes, keys = [], [], []
        for support in supports:
            box, points = yield from _enclosure(support, rough, gently)
            boxes.append(box)
            extremes.append(points)
            keys.append(support.block.touching(box, support.session.scale))
        kept = np.unique(np.concatenate(keys) // faces)
        if len(kept) <= enough // 3 or loose:
            break
    curved, drifts = prepared.blocks[0].curved, prepared.data.widening is not None
    if len(kept) <= enough or (prepared.allowance.swamped and (curved or not drifts)):
        return kept, boxes
    if curved:
        return (yield from _on_hull(prepared, member, kept, enough, gently)), boxes
    candidates = []
    for arguments in zip(supports, boxes, extremes, keys, strict=True):
        yield
        candidates.append(Candidates(*arguments))
    if not any(each.tied for each in candidates):
        return (yield from without_needless(candidates, kept, enough)), boxes
    for found in zip(*map(narrowings, supports, boxes, keys), strict=True):
        kept = np.unique(np.concatenate([each.keys[~each.fixed] for each, _ in found]) // faces)
        if not enough < len(kept) <= _MOST_FOR_TIES:
            break
    return kept, boxes


def _loose(prepared: PreparedMode) -> bool:
    """True if least squares is well inside the set. No box is then of much use."""
    if prepared.prior is not None or prepared.allowance.swamped:
        return False
    return bool(prepared.gauges(prepared.origin).max() < _LOOSE)


def _enclosure(support: Support, rough: bool, gently: bool) -> Steps[tuple[Enclosure, Array]]:
    """`Support.enclosure`, with the points that touch it; `gently`, one axis in each step."""
    axes = np.diag(~support.block.coordinates.free).astype(float)
    directions = np.stack([axes, -axes], axis=1).reshape(2 * len(axes), len(axes))
    found = []
    for some in np.array_split(directions, max(len(axes), 1) if gently else 1):
        yield
        found.append(support.of(some, rough=rough))
    above, below = np.concatenate([each.values for each in found]).reshape(-1, 2).T
    if not np.isfinite(above + below).all():
        raise BackendError("The set has no finite box.")
    points = np.concatenate([each.points for each in found])[directions.any(axis=1)]
    return Enclosure((above - below) / 2, (above + below) / 2), points


def _spanning(prepared: PreparedMode) -> Array:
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


def _on_hull(
    prepared: PreparedMode, member: Array, samples: Array, enough: int, gently: bool
) -> Steps[Array]:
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
    kept, _ = yield from _bounding(polar, np.zeros(limits.shape), enough, gently)
    on_hull: Array = samples[kept]
    return on_hull
