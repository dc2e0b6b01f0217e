"""Outliers under sensor noise.

A filtered equation sums many steps, and one wrong reading spoils it. So rows that may still be
wrong are dealt with by groups alone: of one more group than there are such rows, one is sound.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from setmember.arrays import Array
from setmember.estimation.fit_mode import Settings
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.estimation.outliers.certain import Budget, spend
from setmember.estimation.outliers.footprints import Footprints
from setmember.estimation.outliers.samples import Samples
from setmember.estimation.sensor.fit import fit_readings
from setmember.model.errors import InconsistentData
from setmember.model.layout import Layout
from setmember.sets.feasible_set import FeasibleSet
from setmember.sets.theta_set import ThetaSet
from setmember.sets.union import Union

# Long stretches keep the long filters, and a few of them see more of the input than one.
_STRETCHES = 3
_UNCHECKED = Settings(check=False)


class Readings:
    """The samples of every mode, with the bounds that they are judged by."""

    def __init__(self, modes: list[Samples], sensors: list[Array], layout: Layout) -> None:
        self._modes = {mode.label: (mode, own) for mode, own in zip(modes, sensors, strict=True)}
        self._layout, self._footprints = layout, Footprints(layout.reads)

    def spend(self, suspects: Array, budget: int) -> Budget:
        """Proves what it can of the pairs `suspects`."""
        return spend([partial(self._convict, suspects)], budget, self._footprints)

    def enclosure(self, mode: ModeEstimate, suspects: Array, proved: Budget) -> ThetaSet:
        """The enclosures are not nested, so the estimate's own joins them."""
        samples, sensor = self._modes[mode.label]
        sound = samples.without(np.append(suspects, proved.excused))
        return Union([mode.set.members, *self._of_groups(sound, sensor, proved.spare)])

    def conflict(self, proved: Budget) -> InconsistentData | None:
        """A proof that the spare rows cannot be enough, if one is found."""
        found: list[InconsistentData] = []
        for samples, sensor in self._modes.values():
            found.clear()
            sound = samples.without(proved.excused)
            if not list(self._of_groups(sound, sensor, proved.spare, found.append)):
                return found[0]
        return None

    def _convict(self, suspects: Array, proved: Budget) -> list[int]:
        convicted = []
        for samples, sensor in self._modes.values():
            accused = samples.take(np.isin(samples.pairs, suspects)).without(proved.certain)
            sound = samples.without(np.append(suspects, proved.excused))
            if accused.count and (parts := list(self._of_groups(sound, sensor, proved.spare))):
                members = FeasibleSet(Union(parts), self._layout, samples.noise)
                lower, upper = members.predict(accused.data.X.T)
                y = accused.data.Y.T
                convicted += accused.pairs[((y < lower) | (y > upper)).any(axis=1)].tolist()
        return convicted

    def _of_groups(
        self,
        sound: Samples,
        sensor: Array,
        spare: int,
        on_conflict: Callable[[InconsistentData], object] = lambda _: None,
    ) -> Iterator[ThetaSet]:
        """The enclosure of each group that some Θ may explain."""
        groups = self._footprints.groups(sound.pairs, min(spare, sound.count) + 1, _STRETCHES)
        for group in map(sound.take, groups):
            try:
                context = self._layout, sound.label, _UNCHECKED
                yield fit_readings(group.fittable(), sound.noise, sensor, *context).set.members
            except InconsistentData as conflict:
                on_conflict(conflict)
