"""A *witness* is any member of the set. Only a sample that it fails to explain can empty the set.

Moving it just far enough to explain that sample is quicker than a fit by the engine.
"""

import numpy as np

from setmember.arrays import Array, largest, nonzero_or_one
from setmember.engine.rounding import allowance, rounding_rate
from setmember.geometry.programs import quadratic_program
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet

# In half-widths: a moved witness aims this far inside W, and must end half as far inside.
_INSET = 1e-6
# The first program has so many constraints for each unknown; each round adds as many again.
_PER_UNKNOWN, _MOST_ROUNDS = 6, 5
# Keeps the program definite while the samples leave a direction free.
_RIDGE = 1e-10
# In half-widths: a step whose effect the data's rounding could alter by more is left to the engine.
_MOST_MIMICKED = 1e-3
_INTERVAL = np.array([[1.0], [-1.0]])


def unexplained(witness: Array, X: Array, Y: Array, noise: NoiseSet, precision: float) -> Array:
    """Flags the samples whose residuals lie outside W by more than their rounding."""
    centre = noise.centre[:, None]
    residuals = Y - witness @ X - centre
    room = allowance(rounding_rate(len(X), precision), np.abs(witness), X, Y)
    residuals -= residuals.clip(-room, room)
    flags: Array = ~(noise.gauge((residuals + centre).T) <= 1)
    return flags


def moved_witness(witness: Array, data: ModeData, noise: NoiseSet) -> Array | None:
    """A Θ near `witness` that surely explains every sample of `data`, within the prior.

    None proves nothing: the set may be thin or curved, or the data too large for this shortcut.
    """
    if noise.geometry.curved:
        return None
    X, half = data.X, noise.half_width[:, None]
    residuals = (data.Y - witness @ X - noise.centre[:, None]) / half
    widening = np.zeros_like(residuals) if data.widening is None else data.widening / half
    # In these units, no residual moves by more than a half-width for each unit step.
    sizes = nonzero_or_one(np.abs(X).max(axis=1))
    X, units = X / sizes[:, None], half / sizes
    metric: Array = X @ X.T + _RIDGE * np.eye(len(X))
    if noise.independent_outputs:
        failing = np.flatnonzero((np.abs(residuals) - widening).max(axis=1) > 1 - _INSET / 2)
        facets, blocks = _INTERVAL, [slice(j, j + 1) for j in failing.tolist()]
    else:
        facets, blocks = noise.geometry.facets, [slice(None)]
        metric = np.kron(np.eye(len(half)), metric)
    moved, prior = witness.copy(), data.prior
    for rows in blocks:
        excess = facets @ residuals[rows] - np.abs(facets) @ widening[rows] - (1 - _INSET)
        limits = None
        if prior is not None:
            limits = (np.array([prior.lower, prior.upper]) - witness)[:, rows] / units[rows]
        step = _shortest_step(metric, facets, X, excess, limits)
        if step is None:
            return None
        moved[rows] += step * units[rows]
    largest_terms = np.abs(moved) @ sizes + np.abs(data.Y).max(axis=1)
    rounding = rounding_rate(len(X)) * largest_terms / noise.half_width
    mimicked = rounding_rate(len(X), data.precision) * np.abs((moved - witness) / units).sum()
    sure = np.abs(facets).sum(axis=1).max() * rounding.max() < _INSET / 4
    if not (sure and mimicked < _MOST_MIMICKED):
        return None
    return moved if prior is None else moved.clip(prior.lower, prior.upper)


def _shortest_step(
    metric: Array, facets: Array, X: Array, excess: Array, limits: Array | None
) -> Array | None:
    """The least change S of Θ with facets @ S @ X >= excess, and within a prior's `limits`."""
    size = len(metric)
    most = 8 + _PER_UNKNOWN * size
    chosen = largest(excess.ravel(), -np.inf, most)
    for _ in range(_MOST_ROUNDS):
        faces, samples = np.divmod(chosen, X.shape[1])
        G = (facets[faces][:, :, None] * X.T[samples][:, None, :]).reshape(len(chosen), size)
        lower, upper = excess.take(chosen), np.full(len(chosen), np.inf)
        if limits is not None:
            G = np.vstack([G, np.eye(size)])
            lower, upper = np.append(lower, limits[0]), np.append(upper, limits[1])
        step = quadratic_program(metric, np.zeros(size), G, lower, upper)
        if step is None or not np.isfinite(step).all():
            return None
        step = step.reshape(-1, len(X))
        broken = largest((excess - facets @ step @ X).ravel(), _INSET / 2, most)
        if not len(broken):
            within = limits is None or np.abs(step - step.clip(*limits)).sum() < _INSET / 100
            return step if within else None
        chosen = np.append(chosen, broken)
    return None
