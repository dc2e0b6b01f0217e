"""Algorithm 1, against a plain restatement of it on the batch estimator."""

import numpy as np
import pytest

import setmember as sm
from setmember.model.paper import MODES
from setmember.paper.experiments import closed_loop

NOISE = sm.Box(1)


@pytest.mark.parametrize("seed", range(3))
def test_every_choice_is_that_of_algorithm_1(seed):
    policy = sm.GreedyBandit(modes=4, noise=NOISE, seed=seed)
    modes, states = zip(*closed_loop(policy, MODES, NOISE, 100, seed), strict=True)
    states = np.vstack([np.zeros(4), states])
    assert modes[:4] == (0, 1, 2, 3)
    greedy_steps = 0
    for t in range(4, 100):
        fit = sm.estimate(sm.Problem.from_trajectory(states[: t + 1], NOISE, modes=modes[:t]))
        radii = [fit[mode].spectral_radius for mode in range(4)]
        if min(radii) < 1:
            greedy_steps += 1
            assert modes[t] == np.argmin(radii)
    assert greedy_steps > 20


def test_without_a_stable_estimate_it_draws_uniformly():
    policy = sm.GreedyBandit(3, NOISE)
    for _ in range(600):
        mode = policy.select()
        policy.observe(mode, [10.0], [20.0 + 10 * mode])
    assert policy.counts == pytest.approx([200] * 3, abs=45)


def test_modes_already_observed_are_not_tried_first():
    policy = sm.GreedyBandit(3, NOISE)
    policy.observe(0, [10.0], [1.0])
    policy.observe(2, [10.0], [2.0])
    assert policy.select() == 1
