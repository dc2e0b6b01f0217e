"""Checks an answer on the user's own data."""

import numpy as np

from setmember.arrays import Array
from setmember.engine.region import Region
from setmember.engine.rows import FREE_REACH
from setmember.model.errors import WrongAnswer


def verified(region: Region, theta: Array, source: str) -> Array:
    """`theta`, exactly within the prior, or WrongAnswer if it is not a member."""
    if region.prior is not None:
        if not region.obeys_prior(theta):
            raise WrongAnswer(f"{source} returned a Θ that breaks the prior; try another backend.")
        theta = theta.clip(region.prior.lower, region.prior.upper)
    if any(frame.null.size for frame in region.frames) and _cancels(region, theta):
        raise WrongAnswer(
            f"{source} returned a Θ so large, along a direction that the data leave free, that "
            "rounding hides its residuals; try another backend."
        )
    violation = region.violation(theta)
    if violation > region.tolerance:
        raise WrongAnswer(
            f"{source} returned a Θ outside the feasible set, by {violation:.3g} of W's width "
            f"where the tolerance is {region.tolerance:g}; try another backend.",
            violation,
        )
    return theta


def _cancels(region: Region, theta: Array) -> bool:
    beyond = np.abs(theta) - FREE_REACH * region.magnitude
    if not (beyond > 0).any():
        return False
    rounding = region.slack_rate * beyond @ np.abs(region.X).max(axis=1)
    return bool((rounding > region.tolerance * region.half).any())
