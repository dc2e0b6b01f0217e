"""One block's set as a polytope: its half-spaces and its vertices."""

import math
from collections.abc import Iterator

import numpy as np

from setmember.arrays import Array, norms
from setmember.engine.blocks.block import Block, Enclosure
from setmember.engine.constraints import Candidate, Constraints
from setmember.engine.samples import ALL
from setmember.engine.tolerances import BROKEN
from setmember.geometry.programs import LinearProgram
from setmember.model.errors import BackendError, InputError
from setmember.sets.product import MOST_VERTICES
from setmember.sets.solid import Solid
from setmember.sets.support import Support

MOST_UNKNOWNS_FOR_HALFSPACES = 40
MOST_UNKNOWNS_FOR_VERTICES = 8
# So few constraints are sorted out quickly, however many unknowns there are.
_FEW_CONSTRAINTS = 500
# Fewer are left to the programs, which also drop faces too small to matter.
_MANY_FACES = 200
# In half-widths: round a point with less room than this, the polar polytope is inaccurate.
_ROOM_FOR_HULL = 1e-6
# All in half-widths: a constraint this near the set touches it; it is needed if the set grows when
# it is loosened by the second; and vertices nearer each other than the third are one.
_TOUCHING, _LOOSENING, _SAME_VERTEX = 2 * BROKEN, 1e-3, 1e-7
_IMPRECISE = "The set is too nearly flat for its vertices to be found; use halfspaces()."


def halfspaces(support: Support) -> tuple[Array, Array]:
    """G and g with G @ theta.ravel() <= g, in the user's units."""
    block, prior = support.block, support.block.coordinates.prior
    few = block.count * block.faces <= _FEW_CONSTRAINTS
    _require_polytope(block, "half-spaces", MOST_UNKNOWNS_FOR_HALFSPACES, few)
    constraints, sides = _facets(support)
    keys, fixed = constraints.keys, constraints.fixed
    G, g = block.halfspaces(keys[~fixed], sides[~fixed], support.session.scale)
    if prior is None:
        return G, g
    lower, upper = prior.lower.ravel(), prior.upper.ravel()
    # These limits are in no program, so they are listed as they stand.
    unlisted = (lower == upper) | block.coordinates.unheeded
    above, below = (np.flatnonzero(unlisted & np.isfinite(limit)) for limit in (upper, lower))
    entries = np.concatenate([-1 - keys[fixed], above, below])
    sides = np.concatenate([sides[fixed], np.ones(len(above)), -np.ones(len(below))])
    normals = np.eye(len(lower))[entries] * sides[:, None]
    limits = np.where(sides > 0, upper[entries], -lower[entries])
    return np.concatenate([G, normals]), np.concatenate([g, limits])


def vertices(support: Support) -> Array:
    """The block's rows of Θ at each vertex."""
    block, tolerances = support.block, support.block.terms.tolerances
    # Few samples leave few vertices, however many unknowns there are.
    most = math.comb(min(2 * block.count * block.faces, 10_000), block.coordinates.unknowns)
    _require_polytope(block, "vertices", MOST_UNKNOWNS_FOR_VERTICES, most <= MOST_VERTICES)
    deepest, session = support.deepest, support.session
    # A thin set is opened first, so that its facets are chosen for the solid that is measured.
    session.scale = max(session.scale, deepest.scale + tolerances.opening)
    constraints = _facets(support)[0]
    faces, size = constraints.G.shape
    # About as many as a rounded polytope has; qhull cannot be stopped once it has started.
    if min(faces * 4 ** (size - 3), math.comb(faces, size)) > MOST_VERTICES:
        raise InputError(
            f"With {faces} faces in {size} dimensions the list of vertices would be enormous; "
            "use halfspaces(), support() or sample()."
        )
    points = _corners(block, constraints, deepest.x)
    limit = 1 + tolerances.member + float(block.margins(ALL).max())
    if block.check(Candidate(points, limit), 1).cuts is not None:
        raise BackendError(_IMPRECISE)
    return block.coordinates.theta(points)


