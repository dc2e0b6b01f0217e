"""The estimated set of one output's forecast error, a given number of steps ahead.

The error is δ·s + v: s is the forecast's sensitivity to the output's own row of Θ, δ is the pilot's
error in that row, and v is the rest. The set is an ellipsoid of (δ, v) along the axes of the
recorded s, so a band costs one product with a matrix, and no linear program.
"""

import math
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array

# A record with fewer independent errors than this has probably not shown its worst yet.
_AMPLE_ERRORS = 70
# The tail is the largest fifth of the errors, and at least eight of them.
_TAIL_SHARE, _SHORTEST_TAIL = 0.2, 8
_UNCORRELATED = 0.05
# Keeps directions that the record never shows from dividing by zero.
_RIDGE = 1e-12
# A forecast this many times further out than any in the record has no band at all.
_BEYOND_REACH = 1e3


class ErrorSet(NamedTuple):
    bound: float
    """The half-width where the forecast does not depend on Θ. No band is narrower."""
    axes: Array
    """‖axes·s‖² is the leverage of s, allowing for the correlation of the recorded errors."""
    furthest: float
    """The largest leverage in the record."""

    @classmethod
    def estimate(
        cls, errors: Array, sensitivities: Array, floor: float, margin: float
    ) -> "ErrorSet":
        """The smallest set that holds the recorded errors, with margins for the record's length.

        Args:
            errors: Of the pilot, from each start in time order.
            sensitivities: unknowns×starts.
            floor: The rounding of the output, below which no error can be seen.
            margin: A factor on the allowance for errors larger than any so far.
        """
        unknowns, count = sensitivities.shape
        gram = sensitivities @ sensitivities.T
        if not (np.isfinite(errors).all() and np.isfinite(gram).all() and gram.any()):
            return cls(math.inf, np.zeros(gram.shape), 1.0)
        independent = count / _correlation_time(errors)
        values, vectors = np.linalg.eigh(gram * (independent / count))
        axes = vectors.T / np.sqrt(np.maximum(values, 0) + _RIDGE * values[-1])[:, None]
        leverages = _leverages(axes, sensitivities)
        sizes = np.sort(np.abs(errors) / np.sqrt(1 + leverages))
        # The tail is continued as an exponential one, which is short for noise with a sharp edge.
        tail = sizes[-max(int(_TAIL_SHARE * count), _SHORTEST_TAIL) - 1 :]
        unseen = (tail[1:].mean() - tail[0]) * math.log1p(_AMPLE_ERRORS / independent)
        # The pilot was fitted to these very errors, so fresh ones are larger.
        optimism = math.sqrt(1 + unknowns / independent)
        bound = max((sizes[-1] + margin * unseen) * optimism, floor)
        return cls(float(bound), axes, float(leverages.max()))

    def half_widths(self, sensitivities: Array) -> Array:
        """For unknowns×runs. Beyond the record they grow in proportion to the distance."""
        leverages = _leverages(self.axes, sensitivities)
        beyond = np.sqrt(np.maximum(leverages / self.furthest, 1))
        widths = self.bound * np.sqrt(1 + np.minimum(leverages, self.furthest)) * beyond
        return np.where(beyond < _BEYOND_REACH, widths, np.inf)


def _leverages(axes: Array, sensitivities: Array) -> Array:
    along = axes @ sensitivities
    leverages: Array = np.einsum("kn,kn->n", along, along)
    return leverages


def _correlation_time(errors: Array) -> float:
    """How many neighbouring errors are worth one that is independent."""
    if not errors.any():
        return 1.0
    # A power of two keeps the transform quick, and the padding keeps the ends apart.
    length = 1 << (2 * len(errors)).bit_length()
    spectrum = np.abs(np.fft.rfft(errors / np.abs(errors).max(), length)) ** 2
    covariances = np.fft.irfft(spectrum)[: len(errors) // 4]
    correlations = np.append(covariances / covariances[0], 0.0)
    return float(2 * correlations[: np.argmax(correlations <= _UNCORRELATED)].sum() - 1)
