"""The joint fit of the parameters θ, which every mode that uses them refers to."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, nonzero_or_one
from setmember.engine.prepared import Prepared
from setmember.engine.shared_parameters import SharingMode, prepare_shared
from setmember.engine.smallest_scale import smallest_scale
from setmember.engine.verdict import require_consistent
from setmember.estimation import tightness
from setmember.estimation.edge import Edge, gauges, unknowns_per_part
from setmember.estimation.model_check import ModelCheck
from setmember.estimation.noise_bound import samples_needed
from setmember.model.box import Box
from setmember.model.errors import InconsistentData, Label
from setmember.model.mode_data import ModeData
from setmember.model.noise import DEFAULT_MARGIN
from setmember.sets.exact import exact_set
from setmember.sets.theta_set import ThetaSet


class Interval(NamedTuple):
    lower: float
    estimate: float
    upper: float


def shared_edge(prepared: Prepared) -> Edge:
    """The minimax fit of θ. Its margin is that of a sharp edge."""
    minimax = smallest_scale(prepared)
    found = gauges(minimax.prepared, minimax.theta)
    unknowns = unknowns_per_part(minimax.prepared, 1)
    return Edge(np.array(minimax.scales), minimax.theta, found, unknowns, found, np.zeros(1, bool))


@dataclass(eq=False, repr=False)
class SharedFit:
    label: Label
    """The mode that errors name."""
    names: list[str]
    theta: Array
    """1×K"""
    modes: list[SharingMode]
    prepared: Prepared
    checks: dict[Label, ModelCheck]
    """Those of the modes' own fits, in which no entry is tied to another."""
    exact: bool
    """False if `modes` hold the limits of enclosures, and not the samples."""

    @cached_property
    def members(self) -> ThetaSet:
        return exact_set(self.prepared, self.label, self.theta)

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        with np.errstate(all="ignore"):
            lower, upper = self.members.bounds()
        values = np.vstack([lower, self.theta, upper]).T.tolist()
        return {name: Interval(*own) for name, own in zip(self.names, values, strict=True)}

    @cached_property
    def edge(self) -> Edge:
        with np.errstate(all="ignore"):
            return shared_edge(self.prepared)

    @property
    def undetermined(self) -> int:
        """How many directions of θ the data leave free."""
        return len(self.names) - self.prepared.rank

    @property
    def smallest(self) -> float:
        """The smallest factor on W that fits, as far as the parameters are concerned."""
        return float(self.edge.smallest[0]) if self.exact else 0.0

    def objections(self, label: Label) -> list[str]:
        """What speaks against a mode besides its own samples."""
        others = [
            own for own, check in self.checks.items() if own != label and check.fails_by_itself
        ]
        shares = [f"Mode {own!r}, which shares its parameters, is refuted." for own in others[:1]]
        return [*shares, *self._against_matrices]

    @cached_property
    def _against_matrices(self) -> list[str]:
        with np.errstate(all="ignore"):
            return list(self._objections()) if self.exact else []

    def _objections(self) -> Iterator[str]:
        edge, given = self.edge, any(check.auto is None for check in self.checks.values())
        if given and edge.with_margin(DEFAULT_MARGIN)[0] <= 1:
            return
        if given and tightness.within_the_gaps(edge, lambda: 0.0)[0]:
            yield (
                "With these parameters, W exceeds the smallest that fits by far less than the gaps "
                "between the largest residuals, which shrinks the set round values that need not "
                "be the true ones."
            )
        free = [check.edge for check in self.checks.values()]
        ample = all(own.gauges.shape[1] >= samples_needed(own.unknowns.max()) for own in free)
        if (
            ample
            and max(own.with_margin(2 * DEFAULT_MARGIN).max() for own in free) < edge.smallest[0]
        ):
            yield "A much smaller bound fits without the parameters: likely a wrong matrix."

    def reaches(self, mode: SharingMode, theta: Array) -> bool:
        """Whether some member θ gives `mode` this Θ, up to what moves no residual noticeably."""
        data, _, mapping = mode
        sizes = nonzero_or_one(np.abs(data.unscaled().X).max(axis=1))
        target, half = theta.reshape(mapping.base.shape) * sizes, mode.noise.half_width
        effects = (mapping.matrices * sizes / half[:, None]).reshape(len(self.names), -1).T
        units = nonzero_or_one(np.abs(effects).max(axis=0))
        wanted = ((target - mapping.base * sizes) / half[:, None]).ravel()
        values, _, rank, _ = np.linalg.lstsq(effects / units, wanted)
        slack = self.prepared.tolerance * half + 1e-13 * np.abs(target).max(axis=1)

        def gives_it(parameters: Array) -> bool:
            misses = np.abs(mapping.theta(parameters) * sizes - target)
            return bool((misses <= slack[:, None]).all())

        # The estimate may lie on the set's edge, where the rounding of `values` could lose it.
        if gives_it(self.theta):
            return True
        if not gives_it(values / units):
            return False
        if rank == len(self.names):
            return self.members.contains((values / units)[None])
        # Other modes decide the rest of θ, so this Θ joins their samples.
        pinned = SharingMode(
            ModeData(np.diag(sizes), target, None, data.precision), Box(100 * slack), mapping
        )
        try:
            require_consistent(
                prepare_shared([*self.modes, pinned], self.prepared.prior), self.label
            )
        except InconsistentData:
            return False
        return True
