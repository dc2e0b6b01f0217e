"""M: a proved bound on |Θ|, from which the rounding allowance is worked out.

A larger Θ has more rounding, and more rounding lets a larger Θ fit. If that feedback is below one,
some M covers every Θ that fits to within its own rounding. If not, the fit is refused.
"""

from typing import NamedTuple

import numpy as np

from setmember.arrays import EPSILON, Array, nonzero_or_one, norms
from setmember.engine.rounding import allowance
from setmember.geometry.programs import LinearProgram
from setmember.model.errors import InputError
from setmember.model.mode_data import ModeData
from setmember.model.prior import Prior

# Nearer to one, the feedback's own rounding would matter.
LARGEST_FEEDBACK = 0.9
# Keeps M positive, so that it can be divided by.
_SMALLEST_MAGNITUDE = 1e-307
# A tight W leaves about p/n half-widths of room. An allowance of a tenth of that hardly shows.
_HARMLESS_SHARE = 0.1
_LARGEST_HARMLESS = 0.01
# Tightening stops once a round takes less than this share off the allowance.
_WORTHWHILE_GAIN = 0.15
_MOST_ROUNDS = 8
_SAMPLES_PER_UNKNOWN = 20
# Beyond this, 2p linear programs take far longer than the fit.
_MOST_UNKNOWNS_TIGHTENED = 64


class NearlyDependent(InputError):
    """The regressors differ by so little that their rounding could hide any Θ."""

    @classmethod
    def among(cls, columns: Array, precision: float) -> "NearlyDependent":
        """The error for these columns of Θ, in data of this machine epsilon."""
        kind = "single" if precision > EPSILON else "double"
        return cls(
            f"Regressors {', '.join(map(str, columns[:12]))}{', …' * (len(columns) > 12)} (counted "
            f"from 0) are so nearly dependent that {kind} precision cannot tell their effects "
            "apart, and no bound on Θ would hold. Centre the features: subtract each signal's "
            "operating level, before taking powers or products of it. Leave out any regressor "
            "that repeats others."
        )


class Output(NamedTuple):
    """What one row of Θ must satisfy: |y − centre − Θx| <= half + allowance."""

    X: Array
    y: Array
    centre: float
    half: float
    rate: float
    widening: Array | float
    prior: Prior | None

    @classmethod
    def of(cls, data: ModeData, j: int, centre: Array | None, half: Array, rate: float) -> "Output":
        """Output j of the data."""
        widening = 0.0 if data.widening is None else data.widening[j]
        prior = data.prior and Prior(data.prior.lower[j], data.prior.upper[j])
        middle = 0.0 if centre is None else centre[j]
        return cls(data.X, data.Y[j], middle, half[j], rate, widening, prior)

    def margins(self, magnitude: Array) -> Array:
        """How far each sample may lie outside W, for a Θ of this magnitude."""
        return allowance(self.rate, magnitude, self.X, self.y) + self.widening


def harmless_allowance(X: Array) -> float:
    """The allowance, in half-widths, below which no bound grows noticeably."""
    return min(_HARMLESS_SHARE * len(X) / int(X.shape[1]), _LARGEST_HARMLESS)


def entry_sizes(prior: Prior | None, origin: Array) -> Array:
    """|origin|, or the size of the nearest value that the prior allows, if that is larger."""
    sizes: Array = np.abs(origin)
    if prior is not None:
        sizes = np.maximum(sizes, np.abs(origin.clip(prior.lower, prior.upper)))
    return sizes


def rough_magnitude(prior: Prior | None, origin: Array, distance: Array) -> Array:
    """M for members within `distance` of the origin, with room for the origin's own error."""
    magnitude: Array = 2 * entry_sizes(prior, origin) + distance + _SMALLEST_MAGNITUDE
    return magnitude


def feedback(X: Array, rate: float, basis: Array, weights: Array | float) -> float:
    """How much the allowance can grow for each unit that Θ moves the residuals, in 2-norms."""
    return rate * float(norms(norms(basis) @ np.abs(X * weights)))


