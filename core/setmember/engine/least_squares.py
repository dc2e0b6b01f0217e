"""The minimiser of (4), by a QP backend on the working set."""

from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np

from setmember.arrays import Array, read_only
from setmember.engine.calls import Solver
from setmember.engine.curvature import follow_curvature
from setmember.engine.free_directions import minimise_within_prior
from setmember.engine.region import Region
from setmember.engine.rows import Rows, Trial
from setmember.engine.working_set import FEW_ROWS, Trials, Working, first_rows, screened, settle
from setmember.model.errors import BackendError

PRIOR_INSET = 3e-10
"""Keeps a solver's error inside the prior, where clipping Θ afterwards would move residuals."""
_LIGHTEST_WEIGHT = 1e-8
_RESOLVED_WEIGHT = 1e-3
# Least squares misses the set's boundary by about this many √(p/n) half-widths.
_SCREEN_DEPTH = 1.6


Quadratic = tuple[Array, Array]
"""P and q of a loss in z."""


def least_squares(
    region: Region,
    solver: Solver,
    widened: bool,
    scales: list[float] | None = None,
    losses: list[Quadratic] | None = None,
    working: Working | None = None,
) -> Array:
    """`scales` relaxes W per part, for a set too thin for a solver to hit.

    An online estimator, whose region holds only some samples, gives the `losses` of all, and
    keeps its `working` set from call to call.
    """
    plain = region.facets == 1 and region.prior is None
    latest: dict[int, Array] = {}

    def solve(working: Working) -> Trials:
        trials = {}
        for part, rows in working.items():
            scale = scales[part] if scales else 1.0
            loss = losses[part] if losses else _own_loss(region, part)
            if plain and not scales and len(rows.G) <= FEW_ROWS:
                z = solver.on_few_rows(loss[0], loss[1], rows)
            elif plain:
                z = screened(
                    rows.at_scale(scale), partial(solver.on_few_rows, *loss), latest.get(part)
                )
            else:
                minimise = partial(
                    _in_stages, region, part, solver, widened, scale, loss, latest.get(part)
                )
                free = region.prior is not None and region.free(part).any()
                z = minimise_within_prior(region, part, rows, minimise) if free else minimise(rows)
            trials[part], latest[part] = Trial(z, scale), z
        return trials

    return region.assemble(
        settle(region, working or rows_near_origin(region, widened), solve, widened)
    )


def unconstrained(region: Region) -> Array:
    """Ordinary least squares, as accurate on hard data as the region's coordinates are."""
    return np.concatenate([region.theta(part, _pull(region, part)) for part in region.parts])


def rows_near_origin(region: Region, widened: bool) -> Working:
    depth = _SCREEN_DEPTH * (len(region.X) / region.count) ** 0.5
    # The share of W within that depth of its edge grows with the dimension.
    crowding = 1 if region.curved else min(len(region.outputs(0)), 2)
    most = max(int(1.5 * crowding * depth * region.count), 100) + 4 * region.unknowns(0)
    return first_rows(region, most, widened, floor=1 - depth, inset=PRIOR_INSET)


@lru_cache(maxsize=8)
def _identity(size: int) -> tuple[Array, Array]:
    return read_only(np.eye(size)), read_only(np.zeros(size))


def _own_loss(region: Region, part: int) -> Quadratic:
    identity, zeros = _identity(region.unknowns(part))
    return identity, zeros if region.centre is None else -_pull(region, part)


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
    region: Region,
    part: int,
    solver: Solver,
    widened: bool,
    scale: float,
    loss: Quadratic,
    near: Array | None,
    rows: Rows,
) -> Array:
    """No solver resolves weights of 1 and 1e-30 at once, so lighter terms wait for their turn."""
    outputs = region.outputs(part)
    sizes = np.repeat(region.half[outputs], [region.axes[j].shape[1] for j in outputs])
    z = None
    for moving, weights in _stages(sizes):
        weighted = (weights[:, None] * loss[0], weights * loss[1])
        step = partial(_step, solver, weighted, scale, moving, z, near, region.curved)
        try:
            z = follow_curvature(region, rows, step, widened, accuracy=1e-6).x
        except BackendError:
            # Later stages often have one point left, which the stage before has found.
            if z is None:
                raise
    assert z is not None
    return z


def _step(
    solver: Solver,
    loss: Quadratic,
    scale: float,
    moving: Array,
    held: Array | None,
    near: Array | None,
    curved: bool,
    rows: Rows,
    bend: Array | None,
    anchor: Array | None,
) -> Trial:
    P, q = loss if bend is None or anchor is None else (loss[0] + bend, loss[1] - bend @ anchor)
    scaled = rows.at_scale(scale)
    x = (
        solver.on_rows(P, q, scaled, near if anchor is None else anchor)
        if held is None
        else _solve_some(solver, P, q, scaled, moving, held)
    )
    return Trial(x, scale, rows, _multipliers(scaled, x, P @ x + q, moving) if curved else None)


def _stages(sizes: Array) -> Iterator[tuple[Array, Array]]:
    """Which coordinates move at each stage, and their weights in the loss."""
    moving = np.ones(len(sizes), dtype=bool)
    while True:
        weights = (np.where(moving, sizes, 0.0) / (sizes[moving].max(initial=0.0) or 1.0)) ** 2
        yield moving, np.maximum(weights, _LIGHTEST_WEIGHT)
        moving = moving & (weights < _RESOLVED_WEIGHT)
        if not moving.any():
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
