"""noise="auto": the bound, the samples behind it, and the check of the model."""

import pickle

import numpy as np
import pytest
from scipy.stats import truncnorm

import setmember as sm
from reference import UNSTABLE, explode, fitted, literal_scale
from set_reference import assert_same_limits, assert_within, literal_bounds

A = np.array([[0.8, 0.2], [-0.3, 0.6]])


def run(steps=600, seed=0):
    return sm.simulate(A, sm.Box([1, 0.5]), steps, seed=seed)


def auto(states, **settings):
    return sm.estimate(sm.Problem.from_trajectory(states, "auto", **settings))[0]


def test_the_bound_is_the_smallest_that_fits_plus_a_margin():
    states = run()
    mode, X, Y = auto(states), states[:-1], states[1:]
    found = mode.noise_estimate
    assert (mode.noise_source, mode.noise) == ("estimated", sm.Box(found.bound))
    assert (found.smallest < found.bound).all()
    np.testing.assert_allclose(found.bound, [1, 0.5], rtol=0.1)
    assert_same_limits(mode.set.bounds(), literal_bounds(X, Y, mode.noise))
    for j, setters in enumerate(found.setters):
        assert len(setters) <= 3
        for rows in (slice(None), setters):
            assert literal_scale(X[rows], Y[rows, j], sm.Box(1)) == pytest.approx(found.smallest[j])
    cautious = sm.estimate(sm.Problem.from_trajectory(states, sm.Auto(3)))[0].noise_estimate
    growth = (cautious.bound - found.smallest) / (found.bound - found.smallest)
    np.testing.assert_allclose(growth, 3 / sm.Auto().margin)


def test_a_given_bound_is_not_second_guessed():
    mode = sm.estimate(sm.Problem.from_trajectory(run() + 5, sm.Box(9)))[0]
    assert (mode.noise_source, mode.noise_estimate, mode.refuted) == ("given", None, False)


@pytest.mark.parametrize("cut", [0.01, 2, 3], ids=["uniform", "2 sigma", "3 sigma"])
@pytest.mark.parametrize("samples", [100, 2000])
def test_the_truth_is_kept_and_a_right_model_passes(cut, samples):
    good = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X, theta = rng.normal(size=(samples, 4)), rng.normal(size=(4, 4))
        Y = X @ theta.T + truncnorm.rvs(-cut, cut, size=X.shape, random_state=rng)
        mode = sm.estimate(sm.Problem.from_pairs(X, Y, "auto"))[0]
        good += not mode.refuted and mode.set.contains(theta)
    assert good >= 8


def test_too_few_samples_are_refused_by_mode():
    problem = sm.Problem.from_trajectory(run(100), "auto", modes=["long"] * 90 + ["short"] * 10)
    with pytest.raises(sm.InputError, match=r"'short' has too few samples.* 10 where"):
        sm.estimate(problem)


def test_each_mode_has_its_own_bound_or_a_given_one():
    modes, noise = np.arange(900) % 3, {0: sm.Box(1), 1: sm.Box(0.01), 2: sm.Box(2)}
    states = sm.simulate([A, A.T, -A], noise, 900, modes=modes)
    problem = sm.Problem.from_trajectory(states, noise | {0: "auto", 1: "auto"}, modes=modes)
    fit = sm.estimate(problem)
    assert [mode.noise_source for mode in fit.values()] == ["estimated", "estimated", "given"]
    for label, mode in fit.items():
        np.testing.assert_allclose(mode.noise.upper, noise[label].upper, rtol=0.2)


@pytest.mark.parametrize("units", [[1e-12, 1e9], [1e150, 1e150], [1e-150, -1e-150]])
def test_the_bound_follows_the_units(units):
    mode = auto(run() * units)
    np.testing.assert_allclose(mode.noise.upper / np.abs(units), auto(run()).noise.upper, 1e-6)
    assert not mode.refuted


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("seed", range(3))
def test_noise_free_data_give_the_truth_to_rounding(dtype, seed):
    X = np.random.default_rng(seed).normal(size=(200, 2))
    mode = sm.estimate(sm.Problem.from_pairs(X.astype(dtype), (X @ A.T).astype(dtype), "auto"))[0]
    assert not mode.refuted
    assert mode.noise_estimate.outliers == []
    assert_within(A, mode.set.bounds())
    assert np.ptp(mode.set.bounds(), axis=0).max() < 1e4 * np.finfo(dtype).eps


