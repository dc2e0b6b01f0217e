"""What CautiousBandit adds to Algorithm 1."""

import numpy as np
import pytest

import setmember as sm
from setmember.bandits.beliefs import Beliefs
from setmember.model.paper import MODES
from setmember.paper.experiments import closed_loop

NOISE = sm.Box(1)
TURN = np.array([[0.6, -0.8], [0.8, 0.6]])
PLANT = (1.2 * TURN, np.diag([1.3, 0.2]), np.array([[0.7, 0.5], [0, 0.6]]))
HEXAGON = np.array([[1, 0], [0, 1], [1, 1], [-1, 0], [0, -1], [-1, -1]])
NOISE_IN_UNITS = {
    "box": lambda units: sm.Box(units),
    "off-centre box": lambda units: sm.Box(lower=2 * units, upper=3 * units),
    "polytope": lambda units: sm.Polytope(HEXAGON / units, [1, 1, 1, 2, 1, 1]),
    "ellipsoid": lambda units: sm.Ellipsoid([[1, 0.8], [0.8, 1]] * np.outer(units, units)),
}


def choices(policy, plant, noises):
    x, made = np.zeros(len(plant[0])), []
    for w in noises:
        made.append(policy.select())
        y = plant[made[-1]] @ x + w
        policy.observe(made[-1], x, y)
        x = y
    return made


def uniform(steps):
    return np.random.default_rng(0).uniform(-1, 1, (steps, 2))


def test_its_excursions_are_far_smaller():
    def median_peak(kind):
        peaks = []
        for seed in range(15):
            plant = np.random.default_rng(seed).permutation(MODES)
            steps = closed_loop(kind(4, NOISE, seed=seed), plant, NOISE, 80, seed)
            peaks.append(max(np.linalg.norm(step.state) for step in steps))
        return np.median(peaks)

    assert median_peak(sm.CautiousBandit) < median_peak(sm.GreedyBandit) / 3


@pytest.mark.parametrize("shape", NOISE_IN_UNITS)
def test_it_settles_under_any_noise_set_and_in_any_units(shape):
    noises = NOISE_IN_UNITS[shape](np.ones(2)).sample(100, np.random.default_rng(0))
    runs = []
    for units in np.array([[1, 1], [3e-5, 7e2]]):
        policy = sm.CautiousBandit(3, NOISE_IN_UNITS[shape](units))
        plant = [units[:, None] * matrix / units for matrix in PLANT]
        runs.append(choices(policy, plant, noises * units))
    assert runs[0] == runs[1]
    assert len(set(runs[0])) > 1
    assert runs[0][-20:] == [2] * 20


def test_proofs_overrule_the_worst_possible_guess(monkeypatch):
    monkeypatch.setattr(Beliefs, "risk", lambda self, mode: mode)
    made = choices(sm.CautiousBandit(3, NOISE), PLANT, uniform(150))
    assert made == sorted(made)
    assert set(made) == {0, 1, 2}


def test_a_mode_proved_stable_is_never_left(monkeypatch):
    # Each is stable, and taking them in turn is not.
    plant = (np.array([[0, 2], [0, 0]]), np.array([[0, 0], [2, 0]]))
    policy = sm.CautiousBandit(2, NOISE)
    monkeypatch.setattr(Beliefs, "risk", lambda self, mode: policy.counts[mode])
    made = choices(policy, plant, uniform(200))
    assert made[:4] == [0, 1, 0, 1]
    assert len(set(made[-50:])) == 1


def test_with_every_mode_proved_unstable_it_takes_the_mildest(monkeypatch):
    monkeypatch.setattr(Beliefs, "risk", lambda self, mode: mode)
    plant = (1.3 * TURN, 1.1 * TURN, 1.2 * TURN)
    policy = sm.CautiousBandit(3, NOISE)
    assert choices(policy, plant, uniform(100))[-10:] == [1] * 10
    assert [policy.stability(mode) for mode in range(3)] == ["unstable"] * 3
