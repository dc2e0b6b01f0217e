"""Forecasts from every start in fresh data, beside what then happened."""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.forecasting.bands import Bands
from setmember.forecasting.pilot import least_squares
from setmember.forecasting.recursion import simulate
from setmember.forecasting.runs import Pairs, thinned
from setmember.model.errors import InputError
from setmember.model.problem import Problem
from setmember.model.restructure import restructured
from setmember.model.text import counted

# A test may take this many times the work of a second. Beyond that it skips starts evenly.
_PATIENCE = 10


class Backtest(NamedTuple):
    """The last axis goes over the forecasts, each of which is judged at its last step."""

    ends: Array
    """The pair of the fresh problem with which each forecast ends."""
    outside: Array
    """d×forecasts: flags the outputs that left their band."""
    errors: Array
    ols_errors: Array
    """d×forecasts: of the band's middle, and of ordinary least squares on the fitted data."""
    widths: Array
    """d×forecasts. NaN for forecasts outside an even sample, where all would take long."""


@np.errstate(all="ignore")
def backtest(bands: Bands, fresh: Problem, horizon: int) -> Backtest:
    """`fresh` is as `as_read` gives it."""
    pairs = Pairs.of(fresh, bands.labels)
    starts = forecast_starts(pairs, horizon)
    ols, _ = least_squares(Pairs.of(bands.fitted, bands.labels), len(bands.labels))
    batches = []
    for runs in pairs.batches(starts, horizon):
        errors = runs.outputs[-1] - simulate(bands.thetas, runs)[-1]
        least, largest = bands.inner(runs.codes)
        doubtful = ~((least[-1] <= errors) & (errors <= largest[-1])).all(axis=0)
        if bands.guarantee != "estimated-noise":
            # The band's middle adds W's centre to the central model.
            errors = runs.outputs[-1] - bands.middle(runs)[-1]
        batches.append((errors, runs.outputs[-1] - simulate(ols, runs)[-1], doubtful))
    errors, ols_errors, doubtful = (np.concatenate(each, -1) for each in zip(*batches, strict=True))
    if (excess := doubtful.sum() / (_PATIENCE * bands.affordable)) > 1:
        kept = thinned(np.arange(len(starts)), int(len(starts) / excess))
        starts, errors, ols_errors, doubtful = (
            each[..., kept] for each in (starts, errors, ols_errors, doubtful)
        )

    sample = thinned(np.arange(len(starts)), bands.affordable)
    asked = np.union1d(sample, np.flatnonzero(doubtful))
    lower, upper = np.full((2, *errors.shape), np.nan)
    lower[:, asked], _, upper[:, asked] = last_limits(bands, pairs, starts[asked], horizon)
    ends = starts + horizon - 1
    recorded, widths = pairs.Y[:, ends], np.full(errors.shape, np.nan)
    widths[:, sample] = (upper - lower)[:, sample]
    return Backtest(ends, (recorded < lower) | (recorded > upper), errors, ols_errors, widths)


def as_read(bands: Bands, fresh: Problem) -> Problem:
    """With the lags and delays that the bands read, which under sensor noise are their own."""
    own, theirs = (
        layout._replace(output_names=None, input_names=None)
        for layout in (bands.layout, fresh.layout)
    )
    return fresh if own == theirs else restructured(fresh, bands.fitted)


def forecast_starts(pairs: Pairs, horizon: int) -> Array:
    if not len(starts := pairs.starts(horizon)):
        raise InputError(
            f"The validation data are too short for a horizon of {counted(horizon, 'step')}: "
            f"their longest unbroken run has {pairs.remaining.max()}."
        )
    return starts


def last_limits(bands: Bands, pairs: Pairs, starts: Array, horizon: int) -> Array:
    """The lower limit, the middle and the upper limit after `horizon` steps: 3×d×starts."""
    pieces = np.array_split(starts, -(-len(starts) // bands.affordable))
    found = [bands.limits(pairs.runs(piece, horizon), horizon - 1) for piece in pieces]
    return np.concatenate(found, axis=-1)[:, 0]
