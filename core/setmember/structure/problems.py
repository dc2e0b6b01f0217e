"""From records and a candidate to its problem."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from setmember.estimation.noise_bound import samples_needed
from setmember.forecasting.estimated import longest_horizon
from setmember.model.errors import InputError, NoUsableStep
from setmember.model.problem import Problem
from setmember.model.record import Record
from setmember.structure.candidate import Candidate


def problem_of(records: Sequence[Record], **model: Any) -> Problem:
    """The records as one problem. `model` goes to `Problem.from_record`.

    A fragment that is too short for the model adds only to the count of rows, so that it does not
    hold the others to a model that it can bear.
    """
    starts = np.cumsum([0, *map(len, records[:-1])])
    problems, rows, refusals = [], [], []
    for record, start in zip(records, starts, strict=True):
        try:
            problems.append(Problem.from_record(record, **model))
            rows.append(start + problems[-1].rows)
        except NoUsableStep as refusal:
            refusals.append(refusal)
    if not problems:
        raise refusals[0]
    joined = problems[0] if len(problems) == 1 else Problem.concat(problems)
    return replace(joined, lengths=tuple(map(len, records)), _rows=np.concatenate(rows))


def bearable(records: Sequence[Record], candidate: Candidate, horizon: int) -> Problem | None:
    """The candidate's problem, if it has pairs enough to be fitted and to forecast so far."""
    try:
        problem = problem_of(records, **candidate.keywords())
    except InputError:
        return None
    return problem if is_long_enough(problem, horizon) else None


def is_long_enough(problem: Problem, horizon: int) -> bool:
    modes = problem.modes
    fewest = min((modes == label).sum() for label in problem.noise)
    needed = samples_needed(problem.layout.regressors)
    return bool(fewest >= needed) and longest_horizon(problem) >= horizon


def constant_inputs(problem: Problem) -> list[str]:
    """The names of the inputs that never move, so that no search can find their delays."""
    layout = problem.layout
    columns = zip(layout.input_labels, problem.X.T[layout.order :], strict=False)
    return [name for name, values in columns if values.min() == values.max()]
