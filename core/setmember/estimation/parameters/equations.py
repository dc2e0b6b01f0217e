"""What each mode says of the shared parameters θ, as samples for the engine."""

import numpy as np

from setmember.arrays import EPSILON, Array, nonzero_or_one, square_axes
from setmember.engine.shared_parameters import SharingMode
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.model.box import Box
from setmember.model.errors import InputError
from setmember.model.linear_map import LinearMap
from setmember.model.mode_data import ModeData
from setmember.model.parameters import Parameters
from setmember.model.prior import Prior
from setmember.sets.theta_set import ThetaSet

_UNIT = Box([1.0])
# A bound this far below the size of its value is rounding.
_THINNEST = 1e-12


def names_and_limits(priors: list[Parameters]) -> tuple[list[str], Prior | None]:
    """Every name in order of appearance, and the tightest limits on each, as a 1×K prior."""
    names = list(dict.fromkeys(name for prior in priors for name in prior.matrices))
    lower = [max(prior.least.get(name, -np.inf) for prior in priors) for name in names]
    upper = [min(prior.most.get(name, np.inf) for prior in priors) for name in names]
    for name, low, high in zip(names, lower, upper, strict=True):
        if low > high:
            raise InputError(f"The modes' limits on {name!r}, {low} and {high}, allow it no value.")
    return names, Prior([lower], [upper]) if np.isfinite([lower, upper]).any() else None


def linear_map(prior: Parameters, names: list[str]) -> LinearMap:
    base = prior.base.lower
    own = {name: known.lower for name, known in prior.matrices.items()}
    return LinearMap(base, np.array([own.get(name, 0 * base) for name in names]))


def of_samples(mode: ModeEstimate, mapping: LinearMap) -> SharingMode:
    """For a mode whose set is the exact one of its samples."""
    if mode.data.scale is not None and len(mode.data.scale) > 1:
        raise InputError("With Parameters, scale takes one factor for each sample, not a row.")
    return SharingMode(mode.data, mode.noise, mapping)


def of_enclosure(members: ThetaSet, mapping: LinearMap) -> SharingMode:
    """For any other set: its limits in some directions are samples of Θ laid end to end."""
    base = mapping.base.reshape(1, -1)
    matrices = mapping.matrices.reshape(len(mapping.matrices), 1, -1)
    directions = _telling_directions(members, matrices[:, 0].T)
    both_ways = np.vstack([directions, -directions]).reshape(-1, *members.shape)
    above, below = np.split(members.support(both_ways), 2)
    bounded = np.isfinite(above + below)
    middle = (above - below)[bounded] / 2
    reach = nonzero_or_one(np.maximum((above + below)[bounded] / 2, _THINNEST * np.abs(middle)))
    # The last sample says nothing; it is there in case no direction is bounded.
    X = np.vstack([directions[bounded] / reach[:, None], np.zeros(base.size)]).T
    data = ModeData(X, np.append(middle / reach, 0.0)[None], None, EPSILON)
    return SharingMode(data, _UNIT, LinearMap(base, matrices))


def _telling_directions(members: ThetaSet, columns: Array) -> Array:
    """The set's own axes, and for each parameter the direction that would pin it best in a ball."""
    from scipy.linalg import block_diag

    rows = range(members.shape[0])
    whitener = block_diag(*(square_axes(members.row_axes(row))[1] for row in rows))
    moving = columns.any(axis=1)
    whitener = whitener[(whitener[:, moving] != 0).any(axis=1)]
    best = np.linalg.pinv(whitener @ columns) @ whitener
    directions: Array = np.vstack([whitener, best, np.eye(len(columns))[moving]])
    return directions[directions.any(axis=1)]
