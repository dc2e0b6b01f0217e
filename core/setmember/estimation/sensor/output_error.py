"""The tightest constraints when there is little or no process noise.

Running the residuals through the inverse of a central model leaves each v by itself, plus the
model's free response. With that response as a few more unknowns, one program covers every choice
of knots.
"""

import numpy as np

from setmember.arrays import EPSILON, Array
from setmember.estimation.sensor.box import StateBox
from setmember.estimation.sensor.constraints import Constraints
from setmember.estimation.sensor.covariance import banded, solve_banded, stack, stacked_regressors
from setmember.estimation.sensor.equations import FilteredEquations
from setmember.estimation.sensor.limits import MOST_ROUNDS, limits, outline
from setmember.estimation.sensor.readings import Readings, free_responses, polynomial_of
from setmember.model.noise import NoiseSet
from setmember.model.prior import Prior

# Each run adds unknowns, so only the longest runs are used, up to about this many unknowns.
_MOST_RESPONSES = 16
# A run is cut short where the model has amplified the noise this much.
_LARGEST_GAIN = 1e6
# The program gains nothing once the process noise adds this share of the sensor's bound.
_LARGEST_PROCESS_SHARE = 0.5


def by_output_errors(
    equations: FilteredEquations, box: StateBox, noise: NoiseSet, sensor: Array
) -> Constraints | None:
    """Limits along the `outline` on every Θ in the box that fits; None if they would not pay."""
    if len(equations.rows) < equations.readings.outputs:
        return None
    axes, program = box.directions(equations.regressors), None
    for _ in range(MOST_ROUNDS):
        if (errors := _output_errors(equations, box, noise, sensor)) is None:
            break
        program = errors.join(box.sides(equations.regressors).padded(errors.G.shape[1]))
        before, box = box, box.within(*_projected(program, equations.prior, axes))
        if box.is_nearly(before):
            break
    if program is None:
        return None
    directions = outline(equations, box)
    return Constraints.between(directions, *_projected(program, equations.prior, directions))


def _projected(program: Constraints, prior: Prior | None, directions: Array) -> tuple[Array, Array]:
    """Limits along directions of Θ, whatever the free responses are."""
    responses = (0, 0), (0, program.G.shape[1] - directions.shape[1])
    prior = prior and Prior(
        np.pad(prior.lower, responses, constant_values=-np.inf),
        np.pad(prior.upper, responses, constant_values=np.inf),
    )
    return limits(program, prior, np.pad(directions, responses))


def _output_errors(
    equations: FilteredEquations, box: StateBox, noise: NoiseSet, sensor: Array
) -> Constraints | None:
    """Constraints on the flattened Θ in the box, followed by the sizes of the free responses."""
    outputs, lags = equations.readings.outputs, equations.readings.lags
    polynomial = polynomial_of(box.centre)
    process = np.maximum(noise.upper - noise.centre, noise.centre - noise.lower)
    samples = _useful_samples(equations.readings, polynomial, process, sensor)
    if samples is None:
        return None
    readings = Readings(equations.readings.data.take(samples), lags)
    regressors = stacked_regressors(readings.data.X, outputs)
    columns = np.hstack([stack(readings.data.Y), regressors, _kicks(readings)])
    filtered = solve_banded(banded(readings, polynomial), columns)
    # The kicks at the very first sample give the impulse response.
    longest, first_kick = readings.runs[1][0], 1 + regressors.shape[1]
    impulse = filtered[: longest * outputs, first_kick : first_kick + outputs]
    impulse = impulse.reshape(longest, outputs, outputs)
    rounding = _rounding(equations, samples, polynomial, filtered, sensor)
    leaks = np.abs(impulse) @ (process + rounding) + _leak_of_box(impulse, box, sensor)
    bound = (sensor + np.cumsum(leaks, axis=0))[readings.age].ravel()
    last = np.repeat(samples, outputs)
    first = last - np.repeat(readings.age, outputs)
    return Constraints(filtered[:, 1:], filtered[:, 0], bound, first, last)


def _useful_samples(
    readings: Readings, polynomial: Array, process: Array, sensor: Array
) -> Array | None:
    """The samples of the longest runs, longest first."""
    starts, lengths = readings.runs
    impulse = np.abs(free_responses(polynomial, lengths.max())[:, :, : readings.outputs])
    gains = np.cumsum(impulse @ sensor, axis=0)
    usable = int(np.count_nonzero((gains <= _LARGEST_GAIN * sensor).all(axis=1)))
    gathered = impulse[:usable].sum(axis=0) @ process
    if usable <= 2 * readings.lags or (gathered > _LARGEST_PROCESS_SHARE * sensor).all():
        return None
    runs = np.argsort(-lengths, kind="stable")[: max(_MOST_RESPONSES // readings.order, 1)]
    runs = runs[lengths[runs] > 2 * readings.lags]
    return np.concatenate([starts[run] + np.arange(min(lengths[run], usable)) for run in runs])


def _kicks(readings: Readings) -> Array:
    """A column for each residual that reads a v from before its run: the first L of each."""
    kicked = np.flatnonzero(np.repeat(readings.age < readings.lags, readings.outputs))
    columns = np.zeros((readings.count * readings.outputs, len(kicked)))
    columns[kicked, np.arange(len(kicked))] = 1
    return columns


def _leak_of_box(impulse: Array, box: StateBox, sensor: Array) -> Array:
    """steps×d: how much of the v that many steps back the model's error can let through."""
    steps, lags = len(impulse), box.middle.shape[-1]
    padded = np.concatenate([np.zeros((lags, *impulse.shape[1:])), impulse])
    delayed = np.stack([padded[lags - lag :][:steps] for lag in range(1, lags + 1)], axis=-1)
    leak = np.zeros(impulse.shape[:2])
    for j, i in np.ndindex(box.middle.shape[:2]):
        leak += sensor[i] * np.abs(delayed[:, :, j] @ box.axes[j, i].T) @ box.radius[j, i]
    return leak


def _rounding(
    equations: FilteredEquations, samples: Array, polynomial: Array, filtered: Array, sensor: Array
) -> Array:
    """For each output, the rounding of the data and of the recursion, as more process noise."""
    readings, magnitude = equations.readings, equations.pilot.magnitude
    rate = readings.rounding_rate
    kicks = np.full(
        filtered.shape[1] - 1 - magnitude.size,
        (readings.state_part(magnitude).sum(axis=2) @ sensor).max(),
    )
    sizes = np.abs(filtered) @ np.concatenate([[1.0], magnitude.ravel(), kicks])
    terms = np.abs(polynomial).sum(axis=0) @ sizes.reshape(-1, readings.outputs).max(axis=0)
    of_data = rate * equations.rounding_of_samples[:, samples].max(axis=1)
    rounding: Array = of_data + (readings.order + 2) * EPSILON * terms
    return rounding
