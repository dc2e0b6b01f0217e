"""Discs that hold every member's frequency response.

At a point z, the response g solves D·g = N, where D and N are affine in Θ.

Take any g₀ and any R near D⁻¹. A member's response is g₀ + R·e, where e = ρ + M·e, with the
residual ρ = Θ φ(g₀) − z·g₀ and M = I − D·R. Both are affine in Θ, and M is small. So if
|M| <= Q, where Q contracts, g − g₀ is R·ρ, which `support` bounds, plus at most |R|·Q(I − Q)⁻¹|ρ|.
"""

import numpy as np

from setmember.arrays import Array
from setmember.sets.dynamics.plants import ROUNDING, AxesBox, Plants, contracts, inverses
from setmember.sets.dynamics.transfer import Transfer, central_model, in_users_units, rounding

# A complex quantity is enclosed in an octagon, whose corners add at most 8%.
_SIDES = 8
_NORMALS = np.exp(2j * np.pi * np.arange(_SIDES) / _SIDES)
# Below this loop gain, the box's bound on M adds too little to be worth more linear programs.
_SMALL_LOOP_GAIN = 0.05
# The memory that the directions of one batch of frequencies may take, in entries.
_MOST_ENTRIES = 1 << 22


def frequency_response(plants: Plants, omega: Array) -> tuple[Array, Array]:
    """The centres and radii, each len(omega)×d×inputs; a radius is inf where none is proved."""
    outputs, inputs = plants.outputs, plants.layout.inputs
    centre = np.zeros((len(omega), outputs, inputs), dtype=complex)
    radius = np.full(centre.shape, np.inf)
    if (box := plants.state_box) is None or not inputs:
        return centre, radius
    theta = central_model(plants)
    batch = _MOST_ENTRIES // (_SIDES * outputs**2 * max(outputs, inputs) * plants.columns) + 1
    for start in range(0, len(omega), batch):
        part = slice(start, start + batch)
        centre[part], radius[part] = _discs(plants, box, theta, np.exp(1j * omega[part]))
    return in_users_units(plants, centre), in_users_units(plants, radius)


def _discs(plants: Plants, box: AxesBox, theta: Array, z: Array) -> tuple[Array, Array]:
    transfer = Transfer(plants.layout, z)
    anchor = transfer.guess(theta)
    R = inverses(transfer.denominator(box.centre))
    R = np.where(np.isfinite(R), R, 0)
    loop, amplification = _loop(plants, box, z, R)

    regressors = transfer.regressors(anchor)
    sides = _octagons(plants, regressors, transfer.z * anchor)
    unbounded = np.isinf(sides).any(axis=3).sum(axis=1, keepdims=True) > 0
    corners = _corners(np.where(np.isinf(sides), 0, sides))
    error = rounding(theta, regressors, anchor)
    if plants.independent_rows:
        # The octagon of a sum of independent terms is the sum of theirs.
        turned = np.einsum("s,wir,wrjc->wijsrc", _NORMALS.conj(), R, corners).real
        sides = turned.max(axis=-1).sum(axis=-1)
    else:
        directions = np.einsum("s,wir,wcj->wijsrc", _NORMALS.conj(), R, regressors).real
        sides = plants.support(directions) - _sides(transfer.z * R @ anchor)
    shift, radius = _enclosing_disc(_corners(sides))
    residual = np.abs(corners).max(axis=-1) + error
    radius += np.abs(R) @ (error + loop @ amplification @ residual)
    radius += ROUNDING * (radius + np.abs(anchor))
    proved = np.isfinite(radius) & ~unbounded
    return anchor + np.where(proved, shift, 0), np.where(proved, radius, np.inf)


def _loop(plants: Plants, box: AxesBox, z: Array, R: Array) -> tuple[Array, Array]:
    """Bounds on |M| and on |(I − M)⁻¹|; the latter is NaN where a member may have a pole."""
    transfer, identity = Transfer(plants.layout, z), np.eye(plants.outputs)
    lagged = transfer.lagged(R)
    error = rounding(box.centre, lagged, R)
    loop = np.abs(identity - transfer.denominator(box.centre) @ R)
    loop += box.reach @ np.abs(box.axes.T @ lagged) + error
    diagonal = 1 - np.diagonal(loop, axis1=1, axis2=2)
    if (large := ~contracts(loop / _SMALL_LOOP_GAIN)).any():
        sides = _octagons(plants, lagged[large], (transfer.z * R - identity)[large])
        sides += error[large][..., None]
        loop[large] = np.fmin(loop[large], np.abs(_corners(sides)).max(axis=-1))
        # |1 − Mᵢᵢ| is at least the distance from 1 to any side that has it outside.
        distances = (_NORMALS.real - np.einsum("wiis->wis", sides)).max(axis=-1)
        diagonal[large] = np.fmax(diagonal[large], distances)
    diagonal = np.where(diagonal > 0, diagonal, np.nan)
    couplings = loop * (1 - identity) / diagonal[:, :, None]
    amplification = np.abs(inverses(identity - couplings)) / diagonal[:, None, :]
    amplification[~contracts(couplings)] = np.nan
    return loop, amplification


def _octagons(plants: Plants, vectors: Array, constant: Array) -> Array:
    """How far out each side lies, of the octagon round each entry of Θ @ vectors − constant."""
    directions = np.einsum("s,wcj->jswc", _NORMALS.conj(), vectors).real
    return np.asarray(plants.row_support(directions).transpose(2, 3, 0, 1) - _sides(constant))


def _sides(points: Array) -> Array:
    return np.asarray((points[..., None] * _NORMALS.conj()).real)


def _corners(sides: Array) -> Array:
    """Where each side meets the next."""
    angle = 2 * np.pi / _SIDES
    along = (np.roll(sides, -1, axis=-1) - sides * np.cos(angle)) / np.sin(angle)
    return np.asarray(_NORMALS * (sides + 1j * along))


def _enclosing_disc(corners: Array) -> tuple[Array, Array]:
    """Nearly the least disc: its centre takes ever shorter steps towards the farthest corner."""
    centre = corners.mean(axis=-1, keepdims=True)
    for share in 1 / np.arange(8, 40):
        farthest = np.abs(corners - centre).argmax(axis=-1, keepdims=True)
        centre += share * (np.take_along_axis(corners, farthest, axis=-1) - centre)
    return centre[..., 0], np.abs(corners - centre).max(axis=-1)
