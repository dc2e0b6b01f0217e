"""The set as a polytope: its half-spaces and its vertices."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms
from setmember.engine.region import Region
from setmember.engine.rounding import allowance
from setmember.engine.rows import Rows, Trial
from setmember.geometry.programs import LinearProgram
from setmember.model.errors import BackendError, InputError
from setmember.sets.interior import Solid, deepest_points
from setmember.sets.support import Support

MOST_UNKNOWNS_FOR_HALFSPACES = 40
MOST_UNKNOWNS_FOR_VERTICES = 8
MOST_VERTICES = 200_000
_TOUCHING = 2e-10
_SAME_VERTEX = 1e-7
_IMPRECISE = "The set is too nearly flat for its vertices to be found; use halfspaces()."


def halfspaces(support: Support) -> tuple[Array, Array]:
    region = support.region
    _require_polytope(region, "half-spaces", MOST_UNKNOWNS_FOR_HALFSPACES)
    outputs, regressors = region.origin.shape
    blocks, limits = [], []
    for part in region.parts:
        rows, sides = _facets(support, part)
        G, g = _in_users_units(region, part, rows.keys, sides, support.scales[part])
        first = region.outputs(part)[0] * regressors
        blocks.append(np.pad(G, ((0, 0), (first, outputs * regressors - first - G.shape[1]))))
        limits.append(g)
    if region.prior is not None:
        known = (region.prior.lower == region.prior.upper).ravel()
        entries, values = np.eye(len(known))[known], region.prior.lower.ravel()[known]
        blocks, limits = [*blocks, entries, -entries], [*limits, values, -values]
    return np.concatenate(blocks), np.concatenate(limits)


def vertices(support: Support) -> Array:
    region = support.region
    _require_polytope(region, "vertices", MOST_UNKNOWNS_FOR_VERTICES)
    corners, count = [], 1
    for part, trial in deepest_points(support).items():
        # A thin set is opened first, so that its facets are chosen for the solid that is measured.
        support.scales[part] = max(support.scales[part], trial.scale + 3 * region.negligible)
        rows = _facets(support, part)[0]
        faces, size = rows.G.shape
        # About as many as a rounded polytope has; qhull cannot be stopped once it has started.
        if min(faces * 4 ** (size - 3), math.comb(faces, size)) > MOST_VERTICES:
            raise InputError(
                f"With {faces} faces in {size} dimensions the list of vertices would be enormous; "
                "use halfspaces(), support() or sample()."
            )
        points = _corners(rows, trial.x, region)
        limit = 1 + region.tolerance + 2 * region.largest_allowance
        if region.cuts({part: Trial(points, limit)}, True, 1):
            raise BackendError(_IMPRECISE)
        corners.append(region.theta(part, points))
        count *= len(corners[-1])
        if count > MOST_VERTICES:
            raise InputError(
                f"The set has over {MOST_VERTICES:,} vertices, since every vertex of one row of Θ "
                "pairs with those of the others; use row(i).vertices() or halfspaces()."
            )
    choices = np.array(list(itertools.product(*(range(len(each)) for each in corners))))
    return np.concatenate(
        [each[pick] for each, pick in zip(corners, choices.T, strict=True)], axis=1
    )


def _require_polytope(region: Region, wanted: str, most_unknowns: int) -> None:
    if region.curved:
        raise InputError(
            f"With ellipsoidal noise the set is curved and has no list of {wanted}; "
            "use support(), bounds() or sample()."
        )
    unknowns = max(map(region.unknowns, region.parts))
    # Few samples leave few faces, however many unknowns there are.
    few = math.comb(min(2 * region.count * region.facets, 10_000), unknowns) <= MOST_VERTICES
    if wanted == "half-spaces":
        few = region.count * region.facets <= 500
    if unknowns > most_unknowns and not few:
        raise InputError(
            f"With {unknowns} coupled unknowns the list of {wanted} would be enormous "
            f"(the limit is {most_unknowns}); use support(), bounds() or sample()."
        )


def narrowings(
    support: Support, part: int, box: tuple[Array, Array], keys: Array
) -> Iterator[tuple[Rows, Array]]:
    """From the constraints that touch a box around the set: those that touch the set, and then
    those that it needs. Rows have upper limits only, and come with the side, ±1, that they were."""
    region, (middle, reach) = support.region, box
    rows = (
        region.keyed_rows(part, keys).join(region.prior_rows(part)).at_scale(support.scales[part])
    )
    sides = np.repeat([1.0, -1.0], [np.isfinite(limit).sum() for limit in (rows.upper, rows.lower)])
    rows = rows.one_sided()
    near = rows.G @ middle + np.abs(rows.G) @ reach >= rows.upper - _TOUCHING
    kept = np.flatnonzero((near | rows.fixed) & rows.G.any(axis=1))
    kept = kept[support.of_z(part, rows.G[kept]).values >= rows.upper[kept] - _TOUCHING]
    kept = kept[np.sort(np.unique(np.c_[rows.G, rows.upper][kept], axis=0, return_index=True)[1])]
    yield rows.take(kept), sides[kept]
    kept = kept[_needed(rows.take(kept))]
    yield rows.take(kept), sides[kept]


def _facets(support: Support, part: int) -> tuple[Rows, Array]:
    box = support.box(part)
    keys = support.region.touching(part, *box, support.scales[part])
    return list(narrowings(support, part, box, keys))[-1]


def _needed(rows: Rows) -> Array:
    """Among rows that all touch the set, drops in turn each one that the rest imply."""
    needed, start = np.ones(len(rows.G), dtype=bool), np.zeros(rows.G.shape[1])
    for index, row in enumerate(rows.G):
        upper = rows.upper.copy()
        upper[index] += 1e-3
        program = LinearProgram(rows.G[needed], rows.lower[needed], upper[needed])
        best = program.maximise(row / norms(row), start)
        needed[index] = best is None or row @ best.x > rows.upper[index] + _TOUCHING
    return needed


def _in_users_units(
    region: Region, part: int, keys: Array, sides: Array, scale: float
) -> tuple[Array, Array]:
    """Made from the user's numbers again, rather than by undoing the whitening."""
    outputs, fixed = region.outputs(part), keys < 0
    data, noise, samples = region.data, region.noise, keys[~fixed] // region.facets
    X, Y, half = data.X[:, samples], data.Y[:, samples][outputs], noise.half_width[outputs]
    normals = region.normals(keys[~fixed]) * sides[~fixed, None] / half
    units = nonzero_or_one(np.abs(normals).max(axis=1, initial=0.0))
    normals /= units[:, None]
    margins = allowance(region.allowance_rate, region.magnitude[outputs], X, Y)
    if data.widening is not None:
        margins += data.widening[:, samples][outputs]
    G = -(normals[:, :, None] * X.T[:, None, :]).reshape(len(samples), len(outputs) * len(X))
    g = scale / units + (np.abs(normals) * margins.T - normals * (Y.T - noise.centre[outputs])).sum(
        1
    )
    if region.prior is None:
        return G, g
    entries, side = -1 - keys[fixed], sides[fixed]
    lower, upper = (
        limit[outputs].ravel()[entries] for limit in (region.prior.lower, region.prior.upper)
    )
    own = np.eye(G.shape[1])[entries] * side[:, None]
    return np.concatenate([G, own]), np.concatenate([g, np.where(side > 0, upper, -lower)])


def _corners(rows: Rows, inside: Array, region: Region) -> Array:
    from scipy.spatial import HalfspaceIntersection, KDTree, QhullError

    if not len(inside):
        return inside[None]
    solid = Solid.around(inside, region, rows)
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
    pairs = KDTree(corners).query_pairs(_SAME_VERTEX / region.typical_length, output_type="ndarray")
    return np.delete(corners, pairs[:, 1], axis=0)
