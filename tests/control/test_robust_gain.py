"""A certified gain contracts every member, and nothing but the check can certify one."""

import subprocess
import sys

import numpy as np
import pytest

import setmember as sm
from plants import Corners, closed_loop, contraction, experiment, random_plant
from reference import NOISE_KINDS, random_noise
from setmember.control import inequality


def fitted(seed, noise, d, m=1, lags=1, input_lags=1, delay=0, samples=200, **more):
    rng = np.random.default_rng(seed)
    truth = random_plant(rng, 1.15, d, m, lags, input_lags)
    problem = experiment(rng, truth, noise, samples, lags, input_lags, delay, run=10, **more)
    return truth, problem, sm.estimate(problem, check=False)[0]


@pytest.mark.parametrize("integral", [False, True])
@pytest.mark.parametrize(
    "structure",
    [{"d": 2, "m": 2, "delay": [0, 2]}, {"d": 1, "lags": 2, "input_lags": 2, "delay": 1}],
)
def test_the_worst_member_found_obeys_the_rate(structure, integral):
    truth, problem, mode = fitted(0, sm.Box(0.05), **structure)
    gain, corners = sm.robust_gain(mode, integral), Corners(problem, 0.05)
    worst = max(
        corners.climb(lambda at: contraction(at, mode.layout, gain), corners.farthest(start))[0]
        for start in np.random.default_rng(0).normal(size=(3, *truth.shape))
    )
    assert 0.8 * gain.rate < worst <= gain.rate < 1
    states = len(mode.A)
    assert gain.K.shape == (mode.layout.inputs, states + integral * len(truth))
    step = closed_loop(mode.theta, mode.layout, gain)[:states]
    assert step == pytest.approx(mode.A @ np.eye(*step.shape) + mode.B @ gain.K)


@pytest.mark.parametrize("kind", NOISE_KINDS)
def test_every_noise_set(kind):
    truth, _, mode = fitted(1, random_noise(kind, 2, np.random.default_rng(0)), d=2, m=2)
    gain = sm.robust_gain(mode)
    assert all(
        contraction(at, mode.layout, gain) <= gain.rate for at in [truth, *mode.set.sample(50)]
    )


@pytest.mark.parametrize(("a", "b"), [(0.3, 0.1), (0.05, 0.4), (0.6, 0.3)])
def test_the_best_rate_of_a_scalar_box(a, b):
    """For x⁺ = (2 ± a) x + (1 ± b) u, the best gain is −2, and it leaves a + 2b."""
    prior = sm.Prior([[2 - a, 1 - b]], [[2 + a, 1 + b]])
    problem = sm.Problem.from_trajectory([0, 0], sm.Box(1), inputs=[0], prior=prior)
    gain = sm.robust_gain(sm.estimate(problem)[0])
    if a + 2 * b > 1:
        assert gain is None
    else:
        assert a + 2 * b <= gain.rate <= a + 2 * b + 0.01


def test_units_change_nothing():
    inputs = np.random.default_rng(0).normal(size=(200, 2))
    truth = random_plant(np.random.default_rng(4), 0.95, d=3, m=2)
    states, rates = sm.simulate(truth, sm.Box(1), 200, inputs=inputs), []
    for x, u in [(np.ones(3), np.ones(2)), (np.array([1e-9, 1, 1e7]), np.array([1e8, 1e-5]))]:
        mode = sm.estimate(sm.Problem.from_trajectory(states * x, sm.Box(x), inputs=inputs * u))[0]
        rates.append((gain := sm.robust_gain(mode)).rate)
        assert contraction(truth * x[:, None] / np.r_[x, u], mode.layout, gain) <= gain.rate
    assert rates[0] == pytest.approx(rates[1], rel=1e-3)


def test_the_solvers_word_counts_for_nothing(monkeypatch):
    honest = inequality.propose

    def lying(system, guess):
        proposal = honest(system, guess)
        return proposal._replace(design=proposal.design._replace(K=0 * proposal.design.K))

    mode = fitted(0, sm.Box(0.05), d=2)[2]
    assert sm.robust_gain(mode) is not None
    monkeypatch.setattr(inequality, "propose", lying)
    assert sm.robust_gain(mode) is None


def test_no_gain_where_none_can_exist():
    rng = np.random.default_rng(0)
    uncontrollable = np.array([[1.2, 0.0, 0.0], [0.3, 0.5, 1.0]])
    problem = experiment(rng, uncontrollable, sm.Box(0.01), 200, run=20)
    assert sm.robust_gain(sm.estimate(problem)[0]) is None
    assert sm.robust_gain(fitted(0, sm.Box(0.01), d=2)[2], integral=True) is None
    never_moved = sm.Problem.from_trajectory([1, 2, 4, 8], sm.Box(0.1), inputs=np.zeros(3))
    assert sm.robust_gain(sm.estimate(never_moved)[0]) is None


def test_a_refuted_model_gets_no_certificate():
    problem = experiment(
        np.random.default_rng(0), np.array([[1.2, -0.5, 1.0]]), sm.Box(0.01), 500, lags=2
    )
    too_short = sm.Problem.from_trajectory(problem.X[:, 0], "auto", inputs=problem.X[:, 2])
    with pytest.warns(sm.RefutedModelWarning, match="No gain is certified"):
        assert sm.robust_gain(sm.estimate(too_short)[0]) is None


def test_an_input_on_its_own_row_is_refused_with_a_remedy_that_works():
    inputs = np.random.default_rng(0).normal(size=101)
    states = sm.simulate([[0.9, 1.0]], sm.Box(0.1), 100, inputs=inputs[1:])
    direct = sm.estimate(sm.Problem.from_trajectory(states, sm.Box(0.1), inputs=inputs, delay=-1))
    with pytest.raises(sm.InputError, match=r"inputs=inputs\[1:\], delay=\[0\]"):
        sm.robust_gain(direct[0])
    shifted = sm.Problem.from_trajectory(states[:-1], sm.Box(0.1), inputs=inputs[1:], delay=[0])
    assert sm.robust_gain(sm.estimate(shifted)[0]).K[0, 0] == pytest.approx(-0.9, abs=0.02)


def test_bad_requests():
    fit = sm.estimate(sm.Problem.from_trajectory([1, 2, 4], sm.Box(0.1)))
    for given, integral, cause in [
        (fit, False, "one mode"),
        (fit[0], False, "inputs"),
        (fit[0], 2, "True"),
    ]:
        with pytest.raises(sm.InputError, match=cause):
            sm.robust_gain(given, integral)


def test_cvxpy_waits_until_it_is_needed():
    code = "import sys, setmember; setmember.robust_gain; assert 'cvxpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
