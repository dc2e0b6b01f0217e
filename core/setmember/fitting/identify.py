"""From columns alone to a fit: `identify`."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from setmember.fitting.estimate import estimate
from setmember.fitting.forecaster import DEFAULT_HORIZON
from setmember.fitting.result import Estimate
from setmember.forecasting.estimated import require_length
from setmember.model import checks
from setmember.model.errors import InputError, SetMemberError
from setmember.model.problem import Problem, require_fittable
from setmember.model.record import Record
from setmember.structure.candidate import Candidate
from setmember.structure.likelihood import likelier_plants
from setmember.structure.problems import bearable, constant_inputs, is_long_enough, problem_of
from setmember.structure.search import Search
from setmember.structure.spikes import accidents


def identify(
    states: Any,
    inputs: Any = None,
    modes: Any = None,
    horizon: int = DEFAULT_HORIZON,
    *,
    progress: bool = False,
) -> Estimate:
    """Chooses the lags, the input lags, each input's delay and the offset, and fits that model.

    The structure is the one that forecasts the record best, with a penalty for its unknowns. The
    noise bound is estimated. Isolated gross rows are set aside, and a smaller model with sensor
    noise is preferred if it explains the readings as well and its intervals stand. The result's
    `candidates` are the models tried, best first.

    Args:
        states: A row for each time step, with NaN for a missing value; or a list of such tables,
            one for each recording.
        inputs: As for `Problem.from_trajectory`; with several recordings, a list of them.
        modes: Likewise.
        horizon: How many steps ahead the model should forecast well.
        progress: Whether a search that takes over a second shows a progress bar.
    """
    horizon = checks.whole_number(horizon, "horizon", 1)
    return identify_records(_records(states, inputs, modes), horizon, progress)


def identify_records(records: Sequence[Record], horizon: int, progress: bool) -> Estimate:
    """As `identify`, for recordings that have been read already."""
    simplest = require_fittable(problem_of(records, noise="auto", offset=True))
    require_length(simplest, horizon)
    _require_moving_inputs(simplest)
    search = Search(records, horizon)
    candidates = search.candidates(progress)
    while candidates:
        problem = bearable(records, candidates[0], horizon)
        if problem is not None and len(problem.noise) == len(simplest.noise):
            break
        del candidates[0]
    else:
        # Only a mode with very few samples comes here, and the estimate names it.
        estimate(simplest)
        raise InputError("The record is too short for any model of these columns.")
    if (rows := accidents(problem, horizon)) and is_long_enough(problem.without(rows), horizon):
        candidates = [candidate._replace(outliers=True) for candidate in candidates]
        problem = replace(problem, outliers="auto")

    fit, best = estimate(problem), candidates[0]
    rivals = [
        best._replace(**structure._asdict(), sensor_noise=True)
        for structure in search.behind_noisy_sensor(best)
    ]
    # With as many lags, a model with sensor noise has only its standing to offer.
    rivals = [rival for rival in rivals if rival.lags < best.lags or not _stands(fit)]
    further = (rival for rival in likelier_plants(records, best, problem) if rival not in rivals)
    if (found := _first_standing(records, chain(rivals, further))) is not None:
        fit, candidates = found, [*found.candidates, *candidates]
    return replace(fit, candidates=candidates)


def _first_standing(records: Sequence[Record], candidates: Iterable[Candidate]) -> Estimate | None:
    for candidate in candidates:
        with suppress(SetMemberError):
            if _stands(fit := estimate(problem_of(records, **candidate.keywords()))):
                return replace(fit, candidates=[candidate])
    return None


def _stands(fit: Estimate) -> bool:
    """Whether the intervals on Θ are finite, and the data do not refute them."""
    return all(mode.determined and not mode.refuted for mode in fit.values())


def _require_moving_inputs(problem: Problem) -> None:
    if names := constant_inputs(problem):
        raise InputError(
            f"The input {names[0]!r} is constant in the rows that are fitted, so they cannot show "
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
