"""Says which of the user's rows are to blame for the broken pairs.

Several choices may excuse the same pairs, and the set allows for all. This picks the likeliest.
"""

import numpy as np

from setmember.arrays import Array
from setmember.estimation.outliers.certain import Explained
from setmember.estimation.outliers.footprints import Footprints
from setmember.model.layout import Layout

# A repaired reading is itself only as good as the estimate.
_LENIENCY = 1.25


def blame(modes: list[Explained], layout: Layout, budget: float) -> list[int]:
    """Rows that excuse every suspect: more than the fewest only as far as `budget` allows."""
    broken = np.sort(np.concatenate([mode.suspects.pairs for mode in modes]))
    if not layout.lags or not len(broken):
        return list(broken.tolist())
    clusters = np.split(broken, np.flatnonzero(np.diff(broken) > layout.lags + 1) + 1)
    rows = sorted({row for each in clusters for row in _of_cluster(each.tolist(), modes, layout)})
    return rows if len(rows) <= budget else Footprints(layout.reads).fewest_rows(broken)


def _of_cluster(broken: list[int], modes: list[Explained], layout: Layout) -> list[int]:
    first = broken[0]
    if layout.lags == 1 >= layout.input_lags and broken == [first, first + 1]:
        return [first + 1]
    if (readings := _wrong_readings(broken, modes, layout)) is not None:
        return readings
    fewest = Footprints(layout.reads).fewest_rows(broken)
    if layout.inputs:
        inputs = Footprints(sorted({-age for age, _ in layout.input_terms})).fewest_rows(broken)
        return min(inputs, fewest, key=len)
    return fewest


def _wrong_readings(broken: list[int], modes: list[Explained], layout: Layout) -> list[int] | None:
    """Runs the model through the cluster, and replaces each state that it cannot have reached.

    None if that upsets a pair that was sound, as then the states are not what was wrong.
    """
    outputs = layout.outputs
    repaired: dict[int, tuple[Array, Array]] = {}
    for pair in range(broken[0], broken[-1] + layout.lags + 1):
        if (found := _find(pair, modes)) is None:
            continue
        theta, x, y, half = found
        doubt = np.zeros(len(x))
        for lag in range(layout.lags):
            if pair - lag in repaired:
                own = slice(lag * outputs, (lag + 1) * outputs)
                x[own], doubt[own] = repaired[pair - lag]
        expected, reach = theta @ x, half + np.abs(theta) @ doubt
        wrong = ~(np.abs(y - expected) <= _LENIENCY * reach)
        if wrong.any() and pair not in broken:
            return None
        if pair in broken and (wrong.any() or not doubt.any()):
            repaired[pair + 1] = expected, reach
    return list(repaired)


def _find(pair: int, modes: list[Explained]) -> tuple[Array, Array, Array, Array] | None:
    """The pair's Θ, regressor, output less W's centre, and W's half-widths."""
    for theta, *halves in modes:
        for samples in halves:
            at = int(np.searchsorted(samples.pairs, pair))
            if at < samples.count and samples.pairs[at] == pair:
                data, noise = samples.data, samples.noise
                return theta, data.X[:, at].copy(), data.Y[:, at] - noise.centre, noise.half_width
    return None
