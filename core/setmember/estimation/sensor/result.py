"""The estimate of one mode under sensor noise."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from setmember.arrays import Array
from setmember.engine.rounding import allowance
from setmember.estimation import cautions
from setmember.estimation.cautions import RowNamer, rows_in_python
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.estimation.sensor.check import SensorCheck
from setmember.estimation.sensor.conflict import refutes
from setmember.estimation.sensor.equations import filtered_equations
from setmember.estimation.sensor.readings import Readings
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet
from setmember.model.sensor_noise import NoNoise
from setmember.model.text import listed


@dataclass(eq=False, repr=False, kw_only=True)
class SensorEstimate(ModeEstimate):
    """Its set is an enclosure: it holds every Θ that fits the readings, and some that do not."""

    check: SensorCheck
    given_data: ModeData
    estimated: tuple[bool, bool]
    """Whether W was estimated, and whether the sensor's bound was."""

    @property
    def unbounded(self) -> list[int]:
        """The rows of Θ that the readings could not be shown to bound."""
        return [row for group in self.check.groups if group.sums is None for row in group.rows]

    @property
    def data(self) -> ModeData:
        return self.given_data

    @property
    def samples(self) -> int:
        return int(self.data.X.shape[1])

    @property
    def noise(self) -> NoiseSet:
        return self.check.bounds.noise

    @property
    def sensor_noise(self) -> Array:
        return self.check.bounds.sensor.copy()

    @property
    def noise_source(self) -> str:
        return "estimated" if any(self.estimated) else "given"

    @property
    def room(self) -> float:
        smallest = max((float(edge.smallest[0]) for _, edge in self.check.edges), default=0.0)
        return 1 / smallest if smallest > self.tolerance else np.inf

    @property
    def rank(self) -> int:
        seen, prior = self.check.pilot.spread.shape[1], self.data.prior
        known = 0 if prior is None else np.count_nonzero(prior.lower == prior.upper)
        ranks = [
            group.fit.rank // len(group.rows)
            for group in self.check.groups
            if group.sums is not None
        ]
        return min(ranks, default=(seen + known) // self.layout.outputs)

    @property
    def determined(self) -> bool:
        return super().determined and not self.unbounded

    @cached_property
    def violation(self) -> float:
        return max(
            replace(group.fit, theta=self.theta[group.rows].reshape(1, -1)).violation
            for group in self.check.groups
        )

    @property
    def allowance(self) -> float:
        return float(self._rounding.max()) / 2

    @property
    def allowance_used(self) -> bool:
        return self.allowance > self.tolerance

    @property
    def down_weighted(self) -> int:
        return int(np.count_nonzero(self._rounding > 1, axis=1).max())

    @property
    def magnitude(self) -> Array:
        return self.check.pilot.magnitude

    def survives(self, new: ModeData) -> bool:
        """False if it is proved that no Θ explains both this mode's samples and the `new` ones."""
        both = self.data.followed_by(new)
        bounds = self.check.bounds
        return not refutes(filtered_equations(both, self.layout.lags, *bounds), bounds)

    def cautions(self, name_rows: RowNamer = rows_in_python) -> Iterator[str]:
        if self.unbounded:
            names = listed([self.layout.row_labels[row] for row in self.unbounded], 6)
            yield (
                f"The readings do not bound the model of {names}: in some direction they vary too "
                "little beside the sensor noise, which may explain that variation whatever the "
                "model. Use fewer lags, drive the plant harder or more quickly, or limit the "
                "entries of A with a prior."
            )
        yield from super().cautions(name_rows)

    def _noise_facts(self) -> Iterator[str]:
        process = "no process noise" if isinstance(self.noise, NoNoise) else repr(self.noise)
        sensor = ", ".join(f"±{bound:.4g}" for bound in self.sensor_noise)
        yield cautions.noise_in_use("Noise", process, self.estimated[0])
        yield cautions.noise_in_use("Sensor noise", sensor, self.estimated[1])

    @cached_property
    def _rounding(self) -> Array:
        """d×n: each sample's rounding allowance, as a share of the two bounds together."""
        data = self.data
        rate = Readings(data, self.layout.lags).rounding_rate
        sizes = allowance(rate, self.magnitude, data.X, data.Y)
        shares: Array = sizes / self.noise_size[:, None]
        return shares
