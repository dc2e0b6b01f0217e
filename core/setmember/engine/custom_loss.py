"""(4) with the user's own convex loss, which may tie all the outputs together."""

from collections.abc import Callable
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

Loss = Callable[[Any, Any], Any]
"""From expressions for the n×d residuals and for Θ, an expression to minimise."""


def minimise_loss(
    region: Region, solver: Solver, loss: Loss, widened: bool, scales: list[float] | None = None
) -> Array:
    from scipy.linalg import block_diag

    region = region.with_all_axes()
    parts, scales = region.parts, scales or [1.0] * len(region.parts)
    jacobian = block_diag(*map(region.jacobian, parts))
    size = jacobian.shape[1]
    if not size:
        return region.origin.copy()
    X = region.data.X.T
    at_origin = region.data.Y.T - X @ region.origin.T

    def cost(z: Any) -> Any:
        change = (jacobian @ z).reshape(region.origin.shape, order="C")
        return loss(at_origin - X @ change.T, region.origin + change)

    def on_rows(rows: Rows) -> Array:
        qp = QP(np.zeros((size, size)), np.zeros(size), *rows[:3], solver.tolerance, solver.options)
        return solver.array(solver.call(solver.backend.solve_loss, qp, cost), (size,), "x")

    working = rows_near_origin(region, widened)
    working = {part: rows.join(region.radius_rows(part)) for part, rows in working.items()}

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

    return region.assemble(settle(region, working, solve, widened))
