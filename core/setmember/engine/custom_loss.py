"""(4) with the user's own convex loss, which may tie all the outputs together."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from setmember.arrays import Array
from setmember.backends.interface import QP
from setmember.engine.calls import Solver, without_distant_limits
from setmember.engine.curvature import follow_curvature
from setmember.engine.least_squares import rows_near_origin
from setmember.engine.region import Region
from setmember.engine.rows import Rows, Trial
from setmember.engine.working_set import Trials, Working, settle
from setmember.model.errors import BackendError

# In multiples of the size of Θ.
_FENCES = (4.0, 1e3)

Loss = Callable[[Any, Any], Any]
"""From expressions for the n×d residuals and for Θ, an expression to minimise."""


def minimise_loss(
    region: Region, solver: Solver, loss: Loss, widened: bool, scales: list[float] | None = None
) -> Array:
    """Where the loss is level along a free direction a solver drifts, so it is fenced in first."""
    region = region.with_all_axes()
    if not any(map(region.unknowns, region.parts)):
        return region.origin.copy()
    minimise = partial(_fenced, region, solver, loss, widened, scales or [1.0] * len(region.parts))
    if any(region.free(part).any() for part in region.parts):
        for fence in _FENCES:
            with suppress(BackendError):
                trials = minimise(fence)
                free = np.concatenate([trial.x[region.free(k)] for k, trial in trials.items()])
                if np.abs(free).max() < 0.9 * fence:
                    return region.assemble(trials)
    return region.assemble(minimise(np.inf))


def _fenced(
    region: Region, solver: Solver, loss: Loss, widened: bool, scales: list[float], fence: float
) -> Trials:
    from scipy.linalg import block_diag

    parts, shape = region.parts, region.origin.shape
    whole, seen = (block_diag(*(region.jacobian(k, only) for k in parts)) for only in (False, True))
    size = whole.shape[1]
    X = region.data.X.T
    at_origin = region.data.Y.T - X @ region.origin.T

    def cost(z: Any) -> Any:
        change, felt = ((jacobian @ z).reshape(shape, order="C") for jacobian in (whole, seen))
        return loss(at_origin - X @ felt.T, region.origin + change)

    def on_rows(rows: Rows) -> Array:
        qp = QP(np.zeros((size, size)), np.zeros(size), *rows[:3], solver.tolerance, solver.options)
        return solver.array(solver.call(solver.backend.solve_loss, qp, cost), (size,), "x")

    working = rows_near_origin(region, widened)
    working = {part: rows.join(region.radius_rows(part, fence)) for part, rows in working.items()}

    def step(rows: Rows, bend: Array | None, anchor: Array | None) -> Trial:
        return Trial(without_distant_limits(rows.at_scale(scales[0]), on_rows), scales[0])

    def solve(_: Working) -> Trials:
        if len(parts) == 1:
            return {0: follow_curvature(region, working[0], step, widened, accuracy=0.0)}
        each = [working[part].at_scale(scales[part]) for part in parts]
        limits = Rows.join(*(rows._replace(G=rows.G[:, :0]) for rows in each))
        z = without_distant_limits(limits._replace(G=block_diag(*(r.G for r in each))), on_rows)
        pieces = np.split(z, np.cumsum([region.unknowns(part) for part in parts])[:-1])
        return {part: Trial(pieces[part], scales[part]) for part in parts}

    return settle(region, working, solve, widened)
