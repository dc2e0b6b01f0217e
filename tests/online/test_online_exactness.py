"""At any time the online answer is the batch answer, in bounded memory."""

import pickle

import numpy as np
import pytest

import setmember as sm
from reference import NOISE_KINDS, UNSTABLE, explode, in_units, literal_estimate, random_pairs
from set_reference import assert_same_limits, assert_within, literal_bounds, mixed_prior

every_kind = pytest.mark.parametrize("kind", NOISE_KINDS)


def estimator(X, Y, noise, **settings):
    return sm.OnlineEstimator(Y.shape[1], X.shape[1], noise, **settings)


def feed(online, X, Y):
    for x, y in zip(X, Y, strict=True):
        online.update(x, y)
    return online


def assert_equals_batch(online, X, Y, noise, prior=None):
    batch = sm.estimate(sm.Problem.from_pairs(X, Y, noise, prior=prior))[0]
    lower, upper = batch.set.bounds()
    assert_same_limits(online.set.bounds(), (lower, upper), 1e-4)
    # An entry that barely moves any prediction is left undecided by the loss in floats.
    felt = np.abs(X).max(axis=0) > 1e-6
    room = 1e-4 * np.minimum(upper - lower, 1) + 1e-9
    assert (np.abs(online.theta - batch.theta) <= room)[:, felt | ~X.any(axis=0)].all()
    assert batch.set.contains(online.theta)


@every_kind
@pytest.mark.parametrize("variant", ["plain", "prior", "loose"])
def test_equal_to_batch_across_prunings(kind, variant):
    X, Y, noise, theta = random_pairs(kind, 4000, regressors=2)
    noise = noise.scaled(1.5) if variant == "loose" else noise
    prior = mixed_prior(theta) if variant == "prior" else None
    online = estimator(X, Y, noise, prior=prior)
    for end in (1, 2, 30, 799, 803, 1200, 3900, 4000):
        new = X[online.count : end], Y[online.count : end]
        online.update(*new) if len(new[0]) > 500 else feed(online, *new)
        assert_equals_batch(online, X[:end], Y[:end], noise, prior)


@pytest.mark.parametrize("kind", NOISE_KINDS[:3])
def test_equal_to_independent_programs(kind):
    X, Y, noise, _ = random_pairs(kind, 1200, regressors=2)
    online = feed(estimator(X, Y, noise), X, Y)
    assert online.stored < 600
    np.testing.assert_allclose(online.theta, literal_estimate(X, Y, noise), atol=1e-7)
    assert_same_limits(online.set.bounds(), literal_bounds(X, Y, noise))


@pytest.mark.parametrize("kind", ["asymmetric", "polytope"])
@pytest.mark.parametrize("lack", ["zero column", "equal columns", "one regressor", "faint column"])
@pytest.mark.parametrize("limited", [False, True])
def test_a_deficient_stream_is_pruned_and_wakes_up_later(kind, lack, limited):
    X, Y, noise, theta = random_pairs(kind, 2600)
    w, early = Y - X @ theta.T, X[:2500]
    if lack == "one regressor":
        early[:] = X[0]
    else:
        early[:, 2] = {"zero column": 0, "equal columns": X[:2500, 0]}.get(lack, 1e-9 * early[:, 2])
    Y, prior = X @ theta.T + w, sm.Prior(theta - 1, theta + 2) if limited else None
    online = estimator(X, Y, noise, prior=prior)
    for end in (1000, 2500, 2600):
        online.update(X[online.count : end], Y[online.count : end])
        assert_equals_batch(online, X[:end], Y[:end], noise, prior)
        assert online.stored < 1000


@pytest.mark.parametrize("kind", ["box", "polytope"])
@pytest.mark.parametrize("level", [1e6, 1e8, 1e10])
def test_a_strong_signal_loses_no_bounding_sample(kind, level):
    for seed in range(4):
        X, Y, noise, _ = random_pairs(kind, 2000, outputs=1, regressors=1, seed=seed)
        online = estimator(X, Y, noise)
        online.update(X, Y + level * X)
        expected = np.array(literal_bounds(X, Y, noise))
        np.testing.assert_allclose(
            np.subtract(online.set.bounds(), level), expected, 0, 1e-13 * level
        )


def test_units_do_not_matter():
    X, Y, noise, _ = random_pairs("polytope", 1500)
    x_units, y_units = np.array([1e-9, 1, 1e12]), np.full(2, 1e8)
    online = feed(estimator(X, Y, in_units(noise, y_units)), X * x_units, Y * y_units)
    batch, back = sm.estimate(sm.Problem.from_pairs(X, Y, noise))[0], x_units / y_units[:, None]
    np.testing.assert_allclose(online.theta * back, batch.theta, atol=1e-7)
    assert_same_limits(online.set.bounds() * back, batch.set.bounds())


