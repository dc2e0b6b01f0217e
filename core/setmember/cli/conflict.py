"""Says, in terms of the user's files, why no model fits and what would."""

import numpy as np

from setmember.cli.places import steps
from setmember.cli.sensor_noise import explain_readings
from setmember.estimation.outliers.budgeted import TooManyOutliers
from setmember.estimation.parameters.fit import parameters_of
from setmember.files import Recordings
from setmember.fitting.recommendation import checks_of_given_sets, recommended_scale
from setmember.model.errors import InconsistentData
from setmember.model.noise import NoiseSet
from setmember.model.problem import Problem
from setmember.model.text import counted, listed, rounded_up


def explain_conflict(conflict: InconsistentData, problem: Problem, data: Recordings) -> str:
    # A note on the reading, such as that of a stand-in for missing values, may be the cause.
    return "\n".join([_explanation(conflict, problem, data), *data.notes])


@np.errstate(all="ignore")
def _explanation(conflict: InconsistentData, problem: Problem, data: Recordings) -> str:
    if problem.sensor_noise is not None and not problem.outliers:
        return explain_readings(conflict, data)
    where = steps(data, conflict.samples, name_file=True)
    if isinstance(conflict, TooManyOutliers):
        return (
            f"No model explains all but {counted(conflict.budget, 'row')}: see the steps on "
            f"{where}. --outliers {conflict.needed} would fit, and so would "
            f"{rounded_up(conflict.scale)} times this noise bound."
        )
    if problem.outliers:
        return f"No model fits within these bounds, even with outliers: see the steps on {where}."
    fault = f"the steps on {where} conflict"
    if len(conflict.samples) == 1:
        fault = f"the step on {where} cannot be explained"
    mode = f" mode {conflict.mode!r}" * data.switched
    text = (
        f"No model fits{mode} within this noise bound: {fault}; {rounded_up(conflict.scale)} times "
        "that bound would fit"
    )
    box = problem.noise[conflict.mode]
    advice = "A bound that only just fits gives false intervals, so leave a margin"
    if (
        not isinstance(box, NoiseSet)
        or not box.independent_outputs
        or box.centre.any()
        or parameters_of(problem)
    ):
        factor = conflict.recommended or recommended_scale(problem)
        return f"{text}. {advice}: take {rounded_up(factor)} times that bound, or --noise auto."
    # Each output of a symmetric box gets what it needs in every mode that shares the box.
    checks = [c for k, c in checks_of_given_sets(problem).items() if problem.noise[k] == box]
    smallest = np.max([check.edge.smallest for check in checks], axis=0) * box.half_width
    wanted = np.max([check.recommended for check in checks], axis=0) * box.half_width
    names = problem.layout.row_labels
    each = [f"{rounded_up(bound)} for {name}" for name, bound in zip(names, smallest, strict=True)]
    # An output that shows no noise keeps the bound that it was given.
    option = ",".join(map(rounded_up, np.where(smallest > 0, wanted, box.half_width)))
    return (
        f"{text} (the smallest {'bounds are' if len(each) > 1 else 'bound is'} {listed(each)}). "
        f"{advice}: --noise {option}"
    )
