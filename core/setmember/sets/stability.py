"""Proves that every member is stable, or that every member is unstable.

The set is enclosed in a box A = A₀ + E Δ U', |Δ| <= b, along orthonormal axes U. An eigenvalue
moves continuously with Δ, so if none can touch a closed curve, every member has as many inside
it as A₀ has. The curve is covered by discs, each cleared as a whole; docs/model.md has the proof.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from setmember.arrays import Array, nonzero_or_one
from setmember.model.layout import Layout
from setmember.sets.theta_set import ThetaSet

Verdict = Literal["stable", "unstable", "undecided"]

_FIRST_ARCS = 16
_MOST_HALVINGS = 30
_MOST_ENTRIES = 1 << 22


class _Box(NamedTuple):
    """All in the coordinates of U."""

    centre: Array
    """U'A₀U"""
    entry: Array
    """U'E, where E puts the uncertain rows into the companion matrix."""
    reach: Array


def stability(members: ThetaSet, layout: Layout, output_units: Array) -> Verdict:
    """States are measured in `output_units`, so that the verdict does not depend on the user's."""
    units = np.resize(output_units, layout.order)
    for axes in _axes(members, layout, units):
        box = _enclose(members, layout, units, axes)
        if box is None:
            continue
        eigenvalues = np.linalg.eigvals(box.centre)
        if np.abs(eigenvalues).max() < 1:
            if _is_clear(box, 0, 1.0):
                return "stable"
        elif any(_is_clear(box, *circle) for circle in _circles_proving_growth(eigenvalues)):
            return "unstable"
    return "undecided"


def _axes(members: ThetaSet, layout: Layout, units: Array) -> Iterator[Array]:
    """The directions that the data pin best and worst; then the entries themselves."""
    rows = range(layout.outputs)
    spread = np.hstack([members.row_axes(j)[: layout.order] / units[j] for j in rows])
    spread *= units[:, None]
    if spread.size and np.isfinite(spread).all():
        square = np.linalg.qr(spread.T / (np.abs(spread).max() or 1.0), mode="r")
        yield np.linalg.svd(square)[2].T
    yield np.eye(layout.order)


def _enclose(members: ThetaSet, layout: Layout, units: Array, axes: Array) -> _Box | None:
    order = layout.order
    limits = np.empty((layout.outputs, 2 * order))
    for j in range(layout.outputs):
        directions = np.zeros((order, layout.regressors))
        directions[:, :order] = axes.T * (units / units[j])
        limits[j] = members.row_support(j, np.vstack([directions, -directions]))
    if not np.isfinite(limits).all():
        return None
    above, below = limits[:, :order], limits[:, order:]
    centre = layout.state_matrix((above - below) / 2 @ axes.T)
    return _Box(axes.T @ centre @ axes, axes[: layout.outputs].T, (above + below) / 2)


def _circles_proving_growth(eigenvalues: Array) -> Iterator[tuple[complex, float]]:
    """Circles that have an eigenvalue on a side of them that lies outside the unit disc."""
    sizes = np.unique(np.append(np.abs(eigenvalues).clip(1.0), 1.0))
    if len(sizes) > 1:
        yield 0, 1.0
    for inner, outer in list(pairwise(sizes))[-4:]:
        yield 0, float(inner + outer) / 2
    upper_half = eigenvalues[(eigenvalues.imag >= 0) & (np.abs(eigenvalues) > 1)]
    for eigenvalue in sorted(upper_half, key=abs, reverse=True)[:8]:
        for share in (0.99, 0.5, 0.2, 0.05, 1e-2, 1e-3):
            yield eigenvalue, share * (abs(eigenvalue) - 1)


def _is_clear(box: _Box, centre: complex, radius: float) -> bool:
    """Whether no member has an eigenvalue on the circle."""
    order = len(box.centre)
    half_angle = np.pi / _FIRST_ARCS
    angles = 2 * half_angle * np.arange(_FIRST_ARCS)
    for _ in range(_MOST_HALVINGS):
        points = centre + radius * np.exp(1j * angles)
        try:
            resolvents = np.linalg.inv(points[:, None, None] * np.eye(order) - box.centre)
        except np.linalg.LinAlgError:
            return False
        # The computed resolvent is exact for a matrix this near, in every entry.
        rounding = 1e-14 * order * (np.abs(box.centre).max() + abs(centre) + radius)
        sizes = np.abs(resolvents)
        gains = np.abs(resolvents @ box.entry) @ box.reach
        gains += sizes.sum(axis=2, keepdims=True) * (rounding + 1e-14 * box.reach.sum(axis=0))
        if not _contracts(gains).all():
            return False
        angles = angles[~_contracts(gains + radius * half_angle * sizes)]
        if not len(angles):
            return True
        if len(angles) * order * order > _MOST_ENTRIES:
            return False
        half_angle /= 2
        angles = np.concatenate([angles - half_angle, angles + half_angle])
    return False


def _contracts(gains: Array) -> Array:
    """For nonnegative N, a positive v with N v < v proves a spectral radius below one."""
    order = gains.shape[-1]
    try:
        v = np.linalg.solve(np.eye(order) - gains, np.ones((order, 1)))
    except np.linalg.LinAlgError:
        return np.zeros(len(gains), dtype=bool)
    ratios = (gains @ np.abs(v)) / nonzero_or_one(np.abs(v))
    flags: Array = ((v > 0) & (ratios < 1 - 1e-13)).all(axis=(1, 2))
    return flags
