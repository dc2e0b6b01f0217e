"""Fits every mode of a problem that allows for outliers. The modes share one budget."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from setmember.estimation.fit_mode import fit_mode
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.estimation.model_check import ModelCheck
from setmember.estimation.outliers.budgeted import BudgetedSet, explain_within
from setmember.estimation.outliers.certain import Budget, Explained, spend_on_suspects
from setmember.estimation.outliers.footprints import Footprints
from setmember.estimation.outliers.gross import gross_rows, worst_rows
from setmember.estimation.outliers.naming import blame
from setmember.estimation.outliers.readings import ReadingGroups
from setmember.estimation.outliers.samples import INSIDE, Samples
from setmember.estimation.outliers.search import CENTRAL
from setmember.model.box import Box
from setmember.model.errors import InconsistentData, InputError, Label
from setmember.model.mode_data import ModeData
from setmember.model.noise import Auto
from setmember.model.problem import Problem
from setmember.sets.union import Union

Fits = dict[Label, ModeEstimate]
Fitter = Callable[[dict[Label, ModeData]], Fits]
"""Fits the modes' samples as if all were sound."""

_MOST_PARDONS = 10


def fit_with_outliers(problem: Problem, fit: Fitter, set_aside: list[int] | None = None) -> Fits:
    """`set_aside` gives the rows that an earlier fit of this very problem chose."""
    job = _Job(problem, fit, set_aside)
    if isinstance(budget := problem.outliers, str):
        return job.fit_without(job.gross_rows())
    if problem.sensor_noise is not None:
        return job.under_sensor_noise(budget)
    estimated = [isinstance(noise, Auto) for noise in problem.noise.values()]
    if any(estimated) != all(estimated):
        raise InputError("With a number of outliers, give every mode its noise set, or none.")
    return job.under_estimated_bound(budget) if any(estimated) else job.under_given_noise(budget)


class _Job:
    def __init__(self, problem: Problem, fit: Fitter, set_aside: list[int] | None) -> None:
        self.problem, self.fit, self.data = problem, fit, problem.by_mode()
        self.footprints = Footprints(problem.layout.reads)
        self.set_aside = set_aside

    def gross_rows(self, most: float = np.inf) -> list[int]:
        return gross_rows(self.problem, most) if self.set_aside is None else self.set_aside

    def under_given_noise(self, budget: int) -> Fits:
        modes = self._samples(self.problem.noise)
        explained, proved = explain_within(modes, budget, self.footprints)
        rows = self.set_aside or blame(explained, self.problem.layout, budget)
        fits = self.fit_without(rows)
        for mode in fits.values():
            mode.check = _lenient_check(mode, budget - len(rows))
        return self._with_sets(fits, explained, budget, proved)

    def under_estimated_bound(self, budget: int) -> Fits:
        """The bound stretches over subtle outliers, which only widens the set."""
        fits, explained = self.fit_without(self.gross_rows(budget)), []
        for samples in self._samples({label: mode.noise for label, mode in fits.items()}):
            theta = fits[samples.label].theta
            sound = samples.gauges(theta) <= INSIDE
            explained.append(Explained(theta, samples.take(sound), samples.take(~sound)))
        proved = spend_on_suspects(explained, budget, self.footprints)
        return self._with_sets(fits, explained, budget, proved)

    def under_sensor_noise(self, budget: int) -> Fits:
        rows, fits = self._fit_readings(budget)
        noises = {label: mode.noise for label, mode in fits.items()}
        sensors = [np.asarray(mode.sensor_noise) for mode in fits.values()]
        suspects = self.footprints.readers(rows)
        readings = ReadingGroups(self._samples(noises), sensors, self.problem.layout, suspects)
        proved = readings.spend(budget)
        if proved.spare or not np.array_equal(proved.excused, suspects):
            for label, mode in fits.items():
                # The enclosures are not nested, so the estimate's own joins them.
                members = Union([mode.set.members, *readings.enclosures(label, proved)])
                fits[label] = replace(mode, members=members)
        return fits

    def _fit_readings(self, budget: int) -> tuple[list[int], Fits]:
        """Without the gross rows; or else without the worst; or else on one group of samples."""
        problem = self.problem
        with suppress(InconsistentData):
            return (rows := self.gross_rows(budget)), self.fit_without(rows)
        try:
            return (rows := worst_rows(problem, budget)), self.fit_without(rows)
        except InconsistentData:
            sensor = problem.sensor_noise
            if any(isinstance(each, Auto) for each in (sensor, *problem.noise.values())):
                raise
        modes, suspects = self._samples(problem.noise), worst_rows(problem, 2 * budget + 2)
        readings = ReadingGroups(
            modes,
            [np.asarray(sensor)] * len(modes),
            problem.layout,
            self.footprints.readers(suspects),
        )
        proved = readings.spend(budget)
        groups = [readings.fitting_samples(label, proved) for label in self.data]
        rows = self.footprints.fewest_rows(proved.certain)
        return rows, self._named(self.fit({own.label: own.fittable() for own in groups}), rows)

    def fit_without(self, rows: list[int]) -> Fits:
        excused = self.footprints.readers(rows)
        fits = self.fit({mode.label: mode.without(excused).fittable() for mode in self._unjudged()})
        return self._named(fits, rows)

    def _unjudged(self) -> list[Samples]:
        """The samples, for cutting alone: their W stands in for one that may be unknown yet."""
        return self._samples(dict.fromkeys(self.data, Box(np.ones(self.problem.layout.outputs))))

    def _named(self, fits: Fits, rows: list[int]) -> Fits:
        for mode in self._unjudged():
            own = np.isin(np.subtract.outer(rows, self.footprints.reads), mode.pairs).any(axis=1)
            fits[mode.label].outliers = sorted(np.array(rows, dtype=int)[own].tolist())
            fits[mode.label].outlier_budget = self.problem.outliers
        return fits

    def _with_sets(
        self, fits: Fits, explained: list[Explained], budget: int, proved: Budget
    ) -> Fits:
        modes = self._samples({label: mode.noise for label, mode in fits.items()})
        for samples, mode in zip(modes, explained, strict=True):
            own, rest = fits[samples.label], samples.without(proved.excused)
            used = samples._replace(data=own.data)
            if proved.spare:
                fitted = used.exact_set(own.theta)
                own.members = BudgetedSet(samples, mode, budget, proved, self.footprints, fitted)
            elif not np.array_equal(rest.pairs, used.pairs):
                own.members = rest.exact_set(mode.theta)
                # Other samples allow for other rounding, which a thin set can feel.
                if not own.members.contains(own.theta):
                    own.members = Union([own.members, used.exact_set(own.theta)])
        return fits

    def _samples(self, noises: dict[Label, Any]) -> list[Samples]:
        return [Samples(label, data, noises[label]) for label, data in self.data.items()]


def _lenient_check(mode: ModeEstimate, unused: int) -> ModelCheck:
    """An outlier just outside W can pass for sound, and then makes W look too tight.

    So for each unused row of the budget, the samples that need the most room may leave the check.
    """
    samples, check = Samples(mode.label, mode.data, mode.noise), mode.check
    setters = mode.theta.size + 1
    for _ in range(min(unused, _MOST_PARDONS)):
        if check.refutation() is None or samples.count <= 2 * setters:
            break
        gauges = samples.gauges(fit_mode(samples.data, samples.noise, settings=CENTRAL).theta)
        samples = samples.take(np.sort(gauges.argsort()[:-setters]))
        check = fit_mode(samples.data, samples.noise, mode.layout, mode.label).check
    return check
