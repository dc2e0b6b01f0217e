"""Shows a solver only as much of a long list of constraints as it needs."""

from collections.abc import Callable

import numpy as np

from setmember.arrays import Array, largest
from setmember.engine.constraints import Candidate, Constraints
from setmember.engine.tolerances import BROKEN

Solve = Callable[[Constraints, Candidate | None], Candidate]
"""Solves under some constraints, from an earlier answer if there is one."""

FEW_CONSTRAINTS = 600
"""So few are solved sooner at once than in rounds."""
_FEW_ENTRIES = 40_000
_DISTANT = 1e5


def screened(solve: Solve, constraints: Constraints, start: Candidate | None) -> Candidate:
    """Starts from the constraints that bind around `start`, and adds those that get broken."""
    count, unknowns = constraints.G.shape
    most = 40 + 4 * unknowns
    if count <= max(FEW_CONSTRAINTS, 4 * most) or constraints.G.size <= _FEW_ENTRIES:
        return solve(constraints, start)
    fixed, near = constraints.fixed, np.zeros(unknowns) if start is None else start.x
    urgency = np.where(fixed, np.inf, constraints.excess(near))
    shown = largest(urgency, -np.inf, 2 * most + int(fixed.sum()))
    best = start and Candidate(start.x)
    while True:
        best = solve(constraints.take(shown), best)
        broken = np.setdiff1d(largest(constraints.excess(best.x), BROKEN, most), shown, True)
        if not len(broken):
            break
        shown = np.append(shown, broken)
    if best.multipliers is None:
        return best
    multipliers = np.zeros(count)
    multipliers[shown] = best.multipliers
    return best._replace(multipliers=multipliers)


def without_distant_limits(
    solve: Solve, constraints: Constraints, start: Candidate | None
) -> Candidate:
    """Distant limits upset most solvers, so they are shown only if they bind."""
    near = constraints._replace(
        lower=np.where(constraints.lower < -_DISTANT, -np.inf, constraints.lower),
        upper=np.where(constraints.upper > _DISTANT, np.inf, constraints.upper),
    )
    best = solve(near, start)
    kept: Array = constraints.excess(best.x) <= np.maximum(near.excess(best.x), 0)
    return best if kept.all() else solve(constraints, start)
