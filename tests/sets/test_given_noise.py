"""A given W is checked against the data, and believed only if it passes or has room to spare."""

import pickle
import warnings

import numpy as np
import pytest
from scipy.signal import lfilter

import setmember as sm
from reference import UNSTABLE, explode, literal_scale
from setmember.sklearn import SetMembershipRegressor

A = np.array([[0.8, 0.2], [-0.3, 0.6]])
DIAMOND = sm.Polytope([[1, 1], [1, -1], [-1, 1], [-1, -1]], np.ones(4))
TRIANGLE = sm.Polytope([[-1, 0], [0, -1], [1, 1]], [0.2, 0.2, 2])
SHAPES = [sm.Box([1, 0.5]), DIAMOND, sm.Ellipsoid(np.diag([1, 0.25]))]


def fit(states, noise, **model):
    return sm.estimate(sm.Problem.from_trajectory(states, noise, **model))[0]


def just_fitting(states, factor, noise=None, **model):
    """The problem whose W is `factor` times the smallest of its shape."""
    noise = noise or sm.Box(1)
    smallest = sm.noise_scale(sm.Problem.from_trajectory(states, noise, **model))
    return sm.Problem.from_trajectory(states, noise.scaled(factor * smallest), **model)


def two_lags(outputs=1):
    return lfilter([1], [1, -0.4, -0.3], np.random.default_rng(0).uniform(-1, 1, (outputs, 1000))).T


def heater():
    """A slow stable plant with white residuals, read to a tenth of a degree."""
    u = np.repeat([0, 60, 100, 20], 110)
    return sm.simulate([[0.99, 0.004]], sm.Box(0.3), len(u), inputs=u).round(1), u


@pytest.mark.parametrize("noise", SHAPES)
def test_a_missing_lag_is_refuted_under_a_tight_bound_of_any_shape(noise):
    mode = sm.estimate(just_fitting(two_lags(2), 1.02, noise))[0]
    assert "too few lags" in mode.refutation
    assert mode.guarantee == "none"
    assert mode.room == pytest.approx(1.02)
    with pytest.warns(sm.RefutedModelWarning):
        assert mode.set.stability() == "undecided"


def test_a_wrong_delay_and_sensor_noise_are_refuted():
    rng = np.random.default_rng(0)
    u = rng.uniform(-1, 1, 1000)
    late = sm.simulate([[0.5, 1]], sm.Box(1), 1000, inputs=np.roll(u, 1))
    assert "wrong delay" in sm.estimate(just_fitting(late, 1.02, inputs=u))[0].refutation
    noisy = sm.simulate(A, sm.Box(1), 1000) + rng.uniform(-1, 1, (1001, 2))
    assert "measured state" in sm.estimate(just_fitting(noisy, 1.02))[0].refutation


def test_an_outlier_and_a_wrong_prior_are_refuted():
    states = sm.simulate(A, sm.Box(1), 600)
    prior = sm.Prior([[1.3, -9], [-9, -9]], 9)
    assert "prior" in sm.estimate(just_fitting(states, 1.05, prior=prior))[0].refutation
    states[100, 0] += 6
    assert "outlier" in sm.estimate(just_fitting(states, 1.1))[0].refutation


def test_a_generous_bound_keeps_its_guarantee_under_coloured_noise():
    mode = sm.estimate(just_fitting(two_lags(), 1.6))[0]
    assert (mode.refuted, mode.guarantee) == (False, "given-noise")


def test_each_output_of_a_box_answers_for_its_own_bound():
    states = np.column_stack([two_lags(), sm.simulate([[0.5]], sm.Box(1), 999)])
    assert not fit(states, sm.Box([3, 1])).refuted
    tight = 1.02 * literal_scale(states[:-1], states[1:, 0], sm.Box(1))
    assert "of x1 follow" in fit(states, sm.Box([tight, 3])).refutation


@pytest.mark.parametrize("noise", SHAPES)
@pytest.mark.parametrize("steps", [12, 500])
def test_a_bound_that_only_just_fits_is_refuted_though_the_model_is_right(noise, steps):
    states = sm.simulate(A, noise, steps)
    mode = sm.estimate(just_fitting(states, 1 + 1e-6, noise))[0]
    assert "gaps between the largest residuals" in mode.refutation


def test_a_bound_must_leave_room_for_the_rounding_of_the_readings():
    states, u = heater()
    assert "rounding" in sm.estimate(just_fitting(states, 1.2, inputs=u))[0].refutation
    assert not sm.estimate(just_fitting(states, 1.4, inputs=u))[0].refuted


@pytest.mark.parametrize(
    "noise", [*SHAPES, TRIANGLE, sm.Box(lower=[0, -1], upper=[2, 3])], ids=repr
)
def test_a_right_model_with_its_true_noise_set_is_seldom_refuted(noise):
    runs = (sm.simulate(A, noise, 400, seed=seed) for seed in range(25))
    assert sum(fit(states, noise).refuted for states in runs) <= 1


