"""What to say when the readings prove that no Θ fits."""

import numpy as np

from setmember.arrays import Array
from setmember.estimation.sensor.bounds import Bounds, gauges_at_pilot, margin_of
from setmember.estimation.sensor.constraints import UNIT_NOISE
from setmember.estimation.sensor.enclosure import enclose
from setmember.estimation.sensor.equations import FilteredEquations
from setmember.estimation.sensor.limits import Conflict, limits
from setmember.model.errors import InconsistentData, Label
from setmember.model.sensor_noise import InconsistentReadings
from setmember.sets.exact import set_of_samples

# The factor that is proved too small is found to this share of itself.
_ACCURACY = 0.01
_SMALLEST_FACTOR = 1e-9
# Short sums show best where the fault is, so a conflict is sought among them first.
_LENGTHS = (1, 4, 16, 64, np.inf)


def inconsistent(
    conflict: Conflict, groups: list[FilteredEquations], bounds: Bounds, label: Label
) -> InconsistentReadings:
    """The error for the user: where the conflict lies, and what bounds would remove it."""
    recommended = float(gauges_at_pilot(groups, bounds).with_margin(margin_of()).max())
    scale = refuted_scale(groups, bounds, known=1.0)
    samples = groups[0].readings.data.user_rows(_summed_samples(conflict, groups[0]))
    return InconsistentReadings(label, samples, scale, recommended)


def refuted_scale(groups: list[FilteredEquations], bounds: Bounds, known: float = 0.0) -> float:
    """About the largest factor on both bounds under which no Θ fits; `known` is one such."""
    # Beyond this, the pilot obeys every sum.
    low, high = known, float(gauges_at_pilot(groups, bounds, 0.0).with_errors.max())
    while high > max(low * (1 + _ACCURACY), _SMALLEST_FACTOR):
        middle = (low * high) ** 0.5 if low else high / 2
        low, high = (middle, high) if refutes(groups, bounds.scaled(middle)) else (low, middle)
    return low


def refutes(groups: list[FilteredEquations], bounds: Bounds) -> bool:
    """True if no Θ fits, by a checked certificate."""
    try:
        for equations in groups:
            if (constraints := enclose(equations, *bounds)) is not None:
                limits(constraints, equations.prior, np.eye(1, len(equations.theta)))
    except Conflict:
        return True
    return False


def _summed_samples(conflict: Conflict, equations: FilteredEquations) -> Array:
    constraints, summed = conflict.constraints, np.zeros(equations.readings.count, dtype=bool)
    for length in _LENGTHS:
        short = constraints.take(np.flatnonzero(constraints.last - constraints.first < length))
        if not (short.first >= 0).any():
            continue
        try:
            members = set_of_samples(short.as_samples(conflict.prior), UNIT_NOISE)
            members.row_support(0, short.G[:1])
        except InconsistentData as found:
            for first, last in zip(
                short.first[found.samples], short.last[found.samples], strict=True
            ):
                summed[first : last + 1] = True
            break
    return np.flatnonzero(summed)
