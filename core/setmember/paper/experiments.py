"""The experiments of the paper's section V. Every run starts at the origin."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, norms
from setmember.bandits.bandit import Bandit
from setmember.bandits.greedy import GreedyBandit
from setmember.fitting.estimate import estimate
from setmember.model.box import Box
from setmember.model.noise import NoiseSet
from setmember.model.paper import A2, MODES
from setmember.model.problem import Problem
from setmember.model.simulation import simulate

NOISE = Box(1)
STEPS = 300
SETTLED = 50
"""A run has settled on a mode if it chose no other in its last so many steps."""
CHECKPOINTS = np.arange(5, STEPS + 1, 5)
"""The numbers of steps after which Figure 1 compares the estimators."""


class Step(NamedTuple):
    mode: int
    state: Array
    """After the step."""


class Comparison(NamedTuple):
    """Figure 1: the error in spectral norm at each of the checkpoints."""

    set_membership: Array
    ols: Array


class Switching(NamedTuple):
    """Figure 2. Each array has a row for each step."""

    errors: Array
    """In spectral norm, a column per mode; NaN until the mode has been tried."""
    modes: Array
    norms: Array
    proved_stable: list[int]
    """At the end."""


def compare_with_ols(seed: int) -> Comparison:
    """Estimates A₂ from the first steps of one trajectory."""
    states = simulate(A2, NOISE, STEPS, seed=seed)
    problems = [Problem.from_trajectory(states[: steps + 1], NOISE) for steps in CHECKPOINTS]
    constrained = np.array([estimate(problem)[0].theta for problem in problems])
    plain = np.array([estimate(problem, backend="ols")[0].theta for problem in problems])
    return Comparison(_errors(constrained, A2), _errors(plain, A2))


def run_algorithm_1(seed: int) -> Switching:
    """On the paper's four modes, in the paper's order."""
    policy = GreedyBandit(len(MODES), NOISE, seed=seed)
    thetas = np.empty((STEPS, *np.shape(MODES)))
    steps = []
    for now, step in zip(thetas, closed_loop(policy, MODES, NOISE, STEPS, seed), strict=True):
        now[...] = [estimator.theta for estimator in policy.estimators]
        steps.append(step)
    modes, states = (np.array(column) for column in zip(*steps, strict=True))
    tried = np.logical_or.accumulate(modes[:, None] == np.arange(len(MODES)))
    errors = np.where(tried, _errors(thetas, np.array(MODES)), np.nan)
    return Switching(errors, modes, norms(states), policy.proved_stable)


def closed_loop(
    policy: Bandit, matrices: Sequence[Array], noise: NoiseSet, steps: int, seed: int
) -> Iterator[Step]:
    """Lets `policy` drive the plant. One seed gives every policy the same uniform noise."""
    state = np.zeros(len(matrices[0]))
    # A stream of its own, apart from that of a policy with the same seed.
    rng = np.random.default_rng(seed).spawn(1)[0]
    for w in noise.sized(len(state)).sample(steps, rng):
        mode = policy.select()
        following = matrices[mode] @ state + w
        policy.observe(mode, state, following)
        state = following
        yield Step(mode, state)


def settled_on(mode: int, choices: Array) -> bool:
    return bool((choices[-SETTLED:] == mode).all())


def _errors(estimates: Array, truth: Array) -> Array:
    errors: Array = np.linalg.norm(estimates - truth, 2, axis=(-2, -1))
    return errors
