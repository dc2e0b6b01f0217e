"""Solves on an ellipsoid's samples through a sequence of linear constraints."""

from collections.abc import Callable

import numpy as np

from setmember.arrays import Array, nonzero_or_one
from setmember.engine.coupled_region import CoupledRegion
from setmember.engine.region import Region
from setmember.engine.rows import Rows, Trial

Step = Callable[[Rows, Array | None, Array | None], Trial]
"""Solves on linear rows. Given `bend` and `anchor` it adds (z − anchor)' bend (z − anchor)/2 to
its cost. A trial with rows and multipliers asks for Newton steps; one without, for planes alone."""

_MOST_STEPS = 100
# Planes alone converge slowly, so after this many steps any member will do.
_PATIENCE = 25
_SAME_PLANE = 1 - 1e-5


def follow_curvature(
    region: Region, rows: Rows, step: Step, widened: bool, accuracy: float
) -> Trial:
    """Tangent planes alone find z only to the root of their accuracy, so they get curvature too.

    Every plane is a valid constraint, so the trial's multipliers prove bounds at any stage.
    """
    trial = step(rows, None, None)
    if not region.curved:
        return trial
    assert isinstance(region, CoupledRegion)
    tangent = region.is_tangent(rows)
    samples = np.unique(rows.keys[tangent] // region.facets)
    cones = region.cones(samples, widened)
    flat, kept = rows.take(~tangent), rows.take(np.zeros(len(tangent), dtype=bool))
    previous, moved = rows.take(tangent), np.inf
    for count in range(_MOST_STEPS):
        z = trial.x
        fresh = region.tangents(samples, cones, z)
        excess = fresh.at_scale(trial.scale).excess(z)
        inside = excess.max(initial=-np.inf) <= region.negligible / 2
        if trial.rows is None or trial.multipliers is None:
            if inside:
                break
            if count >= _PATIENCE and fresh.excess(z).max() <= 0:
                return Trial(z)
            previous = previous.join(fresh.take(excess > 0))
            trial = step(previous.join(flat), None, None)
            continue
        # Earlier planes keep Newton's method from overshooting; near-copies only slow the solver.
        binds = region.is_tangent(trial.rows) & (trial.multipliers > 0)
        binding = trial.rows.take(binds)
        if inside and (moved <= accuracy or (moved == np.inf and not len(binding.G))):
            break
        kept = kept.join(binding)
        kept = kept.take(np.unique(kept.G @ np.cos(np.arange(len(z))), return_index=True)[1])
        twins = fresh.G[np.searchsorted(samples, kept.keys // region.facets)]
        kept = kept.take(_cosines(kept.G, twins) < _SAME_PLANE)
        owners = np.searchsorted(samples, binding.keys // region.facets)
        bend = cones.curvature(np.bincount(owners, trial.multipliers[binds], len(samples)), z)
        trial = step(fresh.join(kept, flat), bend, z)
        moved = float(np.abs(np.vstack([fresh.G, flat.G]) @ (trial.x - z)).max(initial=0.0))
    return trial


def _cosines(first: Array, second: Array) -> Array:
    lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    cosines: Array = np.einsum("ij,ij->i", first, second) / nonzero_or_one(lengths)
    return cosines
