"""Geometric means, with confidence intervals."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean, stdev
from typing import NamedTuple

from setmember.bench.reporting.contests import problem_name
from setmember.bench.results import Row

CONFIDENCE = 0.95
_TINY = 1e-300
"""Stands in for zero, which has no logarithm."""


class Mean(NamedTuple):
    value: float
    factor: float | None = None
    """The interval runs from value / factor to value × factor."""

    @property
    def low(self) -> float:
        return self.value / (self.factor or 1)

    @property
    def high(self) -> float:
        return self.value * (self.factor or 1)


def mean_of_draws(values: Sequence[float], confidence: float = CONFIDENCE) -> Mean:
    """Student's interval on the logarithms of independent values."""
    from scipy.special import stdtrit

    logs = [math.log(max(value, _TINY)) for value in values]
    if len(logs) < 2:
        return Mean(math.exp(logs[0]))
    reach = stdtrit(len(logs) - 1, (1 + confidence) / 2) * stdev(logs) / math.sqrt(len(logs))
    return Mean(math.exp(fmean(logs)), math.exp(min(reach, -math.log(_TINY))))


def mean_over_seeds(values: Iterable[tuple[Row, float]]) -> Mean | None:
    """The mean over trials, with an interval from how far it moves between seeds.

    Each value is taken relative to the mean of its case's draws, so that a seed on which a large
    case is missing does not pass for a quick one.
    """
    by_problem = defaultdict(list)
    for row, value in values:
        by_problem[problem_name(row)].append((row["seed"], math.log(max(value, _TINY))))
    logs = [log for draws in by_problem.values() for _, log in draws]
    if not logs:
        return None
    by_seed = defaultdict(list)
    for draws in (draws for draws in by_problem.values() if len(draws) > 1):
        centre = fmean(log for _, log in draws)
        for seed, log in draws:
            by_seed[seed].append(log - centre)
    shifts = [math.exp(fmean(own)) for own in by_seed.values()]
    return Mean(math.exp(fmean(logs)), mean_of_draws(shifts).factor if shifts else None)
