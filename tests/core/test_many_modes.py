"""Many small modes are fitted as one stack, with the answers that each has by itself."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import setmember as sm

DAQP = sm.available_backends()["daqp"]


def switched(noise, d=2, p=3, modes=12, n=900):
    rng = np.random.default_rng(0)
    X, labels = rng.normal(size=(n, p)), (modes * rng.random(n) ** 2).astype(int)
    Y = np.einsum("nij,nj->ni", rng.normal(size=(modes, d, p))[labels], X)
    return X, Y + noise.sized(d).sample(n, rng), labels


def assert_as_if_alone(fit, X, Y, labels):
    assert list(fit) == sorted(set(labels))
    for label, mode in fit.items():
        own = labels == label
        alone = sm.estimate(sm.Problem.from_pairs(X[own], Y[own], mode.noise), check=False)[0]
        assert np.allclose(mode.theta, alone.theta, rtol=1e-9, atol=1e-9)
        assert (mode.rank, mode.samples, mode.is_member) == (alone.rank, alone.samples, True)
        assert not mode.theta.flags.writeable


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (5, 6)])
@pytest.mark.parametrize("noise", [sm.Box(1.0), sm.Box(lower=-0.5, upper=2), sm.Box(1e-9)])
def test_each_mode_has_its_own_answer(noise, shape):
    X, Y, labels = switched(noise, *shape)
    fit = sm.estimate(sm.Problem.from_pairs(X, Y, noise, modes=labels))
    assert_as_if_alone(fit, X, Y, labels)


def test_one_program_serves_a_mode_and_its_set_still_works():
    X, Y, labels = switched(sm.Box(1.0))
    noise = {label: sm.Box([1.0, 1.0 + label]) for label in range(12)}
    fit = sm.estimate(sm.Problem.from_pairs(X, Y, noise, modes=labels), check=False)
    assert min(mode.effort.calls for mode in fit.values()) == 1
    own = labels == 3
    alone = sm.estimate(sm.Problem.from_pairs(X[own], Y[own], noise[3]), check=False)[0]
    for mode in (pickle.loads(pickle.dumps(fit))[3], fit[3]):
        assert np.allclose(mode.set.bounds(), alone.set.bounds(), rtol=0, atol=1e-12)
    assert_as_if_alone(fit, X, Y, labels)


def test_hard_modes_among_plain_ones_are_fitted_by_themselves():
    X, Y, labels = switched(sm.Box(1.0))
    rng = np.random.default_rng(1)
    X[labels == 1, 2], X[labels == 2] = X[labels == 1, 0], 0.0
    X[labels == 3, 0] *= 1e14
    labels[np.flatnonzero(labels == 4)[2:]] = 0
    Y = X[:, :2] + rng.uniform(-1, 1, Y.shape)
    fit = sm.estimate(sm.Problem.from_pairs(X, Y, sm.Box(1.0), modes=labels))
    assert [fit[label].rank for label in range(6)] == [3, 2, 0, 3, 2, 3]
    assert_as_if_alone(fit, X, Y, labels)


def test_a_conflict_in_one_mode_is_proved():
    X, Y, labels = switched(sm.Box(1.0))
    row = np.flatnonzero(labels == 5)[3]
    Y[row] += 10
    with pytest.raises(sm.InconsistentData) as caught:
        sm.estimate(sm.Problem.from_pairs(X, Y, sm.Box(1.0), modes=labels))
    assert caught.value.mode == 5
    assert row in caught.value.samples


@pytest.mark.parametrize("spoil", [lambda x: x + 1e-3, lambda x: x * np.nan, lambda x: 0 * x])
def test_a_wrong_answer_in_a_stack_is_refused(spoil):
    X, Y, labels = switched(sm.Box(1.0))
    liar = replace(DAQP, solve_qp=lambda qp: spoil(DAQP.solve_qp(qp).x))
    with pytest.raises(sm.WrongAnswer):
        sm.estimate(sm.Problem.from_pairs(X, Y, sm.Box(1.0), modes=labels), backend=liar)
