"""From columns alone to a fit: `identify`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from setmember.estimation.noise_bound import samples_needed
from setmember.fitting.estimate import estimate
from setmember.fitting.result import Estimate
from setmember.forecasting.estimated import longest_horizon, require_length
from setmember.forecasting.runs import Pairs
from setmember.model import checks
from setmember.model.errors import InputError
from setmember.model.layout import Layout
from setmember.model.problem import Problem
from setmember.model.record import Record
from setmember.structure.candidate import Candidate
from setmember.structure.search import search


def identify(
    states: Any, inputs: Any = None, modes: Any = None, horizon: int = 20, *, progress: bool = False
) -> Estimate:
    """Chooses the lags, the input lags, each input's delay and the offset, and fits that model.

    The structure is the one that forecasts the record best, with a penalty for its unknowns. The
    noise bound is estimated. The result's `candidates` are the structures tried, best first.

    Args:
        states: A row for each time step, with NaN for a missing value; or a list of such tables,
            one for each recording.
        inputs: As for `Problem.from_trajectory`; with several recordings, a list of them.
        modes: Likewise.
        horizon: How many steps ahead the model should forecast well.
        progress: Whether a search that takes over a second shows a progress bar.
    """
    records = _records(states, inputs, modes)
    candidates = choose(records, checks.whole_number(horizon, "horizon", 1), progress)
    return replace(estimate(problem_of(records, **candidates[0].keywords())), candidates=candidates)


def choose(records: Sequence[Record], horizon: int, progress: bool) -> list[Candidate]:
    """The structures tried, from the best one that the records can fit and forecast with."""
    simplest = problem_of(records, noise="auto", offset=True)
    _require_moving_inputs(simplest)
    labels = list(simplest.noise)
    require_length(Pairs.of(simplest, labels), len(labels) * simplest.layout.regressors, horizon)
    candidates = search(records, horizon, progress)
    for index, candidate in enumerate(candidates):
        if _bears(records, candidate, len(labels), horizon):
            return candidates[index:]
    # Only a mode with very few samples comes here, and the estimate names it.
    estimate(simplest)
    raise InputError("The record is too short for any model of these columns.")


def problem_of(records: Sequence[Record], **model: Any) -> Problem:
    """The records as one problem. `model` goes to `Problem.from_record`."""
    problems = [Problem.from_record(record, **model) for record in records]
    return problems[0] if len(problems) == 1 else Problem.concat(problems)


def _bears(records: Sequence[Record], candidate: Candidate, modes: int, horizon: int) -> bool:
    try:
        problem = problem_of(records, **candidate.keywords())
    except InputError:
        return False
    pairs, regressors = Pairs.of(problem, list(problem.noise)), problem.layout.regressors
    fewest = np.bincount(pairs.codes, minlength=modes).min()
    return bool(fewest >= samples_needed(regressors)) and (
        longest_horizon(pairs, modes * regressors) >= horizon
    )


def _require_moving_inputs(problem: Problem) -> None:
    layout: Layout = problem.layout
    for name, values in zip(layout.input_labels, problem.X.T[layout.order :], strict=False):
        if values.min() == values.max():
            raise InputError(
                f"The input {name!r} is constant in the rows that are fitted, so they cannot show "
                "its effect; leave it out, or record while it moves."
            )


def _records(states: Any, inputs: Any, modes: Any) -> list[Record]:
    if not _several(states):
        return [Record.of(states, inputs, modes)]
    for name, given in ("inputs", inputs), ("modes", modes):
        if given is not None and not (
            isinstance(given, list | tuple) and len(given) == len(states)
        ):
            raise InputError(
                f"With {len(states)} recordings of states, {name} must be a list of as many."
            )
    none = [None] * len(states)
    return [Record.of(*each) for each in zip(states, inputs or none, modes or none, strict=True)]


def _several(states: Any) -> bool:
    """Whether this is a list of recordings, and not of the rows of one, which are short."""
    if not isinstance(states, list | tuple) or not states:
        return False
    shape = checks.as_array(states[0], "states").shape
    return len(shape) == 2 or (len(shape) == 1 and shape[0] > len(states))
