"""The smallest factor on W, about its centre, that explains the samples.

This one linear program serves `noise_scale`, "auto", "minimax", feasibility backends and the
certificates of inconsistency.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms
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

_Program = Callable[[Rows, Array | None, Array], tuple[Array, Array | None]]


class _OutOfRange(Exception):
    def __init__(self, part: int) -> None:
        self.part = part


class SmallestScale(NamedTuple):
    region: Region
    """The region that was solved: the given one, or that with W stretched."""
    trials: Trials

    def stretch(self, part: int) -> float:
        stretch = self.region.stretch
        return 1.0 if stretch is None else float(stretch[self.region.outputs(part)[0]])

    @property
    def scales(self) -> list[float]:
        """The factor on the user's W for each part."""
        return [self.trials[part].scale * self.stretch(part) for part in self.region.parts]

    def points_in(self, region: Region) -> Trials:
        """The trials in the coordinates of the region that was asked about."""
        if region is self.region:
            return self.trials
        change, points = self.theta - region.origin, {}
        for part in region.parts:
            jacobian = region.jacobian(part)
            units = nonzero_or_one(norms(jacobian))
            target = change[region.outputs(part)].ravel() / units
            points[part] = Trial(np.linalg.lstsq(jacobian / units[:, None], target, rcond=0.0)[0])
        return points

    def setters(self, part: int) -> Array:
        """The few samples that hold the scale up."""
        rows, multipliers = self.trials[part][2:]
        assert rows is not None
        assert multipliers is not None
        binding = (multipliers > 1e-9 * multipliers.max(initial=0.0)) & ~rows.fixed
        return np.unique(rows.keys[binding] // self.region.facets)

    @property
    def theta(self) -> Array:
        return self.region.assemble(self.trials)


def smallest_scale(region: Region, inset: float = 0.0) -> SmallestScale:
    start = np.ones(len(region.half)) if region.stretch is None else region.stretch
    stretch = start.copy()
    for _ in range(_MOST_STRETCHES):
        try:
            trials = _minimise(region, _core_program, inset)
        except _OutOfRange as error:
            loads = region.loads(region.origin, region.screening_rate(True))[error.part]
            stretch[region.outputs(error.part)] *= np.clip(loads.max(), _LARGEST_SCALE / 2, 1e300)
        else:
            overshot = False
            for part, trial in trials.items():
                outputs = region.outputs(part)
                if trial.scale < 1 / _LARGEST_SCALE and stretch[outputs[0]] > start[outputs[0]]:
                    smaller = stretch[outputs] * max(trial.scale, 1e-12)
                    stretch[outputs], overshot = np.maximum(smaller, start[outputs]), True
            if not overshot:
                return SmallestScale(region, trials)
        region = region.stretched(stretch.copy())
    raise BackendError("The smallest scale of W could not be found: its linear program failed.")


def fitting_scale(smallest: SmallestScale) -> float:
    """The factor to quote. It leans on no allowance if it can, since that changes with W."""
    region = smallest.region
    if region.effective(region.allowance_rate) and not region.needs_widening:
        with suppress(_OutOfRange):
            smallest = SmallestScale(region, _minimise(region, _core_program, 0.0, widened=False))
    return max(smallest.scales)


def feasible_point(region: Region, solver: Solver) -> Array:
    """The member that needs the smallest scale, as found by a feasibility backend."""

    def program(rows: Rows, bend: Array | None, start: Array) -> tuple[Array, None]:
        cost = np.zeros(len(start))
        cost[-1] = 1.0
        return solver.on_rows(np.zeros((len(cost), len(cost))), cost, rows), None

    return region.assemble(_minimise(region, program, PRIOR_INSET, with_allowance=True))


def _core_program(rows: Rows, bend: Array | None, start: Array) -> tuple[Array, Array]:
    down = np.zeros(len(start))
    down[-1] = -1.0
    best = LinearProgram(rows.G, rows.lower, rows.upper, bend).maximise(down, start)
    if best is None:
        raise ArithmeticError
    return best


def _minimise(
    region: Region,
    program: _Program,
    inset: float,
    with_allowance: bool = False,
    widened: bool = True,
) -> Trials:
    """`with_allowance` shrinks the allowance along with W, which keeps swamped samples from
    leaving the program flat; the scale is then good only for telling whether it is below one."""

    def step(rows: Rows, bend: Array | None, anchor: Array | None) -> Trial:
        if with_allowance:
            rows = rows._replace(reach=np.sign(rows.reach))
        return _solve_lifted(rows.one_sided(), program, bend, anchor)

    def solve(working: Working) -> Trials:
        trials = {}
        for part, rows in working.items():
            try:
                trials[part] = follow_curvature(region, rows, step, widened, accuracy=1e-9)
                if region.curved and (last := trials[part]).rows is not None:
                    # A Newton step's multipliers are not exact enough for a certificate.
                    trials[part] = step(last.rows, None, None)._replace(x=last.x, scale=last.scale)
            except ArithmeticError:
                raise _OutOfRange(part) from None
        return trials

    unknowns = region.unknowns(0)
    most = min(int(2 * (len(region.X) * region.count) ** 0.5), 100 * unknowns) + 4 * unknowns + 2
    return settle(region, first_rows(region, most, widened, inset=inset), solve, widened)


def _solve_lifted(rows: Rows, program: _Program, bend: Array | None, anchor: Array | None) -> Trial:
    """Minimises s with G z − reach·s <= upper − reach, in variables of order one."""
    limits = rows.upper - rows.reach
    size = float(np.clip(-limits.min(initial=0.0), 1e-6, _LARGEST_SCALE))
    unit = 1 / (float(np.linalg.norm(rows.G, axis=1).max(initial=0.0)) or 1.0)
    last = np.eye(1, rows.G.shape[1] + 1, rows.G.shape[1])
    lifted = rows._replace(G=np.column_stack([unit * rows.G, -rows.reach]), upper=limits / size)
    lifted = lifted.join(fixed_rows(last, np.zeros(1), np.array([_LARGEST_SCALE / size])))
    start = last[0].copy()
    if bend is not None and anchor is not None:
        start[:-1], bend = anchor / (unit * size), np.pad(bend * (unit * unit * size), (0, 1))
    x, multipliers = program(lifted, bend, start)
    z, scale = x[:-1] * (unit * size), max(float(x[-1]) * size, 0.0)
    return Trial(z, scale) if multipliers is None else Trial(z, scale, rows, multipliers[:-1])
