"""Checks a Θ on the user's own data."""

import numpy as np

from setmember.arrays import Array
from setmember.engine.blocks.block import Block
from setmember.engine.prepared import Prepared
from setmember.engine.tolerances import FREE_REACH
from setmember.model.errors import WrongAnswer


def verified(prepared: Prepared, theta: Array, source: str) -> Array:
    """`theta`, exactly within the prior, or WrongAnswer, blaming `source`, if it is no member."""
    if prepared.prior is not None:
        if not all(map(obeys_prior, prepared.blocks, prepared.split(theta))):
            raise WrongAnswer(f"{source} returned a Θ that breaks the prior; try another backend.")
        theta = prepared.clipped(theta)
    free = any(frame.null.size for frame in prepared.frames)
    if free and any(map(_cancels, prepared.blocks, prepared.split(theta))):
        raise WrongAnswer(
            f"{source} returned a Θ so large, along a direction that the data leave free, that "
            "rounding hides its residuals; try another backend."
        )
    violation = prepared.violation(theta)
    if violation > prepared.tolerance:
        raise WrongAnswer(
            f"{source} returned a Θ outside the feasible set, by {violation:.3g} of W's width "
            f"where the tolerance is {prepared.tolerance:g}; try another backend.",
            violation,
        )
    return theta


def obeys_prior(block: Block, theta: Array) -> bool:
    """Whether the block's rows `theta` are within the prior, to the tolerance."""
    coordinates = block.coordinates
    if (prior := coordinates.prior) is None:
        return True
    outside = np.abs(theta - theta.clip(prior.lower, prior.upper))
    if not outside.any():
        return True
    # M says nothing of an entry that is known to be zero, but its effect on a residual does.
    sizes = np.where(prior.lower == prior.upper, coordinates.felt_sizes(), 0.0)
    return bool((outside <= block.terms.tolerances.member * (sizes + coordinates.magnitude)).all())


def _cancels(block: Block, theta: Array) -> bool:
    beyond = np.abs(theta) - FREE_REACH * block.coordinates.magnitude
    if not (beyond > 0).any():
        return False
    rounding = block.terms.allowance.slack * (beyond / block.coordinates.felt_sizes()).sum(axis=1)
    return bool((rounding > block.terms.tolerances.member).any())
