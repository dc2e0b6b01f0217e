"""The exact feasible set of some samples: every Θ that explains them all, within the prior."""

import numpy as np

from setmember.arrays import Array
from setmember.engine.prepare import TOLERANCE, prepare
from setmember.engine.region import Region
from setmember.engine.rounding import allowance
from setmember.engine.split_region import SplitRegion
from setmember.model.box import Box
from setmember.model.errors import InputError, Label
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet
from setmember.sets import facets, interior
from setmember.sets.product import Product
from setmember.sets.support import Support
from setmember.sets.theta_set import Extremes, ThetaSet


@np.errstate(all="ignore")
def set_of_samples(
    data: ModeData, noise: NoiseSet, label: Label = 0, member: Array | None = None
) -> ThetaSet:
    """The exact set of `data` under `noise`. A query raises InconsistentData if it is empty.

    `label` names the mode in errors, and `member`, a Θ in or near the set, speeds the search up.
    """
    if data.scale is None or len(data.scale) == 1:
        return exact_set(prepare(data, noise, TOLERANCE), label, member)
    rows = [slice(j, j + 1) for j in range(len(data.Y))]
    return Product(
        [
            set_of_samples(
                data.of_outputs(own),
                Box(lower=noise.lower[own], upper=noise.upper[own]),
                label,
                None if member is None else member[own],
            )
            for own in rows
        ]
    )


def exact_set(region: Region, label: Label = 0, member: Array | None = None) -> ThetaSet:
    """The same for samples that are already prepared."""
    return _ExactSet(region, label, member)


class _ExactSet(ThetaSet):
    def __init__(self, region: Region, label: Label, member: Array | None) -> None:
        region = region.with_faint_axes()
        self._region, self._support = region, Support(region, label, member)
        self.shape = region.origin.shape

    def support(self, directions: Array) -> Array:
        return self.extremes(directions).values

    def extremes(self, directions: Array) -> Extremes:
        values, points = np.zeros(len(directions)), np.empty(directions.shape)
        for part in self._region.parts:
            rows = self._region.outputs(part)
            flat = directions[:, rows].reshape(len(directions), len(rows) * self.shape[1])
            found = self._support.of_theta(part, flat)
            values += found.values
            moves = found.points @ self._region.jacobian(part).T
            points[:, rows] = moves.reshape(len(flat), len(rows), self.shape[1])
        return Extremes(values, points)

    def row_support(self, row: int, directions: Array) -> Array:
        if isinstance(self._region, SplitRegion):
            return self._support.of_theta(row, directions).values
        return super().row_support(row, directions)

    def row_axes(self, row: int) -> Array:
        axes: Array = self._region.half[row] * self._region.axes[row]
        return axes

    def contains(self, theta: Array) -> bool:
        return self._region.contains(theta)

    def bounds(self) -> tuple[Array, Array]:
        lower, upper = super().bounds()
        if (prior := self._region.prior) is None:
            return lower, upper
        return lower.clip(prior.lower, prior.upper), upper.clip(prior.lower, prior.upper)

    def factors(self) -> list[ThetaSet]:
        region, label = self._region, self._support.label
        if not isinstance(region, SplitRegion) or len(region.parts) == 1:
            return [self]
        return [_ExactSet(region.row(row), label, None) for row in region.parts]

    def rounding(self, X: Array) -> Array:
        # The next y is rounded as the earlier ones were, and is at most M|x| + |w| in size.
        region, noise = self._region, self._region.noise
        largest_noise = np.maximum(np.abs(noise.lower), np.abs(noise.upper))[:, None]
        return allowance(region.allowance_rate, 2 * region.magnitude, X, largest_noise)

    def halfspaces(self) -> tuple[Array, Array]:
        return facets.halfspaces(self._support)

    def vertices(self) -> Array:
        self._require_bounded("list of vertices")
        return facets.vertices(self._support)

    def sample(self, count: int, rng: "np.random.Generator") -> Array:
        self._require_bounded("uniform sample")
        return interior.uniform_members(self._support, count, rng)

    def _require_bounded(self, wanted: str) -> None:
        free = any(frame.null.size for frame in self._region.frames)
        if free and np.isinf(self.bounds()).any():
            raise InputError(
                f"The set is unbounded, as the data do not determine Θ, so it has no {wanted}; "
                "use bounds() or halfspaces(), or add a prior."
            )
