"""Scores structures by their forecasts along the same runs of a record."""

import math

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms
from setmember.forecasting.pilot import Loss, affordable_runs, solve, triangular_factor
from setmember.forecasting.runs import Pairs, Runs, spread
from setmember.structure.candidate import Candidate, Structure

# Enough runs to rank structures. More change the choice only between near equals.
_MOST_RUNS = 600
_MOST_STEPS_IN_ALL = 30_000
_SAMPLES_PER_UNKNOWN = 4


class Scorer:
    """Every structure is some columns of the widest, so one QR factor gives all their fits."""

    def __init__(self, pairs: Pairs, widest: Structure, horizon: int, precision: float) -> None:
        self.widest, self.scored = widest, dict[Structure, Candidate]()
        self._outputs, self._samples, self._precision = len(pairs.Y), len(pairs.codes), precision
        self._one_step: dict[Structure, float] = {}
        self._counts = np.bincount(pairs.codes)
        self._factors = [triangular_factor(pairs, code) for code in range(len(self._counts))]
        count = max(min(_MOST_RUNS, _MOST_STEPS_IN_ALL // horizon), 100)
        self._runs = pairs.runs(spread(pairs.starts(1), count), horizon)
        self._loss = Loss(self._runs, precision)
        sizes = nonzero_or_one(np.abs(pairs.Y).max(axis=1, keepdims=True))
        self._spread = float(np.log(nonzero_or_one((pairs.Y / sizes).std(axis=1))).mean())

    def score(self, structure: Structure) -> float:
        """Of least squares; infinite for a structure that the record cannot bear."""
        if structure not in self.scored:
            if not self._bears(structure):
                return math.inf
            thetas, _, runs = self._fit(structure)
            self._note(structure, self._loss(thetas, runs).loss)
        return self.scored[structure].score

    def refine(self, structure: Structure) -> None:
        """Scores it again, fitted to the errors over the whole horizon if that is better."""
        thetas, whiteners, runs = self._fit(structure)
        affordable = affordable_runs(runs.steps, thetas.size, self._outputs)
        some = runs.take(spread(np.arange(runs.size), affordable))
        loss = Loss(some, self._precision)
        start = loss(thetas, some)
        pilot = loss.refine(start, whiteners, some, self._samples)
        if pilot is not start:
            chance = pilot.loss - loss(pilot.thetas, some).loss
            refined = self._loss(pilot.thetas, runs).loss + chance
            self._note(structure, min(refined, self._loss(thetas, runs).loss))

    def _bears(self, structure: Structure) -> bool:
        widest, regressors = self.widest, structure.regressors(self._outputs)
        return (
            1 <= structure.lags <= widest.lags
            and (structure.input_lags >= 1) == bool(structure.delays)
            and structure.input_lags >= 0
            and min(structure.delays, default=0) >= -1
            and structure.reach <= widest.reach
            and (
                _SAMPLES_PER_UNKNOWN * regressors <= self._counts.min()
                or structure.lags == 1 >= structure.input_lags
            )
        )

    def _fit(self, structure: Structure) -> tuple[Array, Array, Runs]:
        """Each mode's least-squares Θ and whitener, and the runs with this structure's columns."""
        inputs, order = len(structure.delays), self._outputs * structure.lags
        drives = [
            (delay + 1 + lag) * inputs + i
            for lag in range(structure.input_lags)
            for i, delay in enumerate(structure.delays)
        ] + [inputs * self.widest.input_lags] * structure.offset
        columns = [*range(order), *(len(self._runs.first) + drive for drive in drives)]
        fits = [solve(R[:, columns], R[:, -self._outputs :]) for R in self._factors]
        thetas, whiteners = map(np.array, zip(*fits, strict=True))
        residuals = [
            R[:, -self._outputs :] - R[:, columns] @ theta.T
            for R, theta in zip(self._factors, thetas, strict=True)
        ]
        rms = norms(np.vstack(residuals), axis=0) / math.sqrt(self._samples)
        self._one_step[structure] = self._loss.of_rms(rms)
        first, chosen = self._runs.first[:order], self._runs.drives[:, drives]
        return thetas, whiteners, self._runs._replace(first=first, drives=chosen)

    def _note(self, structure: Structure, loss: float) -> None:
        """The errors over the horizon rule out models that diverge, but they are too noisy to tell
        near equals apart, so the one-step error counts as much. The penalty is Schwarz's, in which
        a delay that was chosen is an unknown too."""
        unknowns = len(self._counts) * structure.regressors(self._outputs)
        unknowns += sum(map(bool, structure.delays))
        penalty = unknowns * math.log(self._samples) / self._samples
        error = float(np.exp((loss + self._one_step[structure]) / 4 - self._spread))
        self.scored[structure] = Candidate(*structure, error * math.exp(penalty / 2), error)
