"""Stretches of consecutive steps, laid side by side so that a model runs along all at once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, run_edges
from setmember.model.errors import InputError, Label
from setmember.model.problem import Problem

# Runs are gathered in batches of about this many numbers, which stay in cache.
_BATCH_ENTRIES = 1 << 20


class Runs(NamedTuple):
    """The last axis of each array goes over the runs."""

    first: Array
    """order×runs: the states that the first step reads, newest first."""
    drives: Array
    """steps×(p − order)×runs: the rest of each step's regressor, the inputs and the offset."""
    codes: Array
    """steps×runs: the position of each step's mode among the fit's."""
    outputs: Array
    """steps×d×runs: what was recorded, with NaN after a run has ended."""

    @property
    def steps(self) -> int:
        return len(self.codes)

    @property
    def size(self) -> int:
        """How many runs there are."""
        return int(self.codes.shape[1])

    def take(self, which: Array) -> "Runs":
        return Runs(*(array[..., which] for array in self))


class Pairs(NamedTuple):
    """A trajectory's pairs in time order, as columns."""

    X: Array
    Y: Array
    codes: Array
    remaining: Array
    """How many consecutive steps begin with each pair."""
    order: int
    """How many rows of X are states."""

    @classmethod
    def of(cls, problem: Problem, labels: Sequence[Label]) -> "Pairs":
        """`labels` are the fit's modes, which must include the problem's."""
        own = mode_codes(list(problem.noise), labels)
        codes, modes = np.full(len(problem), own[0]), problem.modes
        for code in own[1:]:
            codes[modes == labels[code]] = code
        lengths = run_lengths(problem)
        remaining = np.repeat(lengths.cumsum(), lengths) - np.arange(len(problem))
        return cls(problem.X.T, problem.Y.T, codes, remaining, problem.layout.order)

    def starts(self, steps: int) -> Array:
        """The pairs with which a run of so many steps begins."""
        return np.flatnonzero(self.remaining >= steps)

    def runs(self, starts: Array, steps: int) -> Runs:
        ahead = np.arange(steps)[:, None]
        ended = ahead >= self.remaining[starts]
        index = np.where(ended, starts, starts + ahead)
        drives = self.X[self.order :].take(index, axis=1).swapaxes(0, 1)
        outputs = np.where(ended, np.nan, self.Y.take(index, axis=1)).swapaxes(0, 1)
        return Runs(self.X[: self.order].take(starts, axis=1), drives, self.codes[index], outputs)

    def batches(self, starts: Array, steps: int) -> Iterator[Runs]:
        size = max(_BATCH_ENTRIES // (steps * len(self.X)), 64)
        for first in range(0, len(starts), size):
            yield self.runs(starts[first : first + size], steps)


def run_lengths(problem: Problem) -> Array:
    """How many pairs each unbroken stretch has."""
    return np.diff(run_edges(problem.rows))


def require_trajectory(problem: Problem) -> None:
    if not problem.layout.lags:
        raise InputError(
            "A forecast needs steps that follow one another, and plain pairs have none; "
            "build the problem with Problem.from_trajectory."
        )


def mode_codes(given: Sequence[Label], labels: Sequence[Label]) -> Array:
    """The position of each of the `given` modes among the fit's `labels`."""
    for label in given:
        if label not in labels:
            raise InputError(f"The data have a mode {label!r}, but the fit has {list(labels)}.")
    return np.array([labels.index(label) for label in given], dtype=int)


def thinned(values: Array, most: int) -> Array:
    """At most so many of `values`, from all along them and always the same ones."""
    if len(values) <= most:
        return values
    # A fixed stride could fall in step with a periodic input.
    jitter = np.random.default_rng(0).random(most)
    positions = (np.arange(most) + jitter) * (len(values) / most)
    return values.take(np.unique(positions.astype(int)))
