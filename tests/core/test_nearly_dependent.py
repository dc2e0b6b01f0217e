"""Regressors that rounding barely tells apart: the guarantee holds for every Θ, or no fit."""

import numpy as np
import pytest
from numpy.polynomial import Polynomial
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from scipy.signal import lfilter

import setmember as sm
from reference import refusal
from set_reference import assert_within

pytestmark = pytest.mark.filterwarnings("ignore::setmember.RefutedModelWarning")


def fit_or_advice(X, y, bound):
    """The fit, or None if it was refused with the advice to centre the features."""
    try:
        return sm.estimate(sm.Problem.from_pairs(X, y, sm.Box(bound)))[0]
    except sm.InputError as error:
        message = str(error)
    assert "Centre the features" in message
    return None


def extreme_member(X, y, bound, entry):
    """The Θ that fits the stored numbers and has the largest such entry."""
    X, y = X.astype(float), y.astype(float)
    T = np.linalg.inv(np.linalg.qr(X)[1])
    limits = np.r_[y + bound, bound - y]
    return T @ linprog(-T[entry], np.r_[X @ T, -X @ T], limits, bounds=(None, None)).x


@pytest.mark.parametrize("ends", [(290, 310), (2000, 2020)])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_raw_powers_hold_the_truth_or_are_refused(ends, dtype):
    fitted_degrees = []
    for degree in range(1, 11):
        rng = np.random.default_rng(degree)
        x, curve = rng.uniform(*ends, 300), Polynomial(rng.normal(size=degree + 1), domain=ends)
        X = np.vander(x, degree + 1, increasing=True).astype(dtype)
        y = (curve(x) + rng.uniform(-0.01, 0.01, 300)).astype(dtype)
        if mode := fit_or_advice(X, y, 0.01):
            fitted_degrees.append(degree)
            assert mode.determined
            assert_within(curve.convert().coef[None], mode.set.bounds())
            assert_within(curve(x[:5, None]), mode.set.predict(X[:5]))
    assert fitted_degrees == list(range(1, len(fitted_degrees) + 1))
    assert (5 if dtype is np.float64 else 2) <= len(fitted_degrees) < 10


def proportional_inputs(seed, dtype=np.float32):
    rng = np.random.default_rng(seed)
    u, v = rng.uniform(-1, 1, (2, 30))
    return np.c_[v, u, 1.1 * u].astype(dtype), rng.uniform(-0.1, 0.1, 30)


@pytest.mark.parametrize("seed", range(5))
def test_proportional_inputs_in_single_precision_have_one_set(seed):
    X, w = proportional_inputs(seed)
    y = (X @ [0.5, 1, 1] + w).astype(np.float32)
    mode = fit_or_advice(X, y, 0.1)
    assert not mode.determined
    assert_allclose(mode.theta, [[0.5, 0.95, 1.045]], atol=0.05)
    far, (lower, upper) = extreme_member(X, y, 0.1, 0), mode.set.bounds()
    assert mode.set.contains(far)
    assert far[0] <= upper[0, 0] < far[0] + 1e-4
    assert np.isinf([lower[0, 1:], upper[0, 1:]]).all()
    assert_within(X[:, None] @ far, mode.set.predict(X))


@pytest.mark.parametrize("size", [1e4, 1e5, 1e6, 1e7])
def test_a_truth_that_rests_on_the_last_digits_is_never_lost(size):
    for seed in range(8):
        X, w = proportional_inputs(seed)
        truth = np.array([[0.5, 1 + 1.1 * size, 1 - size]])
        if mode := fit_or_advice(X, X @ truth[0] + w, 0.1):
            assert mode.set.contains(truth)
            assert_within(truth, mode.set.bounds())


def test_a_prior_that_leaves_a_ray_open_keeps_the_far_members():
    X, w = proportional_inputs(0)
    y = (X @ [0.5, 1, 1] + w).astype(np.float32)
    far = extreme_member(X, y, 0.1, 0)
    prior = sm.Prior(np.where(far > 10, 0, -np.inf)[None])
    found = sm.estimate(sm.Problem.from_pairs(X, y, sm.Box(0.1), prior=prior))[0].set
    assert found.contains(far)
    assert_within(far, found.bounds())
    assert not found.contains(far * [1, -1, -1])


def test_a_prior_that_closes_the_ray_keeps_the_set_bounded():
    X, w = proportional_inputs(0)
    y = X @ [0.5, 1, 1] + w
    found, exact = (
        sm.estimate(sm.Problem.from_pairs(each, y, sm.Box(0.1), prior=sm.Prior(0)))[0].set
        for each in (X, proportional_inputs(0, np.float64)[0])
    )
    assert_allclose(found.bounds(), exact.bounds(), atol=1e-4)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_an_outlier_among_proportional_inputs_is_named(dtype):
    X, w = proportional_inputs(0, dtype)
    y = X @ [0.5, 1, 1] + w + (np.arange(30) == 7)
    assert 7 in refusal(sm.Problem.from_pairs(X, y, sm.Box(0.1))).samples


