"""Proves that many points lie inside a convex hull, at a few microseconds each."""

import numpy as np

from setmember.arrays import Array

# Each point is stretched by this factor and chased from within the hull; the gain pays for the
# distance that is left. So points near the surface are never proved inside.
_STRETCH = 1.15
# Only this share of the gain is spent. The rest covers the rounding of the caller's numbers.
_SPENT = 0.9
_MOST_STEPS = 40
# Stepping past the nearest point damps the zigzag, and proves a third more points in 12 dimensions.
_OVERSHOOT = 1.5
# The error of one step in single precision, for each unit of a vector's 1-norm.
_STEP_ROUNDING = 1e-6
# So many points at a time keep their products with the corners in cache.
_BATCH = 128


def surely_inside(points: Array, corners: Array) -> Array:
    """Flags the points a for which a @ z < 1 wherever corners @ z <= 1 and |z| <= 1 entrywise.

    It takes Frank-Wolfe steps for all the points at once. If s·a = v + r with v in the hull of the
    corners and the origin, then a @ z <= (1 + ‖r‖₁) / s. An unflagged point may be inside too.
    """
    sizes = np.abs(points).sum(axis=1) * _STRETCH + np.abs(corners).sum(axis=1).max(initial=0.0)
    allowed = _SPENT * (_STRETCH - 1) - _MOST_STEPS * _STEP_ROUNDING * sizes
    corners = np.vstack([corners, np.zeros(points.shape[1])]).astype(np.float32)
    across, ones = corners.T.copy(), np.ones(points.shape[1], dtype=np.float32)
    inside, live = np.zeros(len(points), dtype=bool), np.flatnonzero(allowed > 0)
    targets = (_STRETCH * points[live]).astype(np.float32)
    left = targets.copy()
    for _ in range(_MOST_STEPS):
        if not len(live):
            break
        batches = (left[start : start + _BATCH] for start in range(0, len(left), _BATCH))
        best = np.concatenate([batch.dot(across).argmax(axis=1) for batch in batches])
        move = left - targets + corners.take(best, 0)
        gain = np.einsum("ij,ij->i", left, move)
        # No corner leads half-way to such a target, which lies well outside the hull.
        hopeless = 2 * gain <= np.einsum("ij,ij->i", left, left)
        share = _OVERSHOOT * gain / (np.einsum("ij,ij->i", move, move) + np.float32(1e-30))
        left -= share.clip(0, 1)[:, None] * move
        proved = np.abs(left).dot(ones) < allowed[live]
        inside[live[proved]] = True
        going = np.flatnonzero(~(proved | hopeless))
        live, left, targets = live[going], left.take(going, 0), targets.take(going, 0)
    return inside
