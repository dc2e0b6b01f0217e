"""Decides whether the data refute a fit under sensor noise."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from setmember.arrays import Array
from setmember.estimation import tightness
from setmember.estimation.edge import Edge, find_edge
from setmember.estimation.model_check import ModelCheck
from setmember.estimation.noise_bound import samples_needed, smallest_bounds
from setmember.estimation.residual_tests import FALSE_ALARM_RATE, Finding, chi_square_limit
from setmember.estimation.sensor.bounds import Bounds, Gauges, margin_of
from setmember.estimation.sensor.innovations import patterns
from setmember.estimation.sensor.members import Group
from setmember.estimation.sensor.pilot import Pilot
from setmember.estimation.visible_rounding import visible_steps
from setmember.model.layout import Layout
from setmember.model.mode_data import ModeData
from setmember.model.text import rounded_up

# Rounding that exceeds the sensor's bound by less than this share of both bounds is let pass.
_NEGLIGIBLE_ROUNDING = 0.02
_WRONG_PRIOR_RATE = FALSE_ALARM_RATE / 10


@dataclass(eq=False, repr=False, kw_only=True)
class SensorCheck(ModelCheck):
    pilot: Pilot
    bounds: Bounds
    gauges: Gauges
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
            wanted = self.gauges.with_margin(margin_of())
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

    @cached_property
    def _steps(self) -> Array:
        """A few readings are round without being rounded."""
        data = self.pilot.readings.data
        enough = self.pilot.readings.count >= samples_needed(self.layout.regressors)
        return visible_steps(data.Y, data.precision) * enough

    def _hidden_rounding(self) -> Iterator[Finding]:
        noise, sensor = self.bounds
        yield Finding(
            self._steps / 2 - sensor > _NEGLIGIBLE_ROUNDING * (noise.half_width + sensor),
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
        count, layout = np.count_nonzero(~self.pilot.blurred), self.layout
        needed = samples_needed(layout.regressors)
        if count >= needed:
            yield from patterns(self.pilot, layout, self._steps)
        if self.pilot.strain > chi_square_limit(self.pilot.theta.size, _WRONG_PRIOR_RATE):
            yield Finding(
                np.array(True),
                "For {}, the fit is much better without the prior: likely a prior that is wrong.",
            )
        if count >= 2 * needed:
            yield from self._uneven_halves()

    def _uneven_halves(self) -> Iterator[Finding]:
        early, late = np.array_split(self.gauges.by_sample[:, ~self.pilot.blurred], 2, axis=1)
        # Each half and each output can raise a false alarm, so they get twice the margin.
        margin = 2 * margin_of(self.auto)
        for name, own, other in ("first", early, late), ("second", late, early):
            enough = Gauges(own, np.zeros(len(own)), self.layout.regressors).with_margin(margin)
            yield Finding(
                enough < other.max(axis=1),
                f"For {{}}, bounds that fit the {name} half of the samples do not fit the other: "
                "likely an outlier, or a change in the system or its noise.",
            )


def _edge(data: ModeData) -> Edge:
    """The minimax fit of samples under the noise set [−1, 1], in factors on that set."""
    minimax = smallest_bounds(data)
    edge, unit = find_edge(minimax, Layout(1, len(data.X))), minimax.prepared.noise.half_width
    return edge._replace(smallest=edge.smallest * unit, gauges=edge.gauges * unit)
