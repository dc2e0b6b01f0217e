"""Free directions that the last digits of the stored data do see.

Columns such as u and 1.1·u in float32 are dependent, yet a huge Θ could use their rounding to fit
in another way. An estimate stays off such a *faint* direction, but the set must include it.
"""

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms
from setmember.engine.coordinates.frames import Frame
from setmember.engine.coordinates.magnitude import Output
from setmember.engine.rounding import rounding_rate
from setmember.geometry.programs import nearest_point

# A limit of the prior is near if covering it adds at most this many half-widths to the allowance.
_NEAR_LIMIT = 0.01
# A ray's projection has length near one, and that of a closed cone is zero.
_SHORTEST_RAY = 1e-9


def with_faint_part(
    frame: Frame, output: Output, origin: Array, magnitude: Array, weights: Array | float
) -> tuple[Frame, Array]:
    """The frame with its faint axes, or else an M that covers what the prior leaves of them."""
    weighted = output.X * weights
    faint = _faint_axes(weighted, frame.basis, frame.null)
    if not faint.size:
        return frame, magnitude
    involved = frame.null.any(axis=1)
    if output.prior is not None:
        sizes = np.abs([output.prior.lower, output.prior.upper])
        effects = output.rate * sizes * np.abs(weighted).max(axis=1)
        near = involved & ((effects <= _NEAR_LIMIT * output.half) | (sizes <= magnitude))
        if not _leaves_a_ray(frame.null, *near):
            return frame, np.maximum(magnitude, np.where(near, sizes, 0.0).max(axis=0))
    # The origin is not least squares along these axes, so members can be that much further off.
    residuals = (output.y - output.centre - origin @ output.X) * weights
    further = float(norms(faint.T @ weighted @ residuals)) / output.half
    return frame._replace(faint=faint, radius=frame.radius + further), magnitude


def _faint_axes(X: Array, basis: Array, null: Array) -> Array:
    """The combinations of `null` that X sees by more than double precision's rounding, whitened
    as `basis` is and orthogonal to it."""
    Q = basis.T @ X
    errors = rounding_rate(len(X)) * nonzero_or_one(norms(np.abs(null.T) @ np.abs(X)))
    axes = null / errors
    for _ in range(2):
        axes = axes - basis @ (Q @ (X.T @ axes))
    _, sizes, combinations = np.linalg.svd(X.T @ axes, full_matrices=False)
    seen = sizes > len(null.T) ** 0.5
    faint: Array = axes @ combinations[seen].T / sizes[seen]
    return faint


def _leaves_a_ray(null: Array, has_lower: Array, has_upper: Array) -> bool:
    """Whether Θ can go for ever along some free direction, past no limit of the flagged entries."""
    limited = has_lower | has_upper
    if not limited.any():
        return True
    G = null[limited] / norms(null[limited])[:, None]
    lower, upper = np.where(has_lower, 0.0, -np.inf), np.where(has_upper, 0.0, np.inf)
    for target in (*np.eye(len(null.T)), *-np.eye(len(null.T))):
        ray = nearest_point(target, G, lower[limited], upper[limited])
        if ray is None or norms(ray) > _SHORTEST_RAY:
            return True
    return False