@pytest.mark.parametrize("seed", range(3))
def test_quantised_data_do_not_collapse_the_set(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(-5, 6, size=(300, 2))
    mode = sm.estimate(sm.Problem.from_pairs(X, X @ [2, -1] + rng.integers(-1, 2, 300), "auto"))[0]
    lower, upper = mode.set.bounds()
    assert_within([[2, -1]], (lower + 1e-3, upper - 1e-3))
    X = rng.normal(size=(300, 2))
    rounded = sm.estimate(sm.Problem.from_pairs(X, np.round(X @ [0.37, 1.21]), "auto"))[0]
    assert rounded.set.contains([[0.37, 1.21]])


@pytest.mark.parametrize("name", ["A3", "A4", "jordan-2"])
@pytest.mark.parametrize("limit", [1e8, 1e40])
def test_exploding_runs_show_their_noise(name, limit):
    mode = auto(explode(UNSTABLE[name], limit)[0])
    assert_within(mode.noise.upper, (0.95, 1.6))
    assert not mode.refuted
    assert mode.set.contains(UNSTABLE[name][0])


@pytest.mark.parametrize("rows", [[300], [100, 450]])
@pytest.mark.parametrize("size", [6, -9999])
def test_spikes_are_named_in_the_users_own_rows(rows, size):
    states = run()
    states[20] = np.nan
    assert auto(states).noise_estimate.outliers == []
    states[rows, 0] += size
    problem = sm.Problem.from_trajectory(states, "auto")
    outliers = sm.estimate(problem)[0].noise_estimate.outliers[0]
    assert (outliers.output, outliers.rows) == (0, rows)
    repaired = sm.estimate(problem.without(outliers.rows))[0]
    assert repaired.noise_estimate.smallest[0] == pytest.approx(outliers.smallest)
    assert repaired.set.contains(A)


def wrong_model(fault):
    rng = np.random.default_rng(0)
    u = rng.normal(size=2000)
    if fault == "measured state":
        return auto(run(2000) + rng.uniform(-1, 1, (2001, 2)))
    if fault == "too few lags":
        return auto(sm.simulate([[1.2, -0.7], [1, 0]], sm.Box([1, 1e-9]), 2000)[:, 0])
    if fault == "delay":
        return auto(sm.simulate([[0.5, 1]], sm.Box(0.2), 2000, inputs=np.roll(u, 2)), inputs=u)
    if fault == "jumps":
        return auto(sm.simulate([A, A - 0.3], sm.Box(1), 2000, modes=np.arange(2000) // 1000))
    if fault == "offset":
        return auto(run(2000) + 3)
    return auto(sm.simulate([A, A], {0: sm.Box(1), 1: sm.Box(2)}, 600, modes=np.arange(600) // 300))


@pytest.mark.parametrize(
    "fault", ["measured state", "too few lags", "delay", "jumps", "offset", "does not survive"]
)
def test_a_wrong_model_is_refuted_with_its_likely_cause(fault):
    mode = wrong_model(fault)
    assert mode.refuted
    assert fault in mode.refutation


def test_a_large_step_from_rest_is_checked_like_any_other_run():
    u = np.repeat([0, 100], 500)
    states = sm.simulate([[0.9, 1e3]], sm.Box(1), 1000, inputs=u)
    assert not auto(states, inputs=u).refuted
    assert auto(states + np.random.default_rng(1).uniform(-5, 5, states.shape), inputs=u).refuted


@pytest.mark.parametrize("upper", [1.3, 9])
def test_a_wrong_prior_is_refuted(upper):
    assert auto(run(), prior=sm.Prior([[1.3, -9], [-9, -9]], [[upper, 9], [9, 9]])).refuted


@pytest.mark.parametrize("matrix", [np.eye(4), [[1, 1], [0, 1]]], ids=["walk", "double"])
def test_integrators_are_not_mistaken_for_a_wrong_model(matrix):
    runs = (sm.simulate(matrix, sm.Box(1), 300, seed=seed) for seed in range(30))
    assert sum(auto(states).refuted for states in runs) <= 2


def test_every_query_on_a_refuted_model_warns_at_the_callers_line():
    mode = wrong_model("jumps")
    members = mode.set
    for query in (
        members.bounds,
        members.diameter,
        members.halfspaces,
        members.vertices,
        members.stability,
        members.row(0).bounds,
        pickle.loads(pickle.dumps(mode)).set.bounds,
        lambda: members.contains(A),
        lambda: members.support(A),
        lambda: members.predict([1, 1]),
        lambda: members.sample(1),
    ):
        with pytest.warns(sm.RefutedModelWarning, match="no guarantee") as caught:
            query()
        assert [each.filename for each in caught] == [__file__]


@pytest.mark.parametrize("point", ["least-squares", "centroid", "minimax"])
def test_auto_with_a_prior_and_any_point(point):
    prior = sm.Prior([[0.8, -1], [-1, -1]], [[0.8, 1], [1, 1]])
    mode = sm.estimate(sm.Problem.from_trajectory(run(), "auto", prior=prior), point=point)[0]
    given = fitted(sm.Problem.from_trajectory(run(), mode.noise, prior=prior), point=point)[0]
    np.testing.assert_allclose(mode.theta, given.theta, atol=1e-9)
    assert not mode.refuted


def test_auto_has_no_scale():
    with pytest.raises(sm.InputError, match="given noise set"):
        sm.noise_scale(sm.Problem.from_trajectory(run(), "auto"))
