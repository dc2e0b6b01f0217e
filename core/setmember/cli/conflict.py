"""Says, in terms of the user's files, why no model fits and what would."""

from collections.abc import Iterator

import numpy as np

from setmember.cli.places import lines, steps
from setmember.cli.sensor_noise import explain_readings
from setmember.estimation.outliers.budgeted import TooManyOutliers
from setmember.estimation.outliers.gross import gross_rows
from setmember.estimation.parameters.fit import parameters_of
from setmember.files import Recordings
from setmember.fitting.recommendation import checks_of_given_sets, recommended_scale
from setmember.model.errors import InconsistentData
from setmember.model.noise import NoiseSet
from setmember.model.problem import Problem
from setmember.model.text import counted, listed, rounded_up

# More gross rows than this are more likely a wrong model than accidents.
_MOST_HINTED = 10


def explain_conflict(conflict: InconsistentData, problem: Problem, data: Recordings) -> str:
    # A note on the reading, such as that of a stand-in for missing values, may be the cause.
    with np.errstate(all="ignore"):
        parts = [_explanation(conflict, problem, data), *_gross_hint(problem, data), *data.notes]
    return "\n".join(parts)


def _gross_hint(problem: Problem, data: Recordings) -> Iterator[str]:
    """A bound that is stretched over a spike would fit, and say next to nothing."""
    if not problem.outliers and 0 < len(rows := gross_rows(problem)) <= _MOST_HINTED:
        yield (
            f"Far from what the rest imply: {lines(data, rows)}. To allow for wrong readings "
            f"instead, pass --outliers {len(rows)}."
        )


def _explanation(conflict: InconsistentData, problem: Problem, data: Recordings) -> str:
    if conflict.scale_is_lower_bound and parameters_of(problem) and conflict.recommended is None:
        return (
            "No values of the parameters fit within these bounds: check their matrices and "
            "limits, or widen the bounds."
        )
    if problem.sensor_noise is not None and not problem.outliers:
        return explain_readings(conflict, data)
    where = steps(data, conflict.samples, name_file=True)
    if isinstance(conflict, TooManyOutliers):
        return (
            f"No model explains all but {counted(conflict.budget, 'row')}: see the steps on "
            f"{where}. --outliers {conflict.needed} would fit, and so would "
            f"{rounded_up(conflict.scale)} times this noise bound. A bound that only just fits "
            "gives false intervals, so leave a margin, or take --noise auto."
        )
    if problem.outliers:
        return (
            f"No model fits within these bounds, even with outliers: see the steps on {where}. "
            "Allow for more outliers, or widen the bounds; --noise auto estimates one."
        )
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
