"""Least squares again and again under the same constraints, as an online estimator needs it."""

import numpy as np

from setmember.arrays import Array
from setmember.engine.blocks.block import Quadratic
from setmember.engine.points.least_squares import least_squares, sessions_near
from setmember.engine.points.retries import verified_point
from setmember.engine.prepared import Prepared
from setmember.engine.prepared_mode import PreparedMode
from setmember.engine.solving.session import Session
from setmember.engine.solving.solver import CORE_SOLVER

# Samples for each unknown to start from. The loss of a few stored samples pulls further afield.
_WITH_FACTOR, _WITHOUT_FACTOR = 4, 16


class RunningFit:
    """It keeps its working sets from one call to the next."""

    def __init__(self, prepared: PreparedMode) -> None:
        self._prepared = prepared
        self._sessions: list[Session] | None = None

    def minimiser(self, factor: tuple[Array, Array] | None, near: Array | None) -> Array:
        """The verified member with the least loss, or InconsistentData.

        Args:
            factor: R and C of the loss ‖C − RΘ'‖²; None for the loss of the samples themselves.
            near: A Θ that is close to the answer, if one is known.
        """
        losses = factor and _factored_losses(self._prepared, *factor)

        def find(variant: Prepared) -> Array:
            if variant.variant.scales is not None:
                return least_squares(variant, CORE_SOLVER, losses)
            if near is not None and not self._sessions:
                per_unknown = _WITH_FACTOR if losses else _WITHOUT_FACTOR
                self._sessions = sessions_near(variant, CORE_SOLVER, near, per_unknown)
            return least_squares(variant, CORE_SOLVER, losses, self._sessions)

        return verified_point(self._prepared, 0, find, "The online estimator")


def _factored_losses(prepared: PreparedMode, R: Array, C: Array) -> list[Quadratic] | None:
    """‖C − RΘ'‖² for each block; None where it cannot stand in for the samples' own loss, because
    they are weighted or have been shrunk."""
    if prepared.allowance.swamped or prepared.samples.X is not prepared.data.X:
        return None
    errors = (prepared.origin.dot(R.T) - C.T) / prepared.samples.half[:, None]
    by_row: list[Quadratic] = []
    size, basis = 0.0, None
    for j, frame in enumerate(prepared.frames):
        if frame.basis is not basis:
            basis = frame.basis
            seen = R.dot(basis)
            size = size or float(np.vdot(seen, seen)) / (basis.shape[1] or 1)
            scaled = seen / (size or 1.0)
            hessian, gradients = scaled.T.dot(seen), errors.dot(scaled)
        by_row.append((hessian, gradients[j]))
    if prepared.noise.independent_outputs and prepared.prior is None:
        return by_row
    rows, losses = iter(by_row), []
    for coordinates in (block.coordinates for block in prepared.blocks):
        P, q = np.eye(coordinates.unknowns), np.zeros(coordinates.unknowns)
        for span, (hessian, gradient) in zip(coordinates.spans, rows, strict=False):
            seen_part = slice(span.start, span.start + len(gradient))
            P[seen_part, seen_part], q[seen_part] = hessian, gradient
        losses.append((P, q))
    return losses
