"""Solves under curved constraints through a sequence of linear ones."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, nonzero_or_one
from setmember.engine.blocks.block import Block
from setmember.engine.constraints import Candidate, Constraints
from setmember.model.errors import BackendError


class Curvature(NamedTuple):
    """The term (z − anchor)' hessian (z − anchor)/2, which makes a solve a step of Newton's."""

    hessian: Array
    anchor: Array


Step = Callable[[Constraints, Curvature | None], Candidate]
"""Solves under linear constraints, with the curvature added to its cost. A candidate with
constraints and multipliers asks for Newton steps; one without, for tangent planes alone."""

_MOST_STEPS = 100
# Planes alone converge slowly, so after this many steps any member will do.
_PATIENCE = 25
# The cosine between two tangents of one sample beyond which the older adds nothing.
_SAME_PLANE = 1 - 1e-5


def follow_curvature(
    block: Block, constraints: Constraints, step: Step, accuracy: float
) -> Candidate:
    """Tangent planes alone find z only to the root of their accuracy, so they get curvature too.

    It stops once a step moves no constraint by more than `accuracy`. Every plane is a valid
    constraint, so the candidate's multipliers prove bounds at any stage.
    """
    best = step(constraints, None)
    if not block.curved:
        return best
    tangent = block.is_tangent(constraints)
    samples = np.unique(constraints.keys[tangent] // block.faces)
    cones, flat = block.cones(samples), constraints.take(~tangent)
    planes, kept, moved = constraints.take(tangent), constraints.take(slice(0)), np.inf
    for count in range(_MOST_STEPS):
        z = best.x
        fresh = block.tangents(samples, cones, z)
        excess = fresh.at_scale(best.scale).excess(z)
        inside = excess.max(initial=-np.inf) <= block.terms.tolerances.negligible / 2
        if best.constraints is None or best.multipliers is None:
            if inside:
                break
            is_member = fresh.excess(z).max() <= 0
            if count >= _PATIENCE and is_member:
                return Candidate(z)
            planes = planes.join(fresh.take(excess > 0))
            try:
                best = step(planes.join(flat), None)
            except BackendError:
                # The planes grow ever more nearly parallel, which can break a solver.
                if is_member:
                    return Candidate(z)
                raise
            continue
        binds = block.is_tangent(best.constraints) & (best.multipliers > 0)
        binding = best.constraints.take(binds)
        if inside and (moved <= accuracy or (moved == np.inf and not len(binding.G))):
            break
        # Earlier planes keep Newton's method from overshooting.
        kept = _distinct(kept.join(binding), fresh)
        owners = np.searchsorted(fresh.keys, binding.keys)
        hessian = cones.hessian(np.bincount(owners, best.multipliers[binds], len(samples)), z)
        best = step(fresh.join(kept, flat), Curvature(hessian, z))
        moved = float(np.abs(np.vstack([fresh.G, flat.G]) @ (best.x - z)).max(initial=0.0))
    return best


def _distinct(planes: Constraints, fresh: Constraints) -> Constraints:
    """Without copies of each other and near-copies of `fresh`, which only slow the solver."""
    fingerprints = planes.G @ np.cos(np.arange(planes.G.shape[1]))
    planes = planes.take(np.unique(fingerprints, return_index=True)[1])
    twins = fresh.G[np.searchsorted(fresh.keys, planes.keys)]
    lengths = np.linalg.norm(planes.G, axis=1) * np.linalg.norm(twins, axis=1)
    cosines = np.einsum("ij,ij->i", planes.G, twins) / nonzero_or_one(lengths)
    return planes.take(cosines < _SAME_PLANE)
