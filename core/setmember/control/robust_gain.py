"""State feedback that is proved to stabilise every member of a set."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from setmember.arrays import Array, norms
from setmember.control.arguments import set_with_inputs
from setmember.control.first_guess import Guess, first_guess
from setmember.control.loop import Design, UncertainSystem, proved_rate, regressors_of
from setmember.model.checks import flag
from setmember.model.errors import InputError, RefutedModelWarning
from setmember.model.realisation import state_labels, stored_inputs
from setmember.sets.dynamics.plants import Plants
from setmember.sets.feasible_set import FeasibleSet

# The search stops when the closed loop's time constant is within this share of the best one.
_ACCURACY = 0.01
_MOST_SOLVES = 12
# Directions that the data pin better than this, relative to the worst, are treated alike.
_FLATTEST = 1e-7


@dataclass(frozen=True, eq=False)
class RobustGain:
    """Under u = K x, every member has (A + BK)' P (A + BK) ⪯ rate² P, with rate < 1.

    So √(x'Px) shrinks by `rate` in each step, apart from what the noise and the offset add.
    """

    K: Array
    P: Array
    rate: float
    states: list[str]
    """What each column of K multiplies."""


def robust_gain(mode: Any, integral: bool = False) -> RobustGain | None:
    """The gain with the best rate that can be proved for every member; None if there is none.

    Args:
        mode: one mode of a fit, as in `fit[0]`.
        integral: add the running sums of the outputs to the state, s[t+1] = s[t] + x[t]. Summing
            x − setpoint instead then brings every member to the setpoint on average.

    The state is that of `mode.A` and `mode.B`, followed by those sums. A refuted model gets None.
    """
    integral = flag(integral, "integral")
    members = _checked_set(mode)
    if refutation := members.refutation:
        warnings.warn(f"No gain is certified. {refutation}", RefutedModelWarning, stacklevel=2)
        return None
    if integral and members.layout.inputs < members.layout.outputs:
        return None  # Each output that is to be held needs an input.
    with np.errstate(all="ignore"):
        for system, guess in _enclosures(members.plants, integral):
            rate, design = _best_design(system, guess)
            if design is not None and rate < 1:
                return _in_users_units(members.plants, design, rate, integral)
    return None


def _checked_set(mode: Any) -> FeasibleSet:
    members = set_with_inputs(mode, "A robust gain")
    if min(members.layout.delays) < 0:
        later = [delay + 1 for delay in members.layout.delays]
        raise InputError(
            "With the delay −1 an input acts on its own row, so it cannot be computed from that "
            "row. Pair each row of states with the inputs that follow it: "
            f"from_trajectory(states[:-1], inputs=inputs[1:], delay={later}) is the same model."
        )
    return members


def _enclosures(plants: Plants, integral: bool) -> Iterator[tuple[UncertainSystem, Guess]]:
    """Boxes round the set, the most promising first."""
    if (box := plants.whole_box) is None:
        return
    own = UncertainSystem.of_box(plants, box, integral)
    candidates = [(own, first_guess(own))]
    if turned := plants.box(_axes_for(plants, candidates[0][1])):
        system = UncertainSystem.of_box(plants, turned, integral)
        candidates.append((system, first_guess(system)))
    yield from sorted(candidates, key=lambda candidate: candidate[1].rate)
    # The best box where a prior, and not the data, gives the set its shape.
    if entries := plants.box(np.eye(plants.columns)):
        system = UncertainSystem.of_box(plants, entries, integral)
        if (guess := first_guess(system)).rate < candidates[0][1].rate:
            yield system, guess


def _axes_for(plants: Plants, guess: Guess) -> Array:
    """Axes in which the set is round, turned so that the closed loop excites as few as it can."""
    directions = plants.own_axes(np.eye(plants.columns))
    widths = norms(directions.T @ plants.spread)
    widths = (widths / (widths.max() or 1.0)).clip(_FLATTEST)
    excited = regressors_of(plants, len(guess.root)) @ np.vstack([guess.root, guess.K @ guess.root])
    return np.asarray(directions / widths @ np.linalg.svd((directions * widths).T @ excited)[0])


def _best_design(system: UncertainSystem, guess: Guess) -> tuple[float, Design | None]:
    """Newton's method on the rate, keeping the best design that passes the check."""
    from setmember.control.inequality import propose

    rate, design = np.inf, None
    for _ in range(_MOST_SOLVES):
        guess = guess._replace(rate=min(guess.rate, rate, 1.0))
        if (proposal := propose(system, guess)) is None:
            break
        if (proved := proved_rate(system, proposal.design)) < rate:
            rate, design = proved, proposal.design
        if proposal.room > 0 and np.isfinite(proved):
            root = np.linalg.inv(np.linalg.cholesky(proposal.design.P)).T
            guess = Guess(proposal.design.K, root, guess.rate)
        hopeless = guess.rate == 1 and proposal.room <= 0
        close = rate < 1 and np.log(proposal.best_rate) / np.log(rate) < 1 + _ACCURACY
        if hopeless or close or not proposal.best_rate > 0:
            break
        guess = guess._replace(rate=proposal.best_rate)
    return rate, design


def _in_users_units(plants: Plants, design: Design, rate: float, integral: bool) -> RobustGain:
    layout = plants.layout
    stored = plants.input_units[[i for _, i in stored_inputs(layout)]]
    units = np.concatenate([plants.column_units[: plants.order], stored])
    labels = state_labels(layout)
    if integral:
        units = np.append(units, plants.output_units)
        labels += [f"sum of {name}" for name in layout.row_labels]
    K = design.K * plants.input_units[:, None] / units
    return RobustGain(K, design.P / np.outer(units, units), rate, labels)
