"""The set under sensor noise holds every Θ that fits, and little more."""

import numpy as np
import pytest

import setmember as sm
from sensor_reference import COUPLED, SLOW, TWO_LAGS, needed_scale, noisy_problem, readings

PLANTS = {
    "slow": (SLOW, 0.002, 0.05, 1),
    "no process noise": (SLOW, 0.0, 0.05, 1),
    "coupled": (COUPLED, 0.002, 0.03, 1),
    "two lags": (TWO_LAGS, 0.002, 0.05, 2),
    "two lags, no process noise": (TWO_LAGS, 0.0, 0.05, 2),
    "unstable": (np.array([[1.02, 0.3]]), 0.01, 0.05, 1),
}


@pytest.mark.parametrize("plant", PLANTS)
def test_what_lies_just_outside_the_set_does_not_fit_and_most_of_it_does(plant):
    truth, process, sensor, lags = PLANTS[plant]
    problem = noisy_problem(truth, process, sensor, lags, steps=200, held=10)
    found = sm.estimate(problem)[0].set
    assert found.contains(truth)
    fitting = 0
    for member in found.sample(4, seed=1):
        inside, outside = 0.0, 1e3
        for _ in range(25):
            middle = (inside + outside) / 2
            is_in = found.contains(truth + middle * (member - truth))
            inside, outside = (middle, outside) if is_in else (inside, middle)
        beyond, halfway = (truth + k * outside * (member - truth) for k in (1.001, 0.3))
        assert needed_scale(problem, beyond, process, sensor) > 1
        fitting += needed_scale(problem, halfway, process, sensor) <= 1
    assert fitting >= 2


@pytest.mark.parametrize("seed", range(3))
def test_one_state_is_close_to_its_exact_set(seed):
    y, u = readings(SLOW, 0.002, 0.05, seed=seed)
    problem = sm.Problem.from_trajectory(y, sm.Box(0.002), inputs=u, sensor_noise=0.05)
    lower, upper = (limit[0] for limit in sm.estimate(problem)[0].set.bounds())
    a, b = np.meshgrid(*np.linspace(2 * lower - upper, 2 * upper - lower, 150).T)
    # The states that can have led to the readings so far form an interval.
    low, high, fits = y[0] - 0.05, y[0] + 0.05, True
    for reading, step in zip(y[1:], u, strict=False):
        low = np.maximum(a * low + b * step - 0.002, reading - 0.05)
        high = np.minimum(a * high + b * step + 0.002, reading + 0.05)
        fits &= low <= high
    exact = np.array([a[fits], b[fits]])
    assert (lower <= exact.min(axis=1)).all()
    assert (upper >= exact.max(axis=1)).all()
    assert (upper - lower < 1.25 * np.ptp(exact, axis=1)).all()


def test_a_second_piece_of_the_set_far_away_makes_the_bounds_infinite():
    # These readings are a = 0 with a little noise, or a state at rest under any a whatever.
    y = np.random.default_rng(0).uniform(-0.04, 0.04, 300)
    problem = sm.Problem.from_trajectory(y, sm.Box(0.01), sensor_noise=0.05)
    assert needed_scale(problem, np.array([[-1e4]]), 0.01, 0.05) <= 1
    mode = sm.estimate(problem)[0]
    assert np.isinf(mode.set.bounds()).all()
    assert not mode.determined
    assert mode.set.stability() == "undecided"
    assert np.isinf(mode.set.predict([0.0])).all()
    assert "The readings do not bound the model of x1" in repr(mode)


def test_a_prior_bounds_what_the_readings_do_not():
    y, u = readings(np.array([[0.5, 0.01]]), 0.001, 0.03, held=1)
    prior = sm.Prior([0.4, -np.inf], [0.6, np.inf])
    settings = {"noise": sm.Box(0.001), "inputs": u, "sensor_noise": 0.05}
    assert np.isinf(sm.estimate(sm.Problem.from_trajectory(y, **settings))[0].set.bounds()).all()
    mode = sm.estimate(sm.Problem.from_trajectory(y, prior=prior, **settings))[0]
    lower, upper = mode.set.bounds()
    assert -0.05 < lower[0, 1] < 0.01 < upper[0, 1] < 0.05