def narrowings(
    support: Support, box: Enclosure, keys: Array
) -> Iterator[tuple[Constraints, Array]]:
    """From the constraints `keys`, which touch a box around the set: those that touch the set, and
    then those that it needs. They have upper limits only, and come with the side, ±1, they were."""
    block = support.block
    both = block.keyed(keys).join(block.coordinates.prior_constraints())
    both = both.at_scale(support.session.scale)
    sides = np.repeat([1.0, -1.0], [np.isfinite(limit).sum() for limit in (both.upper, both.lower)])
    constraints = both.one_sided()
    G, upper = constraints.G, constraints.upper
    near = G @ box.middle + np.abs(G) @ box.radii >= upper - _TOUCHING
    kept = np.flatnonzero((near | constraints.fixed) & G.any(axis=1))
    if (faces := _faces_by_hull(support, constraints.take(kept))) is not None:
        yield from [(constraints.take(kept[faces]), sides[kept[faces]])] * 2
        return
    kept = kept[support.of(G[kept]).values >= upper[kept] - _TOUCHING]
    kept = kept[np.sort(np.unique(np.c_[G, upper][kept], axis=0, return_index=True)[1])]
    yield constraints.take(kept), sides[kept]
    kept = kept[_needed(constraints.take(kept))]
    yield constraints.take(kept), sides[kept]


def _require_polytope(block: Block, wanted: str, most_unknowns: int, few_samples: bool) -> None:
    if block.curved:
        raise InputError(
            f"With ellipsoidal noise the set is curved and has no list of {wanted}; "
            "use support(), bounds() or sample()."
        )
    unknowns = block.coordinates.unknowns
    if unknowns > most_unknowns and not few_samples:
        raise InputError(
            f"With {unknowns} coupled unknowns the list of {wanted} would be enormous "
            f"(the limit is {most_unknowns}); use support(), bounds() or sample()."
        )


def _facets(support: Support) -> tuple[Constraints, Array]:
    box = support.enclosure()
    return list(narrowings(support, box, support.block.touching(box, support.session.scale)))[-1]


def _faces_by_hull(support: Support, constraints: Constraints) -> Array | None:
    """A face is a corner of the polar polytope. In two or three dimensions their hull takes
    n·log n, where a program for each takes n². None if that does not apply."""
    from scipy.spatial import ConvexHull, QhullError

    count, size = constraints.G.shape
    if count < _MANY_FACES or size not in (2, 3) or support.block.coordinates.free.any():
        return None
    slack = constraints.upper - constraints.G @ support.deepest.x
    if not slack.min() > _ROOM_FOR_HULL:
        return None
    try:
        return np.sort(ConvexHull(constraints.G / slack[:, None]).vertices)
    except QhullError:
        return None


def _needed(constraints: Constraints) -> Array:
    """Among constraints that all touch the set, drops in turn each one that the rest imply."""
    G, lower, upper, _, _ = constraints
    needed, start = np.ones(len(G), dtype=bool), np.zeros(G.shape[1])
    for index, normal in enumerate(G):
        loosened = upper.copy()
        loosened[index] += _LOOSENING
        program = LinearProgram(G[needed], lower[needed], loosened[needed])
        best = program.maximise(normal / norms(normal), start)
        needed[index] = best is None or normal @ best.x > upper[index] + _TOUCHING
    return needed


def _corners(block: Block, constraints: Constraints, inside: Array) -> Array:
    from scipy.spatial import HalfspaceIntersection, KDTree, QhullError

    if not len(inside):
        return inside[None]
    solid = Solid.around(inside, block, constraints)
    centre, axes = solid.rounded(inside)
    G = solid.G @ axes / (solid.limits - solid.G @ centre)[:, None]
    if len(inside) == 1:
        points = np.array([[1 / G.min()], [1 / G.max()]])
    else:
        planes = np.column_stack([G, -np.ones(len(G))])
        try:
            points = HalfspaceIntersection(planes, np.zeros(len(inside))).intersections
        except QhullError:
            raise BackendError(_IMPRECISE) from None
    if not np.isfinite(points).all():
        raise BackendError(_IMPRECISE)
    corners: Array = centre + points @ axes.T
    # A degenerate vertex comes several times, and a thin set has clusters in place of its ends.
    distance = _SAME_VERTEX / block.coordinates.typical_length
    pairs = KDTree(corners).query_pairs(distance, output_type="ndarray")
    return np.delete(corners, pairs[:, 1], axis=0)