@pytest.mark.parametrize("name", UNSTABLE)
def test_nor_is_an_exploding_one(name):
    count = 0
    for seed in range(8):
        states, modes = explode(UNSTABLE[name], 1e40, seed)
        result = sm.estimate(sm.Problem.from_trajectory(states, sm.Box(1), modes=modes))
        count += sum(mode.refuted for mode in result.values())
    assert count <= 1


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("kind", ["two points", "clipped", "counts", "rounded y", "none"])
def test_noise_that_sits_at_its_bounds_needs_no_room(kind, dtype):
    rng = np.random.default_rng(1)
    X = rng.integers(-9, 10, (600, 3)) if kind in ("counts", "none") else rng.normal(size=(600, 3))
    exact = X @ [2, -1, 3]
    w = {
        "two points": rng.choice([-1, 1], 600),
        "clipped": (rng.normal(size=600) / 2.4).clip(-1, 1),
        "counts": rng.integers(-1, 2, 600),
        "rounded y": 2 * (exact / 2).round() - exact,
        "none": 0,
    }[kind]
    noise = sm.Box(1e-3 if kind == "none" else 1)
    mode = sm.estimate(sm.Problem.from_pairs(X.astype(dtype), (exact + w).astype(dtype), noise))[0]
    assert mode.refutation is None
    assert (mode.room == np.inf) == (kind == "none") == ("no noise at all" in repr(mode))


def test_an_example_worked_by_hand_is_believed():
    mode = sm.estimate(sm.Problem.from_pairs([1, 1, 2], [0, 2, 2], sm.Box(1)))[0]
    assert (mode.refuted, mode.room) == (False, pytest.approx(1))


def test_a_baseline_that_ignores_an_empty_set_claims_nothing():
    mode = sm.estimate(just_fitting(sm.simulate(A, sm.Box(1), 100), 0.5), backend="ols")[0]
    assert "No Θ explains" in mode.refutation
    assert mode.room == pytest.approx(0.5)


@pytest.mark.parametrize("estimated", [False, True])
def test_the_user_may_vouch_for_the_model(estimated):
    states = two_lags()
    problem = (
        sm.Problem.from_trajectory(states, "auto") if estimated else just_fitting(states, 1.02)
    )
    mode = sm.estimate(problem, check=False)[0]
    with warnings.catch_warnings(action="error"):
        assert mode.set.stability() == "stable"
    assert not mode.refuted
    assert "not checked" in repr(mode)
    with pytest.raises(sm.InputError, match="check must be True or False"):
        sm.estimate(problem, check="no")


def test_the_regressor_is_checked_too():
    problem = just_fitting(two_lags(), 1.02)
    for check in (True, False):
        regressor = SetMembershipRegressor(problem.noise[0], fit_intercept=False, check=check)
        assert regressor.fit(problem.X, problem.Y).estimate_.refuted == check


@pytest.mark.parametrize("noise", SHAPES)
@pytest.mark.parametrize("decimals", [0, 12])
def test_the_scale_that_a_conflict_recommends_is_believed_in_every_mode(noise, decimals):
    states, modes = (3 * two_lags(2)).round(decimals), np.arange(1000) % 100 < 3
    with pytest.raises(sm.InconsistentData, match="leave a margin") as caught:
        fit(states, noise, modes=modes.astype(int))
    conflict = pickle.loads(pickle.dumps(caught.value))
    assert 1.02 * conflict.scale < conflict.recommended < 3 * conflict.scale
    wider = noise.scaled(conflict.recommended)
    result = sm.estimate(sm.Problem.from_trajectory(states, wider, modes=modes.astype(int)))
    assert [mode.refutation for mode in result.values()] == [None, None]


def test_a_failed_validation_refutes_the_mode_and_the_set_already_handed_out():
    result = sm.estimate(sm.Problem.from_trajectory(sm.simulate(A, sm.Box(1), 300), sm.Box(1.1)))
    members = result[0].set
    for matrix, verdict in (A, "stable"), (-A, "undecided"):
        fresh = sm.Problem.from_trajectory(sm.simulate(matrix, sm.Box(1), 300, seed=1), sm.Box(1))
        assert result.validate(fresh).survives == (verdict == "stable")
        with warnings.catch_warnings(record=True, action="always") as caught:
            assert members.stability() == verdict
        assert bool(caught) == result[0].refuted == (verdict == "undecided")
    assert "validation samples" in repr(pickle.loads(pickle.dumps(result)))


def test_estimate_alone_runs_no_check(monkeypatch):
    monkeypatch.setattr("setmember.estimation.model_check.gauges", None)
    mode = sm.estimate(just_fitting(two_lags(), 1.02))[0]
    with pytest.raises(TypeError):
        mode.set.bounds()
