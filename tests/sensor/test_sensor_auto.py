"""Estimated bounds, and the checks of the model, under sensor noise."""

import numpy as np
import pytest

import setmember as sm
from sensor_reference import COUPLED, SLOW, TWO_LAGS, readings
from setmember.model.record import Record
from setmember.structure.candidate import Candidate
from setmember.structure.likelihood import likelier_plants
from setmember.structure.problems import problem_of


def fitted(y, u, noise="auto", sensor="auto", **structure):
    problem = sm.Problem.from_trajectory(
        y, noise, inputs=u, input_lags=1, sensor_noise=sensor, **structure
    )
    return sm.estimate(problem)[0]


@pytest.mark.parametrize(
    ("truth", "lags", "noise", "sensor"),
    [
        (SLOW, 1, "auto", "auto"),
        (SLOW, 1, "auto", 0.05),
        (SLOW, 1, sm.Box(0.002), "auto"),
        (COUPLED, 1, "auto", "auto"),
        (TWO_LAGS, 2, "auto", "auto"),
    ],
)
def test_estimated_bounds_hold_the_truth_and_pass_the_checks(truth, lags, noise, sensor):
    mode = fitted(*readings(truth, 0.002, 0.05, lags=lags, held=10), noise, sensor, lags=lags)
    assert mode.guarantee == "estimated-noise"
    assert mode.set.contains(truth)
    assert np.ptp(mode.set.bounds(), axis=0).max() < 0.1
    assert ((mode.sensor_noise >= 0.05) & (mode.sensor_noise < 0.09)).all()


def test_the_same_readings_refute_a_model_without_sensor_noise():
    assert (
        "noise on the measured state"
        in fitted(*readings(SLOW, 0.002, 0.05), sensor=None).refutation
    )


def test_the_sensor_alone_may_be_estimated():
    mode = fitted(*readings(SLOW, 0.0, 0.05), noise=None)
    assert mode.set.contains(SLOW)
    assert np.ptp(mode.set.bounds(), axis=0).max() < 0.005
    assert repr(mode.noise) == "None"


def test_a_quick_plant_with_exact_readings_loses_little():
    truth = np.array([[0.5, 1.0]])
    y, u = readings(truth, 0.1, 0.0, held=1)
    mode = fitted(y, u)
    assert mode.set.contains(truth)
    assert np.ptp(mode.set.bounds(), axis=0).max() < 0.3


def test_a_larger_margin_gives_larger_bounds():
    y, u = readings(SLOW, 0.002, 0.05)
    assert fitted(y, u, sensor=sm.Auto(4)).sensor_noise > 1.2 * fitted(y, u).sensor_noise


def test_rounded_readings_set_a_floor_and_refute_no_right_model():
    y, u = readings(SLOW, 0.002, 0.0, steps=600, held=50)
    y = np.round(y, 1)
    mode = fitted(y, u)
    assert mode.sensor_noise >= 0.05
    assert not mode.refuted
    assert mode.set.contains(SLOW)
    assert "less than the rounding" in fitted(y, u, sm.Box(0.1), 0.02).refutation


def test_a_missing_lag_is_refuted():
    assert fitted(*readings(TWO_LAGS, 0.002, 0.05, lags=2)).refuted


def test_a_wrong_delay_is_refuted():
    assert fitted(*readings(np.array([[0.9, 0.2]]), 0.002, 0.05, held=5), delay=2).refuted


def test_a_wrong_prior_is_refuted():
    prior = sm.Prior([-np.inf, 0.05], np.inf)
    assert "without the prior" in fitted(*readings(SLOW, 0.002, 0.05), prior=prior).refutation


def test_a_spike_is_refuted():
    y, u = readings(SLOW, 0.002, 0.05)
    y[300] += 1
    assert "likely an outlier" in fitted(y, u).refutation


def test_generous_given_bounds_assume_nothing_of_the_noise():
    y, u = readings(SLOW, 0.002, 0.0)
    y += 0.05 * np.sin(np.arange(len(y)) / 3)[:, None]
    mode = fitted(y, u, sm.Box(0.004), 0.1)
    assert not mode.refuted
    assert mode.set.contains(SLOW)


def test_too_few_samples_and_no_noise_at_all():
    with pytest.raises(sm.InputError, match="too few samples"):
        fitted(*readings(SLOW, 0.002, 0.05, steps=12))
    assert np.allclose(fitted(*readings(SLOW, 0.0, 0.0)).set.bounds(), [SLOW, SLOW], atol=1e-6)
    assert not fitted(np.zeros(50), np.zeros(50)).determined


@pytest.mark.parametrize("bounds", [(sm.Box(1), 0.5), ("auto", "auto")], ids=["given", "auto"])
def test_an_explosion_to_the_edge_of_floating_point(bounds):
    truth = np.array([[1.6, 0.2], [0, 0.5]])
    x = sm.simulate(truth, sm.Box(1), 1400)
    y = x + np.random.default_rng(2).uniform(-0.5, 0.5, x.shape)
    mode = sm.estimate(sm.Problem.from_trajectory(y, bounds[0], sensor_noise=bounds[1]))[0]
    assert mode.set.contains(truth)
    assert mode.noise_size.max() < 4
    assert not mode.refuted


def test_a_high_level_and_a_known_model_are_no_faults():
    y, u = readings(COUPLED, 0.002, 0.03)
    assert not fitted(y + 1e6, u, offset=True).refuted
    known = fitted(y, u, prior=sm.Prior(COUPLED, COUPLED))
    assert (known.theta == COUPLED).all()
    assert not known.refuted


@pytest.mark.parametrize("size", [1e-150, 1e150])
def test_absurd_units_are_refused(size):
    y, u = readings(SLOW, 0.002, 0.05)
    with pytest.raises(sm.InputError, match="rescale"):
        fitted(y * size, u)


def test_the_likelihood_finds_two_lags_behind_a_noisy_sensor_and_none_behind_an_exact_one():
    best = Candidate(8, 1, (2,), True, 0.0, 0.0)

    def rivals(y, u):
        records = [Record.of(y, u, None)]
        found = likelier_plants(records, best, problem_of(records, **best.keywords()))
        return [(rival.lags, rival.delays) for rival in found]

    assert rivals(*readings(TWO_LAGS, 0.002, 0.05, lags=2)) == [(2, (0,))]
    echo = np.array([[0, 0, 0, 0, 0, 0.8, 0.0]])
    assert rivals(*readings(echo, 0.1, 0.0, lags=6)) == []
