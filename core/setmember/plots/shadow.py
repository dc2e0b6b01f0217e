"""The feasible set as seen on two entries of Θ."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from setmember.arrays import Array
from setmember.model.checks import shaped_array
from setmember.model.errors import InputError
from setmember.plots.canvas import DATA, SET, Entry, Picture, entry_name, literal, locate
from setmember.sets.feasible_set import FeasibleSet

_DIRECTIONS = (4, 32, 32, 256)
"""Each pass spreads its directions evenly around the outline that the one before found."""
_FLAT = 1e-11
"""An entry known to this share of its size is all rounding, so the bounding box must do."""


def plot_shadow(
    feasible: FeasibleSet, entry_a: Entry, entry_b: Entry, *, marks: dict[str, Any] | None = None
) -> Figure:
    """The values that two entries take together, drawn from outside by supporting lines.

    `marks` names matrices to show as points, as in {"estimate": mode.theta}.
    """
    if not isinstance(feasible, FeasibleSet):
        raise InputError(f"plot_shadow needs a mode's .set, not {type(feasible).__name__}.")
    a, b = locate(entry_a, feasible.layout), locate(entry_b, feasible.layout)
    if a == b:
        raise InputError("A shadow needs two different entries.")
    corners = _outline(feasible, a, b)
    figure = Picture(5.5, 5)
    axes = figure.subplots()
    axes.fill(*corners.T, facecolor=(SET, 0.4), edgecolor=SET)
    points = []
    for index, (name, matrix) in enumerate((marks or {}).items()):
        theta = shaped_array(matrix, f"The mark {name!r}", feasible.shape)
        points += axes.plot(theta[a], theta[b], "o*x+s^"[index % 6], color=DATA)
    if marks:
        axes.legend(points, [literal(str(name)) for name in marks])
    axes.set_xlabel(entry_name(a, feasible.layout))
    axes.set_ylabel(entry_name(b, feasible.layout))
    axes.locator_params(nbins=5)
    axes.set_title("Shadow of the feasible set")
    return figure


def _outline(feasible: FeasibleSet, a: tuple[int, int], b: tuple[int, int]) -> Array:
    """The corners of a polygon around the shadow, which may be very thin and far from zero."""
    centre, stretch = np.zeros(2), np.eye(2)
    for count in _DIRECTIONS:
        angles = 2 * np.pi * np.arange(count) / count
        normals = np.column_stack([np.cos(angles), np.sin(angles)]).round(15)
        directions = normals @ np.linalg.inv(stretch)
        C = np.zeros((count, *feasible.shape))
        C[:, a[0], a[1]], C[:, b[0], b[1]] = directions.T
        reach = feasible.support(C) - directions @ centre
        if not np.isfinite(reach).all():
            raise InputError(
                "The shadow is unbounded, as the data do not determine these entries; "
                "choose others, or add a prior."
            )
        # Each corner is where two neighbouring lines meet.
        lines = np.stack([normals, np.roll(normals, -1, axis=0)], axis=1)
        meetings = np.linalg.solve(lines, np.column_stack([reach, np.roll(reach, -1)])[..., None])
        corners: Array = centre + meetings[..., 0] @ stretch.T
        centre = corners.mean(axis=0)
        sizes = np.abs(corners - centre).max(axis=0)
        if (sizes <= _FLAT * np.abs(centre)).any():
            break
        _, spread, turn = np.linalg.svd((corners - centre) / sizes, full_matrices=False)
        stretch = sizes[:, None] * turn.T * np.maximum(spread / np.sqrt(count), 1e-6)
    return corners
