"""Measures a polytope H w <= h, whatever its units, or says why it is not a solid body."""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms
from setmember.geometry.centre import analytic_centre, linear_barrier
from setmember.geometry.programs import LinearProgram, nearest_point

# Beyond this condition number, a vertex's weights lose more digits than W's padding covers.
_WORST_VERTEX = 1e3


class NotABody(ValueError):
    """The message is "empty", "unbounded" or "flat"."""


class Body(NamedTuple):
    """The polytope as centre + axes @ u with facets @ u <= 1; it holds the unit ball of u."""

    centre: Array
    axes: Array
    facets: Array

    def reach(self, directions: Array) -> Array:
        """The largest c @ (w − centre) for each row c."""
        rounded = directions @ self.axes
        lengths = norms(rounded)
        count, size = self.facets.shape
        program = LinearProgram(self.facets, np.full(count, -np.inf), np.ones(count))
        result = np.zeros(len(rounded))
        todo = np.flatnonzero(lengths)
        while len(todo):
            index, todo = todo[0], todo[1:]
            best = program.maximise(rounded[index] / lengths[index], np.zeros(size))
            if best is None:
                raise NotABody("unbounded")
            result[index] = lengths[index] * best.multipliers.sum()
            # A vertex serves every direction that its facets add up to with positive weights.
            touched = self.facets[best.multipliers > 0]
            if len(todo) > size == len(touched) and np.linalg.cond(touched) < _WORST_VERTEX:
                weights = rounded[todo] @ np.linalg.inv(touched)
                served = (weights >= 0).all(axis=1)
                result[todo[served]], todo = weights[served].sum(axis=1), todo[~served]
        return result


def measure(H: Array, h: Array) -> Body:
    used = H.any(axis=1)
    if (h[~used] < 0).any():
        raise NotABody("empty")
    H, h = H[used], h[used]
    if not len(H):
        raise NotABody("unbounded")
    units = _column_units(H)
    lengths = norms(H / units)
    G, limit = H / units / lengths[:, None], h / lengths
    inside = _interior_point(G, limit)
    if _has_ray(G):
        raise NotABody("unbounded")
    shift, axes = analytic_centre(linear_barrier(G, limit - G @ inside), np.zeros(len(inside)))
    centre = inside + shift
    return Body(centre / units, axes / units[:, None], G @ axes / (limit - G @ centre)[:, None])


def _column_units(H: Array) -> Array:
    """Column scales of the best fit of log|H| by a row term plus a column term."""
    present = (H != 0).astype(float)
    logs = np.log(nonzero_or_one(np.abs(H)))
    share = present / present.sum(axis=1, keepdims=True)
    normal = np.diag(present.sum(axis=0)) - present.T @ share
    target = logs.sum(axis=0) - share.T @ logs.sum(axis=1)
    units: Array = np.exp(np.linalg.lstsq(normal, target, rcond=1e-12)[0])
    return units


def _has_ray(G: Array) -> bool:
    count, size = G.shape
    for axis in np.vstack([np.eye(size), -np.eye(size)]):
        ray = nearest_point(axis, G, np.full(count, -np.inf), np.zeros(count))
        if ray is not None and ray @ ray > 1e-18:
            return True
    return False


def _interior_point(G: Array, limit: Array) -> Array:
    """The centre of a large inscribed ball, found at finer and finer scales."""
    count, size = G.shape
    point = np.zeros(size)
    if (limit > 1e-6 * np.abs(limit).max()).all():
        return point
    lifted = np.vstack([np.column_stack([G, np.ones(count)]), np.eye(size + 1)[-1]])
    scale = float(np.abs(limit).max()) or 1.0
    for _ in range(8):
        upper = np.append((limit - G @ point) / scale, 1.0)
        program = LinearProgram(lifted, np.full(count + 1, -np.inf), upper)
        best = program.maximise(lifted[-1], np.zeros(size + 1))
        if best is None:
            break
        point = point + scale * best.x[:-1]
        rounding = 1e-14 * (np.abs(limit) + np.abs(G) @ np.abs(point))
        if best.x[-1] > 1e-9 and (limit - G @ point > rounding).all():
            return point
        if best.x[-1] < -1e-9 and scale * best.x[-1] < -(best.multipliers[:-1] @ rounding):
            raise NotABody("empty")
        scale *= 1e-6
    raise NotABody("flat")
