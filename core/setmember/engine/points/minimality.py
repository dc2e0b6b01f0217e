"""Checks that a backend's member is the minimiser that it promised, against the core's own."""

import numpy as np

from setmember.arrays import Array
from setmember.engine.points.least_squares import least_squares
from setmember.engine.points.retries import verified_point
from setmember.engine.prepared import Prepared
from setmember.engine.solving.solver import CORE_SOLVER
from setmember.model.errors import Label, WrongAnswer

# A loss that is right to the tolerance fixes the residuals only to about its square root.
_ROOTS_OF_TOLERANCE = 10.0
# Two minimisers may differ by this many allowances, as one may have needed the widened W.
_ALLOWANCES = 10.0


def require_minimiser(prepared: Prepared, label: Label, theta: Array, source: str) -> None:
    """Raises WrongAnswer unless `theta` has the residuals of the least-squares member.

    Those are unique even where Θ is not. `source` says who is to blame.
    """
    least = verified_point(
        prepared, label, lambda each: least_squares(each, CORE_SOLVER), "The core's own solver"
    )
    gaps = np.abs(prepared.residuals(theta) - prepared.residuals(least))
    if prepared.allowance.verifying:
        margins = prepared.margins().reshape(-1, gaps.shape[1]).max(axis=0)
        gaps = np.maximum(gaps - _ALLOWANCES * margins, 0.0) / (1 + margins)
    if len(prepared.blocks) < len(gaps) == len(half := prepared.noise.half_width):
        # Outputs that are solved together share one loss, which hardly feels the narrow ones.
        gaps *= half[:, None] / half.max()
    distance = float(np.sqrt(np.square(gaps).mean(axis=1)).max())
    if not distance <= _ROOTS_OF_TOLERANCE * prepared.tolerance**0.5:
        raise WrongAnswer(
            f"{source} returned a member of the set that is not the minimiser: its residuals are "
            f"off by {distance:.3g} half-widths of W. Try another backend, or presolve=True; a "
            'backend that promises only a member has objective="feasibility".'
        )
