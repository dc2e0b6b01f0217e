"""Checks an answer on the user's own data."""

from setmember.arrays import Array
from setmember.engine.region import Region
from setmember.model.errors import WrongAnswer


def verified(region: Region, theta: Array, source: str) -> Array:
    """`theta`, exactly within the prior, or WrongAnswer if it is not a member."""
    if region.prior is not None:
        if not region.obeys_prior(theta):
            raise WrongAnswer(f"{source} returned a Θ that breaks the prior; try another backend.")
        theta = theta.clip(region.prior.lower, region.prior.upper)
    violation = region.violation(theta)
    if violation > region.tolerance:
        raise WrongAnswer(
            f"{source} returned a Θ outside the feasible set, by {violation:.3g} of W's width "
            f"where the tolerance is {region.tolerance:g}; try another backend.",
            violation,
        )
    return theta
