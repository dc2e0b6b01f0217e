"""A quick, unproved design, which tells the solver where to look and in what coordinates."""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.control.loop import UncertainSystem

# The iteration settles in about so many sweeps, after a change has had time to reach every state.
_SWEEPS = 30
# A model that is known exactly can be made dead-beat, but no P proves a rate of zero.
_LEAST_RATE = 1e-3


class Guess(NamedTuple):
    K: Array
    root: Array
    """root @ root.T is P⁻¹."""
    rate: float


def first_guess(system: UncertainSystem) -> Guess:
    """The best design if Δ were drawn afresh in each step: a power iteration on Riccati's map."""
    nominal, entry, exit, reach = system
    states = len(nominal)
    # Worst cases add up, where random errors add in squares.
    variances = reach**2 * reach.size
    # P is kept as factor.T @ factor, so that it stays definite under rounding.
    factor, K, square = np.eye(states), np.zeros((nominal.shape[1] - states, states)), 1.0
    for _ in range(_SWEEPS + 2 * states):
        weights = np.sqrt(((factor @ entry) ** 2).sum(axis=0) @ variances)
        cost = np.vstack([factor @ nominal, weights[:, None] * exit])
        K = -np.linalg.lstsq(cost[:, states:], cost[:, :states])[0]
        following = cost[:, :states] + cost[:, states:] @ K
        square = max((following**2).sum() / (factor**2).sum(), _LEAST_RATE**2)
        factor = np.linalg.qr(np.vstack([factor, following / square**0.5]) / 2**0.5).R
    return Guess(K, np.linalg.inv(factor), float(square**0.5))
