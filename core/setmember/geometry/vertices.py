"""Lists the vertices of lower <= G x <= upper at once, in few dimensions. Some may be missed."""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, norms

_FLAT = 1e-9
_FIRST_POINTS = 64
_BLOCK_ENTRIES = 1 << 16


class Vertices(NamedTuple):
    points: Array
    active: Array
    """The rows that meet at each point."""
    inverses: Array
    """Of G on those rows: a direction times it gives their multipliers."""

    def farthest(self, directions: Array) -> Array:
        """The index of the best point for each direction."""
        blocks = _blocks(directions, len(self.points))
        return np.concatenate([(block @ self.points.T).argmax(axis=1) for block in blocks])


def some_vertices(
    G: Array, lower: Array, upper: Array, inside: Array, most: int
) -> Vertices | None:
    """They are the faces of the polar polytope's hull. None if there are over `most`, or if
    the set is too thin around `inside`."""
    limits, both = np.concatenate([upper, lower]), np.vstack([G, G])
    slack = limits - both @ inside
    if not ((slack[: len(G)] > 0).all() and (slack[len(G) :] < 0).all()):
        return None
    faces = _hull_faces(both / slack[:, None], most)
    if faces is None:
        return None
    volumes = np.abs(np.linalg.det(both[faces])) / norms(both)[faces].prod(axis=1)
    faces = faces[(volumes > _FLAT) & np.isfinite(limits[faces]).all(axis=1)]
    inverses = np.linalg.inv(both[faces])
    points = np.einsum("kij,kj->ki", inverses, limits[faces])
    values = (block @ G.T for block in _blocks(points, len(G)))
    fit = np.concatenate([((v <= upper + 1e-11) & (v >= lower - 1e-11)).all(1) for v in values])
    return Vertices(points[fit], faces[fit] % len(G), inverses[fit]) if fit.any() else None


def _hull_faces(points: Array, most: int) -> Array | None:
    """Points on a curve, as periodic data give, have a face for every pair, and qhull cannot be
    stopped once it has started. So it gets twice as many at a time, while the faces stay few."""
    from scipy.spatial import ConvexHull, QhullError

    order = np.random.default_rng(0).permutation(np.flatnonzero(points.any(axis=1)))
    halvings = max(len(order) // _FIRST_POINTS, 1).bit_length() - 1
    outer = order[:0]
    for more in np.split(order, [len(order) >> k for k in range(halvings, 0, -1)]):
        chosen = np.append(outer, more)
        try:
            # Joggling spares it the merging of faces that tie, which can take minutes.
            hull = ConvexHull(points[chosen], qhull_options="QJ")
        except (QhullError, ValueError):
            return None
        if len(hull.simplices) > most:
            return None
        outer = chosen[hull.vertices]
    faces: Array = chosen[hull.simplices]
    return faces


def _blocks(rows: Array, width: int) -> list[Array]:
    """Small enough for their products with `width` columns to stay in cache."""
    return np.array_split(rows, 1 + len(rows) * width // _BLOCK_ENTRIES)
