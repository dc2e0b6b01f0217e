"""The smallest factor on W, about its centre, that explains the samples.

This one linear program serves `noise_scale`, "auto", "minimax", feasibility backends and the
certificates of inconsistency.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.engine.calls import Solver
from setmember.engine.curvature import follow_curvature
from setmember.engine.least_squares import PRIOR_INSET
from setmember.engine.region import Region
from setmember.engine.rows import Rows, Trial, fixed_rows
from setmember.engine.working_set import Trials, Working, first_rows, settle
from setmember.geometry.programs import LinearProgram
from setmember.model.errors import BackendError

# Beyond this the coordinates no longer suit the problem, and are made anew for a larger W.
_LARGEST_SCALE = 1e3
_MOST_STRETCHES = 60
FAILED = "The smallest scale of W could not be found: its linear program failed."

_Program = Callable[[Rows, Array | None, Array], tuple[Array, Array | None]]


class _OutOfRange(Exception):
    def __init__(self, rows: Rows) -> None:
        self.rows = rows


class SmallestScale(NamedTuple):
    region: Region
    trials: Trials

    @property
    def scales(self) -> list[float]:
        """The factor on the user's W for each part, should the region's W be stretched."""
        region = self.region
        stretch = np.ones(len(region.half)) if region.stretch is None else region.stretch
        return [self.trials[k].scale * float(stretch[region.outputs(k)[0]]) for k in region.parts]

    @property
    def theta(self) -> Array:
        return self.region.assemble(self.trials)

    def setters(self, part: int) -> Array:
        """The few samples that hold the scale up."""
        rows, multipliers = self.trials[part][2:]
        if rows is None or multipliers is None:
            return np.empty(0, dtype=int)
        binding = (multipliers > 1e-9 * multipliers.max(initial=0.0)) & ~rows.fixed
        return np.unique(rows.keys[binding] // self.region.facets)


def smallest_nearby(region: Region, inset: float = 0.0, widened: bool = True) -> SmallestScale:
    """In the region's own coordinates. A scale that is too large for them comes back as inf,
    with multipliers that show it."""
    return SmallestScale(region, _minimise(region, _core_program, inset, widened))


def smallest_scale(region: Region, found: SmallestScale | None = None) -> SmallestScale:
    """However large it is. `found` is the region's `smallest_nearby`, if that is at hand."""
    # The allowance grows with W, so a guess can overshoot by any factor: keep it in a bracket.
    stretch, too_small = np.ones((2, len(region.half)))
    too_large = np.full(len(stretch), np.inf)
    for _ in range(_MOST_STRETCHES):
        trials, settled = dict((found or smallest_nearby(region)).trials), True
        for part, trial in trials.items():
            own, j = region.outputs(part), region.outputs(part)[0]
            if trial.scale == np.inf:
                loads = region.loads(region.origin, region.screening_rate(True))[part]
                too_small[j], factor = stretch[j], np.clip(loads.max(), _LARGEST_SCALE / 2, 1e300)
            elif trial.scale >= 1 or stretch[j] == 1:
                continue
            elif stretch[j] > too_large[j]:
                # Here the allowance alone takes over, at once, from one scale to the next.
                trials[part] = trial._replace(scale=1.0)
                continue
            else:
                too_large[j], factor = stretch[j], 0.9 * trial.scale
            guess, settled = stretch[j] * factor, False
            if too_large[j] < 2 * too_small[j]:
                guess = 2 * max(too_large[j], too_small[j])
            elif not too_small[j] < guess < too_large[j]:
                guess = too_small[j] ** 0.5 * too_large[j] ** 0.5
            stretch[own] = guess
        if settled:
            return SmallestScale(region, trials)
        if not np.isfinite(stretch * region.noise.half_width).all():
            break
        region, found = region.stretched(stretch.copy()), None
    raise BackendError(FAILED)


def fitting_scale(region: Region, found: SmallestScale | None = None) -> float:
    """The factor to quote. It leans on no allowance if it can, since that changes with W."""
    found = smallest_scale(region, found)
    region, scale = found.region, max(found.scales)
    if not region.effective(region.allowance_rate) or region.needs_widening:
        return scale
    exact = max(smallest_nearby(region, widened=False).scales)
    return exact if exact < np.inf else scale


