"""Chooses the kind of region, and refuses problems that are too large."""

from setmember.engine.coupled_region import CoupledRegion
from setmember.engine.region import Region
from setmember.engine.split_region import SplitRegion
from setmember.model.box import Box
from setmember.model.errors import InputError
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet
from setmember.model.pairs import MOST_REGRESSORS

TOLERANCE = 1e-8
"""The default, as a share of W's width."""


def prepare(data: ModeData, noise: NoiseSet, tolerance: float) -> Region:
    if isinstance(noise, Box):
        return SplitRegion(data, noise, tolerance)
    unknowns = len(data.X) * len(data.Y)
    if unknowns > MOST_REGRESSORS:
        raise InputError(
            f"This noise set ties all {unknowns:,} entries of Θ together, and the limit is "
            f"{MOST_REGRESSORS:,}, as time grows with their cube; a Box splits the problem by rows."
        )
    return CoupledRegion(data, noise, tolerance)
