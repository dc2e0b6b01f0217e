"""The online estimators that backends offer."""

import pickle

import numpy as np
import pytest

import setmember as sm
from reference import NOISE_KINDS, random_pairs
from set_reference import assert_within, literal_bounds


def started(name, X, Y, noise):
    method = sm.available_backends()[name].online(sm.Stream(Y.shape[1], X.shape[1], noise))
    list(map(method.update, X, Y))
    return method


@pytest.mark.parametrize("kind", NOISE_KINDS[:3])
@pytest.mark.parametrize("idle", [0, 40])
def test_online_ellipsoids_enclose_the_set_in_constant_memory(kind, idle):
    X, Y, noise, theta = random_pairs(kind, 400)
    Y[:idle] -= np.outer(X[:idle, 0], theta[:, 0])
    X[:idle, 0] = 0
    method = started("obe", X, Y, noise)
    for limit in literal_bounds(X, Y, noise):
        assert_within(limit, method.bounds())
    assert np.ptp(method.bounds(), axis=0).max() < 3
    assert len(pickle.dumps(method)) < 4000


def test_online_ellipsoids_promise_nothing_at_first_and_refuse_a_fault():
    X, Y, noise, _ = random_pairs("box", 100)
    for seen in (0, 2):
        early = started("obe", X[:seen], Y[:seen], noise)
        assert np.isinf(early.bounds()).all()
        assert early.theta.shape == (2, 3)
    method = started("obe", X, Y, noise)
    before = method.bounds()
    with pytest.raises(sm.InconsistentData):
        method.update(X[0], Y[0] + 100)
    np.testing.assert_array_equal(method.bounds(), before)


@pytest.mark.parametrize("name", ["recursive", "ols"])
def test_an_online_method_ends_at_its_backends_answer(name):
    X, Y, noise, _ = random_pairs("box", 200)
    batch = sm.estimate(sm.Problem.from_pairs(X, Y, noise), backend=name)[0]
    np.testing.assert_allclose(started(name, X, Y, noise).theta, batch.theta, atol=1e-6)


def test_a_backend_needs_no_online_method_but_it_must_be_callable():
    assert sm.Backend("plain", print).online is None
    with pytest.raises(sm.InputError, match="online"):
        sm.Backend("odd", print, online=True)
