"""Weighted sums of consecutive equations, in which most of the sensor noise cancels.

For weights Fₖ, the sum Σ Fₖ·(y[t+k+1] − Θ·x[t+k]) is linear in Θ. The noise in it is bounded by a
convex function of Θ's state matrices, which a box round them turns into a linear one.
"""

import numpy as np

from setmember.arrays import EPSILON, Array, norms
from setmember.engine.rounding import allowance
from setmember.estimation.sensor.box import SensorPaths, StateBox
from setmember.estimation.sensor.constraints import Constraints
from setmember.estimation.sensor.filters import cancelling_filters, smooth_filters
from setmember.estimation.sensor.pilot import Pilot, pilot_fit
from setmember.estimation.sensor.readings import Readings, polynomial_of, within_range
from setmember.model.mode_data import ModeData
from setmember.model.noise import Auto, NoiseSet
from setmember.model.prior import Prior
from setmember.model.sensor_noise import NoNoise

# More spacings of the knots give a tighter set: on a slow plant, 16 to an octave come within 10%
# of the exact one and a single one within 25%. They are tried while they add about this many
# numbers for each octave.
_MOST_PER_OCTAVE, _LEAST_PER_OCTAVE, _ENTRIES_PER_OCTAVE = 16, 2, 64_000
_PER_OCTAVE_OF_SLICES = 4
# Of a filter's windows, only so many of the tightest are kept.
_MOST_WINDOWS = 4096
# A program is given the tightest constraints only: so many, and so many more for each unknown.
# All of them would narrow the intervals by 1% at three times the cost.
_PROGRAM_ROWS, _ROWS_PER_UNKNOWN = 400, 100
# One in so many is taken evenly from all, so that no direction is left without a constraint.
_EVEN_SHARE = 8
# Rounding below this share of the residuals' size is bounded by its largest value.
_NEGLIGIBLE_ROUNDING = 1e-6
# Sums that mix the outputs cancel more noise, but make one program of all of Θ. With more entries
# than this, each row of Θ has its own.
_MOST_JOINT_UNKNOWNS = 40


