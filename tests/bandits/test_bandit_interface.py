"""What both policies promise to someone who runs them on a live plant."""

import pickle

import numpy as np
import pytest

import setmember as sm
from setmember.model.paper import MODES
from setmember.paper.experiments import closed_loop

NOISE = sm.Box(1)
PAIR = (np.array([[0.2, 1.3], [1.3, 0.2]]), np.array([[0.5, 0.3], [0, -0.4]]))

pytestmark = pytest.mark.parametrize("kind", [sm.GreedyBandit, sm.CautiousBandit])


def choices(policy, steps=40, matrices=MODES, seed=0):
    return [step.mode for step in closed_loop(policy, matrices, NOISE, steps, seed)]


def test_questions_change_no_choice(kind):
    policy = kind(modes=4, noise=NOISE, seed=3)
    asked = []
    for step in closed_loop(policy, MODES, NOISE, 40, 0):
        asked.append(step.mode)
        assert len({policy.select() for _ in range(5)}) == 1
        assert set(policy.proved_stable) <= {0}
    assert asked == choices(kind(modes=4, noise=NOISE, seed=3))


def test_a_pickled_policy_resumes(kind):
    policy = kind(4, NOISE)
    choices(policy, 15)
    copy = pickle.loads(pickle.dumps(policy))
    assert choices(copy, seed=1) == choices(policy, seed=1)


def test_proofs_follow_the_data(kind):
    policy = kind(2, NOISE)
    assert (policy.counts, policy.proved_stable) == ([0, 0], [])
    assert policy.stability(1) == "undecided"
    assert np.isnan(policy.radii).all()
    assert choices(policy, 80, PAIR)[-20:] == [1] * 20
    assert policy.proved_stable == [1]
    for x in 100 * np.eye(2):
        policy.observe(0, x, PAIR[0] @ x)
    assert policy.stability(0) == "unstable"
    assert policy.radii == pytest.approx([1.5, 0.5], abs=0.15)
    assert policy.estimators[1].set.contains(PAIR[1])


def test_a_stable_estimate_is_no_proof(kind):
    policy = kind(1, NOISE)
    policy.observe(0, 1.0, 0.5)
    assert policy.radii == pytest.approx([0.5])
    assert policy.proved_stable == []
    policy.observe(0, 10.0, 5.0)
    assert policy.proved_stable == [0]


def test_a_contradiction_names_the_mode_and_changes_nothing(kind):
    policy, twin = kind(3, NOISE), kind(3, NOISE)
    for each in (policy, twin):
        each.observe(0, [1, 1], [1, 0])
        each.observe(2, [1, 0], [0, 0])
    with pytest.raises(sm.InconsistentData, match="mode 2") as caught:
        policy.observe(2, [1, 0], [5, 0])
    assert (caught.value.mode, caught.value.samples) == (2, [0, 1])
    assert policy.counts == [1, 0, 1]
    plant = [np.eye(2) * 0.5, *PAIR]
    assert choices(policy, 20, plant) == choices(twin, 20, plant)


def test_a_refused_first_observation_fixes_no_dimension(kind):
    policy = kind(2, NOISE)
    with pytest.raises(sm.InconsistentData):
        policy.observe(0, [0, 0, 0], [5, 0, 0])
    policy.observe(0, [1, 0], [1, 0])
    assert policy.counts == [1, 0]


def test_each_mode_may_have_its_own_noise(kind):
    policy = kind(2, {0: sm.Box(0.1), 1: sm.Box(2)})
    policy.observe(1, [0, 0], [1, 0])
    with pytest.raises(sm.InconsistentData):
        policy.observe(0, [0, 0], [1, 0])


@pytest.mark.parametrize(
    ("mode", "x", "y", "cause"),
    [
        (2, [1, 0], [1, 0], "from 0 to 1"),
        (-1, [1, 0], [1, 0], "mode must"),
        (0.5, [1, 0], [1, 0], "mode must"),
        (0, [1, 0, 0], [1, 0, 0], r"shape \(2,\)"),
        (0, [1, 0], [1], r"shape \(2,\)"),
        (0, [[1, 0], [0, 1]], [[1, 0], [0, 1]], "single states"),
        (0, [1, 0], [np.nan, 0], "y must hold only finite"),
    ],
)
def test_a_bad_observation_is_refused(kind, mode, x, y, cause):
    policy = kind(2, NOISE)
    policy.observe(1, [1, 0], [1, 0])
    with pytest.raises(sm.InputError, match=cause):
        policy.observe(mode, x, y)
    assert policy.counts == [0, 1]


@pytest.mark.parametrize(
    ("modes", "noise", "seed", "cause"),
    [
        (0, NOISE, 0, "modes must"),
        (2, 0.5, 0, "noise set"),
        (2, "auto", 0, "noise set"),
        (2, {0: NOISE}, 0, "no entry for mode 1"),
        (2, NOISE, -1, "seed must"),
    ],
)
def test_bad_settings_are_refused(kind, modes, noise, seed, cause):
    with pytest.raises(sm.InputError, match=cause):
        kind(modes, noise, seed=seed)


def test_a_plant_without_a_stable_mode_explodes_in_good_order(kind):
    plant = [1e3 * matrix for matrix in PAIR]
    policy = kind(2, NOISE)
    *_, last = closed_loop(policy, plant, NOISE, 95, 0)
    assert np.abs(last.state).max() > 1e200
    assert policy.proved_stable == []
    assert all(map(sm.FeasibleSet.contains, (each.set for each in policy.estimators), plant))


@pytest.mark.parametrize("size", [1e8, 1e40, 1e250])
def test_it_recovers_from_a_huge_state(kind, size):
    policy, rng = kind(2, NOISE), np.random.default_rng(0)
    x = size * np.array([1.0, -0.3])
    for _ in range(40):
        mode = policy.select()
        y = PAIR[mode] @ x + rng.uniform(-1, 1, 2)
        policy.observe(mode, x, y)
        x = y
    assert np.abs(x).max() < size / 1e6
