"""From records and a candidate to its problem."""

from collections.abc import Sequence
from typing import Any

from setmember.estimation.noise_bound import samples_needed
from setmember.forecasting.estimated import longest_horizon
from setmember.model.errors import InputError
from setmember.model.problem import Problem
from setmember.model.record import Record
from setmember.structure.candidate import Candidate


def problem_of(records: Sequence[Record], **model: Any) -> Problem:
    """The records as one problem. `model` goes to `Problem.from_record`."""
    problems = [Problem.from_record(record, **model) for record in records]
    return problems[0] if len(problems) == 1 else Problem.concat(problems)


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
