"""The noise set to try when the given one is too small."""

import numpy as np

from setmember.arrays import Array
from setmember.engine.prepare import prepare
from setmember.engine.tolerances import TOLERANCE
from setmember.estimation.model_check import ModelCheck
from setmember.model.errors import Label
from setmember.model.noise import NoiseSet
from setmember.model.problem import Problem


def checks_of_given_sets(problem: Problem) -> dict[Label, ModelCheck]:
    """For each mode with a given W, whether or not any Θ fits it."""
    checks = {}
    for label, data in problem.by_mode().items():
        if isinstance(noise := problem.noise[label], NoiseSet):
            prepared = prepare(data, noise, TOLERANCE)
            checks[label] = ModelCheck(prepared, problem.layout, prepared.origin)
    return checks


def recommended_scale(problem: Problem) -> float:
    """A factor on the given sets that fits every mode with the margin that "auto" would add."""
    scales: list[Array] = [check.recommended for check in checks_of_given_sets(problem).values()]
    return float(np.concatenate(scales).max())
