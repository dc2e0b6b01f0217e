"""A band for the next steps that is proved for every member of the set and every noise in W.

Round the forecast of a central Θ₀, with regressors φ, the state's error e obeys

    e[k+1] = A₀ e[k] + (Θ − Θ₀) φ[k] + w[k] + (A − A₀) e[k].

The last three terms are *pushes* on the outputs. Summed over the steps, the first of them is linear
in Θ, so one `support` call bounds it exactly, as W's own reach bounds the second. Only the third is
bounded step by step.
"""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from setmember.arrays import EPSILON, Array, companion
from setmember.forecasting.plant import Plant


class Tube(NamedTuple):
    """Each is steps×d. `middle` is the forecast of the estimate."""

    lower: Array
    middle: Array
    upper: Array


@np.errstate(all="ignore")
def tube(plants: Sequence[Plant], regressors: Array, state_error: Array | float = 0.0) -> Tube:
    """Limits on the state after each step; ±inf where the data do not limit it.

    Args:
        plants: The mode of each step. Steps that are given the same Plant have the same Θ.
        regressors: steps×p. After the first row, the states in it are ignored.
        state_error: How far the first row's states may be from the true ones, for each output.
    """
    middle = _simulate(plants, regressors, attrgetter("theta"))[1]
    regressors, central = _simulate(plants, regressors, attrgetter("centre"))
    below, above = _Run(plants, regressors, state_error).errors()
    lower, upper = central - below, central + above
    # Past an overflow nothing is known.
    lower[~(lower < np.inf)], upper[~(upper > -np.inf)] = -np.inf, np.inf
    return Tube(lower, middle, upper)


def _simulate(
    plants: Sequence[Plant], regressors: Array, model: Callable[[Plant], Array]
) -> tuple[Array, Array]:
    """The regressors with the forecast states filled in, and the forecasts."""
    regressors, outputs, order = regressors.astype(float), len(plants[0].theta), plants[0].order
    forecasts = np.empty((len(plants), outputs))
    for step, plant in enumerate(plants):
        if step:
            regressors[step, :outputs] = forecasts[step - 1]
            regressors[step, outputs:order] = regressors[step - 1, : order - outputs]
        centre = 0.0 if plant.noise is None else plant.noise.centre
        forecasts[step] = model(plant) @ regressors[step] + centre
    return regressors, forecasts


class _Run:
    """The errors round one central forecast."""

    def __init__(
        self, plants: Sequence[Plant], regressors: Array, state_error: Array | float
    ) -> None:
        self.plants, self.regressors = plants, regressors
        self.steps, self.outputs, self.order = len(plants), len(plants[0].theta), plants[0].order
        self.modes = {
            plant: np.array([each is plant for each in plants]) for plant in dict.fromkeys(plants)
        }
        """Flags the steps of each plant."""
        self.effects: list[Array] = []
        """`effects[h][k, j]` is how a push on output j at step k moves the state after step h."""
        self.start = [np.diag(np.resize(state_error, self.order).astype(float))]
        """`start[h][i]` is what the error in entry i of the first state is before step h."""
        push = np.eye(self.outputs, self.order)[None]
        moved = push[:0]
        for plant in plants:
            A = companion(plant.centre[:, : self.order])
            self.start.append(self.start[-1] @ A.T)
            moved = np.concatenate([moved @ A.T, push])
            if len(self.modes) > 1:
                self.effects.append(moved)
        if len(self.modes) == 1:
            self.effects = [moved[-1 - step :] for step in range(self.steps)]

    def errors(self) -> Array:
        """How far below and above the forecast each output can lie: 2×steps×d."""
        errors = np.zeros((2, self.steps, self.outputs))
        for plant in self.modes:
            errors += self._of_theta(plant) + self._of_noise(plant)
        remainders = self._remainders()
        for step, effects in enumerate(self.effects):
            errors[:, step] += _summed(remainders[: step + 1], np.abs(effects[..., : self.outputs]))
        errors += np.abs(self.start)[1:, :, : self.outputs].sum(axis=1)
        return errors * (1 + 8 * EPSILON * self.order * self.steps)

    def _of_theta(self, plant: Plant) -> Array:
        """The part of the error that is linear in this mode's Θ."""
        sensitivities = np.empty((self.steps, self.outputs, *plant.theta.shape))
        for step, effects in enumerate(self.effects):
            own = np.flatnonzero(self.modes[plant][: step + 1])
            gains = effects[own, :, : self.outputs]
            sensitivities[step] = np.tensordot(gains, self.regressors[own], (0, 0)).swapaxes(0, 1)
        return plant.spread(sensitivities)

    def _of_noise(self, plant: Plant) -> Array:
        errors = np.zeros((2, self.steps, self.outputs))
        if (noise := plant.noise) is None:
            return errors

        def both_ways(effects: Array) -> Array:
            gains = effects[..., : self.outputs].swapaxes(1, 2)
            return np.stack([noise.reach(-gains), noise.reach(gains)], axis=1)

        reach_after = self._by_step(both_ways)
        for step in range(self.steps):
            errors[:, step] = reach_after(step)[self.modes[plant][: step + 1]].sum(axis=0)
        return errors

    def _remainders(self) -> Array:
        """For each step and output, a bound on (A − A₀) e and on rounding.

        e is a sum of the effects of earlier pushes. So it is enough to know how large each push
        can be, and how much of each effect A − A₀ can turn into a new push.
        """
        pushes, remainders = np.zeros((2, self.steps, self.outputs))
        for plant, own in self.modes.items():
            regressors = self.regressors[own]
            pushes[own] = plant.row_spread(regressors)
            if plant.noise is not None:
                pushes[own] += plant.noise.half_width
            remainders[own] = plant.rounding(regressors)
            if self.start[0].any():
                from_start = plant.feedback(np.array(self.start[:-1])[own])
                remainders[own] += from_start.sum(axis=1).max(axis=-1)
        feedback_after = {plant: self._by_step(plant.feedback) for plant in self.modes}
        for step, plant in enumerate(self.plants):
            if step:
                cases = _summed(pushes[:step], feedback_after[plant](step - 1))
                remainders[step] += cases.max(axis=-1)
            pushes[step] += remainders[step]
        return remainders

    def _by_step(self, measure: Callable[[Array], Array]) -> Callable[[int], Array]:
        """Gives `measure(effects[step])`. With one mode, the last step's effects hold them all."""
        if len(self.modes) > 1:
            return lambda step: measure(self.effects[step])
        by_age = measure(self.effects[-1])
        return lambda step: by_age[-1 - step :]


def _summed(sizes: Array, gains: Array) -> Array:
    """Σ sizes[k, j] · gains[k, j], where nothing times infinity is nothing."""
    total: Array = np.tensordot(sizes, gains, 2)
    if np.isnan(total).any():
        sizes = sizes.reshape(*sizes.shape, *[1] * (gains.ndim - 2))
        total = np.where((sizes == 0) | (gains == 0), 0.0, sizes * gains).sum(axis=(0, 1))
    return total
