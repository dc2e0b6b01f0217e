"""Scores structures by their forecasts along the same runs of a record."""

import math

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms
from setmember.forecasting.pilot import Loss, affordable_runs, solve, triangular_factor
from setmember.forecasting.runs import Pairs, Runs, thinned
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
        self._counts = np.bincount(pairs.codes)
        self.factors = [triangular_factor(pairs, code) for code in range(len(self._counts))]
        count = max(min(_MOST_RUNS, _MOST_STEPS_IN_ALL // horizon), 100)
        self._runs = pairs.runs(thinned(pairs.starts(1), count), horizon)
        self.loss = Loss(self._runs, precision)
        sizes = nonzero_or_one(np.abs(pairs.Y).max(axis=1, keepdims=True))
        self._spread = float(np.log(nonzero_or_one((pairs.Y / sizes).std(axis=1))).mean())

    def score(self, structure: Structure) -> float:
        """Of least squares; infinite for a structure that the record cannot bear."""
        if structure not in self.scored:
            if not self.bears(structure):
                return math.inf
            thetas, _, one_step = self.least_squares(structure)
            self._note(structure, self.loss(thetas, self._runs_of(structure)).loss, one_step)
        return self.scored[structure].score

    def refine(self, structure: Structure) -> None:
        """Scores it again, fitted to the errors over the whole horizon if that is better."""
        thetas, whiteners, one_step = self.least_squares(structure)
        runs = self._runs_of(structure)
        affordable = affordable_runs(runs.steps, thetas.size, self._outputs)
        some = runs.take(thinned(np.arange(runs.size), affordable))
        loss = Loss(some, self._precision)
        start = loss(thetas, some)
        pilot = loss.refine(start, whiteners, some, self._samples)
        if pilot is not start:
            chance = pilot.loss - loss(pilot.thetas, some).loss
            refined = self.loss(pilot.thetas, runs).loss + chance
            self._note(structure, min(refined, self.loss(thetas, runs).loss), one_step)

    def bears(self, structure: Structure) -> bool:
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

    def columns(self, structure: Structure) -> list[int]:
        """Where its regressors stand among those of the widest."""
        inputs, first = len(structure.delays), self._outputs * self.widest.lags
        drives = [
            first + (delay + 1 + lag) * inputs + i
            for lag in range(structure.input_lags)
            for i, delay in enumerate(structure.delays)
        ]
        offset = [first + inputs * self.widest.input_lags] * structure.offset
        return [*range(self._outputs * structure.lags), *drives, *offset]

    def least_squares(self, structure: Structure) -> tuple[Array, Array, Array]:
        """Each mode's Θ and whitener, and each output's one-step RMSE."""
        columns = self.columns(structure)
        tables = [(R[:, columns], R[:, -self._outputs :]) for R in self.factors]
        thetas, whiteners = map(np.array, zip(*(solve(X, Y) for X, Y in tables), strict=True))
        residuals = [Y - X @ theta.T for (X, Y), theta in zip(tables, thetas, strict=True)]
        return thetas, whiteners, norms(np.vstack(residuals), axis=0) / math.sqrt(self._samples)

    def unknowns(self, structure: Structure) -> int:
        """For each output. A delay that was chosen counts as one too."""
        delays = sum(map(bool, structure.delays))
        return len(self.factors) * structure.regressors(self._outputs) + delays

    def _runs_of(self, structure: Structure) -> Runs:
        order, runs = self._outputs * structure.lags, self._runs
        drives = np.array(self.columns(structure)[order:], dtype=int) - len(runs.first)
        return runs._replace(first=runs.first[:order], drives=runs.drives[:, drives])

    def _note(self, structure: Structure, loss: float, one_step: Array) -> None:
        # The errors over the horizon rule out models that diverge, but they are too noisy to tell
        # near equals apart, so the one-step error counts as much. The penalty is Schwarz's.
        error = float(np.exp((loss + self.loss.of_rms(one_step)) / 4 - self._spread))
        penalty = self.unknowns(structure) * math.log(self._samples) / self._samples
        self.scored[structure] = Candidate(*structure, error * math.exp(penalty / 2), error)
