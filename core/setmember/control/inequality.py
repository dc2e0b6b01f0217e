"""The linear matrix inequality that proposes a gain. Nothing that it returns is trusted."""

import warnings
from typing import NamedTuple

import cvxpy as cp
import numpy as np

from setmember.arrays import nonzero_or_one, norms
from setmember.control.first_guess import Guess
from setmember.control.loop import Design, UncertainSystem

# The answer is checked afterwards, and the rate is wanted to three digits only.
_SETTINGS = {"tol_gap_abs": 1e-6, "tol_gap_rel": 1e-3, "tol_feas": 1e-6, "max_iter": 60}


class Proposal(NamedTuple):
    design: Design
    room: float
    """By how much the inequality holds at the rate that was asked for; negative if it fails."""
    best_rate: float
    """Newton's estimate of the rate at which no room is left."""


def propose(system: UncertainSystem, guess: Guess) -> Proposal | None:
    """The design that meets the guess's rate with most room; None if the solver fails.

    With Q = P⁻¹ and H ⪰ (I; K) Q (I; K)', the condition is linear in H and in the multipliers s
    and t. It is posed in the guess's coordinates, as a solver needs all numbers near one.
    """
    nominal, entry, exit, reach = system.seen_from(guess.K, guess.root)
    states, rate = len(nominal), guess.rate
    entry_sizes, exit_sizes = norms(entry, 0), nonzero_or_one(norms(exit[:, :states]))
    reach = reach * entry_sizes[:, None] * exit_sizes / rate
    entry, stacked = entry / entry_sizes, np.vstack([nominal / rate, exit / exit_sizes[:, None]])
    input_sizes = nonzero_or_one(norms(stacked[:, states:], 0))
    stacked[:, states:] /= input_sizes

    H = cp.Variable((stacked.shape[1],) * 2, PSD=True)
    s, t, room = cp.Variable(len(exit), nonneg=True), cp.Variable(len(reach)), cp.Variable()
    Q, corner = H[:states, :states], np.zeros((states, len(exit)))
    allowed = Q - entry @ cp.diag(t) @ entry.T - room * np.eye(states)
    shrinks = cp.bmat([[allowed, corner], [corner.T, cp.diag(s)]]) >> stacked @ H @ stacked.T
    covers_box = cp.diag(t) >> reach @ cp.diag(s) @ reach.T
    problem = cp.Problem(cp.Maximize(room), [shrinks, covers_box, cp.trace(Q) == states])
    try:
        with warnings.catch_warnings(action="ignore"):
            problem.solve(solver="CLARABEL", **_SETTINGS)
    except cp.SolverError:
        return None
    if H.value is None:
        return None

    back = np.linalg.inv(guess.root)
    to_users = np.linalg.lstsq(Q.value, back)[0]
    K = guess.K + H.value[states:, :states] @ to_users / input_sizes[:, None]
    P = back.T @ to_users
    design = Design(K, (P + P.T) / 2, s.value * exit_sizes**2, t.value / entry_sizes**2)
    slope = 2 * np.sum(shrinks.dual_value[:states, :states] * Q.value)
    return Proposal(design, float(room.value), float(rate * np.exp(-room.value / slope)))
