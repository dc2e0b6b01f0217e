"""A prior on entries that the data leave free.

The loss cannot see those directions, so a solver is not shown them. It gets only what the prior
implies for the others, one cut at a time, and the core then picks the Θ of least norm.
"""

from collections.abc import Callable

import numpy as np

from setmember.arrays import EPSILON, Array, nonzero_or_one, norms
from setmember.engine.blocks.coordinates import Coordinates
from setmember.engine.constraints import Constraints, fixed_constraints
from setmember.engine.coordinates.rank import inverse_triangle
from setmember.engine.tolerances import BROKEN
from setmember.geometry.programs import LinearProgram, nearest_point
from setmember.model.errors import BackendError

_MOST_CUTS = 2000
# In half-widths: less room than this is rounding.
_SLIVER = 1e-12
# A gap has closed once this share of it is left.
_CLOSED = 1e-9
# The prior often leaves a sliver between nearly opposite limits, which the solver may miss unless
# they are eased by one of these shares.
_EASINGS = (1e-13, 1e-10, 1e-7)


def minimise_within_prior(
    coordinates: Coordinates, constraints: Constraints, minimise: Callable[[Constraints], Array]
) -> Array:
    """The z that `minimise` finds, with the free coordinates that give the Θ of least norm."""
    free = coordinates.free
    mixed = constraints.G[:, free].any(axis=1)
    limits, constraints = constraints.take(mixed).one_sided(), constraints.take(~mixed)
    owns = [span.start + np.flatnonzero(free[span]) for span in coordinates.spans]
    by_output = [limits.take(limits.G[:, own].any(axis=1)) for own in owns]
    z = None
    for _ in range(_MOST_CUTS):
        last, z = z, np.where(free, 0.0, minimise(constraints))
        cuts = []
        for own, prior in zip(owns, by_output, strict=True):
            z[own], cut = _make_room(prior, own, z, coordinates.typical_length)
            cuts += [] if cut is None else [cut]
        # A solver that ignores a cut will ignore it again, and verification has the last word.
        if not cuts or (last is not None and np.abs(z - last)[~free].max(initial=0.0) < _SLIVER):
            break
        constraints = constraints.join(*cuts)
    else:
        raise BackendError(
            "The prior's limits on the entries that the data leave free never settled."
        )
    jacobians = np.split(coordinates.jacobian(), len(owns))
    for own, prior, jacobian, theta in zip(
        owns, by_output, jacobians, coordinates.theta(z), strict=True
    ):
        if len(own) and theta.any():
            room = np.maximum(prior.upper - prior.G @ z, 0.0)
            z[own] += _least_norm_step(theta, jacobian[:, own], prior.G[:, own], room)
    return z


def _make_room(
    prior: Constraints, own: Array, z: Array, length: float
) -> tuple[Array, Constraints | None]:
    """Free coordinates that satisfy the prior at z, or else a cut that z breaks."""
    v = np.zeros(len(own))
    if not len(prior.G):
        return v, None
    G = prior.G[:, own]
    units = nonzero_or_one(norms(G, axis=0))
    lengths = norms(G / units)
    lifted = np.column_stack([G / units / lengths[:, None], -np.ones(len(G))])
    lifted = np.vstack([lifted, -np.eye(len(own) + 1)[-1]])
    for _ in range(3):
        room = (prior.upper - prior.G @ z - G @ v) / lengths
        gap = -room.min()
        if gap <= 0:
            break
        program = LinearProgram(lifted, np.full(len(lifted), -np.inf), np.append(room / gap, 0.0))
        best = program.maximise(lifted[-1], -lifted[-1])
        if best is None:
            raise BackendError("The prior's limits on the entries that the data leave free failed.")
        v = v + gap * best.x[:-1] / units
        if best.x[-1] > _CLOSED:
            weights = best.multipliers[:-1] / lengths
            normal = weights @ prior.G
            normal[own] = 0.0
            scale = (float(norms(normal)) or 1.0) / length
            cut = fixed_constraints(
                normal[None] / scale, np.array([-np.inf]), np.array([weights @ prior.upper / scale])
            )
            close = BROKEN + 50 * EPSILON * np.abs(cut.G[0]) @ np.abs(z)
            return v, cut if cut.excess(z)[0] > close else None
    return v, None


def _least_norm_step(theta: Array, directions: Array, G: Array, room: Array) -> Array:
    """The v with G v <= room that makes theta + directions @ v smallest, in the user's units."""
    nothing, units = np.full(len(G), -np.inf), norms(directions, axis=0)
    axes = inverse_triangle(np.linalg.qr(directions / units, mode="r")) / units[:, None]
    target = -theta @ (directions @ axes)
    size, lengths = float(norms(target)) or 1.0, norms(G @ axes)
    for extra in _EASINGS:
        limits = room / lengths / size + extra
        found = nearest_point(target / size, G @ axes / lengths[:, None], nothing, limits)
        if found is not None:
            break
    else:
        raise BackendError("The Θ of least norm within the prior could not be found.")
    # Errors that were small in the user's units need not be in those of z.
    step: Array = axes @ (size * found)
    for _ in range(4):
        values = G @ step
        gap = float((values - room).max(initial=0.0))
        if gap <= 2 * _SLIVER + 5 * EPSILON * np.abs(values).max(initial=0.0):
            break
        change = nearest_point(0 * step, G, nothing, (room - values + _SLIVER) / gap)
        if change is None:
            break
        step = step + gap * change
    return step