class FilteredEquations:
    """The sums for some rows of Θ, over every window of every filter, before any noise bound."""

    def __init__(self, rows: list[int], pilot: Pilot, tuned_to: StateBox | None = None) -> None:
        """The filters suit the pilot, or else the centre of the box `tuned_to`."""
        self.rows, self.pilot = rows, pilot
        self.readings = readings = pilot.readings
        self.regressors = regressors = len(readings.data.X)
        self.theta = pilot.theta[rows].ravel()
        spread = pilot.spread.reshape(readings.outputs, regressors, -1)[rows]
        self.spread = spread.reshape(len(self.theta), -1)
        self.standard_box = StateBox.of_errors(
            readings.state_part(pilot.theta[rows]), readings.state_part(spread)
        )
        self.rounding_of_samples = allowance(1.0, pilot.magnitude[rows], *self._samples)
        """The size of each residual's terms, to be multiplied by a rate of rounding."""
        self.filters, strides = self._choose_filters(tuned_to)
        self.paths = SensorPaths(self.filters, rows, self.standard_box.axes)
        sums = list(map(self._windows, self.filters, strides))
        self.G, self.y, self.rounding, self.first, self.last = sums[0].join(*sums[1:])
        self.filter = np.repeat(np.arange(len(sums)), [len(each.y) for each in sums])
        """The index of each sum's filter."""
        self.error = norms(self.G @ self.spread)
        """The standard error of each sum at the pilot."""

    @property
    def prior(self) -> Prior | None:
        """On the flattened rows."""
        prior = self.readings.data.prior
        return prior and Prior(
            prior.lower[self.rows].reshape(1, -1), prior.upper[self.rows].reshape(1, -1)
        )

    @property
    def unknown(self) -> Array:
        """Flags the entries that the prior leaves open."""
        prior = self.prior
        return np.ones(len(self.theta), bool) if prior is None else (prior.lower < prior.upper)[0]

    @property
    def root(self) -> Array:
        """The pilot's loss on these rows, with the others held."""
        root = self.pilot.root.reshape(-1, *self.pilot.theta.shape)[:, self.rows]
        return root.reshape(-1, len(self.theta))

    def process_noise(self, noise: NoiseSet) -> tuple[Array, Array]:
        """For each filter, the middle and the half-width of its sum of the centred w."""
        line = np.hstack(self.filters)
        directions = np.zeros((line.shape[1], self.readings.outputs))
        directions[:, self.rows] = line.T
        starts = np.cumsum([0] + [taps.shape[1] for taps in self.filters[:-1]])
        above, below = (np.add.reduceat(noise.reach(side * directions), starts) for side in (1, -1))
        return (above - below) / 2, (above + below) / 2

    def at_pilot(self, noise: NoiseSet, sensor: Array) -> tuple[Array, Array]:
        """For each sum at the pilot, its size beyond rounding, and the bound on that.

        A sum that reads a sample which the pilot blurs says nothing of the noise, and has none.
        """
        middle, half = self.process_noise(noise)
        misses = np.abs(self.y - middle[self.filter] - self.G @ self.theta) - self.rounding
        bound = (half + self.paths.over(self.standard_box, sensor)[0])[self.filter]
        blurred = np.append(0, np.cumsum(self.pilot.blurred))
        return misses, np.where(blurred[self.last + 1] > blurred[self.first], np.inf, bound)

    @property
    def output(self) -> Array:
        """For each sum, the output whose residual it ends on."""
        outputs: Array = np.array(self.rows)[self.filter % len(self.rows)]
        return outputs

    def round_centre(
        self, box: StateBox, process: tuple[Array, Array], sensor: Array
    ) -> Constraints:
        """Constraints for the Θ in a box round the pilot, eased so that the pilot needs none of
        the room that the box's size adds. `enclosure.first_box` says why."""
        central, added = self.paths.over(box, sensor)
        y = self.y - process[0][self.filter]
        misses = np.abs(y - self.G @ self.theta)
        bound = np.maximum((process[1] + central)[self.filter], misses)
        bound += added[self.filter] + self.rounding
        whole = Constraints(self.G, y, bound, self.first, self.last)
        return whole.take(self._tightest((bound - misses) / self.error))

    def within(self, box: StateBox, process: tuple[Array, Array], sensor: Array) -> Constraints:
        """Constraints for the Θ in the box: those that are tightest near the pilot."""
        gain = self.paths.gain(box, sensor, self.regressors)
        level, y = process[1] + gain.level, self.y - process[0][self.filter]
        room = (level + gain.tilt @ self.theta - gain.at_centre)[self.filter] + self.rounding
        misses = y - self.G @ self.theta
        chosen = self._tightest(np.ravel([room - misses, room + misses] / self.error))
        sides, chosen = np.where(chosen < len(y), 1.0, -1.0), chosen % len(y)
        filters = self.filter[chosen]
        # Each side of a sum has its own tilt. Its other limit is that of the steepest tilt.
        return Constraints(
            self.G[chosen] + sides[:, None] * gain.tilt[filters],
            y[chosen] + sides * (gain.at_centre + gain.swing)[filters],
            (level + gain.swing)[filters] + self.rounding[chosen],
            self.first[chosen],
            self.last[chosen],
        )

    @property
    def _samples(self) -> tuple[Array, Array]:
        return self.readings.data.X, self.readings.data.Y[self.rows]

    def _choose_filters(self, tuned_to: StateBox | None) -> tuple[list[Array], list[int]]:
        """The filters, and how far apart the windows of each start."""
        readings, rows = self.readings, self.rows
        longest = int(readings.runs[1].max())
        affordable = _ENTRIES_PER_OCTAVE // (readings.count * len(rows) * len(self.theta))
        per_octave = min(max(affordable, _LEAST_PER_OCTAVE), _MOST_PER_OCTAVE)
        if tuned_to is not None:
            per_octave = min(per_octave, _PER_OCTAVE_OF_SLICES)
        polynomial = polynomial_of((tuned_to or self.standard_box).centre[:, rows])
        cancelling = list(cancelling_filters(polynomial, longest, per_octave))
        smooth = list(smooth_filters(len(rows), readings.lags, longest))
        strides = [1] * len(cancelling) + [max(taps.shape[1] // 4, 1) for taps in smooth]
        return cancelling + smooth, strides

    def _windows(self, taps: Array, stride: int) -> Constraints:
        """The sums under one filter, with their rounding as the bound."""
        (X, Y), length, sizes = self._samples, taps.shape[1], self.rounding_of_samples
        first = np.flatnonzero(self.readings.remaining >= length)[::stride]
        rate = self.readings.rounding_rate + taps.size * EPSILON
        G = np.zeros((len(taps), len(X), len(first)))
        y, rounding = np.zeros((2, len(first)))
        for j in np.flatnonzero(taps.any(axis=1)):
            for k, regressor in enumerate(X):
                G[j, k] = np.correlate(regressor, taps[j])[first]
            y += np.correlate(Y[j], taps[j])[first]
            largest = rate * sizes[j].max()
            if largest < _NEGLIGIBLE_ROUNDING * self.pilot.residual_scale[self.rows[j]]:
                rounding += largest * np.abs(taps[j]).sum()
            else:
                rounding += rate * np.correlate(sizes[j], np.abs(taps[j]))[first]
        sums = Constraints(G.reshape(len(self.theta), -1).T, y, rounding, first, first + length - 1)
        return sums if len(first) <= _MOST_WINDOWS else sums.take(self._promising(sums))

    def _promising(self, sums: Constraints) -> Array:
        """The windows that are tightest if the bound is just met, and if it is far from met."""
        misses, errors = np.abs(sums.y - sums.G @ self.theta), norms(sums.G @ self.spread)
        slacks = [(room * misses.max() - misses) / errors for room in (1.0, 1.2, 3.0)]
        return np.unique([_least(slack, _MOST_WINDOWS // 3) for slack in slacks])

    def _tightest(self, slacks: Array) -> Array:
        most = _PROGRAM_ROWS + _ROWS_PER_UNKNOWN * len(self.theta)
        return np.arange(len(slacks)) if len(slacks) <= most else np.unique(_least(slacks, most))


def filtered_equations(
    data: ModeData, lags: int, noise: NoiseSet | Auto, sensor: Array | Auto
) -> list[FilteredEquations]:
    """Independent groups of sums, which cover the rows of Θ in order."""
    process = None
    if isinstance(noise, NoiseSet):
        data = data._replace(Y=data.Y - noise.centre[:, None])
        process = noise.half_width * (not isinstance(noise, NoNoise))
    readings = Readings(within_range(data), lags)
    pilot = pilot_fit(readings, process, None if isinstance(sensor, Auto) else sensor)
    rows = list(range(readings.outputs))
    groups = [rows] if pilot.theta.size <= _MOST_JOINT_UNKNOWNS else [[row] for row in rows]
    return [FilteredEquations(group, pilot) for group in groups]


def _least(slacks: Array, count: int) -> Array:
    """The indices of the least slacks, and a few evenly spread ones."""
    even = np.linspace(0, len(slacks) - 1, count // _EVEN_SHARE).astype(int)
    return np.concatenate([np.argpartition(slacks, count - len(even))[: count - len(even)], even])
