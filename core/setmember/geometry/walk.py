"""Uniform points in a convex body."""

from collections.abc import Callable

import numpy as np

from setmember.arrays import Array
from setmember.geometry.polytope import Body

_BATCH = 8192


def uniform_points(body: Body, count: int, rng: "np.random.Generator") -> Array:
    """Points u of `body`: by rejection where that is quick, else by a long random walk."""
    size = len(body.centre)
    inverse = np.linalg.inv(body.axes)
    lower, upper = -body.reach(-inverse), body.reach(inverse)
    found = [np.empty((0, size))]
    missing = count
    while missing > 0:
        points = rng.uniform(lower, upper, (_BATCH, size))
        points = points[(points @ body.facets.T).max(axis=1) <= 1]
        if len(points) < _BATCH / 500:
            points = np.zeros((min(missing, _BATCH), size))
            walk = Walk(body.facets, np.ones(len(body.facets)), points)
            for _ in range(20 + 2 * size):
                walk.sweep(rng)
        found.append(points)
        missing -= len(points)
    return np.concatenate(found)[:count]


class Walk:
    """Chains of coordinate hit-and-run in G x <= limit; it moves the rows of `points` in place.

    `narrow(points, axis)` gives further limits on a step, for a body that is also curved.
    """

    def __init__(
        self,
        G: Array,
        limit: Array,
        points: Array,
        narrow: Callable[[Array, int], tuple[Array, Array]] | None = None,
    ) -> None:
        self._G, self._limit, self.points, self._narrow = G, limit, points, narrow

    def sweep(self, rng: "np.random.Generator") -> Array:
        """Moves along each axis in turn. Returns the chords' midpoints, which have the points'
        mean and less variance."""
        points = self.points
        slack = self._limit[:, None] - self._G @ points.T
        shares = rng.random(points.T.shape)
        middles = np.empty_like(points)
        work = np.empty_like(slack)
        for axis, column in enumerate(self._G.T[:, :, None]):
            np.maximum(slack, 1e-200, out=slack)
            rate = np.divide(column, slack, out=work)
            back, forth = 1 / rate.min(axis=0, initial=-1e-30), 1 / rate.max(axis=0, initial=1e-30)
            if self._narrow:
                least, most = self._narrow(points, axis)
                back, forth = np.maximum(back, least), np.minimum(forth, most)
            middles[:, axis] = points[:, axis] + (back + forth) / 2
            step = back + shares[axis] * (forth - back)
            points[:, axis] += step
            slack -= np.multiply(column, step, out=work)
        return middles
