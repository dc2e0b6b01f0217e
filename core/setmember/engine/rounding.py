"""The rounding allowance, c·ε·(|y| + M|x|). docs/model.md derives it."""

from functools import cache

import numpy as np

from setmember.arrays import EPSILON, Array


@cache
def rounding_rate(regressors: int, precision: float = EPSILON) -> float:
    """The relative error of y − Θx in arithmetic of this precision, storage included."""
    return (regressors + 3) * precision / 2


@cache
def allowance_rate(regressors: int, precision: float) -> float:
    """Rounding in the making of the data, and again in the reading of them."""
    return rounding_rate(regressors, precision) + rounding_rate(regressors)


@cache
def slack_rate(regressors: int) -> float:
    """What verification allows beyond that, for storing Θ and computing its residuals."""
    return 2 * rounding_rate(regressors)


def reading_rate(regressors: int, precision: float) -> float:
    """As `allowance_rate`, for data that were stored in this precision but not computed in it."""
    return precision / 2 + allowance_rate(regressors, EPSILON)


def allowance(rate: float, magnitude: Array, X: Array, Y: Array) -> Array:
    """For each row of `magnitude` and each sample, in the units of Y."""
    result: Array = (rate * magnitude) @ np.abs(X)
    result += rate * np.abs(Y)
    return result
