"""A second look for a small plant behind a noisy sensor, by its likelihood.

The quick scores rest on instruments, which are weak when the inputs seldom move. This is surer and
slower, so it tries only a few structures near the best one.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from setmember.arrays import Array
from setmember.estimation.sensor.pilot import pilot_fit
from setmember.estimation.sensor.readings import Readings, within_range
from setmember.model.errors import InputError
from setmember.model.problem import Problem
from setmember.model.record import Record
from setmember.structure.candidate import Candidate
from setmember.structure.problems import problem_of

_MOST_LAGS, _MOST_STATES, _MOST_SAMPLES = 2, 4, 2000
# A plant's own lags account for part of what passed for a delay, so it keeps these shares of it.
_SHARES_OF_DELAY = (1.0, 0.5, 0.0)


def likelier_plants(
    records: Sequence[Record], best: Candidate, problem: Problem
) -> Iterator[Candidate]:
    """Models with sensor noise and few lags that beat `best` by Schwarz's criterion.

    There is at most one for each number of lags. `problem` is that of `best`.
    """
    if best.lags <= _MOST_LAGS:
        return
    rows = problem.rows[:_MOST_SAMPLES]
    to_beat = _score_without_sensor_noise(_at(problem, rows))
    delays = {tuple(int(share * delay) for delay in best.delays) for share in _SHARES_OF_DELAY}
    for lags in range(1, min(_MOST_LAGS, _MOST_STATES // problem.layout.outputs) + 1):
        small = best._replace(lags=lags, input_lags=min(best.input_lags, 1), sensor_noise=True)
        scores = {}
        for rival in (small._replace(delays=each) for each in sorted(delays)):
            with suppress(InputError):
                scores[rival] = _score(_at(problem_of(records, **rival.keywords()), rows))
        if min(scores.values(), default=np.inf) < to_beat:
            yield min(scores, key=scores.__getitem__)


def _at(problem: Problem, rows: Array) -> Problem:
    return problem.select(np.isin(problem.rows, rows))


@np.errstate(all="ignore")
def _score(problem: Problem) -> float:
    modes, lags = problem.by_mode().values(), problem.layout.lags
    pilots = [pilot_fit(Readings(within_range(data), lags), None, None) for data in modes]
    return _criterion(problem, sum(pilot.deviance for pilot in pilots), more_unknowns=1)


@np.errstate(all="ignore")
def _score_without_sensor_noise(problem: Problem) -> float:
    deviance = 0.0
    for data in problem.by_mode().values():
        residuals = data.Y.T - data.X.T @ np.linalg.lstsq(data.X.T, data.Y.T)[0]
        deviance += len(residuals) * (np.log(np.square(residuals).mean(axis=0)) + 1).sum()
    return _criterion(problem, deviance, more_unknowns=0)


def _criterion(problem: Problem, deviance: float, more_unknowns: int) -> float:
    """For each sample, since a missing value may cost two structures different ones."""
    layout, samples = problem.layout, len(problem)
    unknowns = len(problem.noise) * layout.outputs * (layout.regressors + more_unknowns)
    return float(deviance + unknowns * np.log(samples)) / samples
