"""The tests for patterns in the residuals, in a form that allows for sensor noise.

Sensor noise makes neighbouring residuals follow each other even if the model is right. So the tests
are run on the innovations of the pilot's Kalman filter, which a right model leaves white.
"""

from collections.abc import Iterator

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms, spectral_radii
from setmember.estimation.residual_tests import (
    SERIAL_CAUSES,
    Finding,
    Residuals,
    failed_tests,
    may_wander,
)
from setmember.estimation.sensor.covariance import stack
from setmember.estimation.sensor.pilot import Pilot
from setmember.model.layout import Layout

# Directions of the whitened regressors this much weaker than the strongest are rounding.
_RANK_TOLERANCE = 1e-10
# Rounding a slow signal leaves a sawtooth. It is white only once the sensor's variance, with other
# noise to dither it, is this many times that of the rounding alone.
_DITHERED = 2.5
_BEYOND_SENSOR_NOISE = ", beyond what sensor noise explains: likely too few lags"


def patterns(pilot: Pilot, layout: Layout, steps: Array) -> Iterator[Finding]:
    """The tests that fail. `steps` are those of the grids that the readings are rounded to."""
    failures: dict[str, Array] = {}
    radius = spectral_radii(layout.state_matrix(pilot.theta))
    wanders = may_wander(float(radius), pilot.readings.count)
    for j, residuals in enumerate(_innovations(pilot, layout)):
        for failed, text in failed_tests(residuals, layout, lambda: wanders):
            failures.setdefault(text, np.zeros(layout.outputs, dtype=bool))[j] = failed[0]
    sawtooth = pilot.variances.sensor < _DITHERED * steps**2 / 12
    for text, failed in failures.items():
        if SERIAL_CAUSES in text:
            yield Finding(failed & ~sawtooth, text.replace(SERIAL_CAUSES, _BEYOND_SENSOR_NOISE))
        else:
            yield Finding(failed, text)


def _innovations(pilot: Pilot, layout: Layout) -> Iterator[Residuals]:
    """Those of each output, with the regressors as the filter shows them to that output."""
    readings, whiten, outputs = pilot.readings, pilot.whitener.whiten, layout.outputs
    X, rows = readings.data.X, np.array(readings.data.user_rows(np.arange(readings.count)))
    innovations = whiten(stack(readings.residuals(pilot.theta)))
    inputs = X[layout.order : layout.regressors - layout.offset]
    for j in range(outputs):
        own = np.zeros((readings.count, outputs, len(X)))
        own[:, j] = X.T
        seen = whiten(own.reshape(-1, len(X)))[j::outputs].T
        _, values, basis = np.linalg.svd(seen / nonzero_or_one(norms(seen))[:, None], False)
        regressors = basis[values > _RANK_TOLERANCE * values[0]]
        yield Residuals(innovations[j::outputs].T, regressors, inputs, rows)
