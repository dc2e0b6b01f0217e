"""What `fit` finds out, before it is put into words or JSON."""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.cli.dynamics import Dynamics, dynamics_of
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.files import Recordings
from setmember.fitting.horizon import validate_ahead
from setmember.fitting.result import Estimate
from setmember.fitting.scorecard import Validation
from setmember.model.errors import InputError
from setmember.model.problem import Problem
from setmember.structure.candidate import Candidate


class ModeFindings(NamedTuple):
    estimate: ModeEstimate
    bounds: tuple[Array, Array] | None
    stability: str | None
    dynamics: Dynamics | None
    validation: Validation | None


class Choice(NamedTuple):
    """How `identify` chose the structure."""

    candidates: list[Candidate]
    command: str
    """The `fit` command that repeats the result."""


class Findings(NamedTuple):
    fit: Estimate
    data: Recordings
    fresh: Recordings | None
    """The validation data."""
    modes: list[ModeFindings]
    forecast: Validation | None
    """At the horizon, if there is one: on the validation data, or else on the fitted data."""
    choice: Choice | None = None

    @property
    def held_out(self) -> int:
        return len(self.data.problem) - len(self.fit.problem)


def hold_out(data: Recordings, share: float) -> tuple[Problem, Recordings]:
    """The earlier samples of each mode, to fit, and the last `share` of them, to test."""
    problem = data.problem
    late = np.zeros(len(problem), dtype=bool)
    for samples in problem.by_mode().values():
        rows = samples.user_rows(np.arange(samples.X.shape[1]))
        first = max(len(rows) - round(share * len(rows)), 1)
        late[np.searchsorted(problem.rows, rows[first:])] = True
    if not late.any():
        raise InputError(f"--validate {share:g} holds out none of the {len(problem)} samples.")
    return problem.select(~late), data.with_problem(problem.select(late))


def examine(
    fit: Estimate,
    data: Recordings,
    fresh: Recordings | None,
    horizon: int | None,
    *,
    bounds: bool,
    stability: bool,
) -> Findings:
    one_step = None if fresh is None else fit.validate(fresh.problem)
    validations, forecast = {} if one_step is None else one_step.modes, None
    if horizon is not None:
        bands = fit.forecaster.bands(horizon, "--horizon")
        tested = fit.forecaster.problem if fresh is None else fresh.problem
        forecast = validate_ahead(one_step or fit.validate(tested), bands, tested, horizon)
    modes = []
    for label, mode in fit.items():
        verdict = mode.set.stability() if stability else None
        limits = mode.set.bounds() if bounds else None
        dynamics = dynamics_of(mode, data) if stability else None
        modes.append(ModeFindings(mode, limits, verdict, dynamics, validations.get(label)))
    return Findings(fit, data, fresh, modes, forecast)
