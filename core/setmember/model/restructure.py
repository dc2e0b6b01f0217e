"""The same data with other lags and delays, from a problem's pairs alone."""

import numpy as np

from setmember.model.problem import Problem
from setmember.model.record import Record


def record_of(problem: Problem) -> Record:
    """What the pairs show of their recordings, end to end, with NaN for the rest."""
    layout, rows, X = problem.layout, problem.rows, problem.X
    length, outputs = sum(problem.lengths), layout.outputs
    states, inputs = np.full((length, outputs), np.nan), np.full((length, layout.inputs), np.nan)
    states[rows + 1] = problem.Y
    for age in range(layout.lags):
        states[rows - age] = X[:, age * outputs : (age + 1) * outputs]
    for column, (age, i) in enumerate(layout.input_terms, layout.order):
        inputs[rows - age, i] = X[:, column]
    codes, modes = np.full(length, -1), problem.modes
    for code, label in enumerate(problem.noise):
        codes[rows[modes == label]] = code
    # A step that no pair spans may be a gap in time, or the end of a recording.
    breaks = np.ones(length - 1, dtype=bool)
    for step in range(layout.reads[0], 1):
        breaks[rows + step] = False
    names = layout.output_names, layout.input_names
    return Record(states, inputs, list(problem.noise), codes, problem.precision, *names, breaks)


def restructured(problem: Problem, like: Problem) -> Problem:
    """With the structure of `like`. The rows keep their numbers."""
    layout = like.layout
    inputs = {"input_lags": layout.input_lags, "delay": layout.delays} if layout.inputs else {}
    return Problem.from_record(
        record_of(problem), "auto", lags=layout.lags, offset=layout.offset, **inputs
    )
