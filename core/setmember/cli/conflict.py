"""Says, in terms of the user's files, why no model fits and what would."""

import numpy as np

from setmember.cli.places import steps
from setmember.engine.prepare import TOLERANCE, prepare
from setmember.engine.smallest_scale import smallest_scale
from setmember.files import Recordings
from setmember.model.box import Box
from setmember.model.errors import InconsistentData
from setmember.model.problem import Problem
from setmember.model.text import listed, rounded_up


def explain_conflict(conflict: InconsistentData, problem: Problem, data: Recordings) -> str:
    where = steps(data, conflict.samples, name_file=True)
    fault = f"the steps on {where} conflict"
    if len(conflict.samples) == 1:
        fault = f"the step on {where} cannot be explained"
    mode = f" mode {conflict.mode!r}" * data.switched
    return (
        f"No model fits{mode} within this noise bound: {fault}; {rounded_up(conflict.scale)} times "
        f"that bound would fit{_smallest_bounds(problem, conflict)}."
    )


@np.errstate(all="ignore")
def _smallest_bounds(problem: Problem, conflict: InconsistentData) -> str:
    """For a symmetric box, the least that each output needs in every mode that shares it."""
    box = problem.noise[conflict.mode]
    if not isinstance(box, Box) or box.centre.any():
        return ""
    scales = [
        smallest_scale(prepare(samples, box, TOLERANCE)).scales
        for label, samples in problem.by_mode().items()
        if problem.noise[label] == box
    ]
    bounds = np.max(scales, axis=0).clip(0) * box.half_width
    names = problem.layout.row_labels
    each = [f"{rounded_up(bound)} for {name}" for name, bound in zip(names, bounds, strict=True)]
    return f" (the smallest {'bounds are' if len(each) > 1 else 'bound is'} {listed(each)})"
