"""A polytope with few corners round any body whose support function is known."""

from functools import cache
from itertools import combinations

import numpy as np

from setmember.arrays import Array

MOST_DIMENSIONS = 4
"""Every choice of planes is tried, and in five dimensions there are two million."""
# Far above the rounding of a corner, so that none is lost.
_PADDING = 1e-7


@cache
def hull_directions(size: int) -> Array:
    """Both ways along each axis and along the diagonals of each two."""
    axes = np.eye(size)
    diagonals = [a + sign * b for a, b in combinations(axes, 2) for sign in (1, -1)]
    one_way = np.array([*axes, *diagonals])
    return np.vstack([one_way, -one_way])


def hull_corners(limits: Array, size: int) -> Array:
    """Points whose convex hull holds {t : hull_directions(size) @ t <= limits}."""
    planes, inverses = _meetings(size)
    padding = _PADDING * np.abs(limits).max()
    limits = limits + padding
    points = np.einsum("kij,kj->ki", inverses, limits[planes])
    inside = (points @ hull_directions(size).T <= limits + padding).all(axis=1)
    corners: Array = np.unique(points[inside], axis=0)
    return corners


@cache
def _meetings(size: int) -> tuple[Array, Array]:
    """Each choice of planes that meet in one point, and the inverse of their normals."""
    directions = hull_directions(size)
    planes = np.array(list(combinations(range(len(directions)), size)))
    # The determinants are whole numbers.
    planes = planes[np.abs(np.linalg.det(directions[planes])) > 0.5]
    return planes, np.linalg.inv(directions[planes])
