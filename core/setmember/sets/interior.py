"""Points inside the set: its analytic centre, uniform samples and its centroid."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from setmember.arrays import Array
from setmember.engine.blocks.block import Block
from setmember.engine.constraints import Candidate
from setmember.engine.prepared import Prepared
from setmember.engine.solving.session import Session
from setmember.geometry.centre import Barrier, analytic_centre, sum_of_barriers
from setmember.model.errors import InputError, Label
from setmember.sets.solid import Solid
from setmember.sets.support import Sessions, Support

# So many slacks of a walk's chains stay in cache.
_WALK_ENTRIES = 1 << 16
_SWEEPS_TO_SPREAD = 5
# In few dimensions a box rules out most of the constraints, and quickly.
_MOST_UNKNOWNS_FOR_BOX = 24
# The barrier's terms are made in pieces of this size, and kept if there are only a few pieces.
_BARRIER_ENTRIES = 1 << 21


def centre_of_constraints(prepared: Prepared, label: Label) -> Array:
    """The analytic centre of all the samples' constraints and the prior's."""
    centres = []
    for support in _bounded_supports(prepared, label):
        block, z = support.block, support.deepest.x
        few = block.faces == 1 or block.count * block.faces * len(z) < 4 * _BARRIER_ENTRIES
        # Constraints that were moved to let the start in are put back for the second pass.
        for _ in range(2 if prepared.allowance.widening else 1):
            terms = partial(_all_barriers, block, z)
            terms = partial(iter, list(terms())) if few else terms
            z = analytic_centre(sum_of_barriers(terms), z)[0] if len(z) else z
        centres.append(z)
    return prepared.theta(centres)


def centroid(prepared: Prepared, label: Label) -> Array:
    """The mean of a random walk with a fixed seed, so the answer is repeatable."""
    supports = _bounded_supports(prepared, label)
    return prepared.theta([uniform_points(s, None, np.random.default_rng(0))[-1] for s in supports])


def uniform_points(support: Support, count: int | None, rng: "np.random.Generator") -> Array:
    """`count` uniform points z; without `count`, a few and then the mean of many.

    The walk sees the working set alone, and starts again whenever a point breaks another sample.
    """
    block, inside = support.block, support.deepest.x
    coordinates, box = block.coordinates, None
    if not len(inside):
        return np.empty((count or 1, 0))
    if len(inside) <= _MOST_UNKNOWNS_FOR_BOX and not (block.curved or coordinates.free.any()):
        box = support.enclosure()
        keys = block.touching(box, support.session.scale)
        if len(keys) <= len(support.session.constraints.G):
            limits = block.keyed(keys).join(
                coordinates.prior_constraints(), coordinates.outer_box()
            )
            return _walk_in(Solid.around(inside, block, limits).near(box), inside, count, rng)

    def solve(session: Session) -> Candidate:
        solid = Solid.around(inside, block, session.constraints)
        return Candidate(_walk_in(solid if box is None else solid.near(box), inside, count, rng))

    # The set's own working set is left as it is, so that a seed gives the same points again.
    return Session(block, support.session.constraints, support.session.solver).settle(solve).x


def _bounded_supports(prepared: Prepared, label: Label) -> list[Support]:
    """Directions that nothing limits follow the least-norm rule; half-limited ones have none."""
    supports = Sessions(prepared, label, None).supports()
    for support in supports:
        free = support.block.coordinates.free
        axes = np.eye(len(free))[free]
        if np.isinf(support.of(np.vstack([axes, -axes])).values).any():
            raise InputError(
                'The feasible set is unbounded and has no centre; use point="least-squares".'
            )
    return supports


def _all_barriers(block: Block, inside: Array) -> Iterator[Barrier]:
    step = max(_BARRIER_ENTRIES // (block.faces * len(inside) or 1), 1)
    for start in range(0, block.count, step):
        samples = np.arange(start, min(start + step, block.count))
        constraints = block.keyed(block.flat_keys(samples))
        if not start:
            constraints = constraints.join(block.coordinates.prior_constraints())
        yield from Solid.around(inside, block, constraints, samples).barriers()


def _walk_in(solid: Solid, inside: Array, count: int | None, rng: "np.random.Generator") -> Array:
    size = len(inside)
    centre, axes = solid.rounded(inside)
    height = len(solid.G) + (solid.cones.offsets.size if solid.cones else 0)
    chains = int(np.clip(_WALK_ENTRIES // height, 48, 192))
    walk = solid.walk(centre, axes, np.zeros((chains, size)))
    history = []
    for sweep in range(8 + size):
        walk.sweep(rng)
        history.append(walk.points.copy())
        if count is None and sweep == _SWEEPS_TO_SPREAD:
            # Only the mean is wanted, and constraints that are hardly ever met do not move it.
            solid = solid.met_by(centre + np.concatenate(history[-2:]) @ axes.T)
            walk = solid.walk(centre, axes, walk.points)
    # The barrier's axes suit the centre; the walk's own spread suits the whole solid better.
    seen = np.concatenate(history[len(history) // 2 :])
    root = np.linalg.cholesky(np.atleast_2d(np.cov(seen.T)) + 0.1 * np.eye(size))
    axes = axes @ root
    walk = solid.walk(centre, axes, np.linalg.solve(root, walk.points.T).T)
    if count is None:
        mean = np.mean([walk.sweep(rng).mean(axis=0) for _ in range(16 + size)], axis=0)
        points = np.vstack([walk.points[:16], mean])
    else:
        batches = []
        for _ in range(-(-count // chains)):
            for _ in range(4 + size // 2):
                walk.sweep(rng)
            batches.append(walk.points.copy())
        points = np.concatenate(batches)[:count]
    result: Array = centre + points @ axes.T
    return result
