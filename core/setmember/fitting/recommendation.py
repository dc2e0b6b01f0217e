"""The noise set to try when the given one is too small."""

from setmember.engine.prepare import prepare
from setmember.engine.smallest_scale import confirmed_scale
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
    checks = checks_of_given_sets(problem).values()
    scale = max((float(check.recommended.max()) for check in checks), default=1.0)
    for check in checks:
        scale = confirmed_scale(check.prepared, scale)
    return scale