def distance_to_members(
    output: Output, origin: Array, basis: Array, weights: Array | float
) -> float:
    """A bound on ‖z‖, in the units of y, for every Θ = origin + basis @ z that fits to within its
    own rounding; inf if there is none. `origin` is least squares with these weights."""
    sizes, bounded = np.abs(origin), np.zeros(len(origin), dtype=bool)
    gain = feedback(output.X, output.rate, basis, weights)
    if not gain < LARGEST_FEEDBACK and output.prior is not None:
        # An entry that the prior bounds cannot run away.
        limits = np.maximum(np.abs(output.prior.lower), np.abs(output.prior.upper))
        bounded = limits < np.inf
        sizes = np.where(bounded, limits, sizes)
        gain = feedback(output.X, output.rate, basis * ~bounded[:, None], weights)
    if not gain < LARGEST_FEEDBACK:
        return np.inf
    return float(norms(weights * (output.half + output.margins(sizes)))) / (1 - gain)


def tightened(
    output: Output,
    magnitude: Array,
    origin: Array,
    basis: Array,
    null: Array,
    weights: Array | float,
) -> Array:
    """A smaller M: the set's own extent, by linear programs, if the allowance is large enough to
    matter. A smaller M gives a smaller set, so this is repeated."""
    X, half = output.X, output.half
    margins = output.margins(magnitude)
    felt = (margins - output.widening).max() > harmless_allowance(X) * half
    if not felt or not 0 < len(basis.T) <= _MOST_UNKNOWNS_TIGHTENED:
        return magnitude
    Q, residuals = X.T @ basis, (output.y - output.centre - origin @ X) / half
    radius = 2 * float(norms(weights * (1 + margins / half)))
    least = entry_sizes(output.prior, origin) + _SMALLEST_MAGNITUDE
    along_null = half * radius * norms(null)
    most = _SAMPLES_PER_UNKNOWN * len(basis.T)
    # The first samples are those whose limits pass nearest to the origin.
    nearness = (1 + margins / half - np.abs(residuals)) / nonzero_or_one(norms(Q))
    samples = _smallest(nearness, most)
    for _ in range(_MOST_ROUNDS):
        room = 1 + margins / half + output.rate
        G, middles = Q[samples] / room[samples, None], residuals[samples] / room[samples]
        extent = _extent(G, middles, basis, radius)
        if extent is None:
            break
        above, below, corners = extent
        farthest = np.maximum(np.abs(origin + half * above), np.abs(origin - half * below))
        magnitude = np.minimum(magnitude, np.maximum(farthest + along_null, least))
        before, margins = margins.max(), output.margins(magnitude)
        if margins.max() > (1 - _WORTHWHILE_GAIN) * before:
            break
        slack = room - np.abs(residuals - corners @ Q.T).max(axis=0)
        samples = np.union1d(samples, _smallest(slack, most))
    return magnitude


def _smallest(values: Array, count: int) -> Array:
    return np.argpartition(values, min(count, len(values) - 1))[: count + 1]


def _extent(
    G: Array, middles: Array, basis: Array, radius: float
) -> tuple[Array, Array, Array] | None:
    """Over |G z − middles| <= 1 and ‖z‖ <= radius: proved bounds on basis @ z and on −basis @ z,
    and the points that reach them. None if the solver finds no point."""
    size = len(basis.T)
    G = np.vstack([G, np.eye(size) / radius])
    middles = np.append(middles, np.zeros(size))
    program = LinearProgram(G, middles - 1, middles + 1)
    lengths = np.tile(norms(basis), 2)
    directions = np.vstack([basis, -basis]) / nonzero_or_one(lengths)[:, None]
    values, corners = np.zeros(len(lengths)), [np.zeros(size)]
    for index in np.flatnonzero(lengths):
        best = program.maximise(directions[index], corners[-1])
        if best is None:
            return None
        # Any multipliers give a valid bound, once what they leave over is paid for.
        leftover = float(norms(directions[index] - best.multipliers @ G))
        values[index] = best.multipliers @ middles + np.abs(best.multipliers).sum()
        values[index] += radius * leftover
        corners.append(best.x)
    above, below = np.split(values * lengths, 2)
    return above, below, np.array(corners)
