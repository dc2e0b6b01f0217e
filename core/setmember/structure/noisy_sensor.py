"""Scores small models of a plant behind a noisy sensor.

To forecast noisy readings well takes many lags, which average the noise but mean nothing in the
plant. A small model explains the readings as well if its residuals, once whitened, are as small.
"""

import math

import numpy as np

from setmember.arrays import Array, norms
from setmember.forecasting.pilot import solve
from setmember.forecasting.recursion import by_mode
from setmember.forecasting.runs import Pairs, thinned
from setmember.structure.candidate import Structure
from setmember.structure.scorer import Scorer

# With more lags, or more states in all, noisy readings seldom bound Θ and take long to try.
MOST_PLANT_LAGS, _MOST_STATES = 3, 6
_MOST_SAMPLES = 2000
_SAMPLES_PER_UNKNOWN = 4


class SensorScorer:
    """Scores are Schwarz's criterion of the one-step errors, on the same samples."""

    def __init__(self, pairs: Pairs, scorer: Scorer, lags: int) -> None:
        """It tries up to so many `lags`."""
        self.widest, self.scored = scorer.widest, dict[Structure, float]()
        self._pairs, self._scorer, self._lags = pairs, scorer, lags
        self._memory = self.widest.lags
        self._ends = thinned(pairs.starts(self._memory + 1), _MOST_SAMPLES) + self._memory

    def score(self, structure: Structure) -> float:
        """With sensor noise; infinite if the record cannot tell."""
        outputs, samples = len(self._pairs.Y), len(self._ends)
        if structure not in self.scored:
            if not (
                structure.input_lags <= MOST_PLANT_LAGS
                and structure.lags <= min(self._lags, self.widest.lags // 2)
                and structure.lags * outputs <= _MOST_STATES
                and _SAMPLES_PER_UNKNOWN * outputs * self._memory <= samples
                and self._scorer.bears(structure)
            ):
                return math.inf
            residuals = self._residuals(structure, self._instrumental(structure))
            past = np.vstack([residuals[:, self._ends - 1 - age] for age in range(self._memory)])
            present = residuals[:, self._ends]
            whitened = present - solve(past.T, present.T)[0] @ past
            # The filter stands for one unknown, the sensor's share of the noise.
            fitted_away = math.log1p(-len(past) / samples)
            self.scored[structure] = self._criterion(structure, whitened, 1) - fitted_away
        return self.scored[structure]

    def score_without_sensor_noise(self, structure: Structure) -> float:
        residuals = self._residuals(structure, self._scorer.least_squares(structure)[0])
        return self._criterion(structure, residuals[:, self._ends], 0)

    def _instrumental(self, structure: Structure) -> Array:
        """Each mode's Θ, with the inputs and the older readings as instruments."""
        outputs, columns = len(self._pairs.Y), self._scorer.columns(structure)
        thetas = []
        for factor in self._scorer.factors:
            instruments = factor[:, outputs * structure.lags : -outputs]
            basis = np.linalg.qr(instruments)[0]
            thetas.append(solve(basis.T @ factor[:, columns], basis.T @ factor[:, -outputs:])[0])
        return np.array(thetas)

    def _residuals(self, structure: Structure, thetas: Array) -> Array:
        pairs = self._pairs
        residuals: Array = pairs.Y - by_mode(
            thetas, pairs.codes, pairs.X[self._scorer.columns(structure)]
        )
        return residuals

    def _criterion(self, structure: Structure, errors: Array, more_unknowns: int) -> float:
        samples = len(self._ends)
        penalty = (self._scorer.unknowns(structure) + more_unknowns) * math.log(samples) / samples
        return self._scorer.loss.of_rms(norms(errors) / math.sqrt(samples)) + penalty
