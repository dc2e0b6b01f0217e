"""Decides whether the data refute a fit under sensor noise.

Sensor noise makes neighbouring residuals follow each other even if the model is right, so the
usual tests are run on the innovations of the pilot's Kalman filter, which a right model leaves
white.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms, spectral_radii
from setmember.estimation import tightness
from setmember.estimation.edge import Edge, find_edge
from setmember.estimation.model_check import ModelCheck
from setmember.estimation.noise_bound import samples_needed, smallest_bounds
from setmember.estimation.residual_tests import (
    FALSE_ALARM_RATE,
    Finding,
    Residuals,
    chi_square_limit,
    failed_tests,
)
from setmember.estimation.sensor.bounds import Bounds, Loads, margin_of
from setmember.estimation.sensor.covariance import stack
from setmember.estimation.sensor.members import Group
from setmember.estimation.sensor.pilot import Pilot
from setmember.estimation.visible_rounding import visible_steps
from setmember.model.layout import Layout
from setmember.model.mode_data import ModeData
from setmember.model.text import rounded_up

# Within this many 1/n of a spectral radius of one, n samples cannot tell it from an integrator.
_WANDERING = 20
# Directions of the whitened regressors this much weaker than the strongest are rounding.
_RANK_TOLERANCE = 1e-10


@dataclass(eq=False, repr=False, kw_only=True)
class SensorCheck(ModelCheck):
    pilot: Pilot
    bounds: Bounds
    loads: Loads
    """Of `bounds`."""
    groups: list[Group]

    @cached_property
    def edges(self) -> list[tuple[list[int], Edge]]:
        """The rows of each bounded group, and the minimax fit to its filtered equations."""
        with np.errstate(all="ignore"):
            return [(each.rows, _edge(each.sums)) for each in self.groups if each.sums is not None]

    @cached_property
    def _reasons(self) -> list[str]:
        if not self.enabled:
            return []
        with np.errstate(all="ignore"):
            if self.auto is not None:
                return self._sentences([*self._hidden_rounding(), *self._wrong_model()])
            wanted = self.loads.with_margin(margin_of())
            findings = [*self._hidden_rounding(), *self._too_little_room()]
            if (wanted > 1).any():
                # Nothing is assumed of the noise inside bounds with room to spare.
                findings += [
                    Finding(failed & (wanted > 1), text) for failed, text in self._wrong_model()
                ]
            reasons = self._sentences(findings)
        if reasons and wanted.max() > 1:
            factor = rounded_up(wanted.max())
            reasons.append(f"Mend the model, or take at least {factor} times both bounds.")
        return reasons

    def _hidden_rounding(self) -> Iterator[Finding]:
        data = self.pilot.readings.data
        if data.Y.shape[1] >= samples_needed(self.layout.regressors):
            half_steps = visible_steps(data.Y, data.precision) / 2
            yield Finding(
                self.bounds.sensor < half_steps * (1 - _PRINTED_ACCURACY),
                "For {}, the sensor's bound is less than the rounding that the readings show.",
            )

    def _too_little_room(self) -> Iterator[Finding]:
        for rows, edge in self.edges:
            # A prior may pin Θ and leave the samples nothing to pin.
            pinned = partial(float, edge.unknowns[0] * (self.pilot.readings.data.prior is None))
            yield Finding(
                np.isin(range(self.layout.outputs), rows) & tightness.within_the_gaps(edge, pinned),
                "For {}, the bounds exceed the smallest that fit by far less than the gaps "
                "between the largest residuals, which shrinks the set round a Θ that need not be "
                "the true one.",
            )

    def _wrong_model(self) -> Iterator[Finding]:
        readings, layout = self.pilot.readings, self.layout
        needed = samples_needed(layout.regressors)
        if readings.count >= needed:
            yield from self._patterns()
        if self.pilot.strain > chi_square_limit(self.pilot.theta.size, FALSE_ALARM_RATE / 10):
            yield Finding(
                np.array(True),
                "For {}, the fit is much better without the prior: likely a prior that is wrong.",
            )
        if readings.count >= 2 * needed:
            yield from self._uneven_halves()

    def _patterns(self) -> Iterator[Finding]:
        whitener, layout = self.pilot.whitener, self.layout
        readings, outputs = whitener.readings, layout.outputs
        X, rows = readings.data.X, np.array(readings.data.user_rows(np.arange(readings.count)))
        innovations = whitener.whiten(stack(readings.residuals(self.pilot.theta)))
        radius = spectral_radii(layout.state_matrix(self.pilot.theta))
        inputs = X[layout.order : layout.regressors - layout.offset]
        failures: dict[str, Array] = {}
        for j in range(outputs):
            own = np.zeros((readings.count, outputs, len(X)))
            own[:, j] = X.T
            regressors = _orthonormal(whitener.whiten(own.reshape(-1, len(X)))[j::outputs].T)
            residuals = Residuals(innovations[j::outputs].T, regressors, inputs, rows)
            for failed, text in failed_tests(
                residuals, layout, lambda: bool(radius > 1 - _WANDERING / readings.count)
            ):
                failures.setdefault(text, np.zeros(outputs, dtype=bool))[j] = failed[0]
        for text, failed in failures.items():
            yield Finding(failed, text.replace(*_BEYOND_SENSOR_NOISE))

    def _uneven_halves(self) -> Iterator[Finding]:
        early, late = np.array_split(self.loads.by_sample, 2, axis=1)
        # Each half and each output can raise a false alarm, so they get twice the margin.
        margin = 2 * margin_of(self.auto)
        for name, own, other in ("first", early, late), ("second", late, early):
            enough = self.loads._replace(by_sample=own, with_errors=0 * own[:, 0]).with_margin(
                margin
            )
            yield Finding(
                enough < other.max(axis=1),
                f"For {{}}, bounds that fit the {name} half of the samples do not fit the other: "
                "likely an outlier, or a change in the system or its noise.",
            )


_PRINTED_ACCURACY = 0.02
_BEYOND_SENSOR_NOISE = (
    ": likely noise on the measured state, or too few lags",
    ", beyond what sensor noise explains: likely too few lags",
)


def _edge(data: ModeData) -> Edge:
    """The minimax fit of samples under the noise set [−1, 1], in factors on that set."""
    minimax = smallest_bounds(data)
    edge, unit = find_edge(minimax, Layout(1, len(data.X))), minimax.prepared.noise.half_width
    return edge._replace(smallest=edge.smallest * unit, gauges=edge.gauges * unit)


def _orthonormal(rows: Array) -> Array:
    _, values, basis = np.linalg.svd(rows / nonzero_or_one(norms(rows))[:, None], False)
    kept: Array = basis[values > _RANK_TOLERANCE * values[0]]
    return kept
