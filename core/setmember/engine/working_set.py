"""The one loop behind every answer: solve on a few constraints, check all, add the broken ones."""

from collections.abc import Callable

import numpy as np

from setmember.arrays import Array
from setmember.engine.region import Region
from setmember.engine.rows import Rows, Trial, largest

Working = dict[int, Rows]
Trials = dict[int, Trial]

FEW_ROWS = 600
_FEW_ENTRIES = 40_000


def refine(
    working: Working, solve: Callable[[Working], Trials], cuts: Callable[[Trials], Working]
) -> Trials:
    """Grows `working` in place. It ends, because each round adds a constraint that is new."""
    trials: Trials = {}
    pending = working
    while pending:
        solved = solve(pending)
        trials = solved if len(solved) >= len(trials) else {**trials, **solved}
        pending = {}
        for part, rows in cuts(solved).items():
            known = np.sort(working[part].keys)
            new = known.take(known.searchsorted(rows.keys), mode="clip") != rows.keys
            if new.any():
                pending[part] = working[part] = working[part].join(rows.take(new))
    return trials


def settle(
    region: Region, working: Working, solve: Callable[[Working], Trials], widened: bool
) -> Trials:
    """Refines until the trials satisfy all of the region's samples."""
    most = 50 + 4 * region.unknowns(next(iter(working)))
    if region.screening_rate(widened):
        # Rounding can make rows that are already there look broken; they must not crowd out others.
        most += max(len(rows.G) for rows in working.values())
    return refine(working, solve, lambda trials: region.cuts(trials, widened, most))


def first_rows(
    region: Region,
    most: int,
    widened: bool,
    *,
    floor: float = -np.inf,
    near: Array | None = None,
    inset: float = 0.0,
) -> Working:
    """The prior, and the samples with the largest loads above `floor` at `near` or the origin."""
    working = region.most_loaded_rows(near, floor, most, widened)
    if region.prior is not None:
        for part, rows in working.items():
            working[part] = rows.join(region.prior_rows(part, inset))
    return working


def screened(rows: Rows, solve: Callable[[Rows], Array], near: Array | None = None) -> Array:
    """Solves on `rows`, showing the solver only as many as it needs, first those that bind
    around the point `near`."""
    count, unknowns = rows.G.shape
    most = 40 + 4 * unknowns
    if count <= max(FEW_ROWS, 4 * most) or rows.G.size <= _FEW_ENTRIES:
        return solve(rows)
    fixed = rows.fixed
    rows = rows._replace(keys=np.arange(count))

    def cuts(trials: Trials) -> Working:
        return {0: rows.take(largest(rows.excess(trials[0].x), 1e-10, most))}

    urgency = np.where(fixed, np.inf, rows.excess(np.zeros(unknowns) if near is None else near))
    first = rows.take(largest(urgency, -np.inf, 2 * most + int(fixed.sum())))
    return refine({0: first}, lambda working: {0: Trial(solve(working[0]))}, cuts)[0].x
