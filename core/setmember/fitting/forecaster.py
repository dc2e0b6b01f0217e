"""Chooses the kind of band that a fit has, and keeps the bands once they are found."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from setmember.estimation.mode_estimate import Guarantee, ModeEstimate
from setmember.forecasting.bands import Bands
from setmember.forecasting.claims import weakest
from setmember.forecasting.estimated import (
    MOST_STARTS,
    EstimatedBands,
    longest_horizon,
    require_length,
)
from setmember.forecasting.proved import ProvedBands
from setmember.forecasting.runs import require_trajectory
from setmember.model.checks import whole_number
from setmember.model.errors import Label
from setmember.model.limits import require_room
from setmember.model.noise import DEFAULT_MARGIN, Auto
from setmember.model.problem import Problem
from setmember.model.restructure import record_of
from setmember.structure.problems import bearable, constant_inputs
from setmember.structure.search import Search

DEFAULT_HORIZON = 20


class Forecaster:
    def __init__(self, problem: Problem, modes: Mapping[Label, ModeEstimate]) -> None:
        set_aside = sorted({row for mode in modes.values() for row in mode.outliers})
        self.problem = problem.without(set_aside) if set_aside else problem
        """The fitted pairs, less those that read an outlier."""
        self._modes = modes
        self._estimated = any(mode.noise_source == "estimated" for mode in modes.values())
        self._by_reach: dict[int, Bands] = {}
        self._longest_checked = 0

    @property
    def guarantee(self) -> Guarantee:
        """What the bands rest on. Estimated ones do not need the model, so they outlive it."""
        if self._estimated:
            return "estimated-noise"
        return weakest(mode.guarantee for mode in self._modes.values())

    def bands(self, steps: Any, name: str) -> Bands:
        """Bands that reach so many steps. `name` is the user's argument that gave the number."""
        steps = whole_number(steps, name, 1)
        require_trajectory(self.problem)
        layout, request = self.problem.layout, f"A forecast of {steps:,} steps"
        if not self._estimated:
            require_room(steps**2 * layout.outputs * layout.order, request, "ask for fewer")
            if not self._by_reach:
                self._by_reach[0] = ProvedBands(self.problem, self._modes)
            return self._by_reach[0]
        if steps > self._longest_checked:
            require_length(self.problem, steps)
            self._longest_checked = steps
        # Short forecasts share one pilot, so that each is the beginning of the longer ones.
        reach = max(steps, DEFAULT_HORIZON)
        if reach not in self._by_reach:
            numbers = steps * layout.regressors * min(len(self.problem), 2 * MOST_STARTS)
            require_room(numbers, request, "ask for fewer")
            self._by_reach[reach] = self._estimated_bands(reach)
        return self._by_reach[reach]

    def _estimated_bands(self, steps: int) -> EstimatedBands:
        problem = self.problem
        asked = [*problem.noise.values(), problem.sensor_noise]
        margin = max(each.margin for each in asked if isinstance(each, Auto)) / DEFAULT_MARGIN
        if problem.sensor_noise is not None and not constant_inputs(problem):
            # Θ reads too few states to average out the sensor's noise, so the pilot gets its own.
            records, horizon = [record_of(problem)], min(steps, longest_horizon(problem))
            for candidate in Search(records, horizon).candidates():
                own = bearable(records, candidate, horizon)
                if own is not None and len(own.noise) == len(problem.noise):
                    return EstimatedBands(own, steps, None, margin)
        rival = np.array([self._modes[label].theta for label in problem.noise])
        return EstimatedBands(problem, steps, rival, margin)
