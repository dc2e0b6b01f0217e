"""Estimates the bounds on the two noises, or says how much larger given ones should be.

The pilot's variances give the bounds their proportions. They are then grown until every filtered
equation holds at the pilot, with room for the pilot's own error and for noise still to come. So
the set holds the true Θ even where the data cannot say which noise is which.
"""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.estimation.edge import edge_gap
from setmember.estimation.sensor.equations import FilteredEquations
from setmember.estimation.visible_rounding import visible_steps
from setmember.model.box import Box
from setmember.model.noise import Auto, NoiseSet
from setmember.model.sensor_noise import NoNoise

# For each unit of margin, so many standard errors of a sum at the pilot are added to it,
_ERRORS_OF_SUMS = 2.0
# and so many to a variance, as a small process noise hides well behind a sensor's.
_ERRORS_OF_VARIANCES = 1.0


class Bounds(NamedTuple):
    noise: NoiseSet
    sensor: Array

    def scaled(self, factor: float) -> "Bounds":
        return Bounds(self.noise.scaled(factor), self.sensor * factor)


class Loads(NamedTuple):
    """For each output, the factors on some bounds that the sums at the pilot need."""

    by_sample: Array
    """d×n: of the sums that end at each sample."""
    with_errors: Array
    """The largest, if each sum had the pilot's likely error added."""
    regressors: int

    def with_margin(self, margin: float) -> Array:
        largest = self.by_sample.max(axis=1)
        gaps = edge_gap(largest, self.by_sample, np.full(len(largest), self.regressors))
        factors: Array = np.maximum(self.with_errors, largest + margin * gaps)
        return factors


def estimate_bounds(
    groups: list[FilteredEquations], noise: NoiseSet | Auto, sensor: Array | Auto
) -> Bounds:
    """The given ones as they are, and estimates of the others."""
    if isinstance(sensor, Auto) or isinstance(noise, Auto):
        noise, sensor = _estimated(groups, noise, sensor)
    return Bounds(NoNoise.beside(sensor) if isinstance(noise, NoNoise) else noise, sensor)


def _estimated(
    groups: list[FilteredEquations], noise: NoiseSet | Auto, sensor: Array | Auto
) -> Bounds:
    pilot, data = groups[0].pilot, groups[0].readings.data
    margin = margin_of(noise, sensor)
    errors = pilot.whitener.errors_of_variances(groups[0].readings.residuals(pilot.theta))
    variances = np.add(pilot.variances, margin * _ERRORS_OF_VARIANCES * np.array(errors))
    process_shape, sensor_shape = np.sqrt(3 * variances)
    sensor_shape = np.maximum(sensor_shape, visible_steps(data.Y, data.precision) / 2)

    def grown(factors: Array) -> Bounds:
        own = factors * sensor_shape if isinstance(sensor, Auto) else sensor
        return Bounds(Box(factors * process_shape) if isinstance(noise, Auto) else noise, own)

    nothing = np.zeros(len(data.Y))
    given = Bounds(
        NoNoise.beside(process_shape) if isinstance(noise, Auto) else noise,
        nothing if isinstance(sensor, Auto) else sensor,
    )
    factors = np.maximum(loads(groups, grown(nothing + 1), margin, given).with_margin(margin), 1)
    # A sum holds the noise of other outputs too, which may have grown less.
    factors *= max(loads(groups, grown(factors), margin, given).with_margin(margin).max(), 1)
    return grown(factors)


def loads(
    groups: list[FilteredEquations], bounds: Bounds, margin: float, fixed: Bounds | None = None
) -> Loads:
    """The factors apply to all of `bounds`, or to what they have beyond the `fixed` ones."""
    readings = groups[0].readings
    by_sample, with_errors = np.zeros(readings.data.Y.shape), np.zeros(readings.outputs)
    for equations in groups:
        misses, bound = equations.at_pilot(*bounds)
        if fixed is not None:
            covered = equations.at_pilot(*fixed)[1]
            misses, bound = misses - covered, bound - covered
        bound[bound <= 0] = np.inf
        output, errors = equations.output, margin * _ERRORS_OF_SUMS * equations.error
        np.maximum.at(by_sample.ravel(), output * readings.count + equations.last, misses / bound)
        np.maximum.at(with_errors, output, (misses + errors) / bound)
    return Loads(by_sample, with_errors, len(readings.data.X))


def margin_of(*requests: object) -> float:
    """The larger margin of those that are to be estimated, or else the default one."""
    return max((each.margin for each in requests if isinstance(each, Auto)), default=Auto().margin)