def test_a_constant_input_beside_an_offset_leaves_the_pole_bounded():
    y, u = readings(SLOW, 0.002, 0.05)
    inputs = np.column_stack([u, np.full(len(u), 0.7)])
    problem = sm.Problem.from_trajectory(
        y, sm.Box(0.002), inputs=inputs, offset=True, sensor_noise=0.05
    )
    mode = sm.estimate(problem)[0]
    lower, upper = mode.set.bounds()
    assert np.isinf(upper - lower).tolist() == [[False, False, True, True]]
    assert 0.95 < lower[0, 0] < 0.98 < upper[0, 0] < 1.01
    assert mode.rank == 3


def test_many_states_are_enclosed_row_by_row():
    rng = np.random.default_rng(0)
    truth = np.hstack([rng.uniform(-0.3, 0.3, (5, 5)), rng.normal(size=(5, 4))])
    mode = sm.estimate(noisy_problem(truth, 0.01, 0.01, steps=200, held=1))[0]
    lower, upper = mode.set.bounds()
    assert ((lower <= truth) & (truth <= upper) & (upper - lower < 0.2)).all()
    x = mode.data.X[:, 0]
    assert np.allclose(mode.set.row(2).predict(x), np.array(mode.set.predict(x))[:, 2:3])


@pytest.mark.parametrize("plant", ["slow", "coupled", "two lags"])
def test_the_point_is_free_of_the_bias_of_least_squares(plant):
    truth, process, sensor, lags = PLANTS[plant]
    problem = noisy_problem(truth, process, 2 * sensor, lags, steps=1000)
    ours, plain = (sm.estimate(problem, backend=name)[0] for name in ("daqp", "ols"))
    assert np.allclose(plain.theta, np.linalg.lstsq(problem.X, problem.Y)[0].T)
    assert np.linalg.norm(ours.theta - truth) < np.linalg.norm(plain.theta - truth) / 5
    assert ours.is_member
    assert not plain.is_member


def test_the_point_is_unbiased_when_no_two_steps_are_neighbours():
    problem = noisy_problem(np.array([[0.8, 0.1]]), 0.002, 0.15, steps=20_000, held=3)
    apart = problem.select(np.arange(len(problem)) % 2 == 0)
    ours, plain = (sm.estimate(apart, backend=name)[0].theta[0, 0] for name in ("daqp", "ols"))
    assert abs(ours - 0.8) < 0.02 < 0.1 < abs(plain - 0.8)


def test_the_queries_agree_with_each_other():
    found = sm.estimate(noisy_problem(np.array([[0.9, 0.1]]), 0.002, 0.02))[0].set
    vertices, C = found.vertices(), np.array([[1.0, -2.0]])
    assert np.allclose(found.bounds(), [vertices.min(axis=0), vertices.max(axis=0)])
    assert found.support(C) == pytest.approx((vertices * C).sum(axis=(1, 2)).max())
    longest = np.linalg.norm(vertices[:, None] - vertices, axis=(2, 3)).max()
    assert found.diameter()[0] <= longest <= found.diameter()[1]
    assert found.stability() == "stable"


def test_predict_holds_the_next_reading_at_the_worst_noise():
    mode = sm.estimate(noisy_problem(COUPLED, 0.002, 0.03))[0]
    x, u = np.array([0.5, -0.2]), np.array([1.0, 0.0])
    for sign in (1, -1):
        lower, upper = mode.set.predict(np.r_[x - sign * 0.03, u])
        reading = COUPLED @ np.r_[x, u] + sign * 0.032
        assert ((lower <= reading) & (reading <= upper) & (upper - lower < 0.17)).all()


def test_a_row_of_coupled_states_has_the_shadow_of_the_set():
    found = sm.estimate(noisy_problem(COUPLED, 0.002, 0.03, steps=200))[0].set
    row, x = found.row(1), [0.3, 0.1, 1.0, -1.0]
    assert np.allclose(row.bounds(), np.array(found.bounds())[:, 1:])
    assert np.allclose(row.predict(x), np.array(found.predict(x))[:, 1:])
    assert row.contains(COUPLED[1:])
    assert not row.contains(row.bounds()[1])


def test_a_forecast_holds_the_readings_at_the_worst_noise():
    y, u = readings(SLOW, 0.002, 0.05)
    fit = sm.estimate(sm.Problem.from_trajectory(y, sm.Box(0.002), inputs=u, sensor_noise=0.05))
    for sign in (1, -1):
        band, x = fit.forecast([[0.5 - sign * 0.05]], np.ones((20, 1)), steps=20), 0.5
        for lower, upper in zip(band.lower[:, 0], band.upper[:, 0], strict=True):
            x = 0.98 * x + 0.04 + sign * 0.002
            assert lower <= x + sign * 0.05 <= upper < lower + 0.4