@every_kind
@pytest.mark.parametrize("looseness", [1, 2])
def test_memory_does_not_grow_with_the_stream(kind, looseness):
    X, Y, noise, theta = random_pairs(kind, 40_000, regressors=2)
    online, sizes = estimator(X, Y, noise.scaled(looseness)), []
    for start in range(0, len(X), 500):
        online.update(X[start : start + 500], Y[start : start + 500])
        sizes.append(online.stored)
    assert max(sizes) <= 1000
    assert len(pickle.dumps(online)) < 100_000
    assert online.set.contains(theta)


def test_before_any_sample_only_the_prior_speaks():
    blank = sm.OnlineEstimator(2, 3, sm.Box(lower=1, upper=2))
    assert (blank.stored, blank.theta.tolist()) == (0, [[0, 0, 0]] * 2)
    assert np.isinf(blank.set.bounds()).all()
    online = sm.OnlineEstimator(1, 2, sm.Box(1), prior=sm.Prior([[1, -np.inf]], [[2, -3]]))
    np.testing.assert_allclose(online.theta, [[1, -3]], atol=1e-8)
    assert_same_limits(online.set.bounds(), np.array([[[1, -np.inf]], [[2, -3]]]))


def test_answers_that_were_handed_out_do_not_change():
    X, Y, noise, _ = random_pairs("box", 2000)
    online = feed(estimator(X, Y, noise), X[:50], Y[:50])
    expected = literal_estimate(X[:50], Y[:50], noise), literal_bounds(X[:50], Y[:50], noise)
    theta, members = online.theta, online.set
    online.update(X[50:], Y[50:])
    X[:] = Y[:] = 0
    np.testing.assert_allclose(theta, expected[0], atol=1e-7)
    assert_same_limits(members.bounds(), expected[1])
    with pytest.raises(ValueError, match="read-only"):
        online.theta[0, 0] = 1


@pytest.mark.parametrize("settings", [{}, {"window": 60}, {"drift": 1e-4}], ids=str)
@pytest.mark.parametrize("pause", [0, 7, 900])
def test_a_pickled_estimator_resumes(settings, pause):
    X, Y, noise, _ = random_pairs("asymmetric", 1000)
    online = estimator(X, Y, noise, **settings)
    online.update(X[:pause], Y[:pause])
    resumed = pickle.loads(pickle.dumps(online))
    for each in (online, resumed):
        feed(each, X[pause : pause + 100], Y[pause : pause + 100])
    assert (resumed.count, resumed.stored) == (online.count, online.stored)
    np.testing.assert_allclose(resumed.theta, online.theta, atol=1e-9)
    assert_same_limits(resumed.set.bounds(), online.set.bounds())


@pytest.mark.parametrize("name", [name for name in UNSTABLE if name != "switching"])
def test_an_explosion_raises_no_alarm_and_keeps_the_truth(name):
    states, truth = explode(UNSTABLE[name], limit=1e60)[0], UNSTABLE[name][0]
    X, Y = states[:-1], states[1:]
    online = feed(estimator(X, Y, sm.Box(1)), X, Y)
    assert online.set.contains(truth)
    assert_within(truth, online.set.bounds())
    assert online.set.contains(online.theta)
    batch = sm.estimate(sm.Problem.from_pairs(X, Y, sm.Box(1)))[0]
    assert np.abs(online.theta - truth).max() <= 2 * np.ptp(batch.set.bounds(), axis=0).max()


@pytest.mark.parametrize("switch", [0, 1000])
def test_single_precision_samples_get_their_allowance(switch):
    X, Y, noise, theta = random_pairs("box", 1200)
    w = Y - X @ theta.T
    X[1000:] *= 1e7
    Y = X @ theta.T + w
    online = feed(estimator(X, Y, noise), X[:switch], Y[:switch])
    feed(online, X[switch:].astype(np.float32), Y[switch:].astype(np.float32))
    assert_within(theta, online.set.bounds())
    np.testing.assert_allclose(online.theta, theta, atol=1e-4)


@every_kind
def test_the_recursive_backend_ends_at_the_batch_answer(kind):
    problem = sm.Problem.from_pairs(*random_pairs(kind, 5000)[:3])
    mode = sm.estimate(problem, backend="recursive")[0]
    np.testing.assert_allclose(mode.theta, sm.estimate(problem)[0].theta, atol=1e-7)
    assert mode.info["stored"] < 2500


@every_kind
@pytest.mark.parametrize("lever", [1, 300])
def test_the_loss_outlives_samples_that_the_prior_makes_needless(kind, lever):
    X, Y, noise, theta = random_pairs(kind, 2500, regressors=2)
    Y[500] += (lever - 1) * theta @ X[500]
    X[500] *= lever
    noise, prior = noise.scaled(10), sm.Prior(theta - 0.1, theta + 0.2)
    online = feed(estimator(X, Y, noise, prior=prior), X, Y)
    assert online.stored < 1000
    assert_equals_batch(online, X, Y, noise, prior)
