"""The minimiser of (4), by a QP backend on the working set."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms, read_only
from setmember.engine.calls import Solver
from setmember.engine.curvature import follow_curvature
from setmember.engine.region import Region
from setmember.engine.rows import Rows, Trial
from setmember.engine.working_set import Trials, Working, first_rows, settle
from setmember.model.errors import BackendError

PRIOR_INSET = 3e-10
"""Keeps a solver's error inside the prior, where clipping Θ afterwards would move residuals."""
_LIGHTEST_WEIGHT = 1e-8
_RESOLVED_WEIGHT = 1e-3
# Least squares misses the set's boundary by about this many √(p/n) half-widths.
_SCREEN_DEPTH = 1.6


def least_squares(
    region: Region, solver: Solver, widened: bool, scales: list[float] | None = None
) -> Array:
    """`scales` relaxes W per part, for a set too thin for a solver to hit."""
    plain = region.facets == 1 and region.prior is None

    def solve(working: Working) -> Trials:
        trials = {}
        for part, rows in working.items():
            scale = scales[part] if scales else 1.0
            if plain:
                identity, zeros = _identity(rows.G.shape[1])
                q = zeros if region.centre is None else -_pull(region, part)
                z = solver.on_rows(identity, q, rows.at_scale(scale), may_be_distant=False)
            else:
                z = _in_stages(region, part, rows, solver, widened, scale)
            trials[part] = Trial(z, scale)
        return trials

    return region.assemble(settle(region, rows_near_origin(region, widened), solve, widened))


def unconstrained(region: Region) -> Array:
    """Ordinary least squares, as accurate on hard data as the region's coordinates are."""
    return np.concatenate([region.theta(part, _pull(region, part)) for part in region.parts])


def rows_near_origin(region: Region, widened: bool) -> Working:
    depth = _SCREEN_DEPTH * (len(region.X) / region.count) ** 0.5
    most = int(1.5 * depth * region.count) + 4 * region.unknowns(0)
    return first_rows(region, most, widened, floor=1 - depth, inset=PRIOR_INSET)


@lru_cache(maxsize=8)
def _identity(size: int) -> tuple[Array, Array]:
    return read_only(np.eye(size)), read_only(np.zeros(size))


def _pull(region: Region, part: int) -> Array:
    """Where the loss is least: it is not centred on W, as the origin is."""
    pieces = []
    for j in region.outputs(part):
        piece, level = np.zeros(region.axes[j].shape[1]), region.frames[j].level
        if region.centre is not None and level is not None:
            piece[: len(level)] = level * (region.centre[j] / region.half[j])
        pieces.append(piece)
    return np.concatenate(pieces)


def _in_stages(
    region: Region, part: int, rows: Rows, solver: Solver, widened: bool, scale: float
) -> Array:
    """No solver resolves weights of 1 and 1e-30 at once, so lighter terms wait for their turn."""
    free, pull = region.free(part), _pull(region, part)
    outputs = region.outputs(part)
    sizes = np.repeat(region.half[outputs], [region.axes[j].shape[1] for j in outputs])
    z = np.zeros(len(free))
    for stage, (moving, weights) in enumerate(_stages(np.where(free, 0.0, sizes))):
        held = z

        def step(
            rows: Rows,
            bend: Array | None,
            anchor: Array | None,
            stage: int = stage,
            moving: Array = moving,
            weights: Array = weights,
            held: Array = held,
        ) -> Trial:
            P, q = np.diag(weights), -weights * pull
            if bend is not None and anchor is not None:
                P, q = P + bend, q - bend @ anchor
            rows = rows.at_scale(scale)
            x = (
                _solve_some(solver, P, q, rows, moving, held)
                if stage
                else solver.on_rows(P, q, rows)
            )
            if not region.curved:
                return Trial(x, scale)
            return Trial(x, scale, rows, _multipliers(rows, x, P @ x + q, moving))

        try:
            z = follow_curvature(region, rows, step, widened, accuracy=1e-6).x
        except BackendError:
            # Later stages often have one point left, which the stage before has found.
            if not stage:
                raise
    if free.any():
        z = _least_norm(region, part, solver, rows, z)
    return z


def _stages(sizes: Array) -> Iterator[tuple[Array, Array]]:
    """Which coordinates move at each stage, and their weights in the loss."""
    moving = np.ones(len(sizes), dtype=bool)
    while True:
        weights = (np.where(moving, sizes, 0.0) / (sizes[moving].max(initial=0.0) or 1.0)) ** 2
        yield moving, np.maximum(weights, _LIGHTEST_WEIGHT) if weights.any() else weights + 1
        moving = moving & (weights < _RESOLVED_WEIGHT)
        if not sizes[moving].any():
            return


def _solve_some(solver: Solver, P: Array, q: Array, rows: Rows, moving: Array, z: Array) -> Array:
    """Minimises over the `moving` coordinates, with the rest held as in the feasible point z."""
    held = np.where(moving, 0.0, z)
    rows = rows.take(rows.G[:, moving].any(axis=1))
    shift, room = rows.G @ held, np.clip(rows.excess(z) + 1e-10, 0.0, 1e-9)
    few = rows._replace(
        G=rows.G[:, moving], lower=rows.lower - shift - room, upper=rows.upper - shift + room
    )
    held[moving] = solver.on_rows(P[moving][:, moving], (q + P @ held)[moving], few)
    return held


def _least_norm(region: Region, part: int, solver: Solver, rows: Rows, z: Array) -> Array:
    """Among the minimisers, which differ along free directions only, the smallest Θ."""
    free = region.free(part)
    directions = region.jacobian(part) * free
    units = nonzero_or_one(norms(directions, axis=0))
    size = float(np.abs(z * units)[free].max())
    if size == 0:
        return z
    units = np.where(free, size / units, 1.0)
    directions *= units / size
    rows = rows.take(rows.fixed & rows.G[:, free].any(axis=1))
    lengths = norms((rows.G * units)[:, free])
    lower, upper = rows.lower / lengths, rows.upper / lengths
    rows = rows._replace(G=rows.G * units / lengths[:, None], lower=lower, upper=upper)
    P = directions.T @ directions
    return _solve_some(solver, P, np.zeros(len(z)), rows, free, z / units) * units


def _multipliers(rows: Rows, x: Array, gradient: Array, moving: Array) -> Array:
    """Backends return no duals, so they are recovered from the rows that x touches."""
    from scipy.optimize import nnls

    multipliers = np.zeros(len(rows.G))
    touched = np.flatnonzero(rows.excess(x) > -1e-7)
    if len(touched):
        G = rows.G[touched]
        sides = np.where(G @ x > rows.upper[touched] - 1e-7, 1.0, -1.0)
        weights, _ = nnls((G * sides[:, None]).T[moving], -gradient[moving], maxiter=50 * len(G))
        multipliers[touched] = weights * sides
    return multipliers
