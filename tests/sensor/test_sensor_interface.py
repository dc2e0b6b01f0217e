"""Stating sensor noise, and what a fit under it reports."""

import pickle

import numpy as np
import pandas as pd
import pytest

import setmember as sm
from sensor_reference import COUPLED, SLOW, needed_scale, noisy_problem, readings


@pytest.mark.parametrize("bad", [-0.1, [0.1, 0.2, 0.3], np.nan, "yes", sm.Box(1), True])
def test_a_bad_bound_is_refused(bad):
    with pytest.raises(sm.InputError, match="sensor_noise"):
        sm.Problem.from_trajectory(np.ones((9, 2)), sm.Box(1), sensor_noise=bad)


@pytest.mark.parametrize("sensor", [None, 0, [0.1, 0.0]])
def test_no_noise_at_all_is_refused(sensor):
    with pytest.raises(sm.InputError, match="needs a positive sensor_noise"):
        sm.Problem.from_trajectory(np.ones((9, 2)), None, sensor_noise=sensor)


def test_a_series_goes_by_label_and_zero_means_exact_readings():
    states = pd.DataFrame(np.ones((9, 2)), columns=["a", "b"])
    bounds = pd.Series({"b": 2.0, "a": 1.0})
    assert sm.Problem.from_trajectory(states, None, sensor_noise=bounds).sensor_noise.tolist() == [
        1,
        2,
    ]
    assert sm.Problem.from_trajectory(states, sm.Box(1), sensor_noise=0).sensor_noise is None


def test_one_state_may_be_read_exactly():
    y, u = readings(COUPLED, 0.002, 0.0)
    y[:, 0] += np.random.default_rng(1).uniform(-0.03, 0.03, len(y))
    problem = sm.Problem.from_trajectory(y, sm.Box(0.002), inputs=u, sensor_noise=[0.03, 0])
    mode = sm.estimate(problem)[0]
    assert mode.set.contains(COUPLED)
    assert np.ptp(mode.set.bounds(), axis=0).max() < 0.1


def test_recordings_join_without_a_filter_across_the_seam():
    parts = [noisy_problem(SLOW, 0.0, 0.05, steps=150, seed=seed) for seed in range(3)]
    joined = sm.estimate(sm.Problem.concat(parts))[0].set
    assert joined.contains(SLOW)
    alone = sm.estimate(parts[0])[0].set
    assert (np.ptp(joined.bounds(), axis=0) < np.ptp(alone.bounds(), axis=0)).all()
    with pytest.raises(sm.InputError, match="another sensor_noise"):
        sm.Problem.concat([parts[0], noisy_problem(SLOW, 0.0, 0.06)])


@pytest.mark.parametrize("process", [0.002, 0.0])
def test_too_small_bounds_are_inconsistent_and_the_advice_works(process):
    y, u = readings(SLOW, process, 0.05)

    def problem(factor):
        noise = sm.Box(process * factor) if process else None
        return sm.Problem.from_trajectory(y, noise, inputs=u, sensor_noise=0.05 * factor)

    with pytest.raises(sm.InconsistentData, match="Both would have to be") as caught:
        sm.estimate(problem(0.5))
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.scale_is_lower_bound
    assert 1.7 < error.scale < needed_scale(problem(0.5), SLOW, process / 2, 0.025)
    assert sm.noise_scale(problem(0.5)) == pytest.approx(error.scale, rel=0.02)
    advised = sm.estimate(problem(0.5 * error.recommended))[0]
    assert advised.set.contains(SLOW)
    assert not advised.refuted


def test_a_spike_is_located():
    y, u = readings(SLOW, 0.002, 0.05)
    y[123] += 0.4
    with pytest.raises(sm.InconsistentData) as caught:
        sm.estimate(sm.Problem.from_trajectory(y, sm.Box(0.002), inputs=u, sensor_noise=0.05))
    assert {122, 123} & set(caught.value.samples)
    assert len(caught.value.samples) < 6


@pytest.mark.parametrize("point", ["centroid", "analytic-center", "minimax"])
def test_other_points_are_members(point):
    mode = sm.estimate(noisy_problem(SLOW, 0.002, 0.05), point=point)[0]
    assert mode.set.contains(mode.theta)
    assert np.abs(mode.theta - SLOW).max() < 0.005


@pytest.mark.parametrize(
    "settings",
    [{"presolve": False}, {"backend": "recursive"}, {"backend": "cvxpy", "loss": lambda r, _: r}],
)
def test_what_would_bring_the_bias_back_is_refused(settings):
    with pytest.raises(sm.Unsupported, match="sensor noise"):
        sm.estimate(noisy_problem(SLOW, 0.002, 0.05, steps=50), **settings)


def test_validation_allows_for_the_sensor_and_notices_another_plant():
    fit = sm.estimate(noisy_problem(SLOW, 0.002, 0.05))
    same = fit.validate(noisy_problem(SLOW, 0.002, 0.05, seed=1))
    assert same.survives
    assert same.coverage == 1
    # Hardly a single step of this plant is out of the ordinary.
    other = fit.validate(noisy_problem(np.array([[0.98, 0.055]]), 0.002, 0.05, seed=1))
    assert other.coverage > 0.99
    assert not other.survives
    assert fit[0].refuted


def test_a_fit_says_its_noises_and_survives_pickling():
    fit = sm.estimate(noisy_problem(COUPLED, 0.0, 0.03, steps=150))
    assert "no process noise" in repr(fit)
    assert "Sensor noise, as given: ±0.03, ±0.03" in repr(fit)
    again = pickle.loads(pickle.dumps(fit))[0]
    assert np.allclose(again.set.bounds(), fit[0].set.bounds())
    assert again.sensor_noise.tolist() == [0.03, 0.03]
    assert again.samples == 149
    assert again.guarantee == "given-noise"
