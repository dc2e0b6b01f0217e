"""Bands under a given W: the tube that holds for every member of the set and every noise in W."""

from collections.abc import Mapping

import numpy as np

from setmember.arrays import Array
from setmember.estimation.mode_estimate import Guarantee, ModeEstimate
from setmember.forecasting.bands import Limits
from setmember.forecasting.claims import weakest
from setmember.forecasting.plant import Plant
from setmember.forecasting.recursion import simulate
from setmember.forecasting.runs import Runs
from setmember.forecasting.tube import tube
from setmember.model.errors import Label
from setmember.model.problem import Problem


class ProvedBands:
    """The bands for any number of steps."""

    affordable = 20

    def __init__(self, problem: Problem, modes: Mapping[Label, ModeEstimate]) -> None:
        self.fitted, self._modes = problem, list(modes.values())
        self.layout, self.labels = problem.layout, list(modes)
        self.thetas = np.array([mode.theta for mode in self._modes])
        self._plants = [
            Plant(mode.set.members, mode.theta, mode.noise, self.layout.order)
            for mode in self._modes
        ]
        errors = [mode.sensor_noise for mode in self._modes if mode.sensor_noise is not None]
        self._reading_error: Array = np.max([np.zeros(self.layout.outputs), *errors], axis=0)

    @property
    def guarantee(self) -> Guarantee:
        return weakest(mode.guarantee for mode in self._modes)

    def middle(self, runs: Runs) -> Array:
        """W's centre acts as one more offset."""
        centres = np.array([mode.noise.centre for mode in self._modes])
        drives = np.pad(runs.drives, [(0, 0), (0, 1), (0, 0)], constant_values=1.0)
        return simulate(np.dstack([self.thetas, centres]), runs._replace(drives=drives))

    def limits(self, runs: Runs, first: int = 0) -> Limits:
        found = np.empty((3, runs.steps, self.layout.outputs, runs.size))
        for run in range(runs.size):
            states = np.tile(runs.first[:, run], (runs.steps, 1))
            regressors = np.hstack([states, runs.drives[:, :, run]])
            along = [self._plants[code] for code in runs.codes[:, run]]
            found[..., run] = tube(along, regressors, self._reading_error)
        # The tube holds the state, and the band its reading.
        found[0] -= self._reading_error[:, None]
        found[2] += self._reading_error[:, None]
        return Limits(*found[:, first:])

    @np.errstate(all="ignore")
    def inner(self, codes: Array) -> tuple[Array, Array]:
        """What the noise can do to the central models, which are members themselves."""
        outputs, order = self.layout.outputs, self.layout.order
        if len(self._modes) == 1:
            codes = codes[:, :1]
        pushes = np.full((2, len(codes), codes.shape[1], outputs), np.nan)
        misread = np.empty(pushes.shape[1:])
        matrices = np.array([self.layout.state_matrix(theta) for theta in self.thetas])
        # How the last outputs answer to the state after each step, going back in time.
        gains = np.tile(np.eye(outputs, order), (codes.shape[1], 1, 1))
        for age, step_codes in enumerate(codes[::-1]):
            for code, mode in enumerate(self._modes):
                if mode.is_member and (own := step_codes == code).any():
                    push, noise = gains[own, :, :outputs], mode.noise
                    pushes[0, age, own] = push @ noise.centre - noise.reach(-push)
                    pushes[1, age, own] = push @ noise.centre + noise.reach(push)
            gains = gains @ matrices[step_codes]
            misread[age] = np.abs(gains) @ np.resize(self._reading_error, order)
        misread += self._reading_error
        least, largest = pushes.cumsum(axis=1)
        return (least - misread).swapaxes(1, 2), (largest + misread).swapaxes(1, 2)
