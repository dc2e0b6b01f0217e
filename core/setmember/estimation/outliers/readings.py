"""Outliers under sensor noise.

A filtered equation sums many steps, and one wrong reading spoils it. So rows that may still be
wrong are dealt with by groups alone: of one more group than there are such rows, one is sound.
"""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.estimation.fit_mode import UNCHECKED
from setmember.estimation.outliers.certain import Budget, spend
from setmember.estimation.outliers.footprints import Footprints
from setmember.estimation.outliers.samples import Samples
from setmember.estimation.sensor.fit import fit_readings
from setmember.model.errors import InconsistentData, Label
from setmember.model.layout import Layout
from setmember.sets.feasible_set import FeasibleSet
from setmember.sets.theta_set import ThetaSet
from setmember.sets.union import Union

# Long stretches keep the long filters, and a few of them see more of the input than one.
_STRETCHES = 3


class Group(NamedTuple):
    samples: Samples
    members: ThetaSet | None
    """None if no Θ explains the samples."""


class ReadingGroups:
    """The samples of every mode, with the bounds that they are judged by."""

    def __init__(
        self, modes: list[Samples], sensors: list[Array], layout: Layout, suspects: Array
    ) -> None:
        """The pairs `suspects` may be convicted, and no enclosure rests on them."""
        self._modes = {mode.label: (mode, own) for mode, own in zip(modes, sensors, strict=True)}
        self._layout, self._footprints, self._suspects = layout, Footprints(layout.reads), suspects
        self._known: dict[tuple[Label, int], list[Group]] = {}

    def spend(self, budget: int) -> Budget:
        return spend([self._convict], budget, self._footprints)

    def enclosures(self, label: Label, proved: Budget) -> list[ThetaSet]:
        """Every Θ within the budget is in one of them."""
        return [group.members for group in self._groups(label, proved) if group.members]

    def fitting_samples(self, label: Label, proved: Budget) -> Samples:
        """The largest group that some Θ may explain. Raises InconsistentData if there is none."""
        groups = [] if proved.spare < 0 else self._groups(label, proved)
        if fitting := [group.samples for group in groups if group.members]:
            return max(fitting, key=lambda samples: samples.count)
        pairs = proved.certain if proved.spare < 0 else self._modes[label][0].pairs.tolist()
        raise InconsistentData(label, sorted(pairs), 1.0, scale_is_lower_bound=True)

    def _convict(self, proved: Budget) -> list[int]:
        convicted = []
        for label, (samples, _) in self._modes.items():
            accused = samples.take(np.isin(samples.pairs, self._suspects)).without(proved.certain)
            if accused.count and (parts := self.enclosures(label, proved)):
                members = FeasibleSet(Union(parts), self._layout, samples.noise)
                lower, upper = members.predict(accused.data.X.T)
                y = accused.data.Y.T
                convicted += accused.pairs[((y < lower) | (y > upper)).any(axis=1)].tolist()
        return convicted

    def _groups(self, label: Label, proved: Budget) -> list[Group]:
        if (key := (label, len(proved.certain))) not in self._known:
            samples, sensor = self._modes[label]
            sound = samples.without(np.append(self._suspects, proved.excused))
            groups = self._footprints.groups(
                sound.pairs, min(proved.spare, sound.count) + 1, _STRETCHES
            )
            self._known[key] = [self._enclosed(sound.take(each), sensor) for each in groups]
        return self._known[key]

    def _enclosed(self, group: Samples, sensor: Array) -> Group:
        try:
            context = self._layout, group.label, UNCHECKED
            fitted = fit_readings(group.fittable(), group.noise, sensor, *context)
        except InconsistentData:
            return Group(group, None)
        return Group(group, fitted.set.members)