def test_a_free_direction_stays_in_the_set_however_far_it_goes():
    X, w = proportional_inputs(0, np.float64)
    found = fit_or_advice(X, X @ [0.5, 1, 1] + w, 0.11).set
    assert found.contains([[0.5, 1 + 1.1e9, 1 - 1e9]])
    assert not found.contains([[0.7, 1 + 1.1e9, 1 - 1e9]])


def readings(level, bound, count=2000):
    rng = np.random.default_rng(0)
    u = np.repeat(rng.choice([-1.0, 1.0], count // 10), 10)
    x = level + lfilter([0, 1], [1, -0.9], u + rng.uniform(-bound, bound, count))
    return x.astype(np.float32), u


@pytest.mark.parametrize(("level", "bound"), [(300, 0.01), (101325, 1), (-101325, 1), (1e6, 5)])
@pytest.mark.parametrize("lags", [1, 4])
def test_readings_at_a_level_cost_about_their_own_rounding(level, bound, lags):
    x, u = readings(level, bound)
    model = {"inputs": u, "offset": True, "lags": lags}
    found = sm.estimate(sm.Problem.from_trajectory(x, sm.Box(bound), **model))[0].set
    covering = sm.Box(bound + 0.95 * abs(float(np.spacing(x[0]))))
    needed = sm.estimate(sm.Problem.from_trajectory(x.astype(float), covering, **model))[0].set
    truth = np.zeros(found.shape)
    truth[0, [0, lags, -1]] = 0.9, 1, 0.1 * level
    assert found.contains(truth)
    assert (np.ptp(found.bounds(), axis=0) < 2 * np.ptp(needed.bounds(), axis=0)).all()
    assert found.stability() == "stable"


@pytest.mark.parametrize("count", [500, 50_000])
@pytest.mark.parametrize("lags", [1, 4])
def test_an_estimated_bound_fits_readings_at_a_level(count, lags):
    x, u = readings(101325, 1, count)
    mode = sm.estimate(sm.Problem.from_trajectory(x, "auto", inputs=u, offset=True, lags=lags))[0]
    assert 0.98 < mode.noise.upper[0] < 1.2
    assert_within(0.9, [limit[0, 0] for limit in mode.set.bounds()])


def test_readings_at_a_level_can_arrive_one_at_a_time():
    x, u = readings(101325, 0.1, 300)
    pairs = sm.Problem.from_trajectory(x, sm.Box(0.1), inputs=u, offset=True, lags=2)
    online = sm.OnlineEstimator(1, 5, sm.Box(0.1))
    for regressor, output in zip(pairs.X, pairs.Y, strict=True):
        online.update(regressor.astype(np.float32), output.astype(np.float32))
    assert online.set.contains([[0.9, 0, 1, 0, 10132.5]])
    assert_allclose(online.set.bounds(), sm.estimate(pairs)[0].set.bounds(), rtol=1e-3)


def test_arithmetic_in_single_precision_is_allowed_for_away_from_a_level():
    rng = np.random.default_rng(0)
    X, truth = (1e3 * rng.normal(size=(500, 12))).astype("f4"), rng.normal(size=12).astype("f4")
    y = np.float32(0.125) * rng.choice([-1, 1], 500).astype("f4")
    for column, entry in zip(X.T, truth, strict=True):
        y += column * entry
    assert fit_or_advice(X, y, 0.125).set.contains(truth[None])


@pytest.mark.parametrize("feature", ["prior", "sensor_noise"])
def test_a_level_costs_no_more_with_parameters_or_sensor_noise(feature):
    x, u = readings(101325, 1)
    entries = sm.Parameters(
        0, {name: row[None] for name, row in zip("abc", np.eye(3), strict=True)}
    )
    model = {"inputs": u, "offset": True, feature: entries if feature == "prior" else 0.05}
    found = sm.estimate(sm.Problem.from_trajectory(x, sm.Box(1), **model))[0].set
    covering = sm.Box(1 + 0.95 * float(np.spacing(x[0])))
    needed = sm.estimate(sm.Problem.from_trajectory(x.astype(float), covering, **model))[0].set
    assert found.contains([[0.9, 1, 10132.5]])
    widths = [np.ptp(each.bounds(), axis=0) for each in (found, needed)]
    assert (widths[0] < 2.5 * widths[1]).all()
