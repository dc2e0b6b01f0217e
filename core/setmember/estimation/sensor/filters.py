"""Weights for sums of consecutive residuals. Any are sound; these are the ones that are tight.

A filter is an array with a row for each output of the sum and a column for each step.
"""

from collections.abc import Iterator

import numpy as np

from setmember.arrays import Array
from setmember.estimation.sensor.readings import free_responses

LONGEST = 1024
"""The work grows with a filter's length, and a longer one has gathered too much process noise."""
# Knots so far apart that the model forgets all but this share of its state gain nothing more.
_FORGOTTEN = 0.05
# Nor do knots so far apart that the model's state grows this much.
_EXPLODED = 1e6


def cancelling_filters(polynomial: Array, longest: int, per_octave: int) -> Iterator[Array]:
    """Filters under which, for this model, the sensor noise survives only at L + 1 even knots.

    The first are single residuals. With one lag, the rest are the powers of A. None is longer than
    `longest`, and `per_octave` spacings of the knots are tried for each doubling.
    """
    lags, outputs = len(polynomial) - 1, polynomial.shape[1]
    yield from np.eye(outputs)[:, :, None]
    widest = (min(longest, LONGEST) - 1) // lags + 1
    free = free_responses(polynomial, lags * widest + 1)
    impulse = free[:, :, :outputs]
    for spacing in _spacings(widest, per_octave):
        knots = free[: lags * spacing + 1 : spacing]
        if not np.abs(knots).max() < _EXPLODED:
            return
        # The last knot of any free response is this mixture of the others.
        mixture = np.linalg.lstsq(np.vstack(list(knots[-2::-1])).T, knots[-1].T)[0].T
        taps = impulse[: lags * (spacing - 1) + 1].copy()
        for lag, matrix in enumerate(np.split(mixture, lags, axis=1), 1):
            delayed = taps[lag * spacing :]
            delayed -= matrix @ impulse[: len(delayed)]
        yield from taps[::-1].transpose(1, 2, 0)
        if np.abs(free[spacing : spacing + lags]).max() < _FORGOTTEN:
            return


def smooth_filters(outputs: int, lags: int, longest: int) -> Iterator[Array]:
    """Bell-shaped windows on one output, which damp the sensor noise whatever the model."""
    length = 2
    while length <= min(longest // 2, LONGEST):
        window = np.sin(np.pi * np.arange(1, length + 1) / (length + 1)) ** (lags - 1)
        yield from np.eye(outputs)[:, :, None] * window
        length *= 2


def _spacings(widest: int, per_octave: int) -> list[int]:
    steps = np.arange(int(np.log2(widest) * per_octave) + 1) / per_octave
    return sorted({min(round(2**step), widest) for step in steps} - {1})
