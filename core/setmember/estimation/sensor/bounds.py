"""Estimates the bounds on the two noises, or says how much larger given ones should be.

The aim is that every filtered equation holds at the true Θ, so each must hold at the pilot with
room for the pilot's own error. That does not need the data to say which noise is which.

White process noise averages out over a long window, and a bound on it does not. So once the
sensor's bound has its margin, W is made no larger than the equations need, which is often a
fraction of the process noise itself.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.estimation.edge import edge_gap
from setmember.estimation.sensor.equations import FilteredEquations
from setmember.estimation.sensor.pilot import Pilot
from setmember.estimation.visible_rounding import visible_steps
from setmember.model.box import Box
from setmember.model.noise import DEFAULT_MARGIN, Auto, NoiseSet
from setmember.model.sensor_noise import NoNoise

# All three are for each unit of `Auto.margin`. The standard errors added to a sum at the pilot;
_ERRORS_OF_SUMS = 2.0
# the same, when only W is still to be chosen and the sensor's bound has room to spare;
_ERRORS_FOR_PROCESS = 1.0
# and that room, as a share of the sensor's bound.
_SPARE_SENSOR = 0.17
# W is at least this share of what the process noise's variance suggests, for records to come.
_LEAST_PROCESS_SHARE = 0.1


class Bounds(NamedTuple):
    noise: NoiseSet
    sensor: Array

    def scaled(self, factor: float) -> "Bounds":
        return Bounds(self.noise.scaled(factor), self.sensor * factor)


class Gauges(NamedTuple):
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
    margin = margin_of(noise, sensor)
    process_shape, sensor_shape = _shapes(groups[0].pilot, margin)
    nothing, no_noise = 0 * sensor_shape, NoNoise.beside(process_shape)
    measure = partial(gauges_at_pilot, groups, errors=margin * _ERRORS_OF_SUMS)
    if isinstance(noise, NoiseSet):
        return _grown(Bounds(noise, nothing), None, sensor_shape, measure, margin)
    if isinstance(sensor, Auto):
        both = _grown(Bounds(no_noise, nothing), process_shape, sensor_shape, measure, margin)
        sensor = both.sensor * (1 + margin * _SPARE_SENSOR)
        measure = partial(measure, errors=margin * _ERRORS_FOR_PROCESS)
    least = _LEAST_PROCESS_SHARE * process_shape
    return _grown(Bounds(no_noise, sensor), least, nothing, partial(measure, single=True), margin)


def _shapes(pilot: Pilot, margin: float) -> tuple[Array, Array]:
    """The bounds of uniform noises with the pilot's variances, or the readings' visible rounding.

    Each variance gets `margin` standard errors, as a small noise hides well behind a large one.
    """
    data = pilot.readings.data
    errors = pilot.whitener.errors_of_variances(pilot.readings.residuals(pilot.theta))
    process, sensor = np.sqrt(3 * np.add(pilot.variances, margin * np.array(errors)))
    return process, np.maximum(sensor, visible_steps(data.Y, data.precision) / 2)


def _grown(
    fixed: Bounds,
    process: Array | None,
    sensor: Array,
    measure: Callable[..., Gauges],
    margin: float,
) -> Bounds:
    """The `fixed` bounds plus these shapes, grown for each output until the sums have room."""

    def bounds(factors: Array) -> Bounds:
        noise = fixed.noise if process is None else Box(factors * process)
        return Bounds(noise, fixed.sensor + factors * sensor)

    def wanted(factors: Array) -> Array:
        return np.maximum(measure(bounds(factors), fixed=fixed).with_margin(margin), 1)

    factors = wanted(np.ones(len(sensor)))
    # A sum holds the noise of other outputs too, which may have grown less.
    return bounds(factors * wanted(factors).max())


def gauges_at_pilot(
    groups: list[FilteredEquations],
    bounds: Bounds,
    errors: float = DEFAULT_MARGIN * _ERRORS_OF_SUMS,
    fixed: Bounds | None = None,
    single: bool = False,
) -> Gauges:
    """The factors that the sums at the pilot need.

    Args:
        groups: The sums.
        bounds: What the factors apply to.
        errors: How many standard errors `with_errors` adds to each sum.
        fixed: A part of `bounds` that the factors leave as it is.
        single: Whether `by_sample` is of single residuals alone.
    """
    readings = groups[0].readings
    by_sample, with_errors = np.zeros(readings.data.Y.shape), np.zeros(readings.outputs)
    for equations in groups:
        misses, bound = equations.at_pilot(*bounds)
        if fixed is not None:
            covered = equations.at_pilot(*fixed)[1]
            misses, bound = misses - covered, bound - covered
        usable = np.isfinite(bound) & (bound > 0)
        misses, bound = np.where(usable, misses, 0.0), np.where(usable, bound, np.inf)
        output, counted = equations.output, (equations.first == equations.last) | (not single)
        places = output * readings.count + equations.last
        np.maximum.at(by_sample.ravel(), places, counted * misses / bound)
        np.maximum.at(with_errors, output, (misses + errors * equations.error) / bound)
    return Gauges(by_sample, with_errors, len(readings.data.X))


def margin_of(*requests: object) -> float:
    """The larger margin of those that are to be estimated, or else the default one."""
    return max((each.margin for each in requests if isinstance(each, Auto)), default=DEFAULT_MARGIN)
