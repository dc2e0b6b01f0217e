"""The member of the set that is nearest to a given Θ, as a loss for the QP backends."""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.engine.points.least_squares import least_squares
from setmember.engine.prepared import Prepared
from setmember.engine.solving.backend_solver import BackendSolver

# No direction counts less than this share of the weightiest, which every solver can resolve.
_LIGHTEST = 1e-2


class Distance(NamedTuple):
    """The loss ‖root @ (θ − centre)‖², for a Θ that is one row θ."""

    root: Array
    centre: Array


def nearest_member(prepared: Prepared, solver: BackendSolver, loss: Distance) -> Array:
    """As `least_squares`, with this loss in its place."""
    root = loss.root @ prepared.blocks[0].coordinates.jacobian()
    if not root.size or not root.any():
        return least_squares(prepared, solver)
    left, weights, axes = np.linalg.svd(root)
    # Along lighter directions the set is far thinner than the centre is accurate: aim inside it.
    seen = np.flatnonzero(weights > _LIGHTEST * weights[0])
    target, scaled = np.zeros(len(axes)), np.full(len(axes), _LIGHTEST)
    target[seen] = left.T[seen] @ (loss.root @ (loss.centre - prepared.origin[0])) / weights[seen]
    scaled[seen] = weights[seen] / weights[0]
    # No member is further out than this, and a distant target costs a solver its digits.
    reach = 2 * prepared.count**0.5
    hessian, pull = (axes.T * scaled**2) @ axes, axes.T @ (scaled**2 * target.clip(-reach, reach))
    return least_squares(prepared, solver, [((hessian + hessian.T) / 2, -pull)])
