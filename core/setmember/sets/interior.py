"""Points inside the set: its analytic centre, uniform samples and its centroid."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.engine.coupled_region import CoupledRegion
from setmember.engine.region import Region
from setmember.engine.rows import Rows, Trial
from setmember.engine.verdict import require_consistent
from setmember.engine.verify import verified
from setmember.engine.working_set import Trials, Working, settle
from setmember.geometry.centre import Barrier, analytic_centre, linear_barrier, sum_of_barriers
from setmember.geometry.cones import Cones
from setmember.geometry.walk import Walk
from setmember.model.errors import InputError
from setmember.sets.support import Support

_WALK_ENTRIES = 1 << 16
_MOST_UNKNOWNS_FOR_BOX = 24
_BARRIER_ENTRIES = 1 << 21


class Solid(NamedTuple):
    """G z <= limits and some cones, moved just enough to have a given point inside."""

    G: Array
    limits: Array
    cones: Cones | None = None
    cone_limits: Array = np.empty(0)

    @classmethod
    def around(
        cls, inside: Array, region: Region, rows: Rows, samples: Array | None = None
    ) -> "Solid":
        """`samples` are those with round constraints; by default, those whose tangent is a row."""
        cones, cone_limits = None, np.empty(0)
        if isinstance(region, CoupledRegion) and region.curved:
            tangent = region.is_tangent(rows)
            if samples is None:
                samples = rows.keys[tangent] // region.facets
            cones, rows = region.cones(samples, True), rows.take(~tangent)
            cone_limits = np.maximum(1.0, cones.at(inside)[1] + region.negligible)
        rows = rows.one_sided()
        room = region.negligible * np.where(rows.fixed, 3e-4, 1.0)
        return cls(rows.G, np.maximum(rows.upper, rows.G @ inside + room), cones, cone_limits)

    def near(self, middle: Array, reach: Array) -> "Solid":
        """Without the flat constraints that hold all over a box around the solid."""
        kept = ~(self.G @ middle + np.abs(self.G) @ reach < self.limits - 1e-8)
        return self._replace(G=self.G[kept], limits=self.limits[kept])

    def barriers(self) -> list[Barrier]:
        curved = [] if self.cones is None else [partial(self.cones.barrier, self.cone_limits)]
        return [linear_barrier(self.G, self.limits), *curved]

    def rounded(self, inside: Array) -> tuple[Array, Array]:
        """A centre, and axes along which the solid is about as wide in every direction."""
        return analytic_centre(sum_of_barriers(self.barriers), inside)

    def walk(self, centre: Array, axes: Array, points: Array) -> Walk:
        """On u, where z = centre + axes @ u."""
        narrow = self.cones and partial(self.cones.moved(centre, axes).chord, self.cone_limits)
        return Walk(self.G @ axes, self.limits - self.G @ centre, points, narrow)


def deepest_points(support: Support) -> Trials:
    """For each part, the member that needs the least of W, a little inside the prior."""
    deepest = require_consistent(support.region, support.label, inset=1e-10)
    support.member = verified(support.region, deepest.theta, "The search for a member")
    return deepest.trials


def centre_of_constraints(support: Support) -> Array:
    """The analytic centre of all the samples' constraints and the prior's."""
    region = support.region
    _require_centre(support)
    trials = dict(deepest_points(support))
    for part, trial in trials.items():
        z = trial.x
        # Constraints that were moved to let the start in are put back for the second pass.
        for _ in range(2 if region.effective(region.allowance_rate) else 1):
            terms = partial(_all_barriers, region, part, z)
            if region.facets == 1 or region.count * region.facets * len(z) < 4 * _BARRIER_ENTRIES:
                terms = partial(iter, list(terms()))
            z = analytic_centre(sum_of_barriers(terms), z)[0] if len(z) else z
        trials[part] = Trial(z)
    return region.assemble(trials)


def centroid(support: Support) -> Array:
    """The mean of a random walk with a fixed seed, so the answer is repeatable."""
    _require_centre(support)
    trials = dict(deepest_points(support))
    for part, trial in trials.items():
        trials[part] = Trial(_walk(support, part, trial.x, None, np.random.default_rng(0))[-1])
    return support.region.assemble(trials)


def uniform_members(support: Support, count: int, rng: "np.random.Generator") -> Array:
    region = support.region
    thetas = [
        region.theta(part, _walk(support, part, trial.x, count, rng))
        for part, trial in deepest_points(support).items()
    ]
    members = np.concatenate(thetas, axis=1)
    return members if region.prior is None else members.clip(region.prior.lower, region.prior.upper)


def _require_centre(support: Support) -> None:
    """Directions that nothing limits follow the least-norm rule; half-limited ones have none."""
    for part in support.region.parts:
        axes = np.eye(support.region.unknowns(part))[support.region.free(part)]
        if np.isinf(support.of_z(part, np.vstack([axes, -axes])).values).any():
            raise InputError(
                'The feasible set is unbounded and has no centre; use point="least-squares".'
            )


def _all_barriers(region: Region, part: int, inside: Array) -> Iterator[Barrier]:
    step = max(_BARRIER_ENTRIES // (region.facets * len(inside) or 1), 1)
    for start in range(0, region.count, step):
        samples = np.arange(start, min(start + step, region.count))
        rows = region.every_row(part, samples)
        if not start:
            rows = rows.join(region.prior_rows(part))
        yield from Solid.around(inside, region, rows, samples).barriers()


def _walk(
    support: Support, part: int, inside: Array, count: int | None, rng: "np.random.Generator"
) -> Array:
    """`count` uniform points z; without `count`, a few and then the mean of many.

    The walk sees the working set alone, and starts again whenever a point breaks another sample.
    """
    if not len(inside):
        return np.empty((count or 1, 0))
    # In few dimensions a box rules out most of the constraints, and quickly.
    region = support.region
    simple = len(inside) <= _MOST_UNKNOWNS_FOR_BOX and not (
        region.curved or region.free(part).any()
    )
    box = support.box(part) if simple else None

    if box is not None:
        keys = region.touching(part, *box, support.scales[part])
        if len(keys) <= len(support.working_rows(part).G):
            rows = region.keyed_rows(part, keys).join(
                region.prior_rows(part), region.radius_rows(part)
            )
            return _walk_in(Solid.around(inside, region, rows).near(*box), inside, count, rng)

    def solve(working: Working) -> Trials:
        solid = Solid.around(inside, support.region, working[part])
        solid = solid if box is None else solid.near(*box)
        return {part: Trial(_walk_in(solid, inside, count, rng))}

    return settle(support.region, {part: support.working_rows(part)}, solve, True)[part].x


def _walk_in(solid: Solid, inside: Array, count: int | None, rng: "np.random.Generator") -> Array:
    size = len(inside)
    centre, axes = solid.rounded(inside)
    height = len(solid.G) + (solid.cones.offsets.size if solid.cones else 0)
    chains = int(np.clip(_WALK_ENTRIES // height, 48, 192))
    walk = solid.walk(centre, axes, np.zeros((chains, size)))
    history = []
    for _ in range(8 + size):
        walk.sweep(rng)
        history.append(walk.points.copy())
    # The barrier's axes suit the centre; the walk's own spread suits the whole solid better.
    seen = np.concatenate(history[len(history) // 2 :])
    root = np.linalg.cholesky(np.atleast_2d(np.cov(seen.T)) + 0.1 * np.eye(size))
    axes = axes @ root
    walk = solid.walk(centre, axes, np.linalg.solve(root, walk.points.T).T)
    if count is None:
        mean = np.mean([walk.sweep(rng).mean(axis=0) for _ in range(16 + size)], axis=0)
        points = np.vstack([walk.points[:16], mean])
    else:
        batches = []
        for _ in range(-(-count // chains)):
            for _ in range(4 + size // 2):
                walk.sweep(rng)
            batches.append(walk.points.copy())
        points = np.concatenate(batches)[:count]
    result: Array = centre + points @ axes.T
    return result