def feasible_point(region: Region, solver: Solver) -> Array:
    """The member that needs the smallest scale, as found by a feasibility backend."""

    def program(rows: Rows, bend: Array | None, start: Array) -> tuple[Array, None]:
        cost = np.zeros(len(start))
        cost[-1] = 1.0
        return solver.on_rows(np.zeros((len(cost), len(cost))), cost, rows), None

    return region.assemble(_minimise(region, program, PRIOR_INSET, True, with_allowance=True))


def _core_program(rows: Rows, bend: Array | None, start: Array) -> tuple[Array, Array]:
    down = np.zeros(len(start))
    down[-1] = -1.0
    best = LinearProgram(rows.G, rows.lower, rows.upper, bend).maximise(down, start)
    if best is None:
        raise ArithmeticError
    return best


def _minimise(
    region: Region, program: _Program, inset: float, widened: bool, with_allowance: bool = False
) -> Trials:
    """`with_allowance` shrinks the allowance along with W, from half its size. That keeps swamped
    samples from leaving the program flat, and the scale then only tells whether it is below one."""

    def step(rows: Rows, bend: Array | None, anchor: Array | None) -> Trial:
        rows = rows.one_sided()
        if with_allowance:
            half = np.where(rows.fixed, 0.0, (1 - rows.reach) / 2)
            rows = rows._replace(upper=rows.upper - half, reach=rows.reach + half)
        try:
            return _solve_lifted(rows, program, bend, anchor, _LARGEST_SCALE)
        except ArithmeticError:
            raise _OutOfRange(rows) from None

    def solve_part(rows: Rows) -> Trial:
        try:
            trial = follow_curvature(region, rows, step, widened, accuracy=1e-9)
            if not region.curved or trial.rows is None:
                return trial
            # A Newton step's multipliers are not exact enough for a certificate.
            return step(trial.rows, None, None)._replace(x=trial.x, scale=trial.scale)
        except _OutOfRange as beyond:
            return _far_conflict(beyond.rows)

    def solve(working: Working) -> Trials:
        return {part: solve_part(rows) for part, rows in working.items()}

    unknowns = region.unknowns(0)
    most = min(int(2 * (len(region.X) * region.count) ** 0.5), 100 * unknowns) + 4 * unknowns + 40
    return settle(region, first_rows(region, most, widened, inset=inset), solve, widened)


def _far_conflict(rows: Rows) -> Trial:
    """With the allowance growing along with W, the program looks the same at every size."""
    even = rows._replace(reach=np.where(rows.fixed, 0.0, 1.0))
    try:
        trial = _solve_lifted(even, _core_program, None, None, np.inf)
    except ArithmeticError:
        return Trial(np.zeros(rows.G.shape[1]), np.inf)
    return trial._replace(scale=np.inf, rows=rows)


def _solve_lifted(
    rows: Rows, program: _Program, bend: Array | None, anchor: Array | None, most: float
) -> Trial:
    """Minimises s <= `most` with G z − reach·s <= upper − reach, in variables of order one."""
    limits = rows.upper - rows.reach
    size = float(np.clip(-limits.min(initial=0.0), 1e-6, most))
    unit = 1 / (float(np.linalg.norm(rows.G, axis=1).max(initial=0.0)) or 1.0)
    last = np.eye(1, rows.G.shape[1] + 1, rows.G.shape[1])
    lifted = rows._replace(G=np.column_stack([unit * rows.G, -rows.reach]), upper=limits / size)
    lifted = lifted.join(fixed_rows(last, np.zeros(1), np.array([most / size])))
    start = last[0].copy()
    if bend is not None and anchor is not None:
        start[:-1], bend = anchor / (unit * size), np.pad(bend * (unit * unit * size), (0, 1))
    x, multipliers = program(lifted, bend, start)
    z, scale = x[:-1] * (unit * size), max(float(x[-1]) * size, 0.0)
    return Trial(z, scale) if multipliers is None else Trial(z, scale, rows, multipliers[:-1])
