"""Bands under an estimated bound: each step ahead has a set of its own, found from the record.

A pilot model is run from every start in the record, and its errors give the sets. Nothing here
needs the model's form to be right: only that the future is like the record.
"""

from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

from setmember.arrays import Array
from setmember.estimation.mode_estimate import Guarantee
from setmember.forecasting.bands import Limits
from setmember.forecasting.error_set import ErrorSet
from setmember.forecasting.pilot import fit_pilot
from setmember.forecasting.recursion import sensitivities, simulate
from setmember.forecasting.runs import Pairs, Runs, run_lengths, thinned
from setmember.model.errors import InputError
from setmember.model.problem import Problem
from setmember.model.text import counted

SPARE_STARTS = 16
"""A set needs this many recorded errors beyond one for each unknown."""
SEPARATE_RUNS = 3
"""The record must be as long as this many forecasts that do not overlap."""
MOST_STARTS = 4000
"""Of a longer record, the sets see this many starts and the extreme ones."""
# The sensitivities along a batch of runs take at most this many numbers.
_MOST_ENTRIES = 1 << 24
# Each step rounds the forecast by a few units in the last place, and exact data come from
# longer arithmetic, which leaves them no better than the second share.
_ROUNDINGS, _LEAST_ERROR = 4, 1e-12


class EstimatedBands:
    """The bands for up to `steps` steps, or as many as the record can bear."""

    guarantee: Guarantee = "estimated-noise"

    @np.errstate(all="ignore")
    def __init__(
        self, problem: Problem, steps: int, rival: Array | None, margin: float = 1.0
    ) -> None:
        """A `rival`, modes×d×p, is tried as the pilot. `margin` is as for `ErrorSet.estimate`."""
        self.fitted, self.layout, self.labels = problem, problem.layout, list(problem.noise)
        pairs = Pairs.of(problem, self.labels)
        steps = min(steps, longest_horizon(problem))
        modes, precision = len(self.labels), problem.precision
        self.thetas, self._whiteners = fit_pilot(pairs, modes, rival, steps, precision)
        most = _MOST_ENTRIES // (pairs.order * self.thetas.size)
        self.affordable = max(min(most, MOST_STARTS), 4 * (self.thetas[:, 0].size + SPARE_STARTS))

        runs = pairs.runs(self._telling_starts(pairs, steps), steps)
        errors = runs.outputs - simulate(self.thetas, runs)
        rounding = max(_ROUNDINGS * precision, _LEAST_ERROR) * np.abs(pairs.Y).max(axis=1)
        self._sets: list[list[ErrorSet]] = []
        for step, moved in enumerate(self._own_sensitivities(runs)):
            running = ~np.isnan(runs.outputs[step, 0])
            by_output = zip(errors[step], moved, (step + 1) * rounding, strict=True)
            self._sets.append(
                [
                    ErrorSet.estimate(own[running], s.compress(running, axis=1), floor, margin)
                    for own, s, floor in by_output
                ]
            )
        self._bounds = np.array([[each.bound for each in sets] for sets in self._sets])[:, :, None]

    def middle(self, runs: Runs) -> Array:
        return simulate(self.thetas, runs)

    @np.errstate(all="ignore")
    def limits(self, runs: Runs, first: int = 0) -> Limits:
        middle = self.middle(runs)[first:]
        half = np.empty(middle.shape)
        for step, moved in enumerate(self._own_sensitivities(runs)):
            if step >= first:
                by_output = zip(self._sets[step], moved, strict=True)
                half[step - first] = [each.half_widths(s) for each, s in by_output]
        known = np.isfinite(middle) & np.isfinite(half)
        lower, upper = np.where(
            known, [middle - half, middle + half], [[[[-np.inf]]], [[[np.inf]]]]
        )
        return Limits(lower, middle, upper)

    def inner(self, codes: Array) -> tuple[Array, Array]:
        bounds = self._bounds[: len(codes)]
        return -bounds, bounds

    def _own_sensitivities(self, runs: Runs) -> Iterator[list[Array]]:
        """For each step, each output's sensitivity to its own row of Θ."""
        for moved in sensitivities(self.thetas, self._whiteners, runs):
            yield [moved[j, j] for j in range(len(moved))]

    def _telling_starts(self, pairs: Pairs, steps: int) -> Array:
        """Every start of a short record. Of a long one a sample, with the extremes."""
        starts = pairs.starts(1)
        if len(starts) <= self.affordable:
            return starts
        worst = self._worst_starts(pairs, steps)
        # A rare input or mode must be seen at every distance from the start.
        rare = np.subtract.outer(self._extreme_pairs(pairs), np.arange(steps)).clip(0)
        whole = thinned(pairs.starts(steps), self.affordable // 2)
        chosen = thinned(starts, self.affordable // 2), whole, worst.ravel(), rare.ravel()
        return np.unique(np.concatenate(chosen))

    def _worst_starts(self, pairs: Pairs, steps: int) -> Array:
        """For each step and output, the start from which the pilot errs most."""
        largest = np.zeros((steps, len(pairs.Y)))
        worst, first = np.zeros(largest.shape, dtype=int), 0
        for runs in pairs.batches(pairs.starts(1), steps):
            sizes = np.nan_to_num(np.abs(runs.outputs - simulate(self.thetas, runs)), copy=False)
            worst = np.where(sizes.max(axis=2) > largest, first + sizes.argmax(axis=2), worst)
            largest, first = np.maximum(largest, sizes.max(axis=2)), first + runs.size
        return worst

    def _extreme_pairs(self, pairs: Pairs) -> Array:
        """For each mode, the pair that lies furthest along each axis of its regressors."""
        found = []
        for code, whitener in enumerate(self._whiteners):
            own = np.flatnonzero(pairs.codes == code)
            found.append(own[np.abs(whitener @ pairs.X.take(own, axis=1)).argmax(axis=1)])
        return np.concatenate(found)


def longest_horizon(problem: Problem) -> int:
    """The most steps ahead for which the record can give a set; it may be 0."""
    lengths, unknowns = run_lengths(problem), len(problem.noise) * problem.layout.regressors

    def too_long(steps: int) -> bool:
        usable = lengths[lengths >= steps]
        starts = (usable - steps + 1).sum()
        return bool(starts < unknowns + SPARE_STARTS or usable.sum() < SEPARATE_RUNS * steps)

    return bisect_left(range(1, lengths.max() + 1), True, key=too_long)


def require_length(problem: Problem, steps: int) -> None:
    if (longest := longest_horizon(problem)) < steps:
        broken = " between its gaps and missing values" * (len(run_lengths(problem)) > 1)
        raise InputError(
            f"The record is too short{broken} for a horizon of {counted(steps, 'step')}: its "
            f"{counted(len(problem), 'pair')} bear{'s' * (len(problem) == 1)} "
            + (f"at most {longest}." if longest else "no forecast.")
        )
