"""Properties of every small problem. Coarse entries make ties, thin sets and low ranks common."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import setmember as sm
from reference import (
    LEAST_SQUARES,
    MEMBERS,
    NOISE_KINDS,
    assert_members,
    explode,
    in_units,
    literal_scale,
    random_noise,
)


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, database=None, deadline=None)


@st.composite
def problems(draw, spreads=(0.5, 1, 1.5), extreme=False):
    """X, Y and W, with the noise drawn from W grown by one of `spreads`."""
    samples = draw(st.sampled_from([1, 2, 3, 5, 8, 20]))
    outputs, regressors = draw(st.integers(1, 3)), draw(st.integers(1, 4))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    spread = draw(st.sampled_from(spreads))
    if draw(st.booleans()):
        noise = random_noise(draw(st.sampled_from(NOISE_KINDS)), outputs, rng)
        X, w = rng.normal(size=(samples, regressors)), noise.scaled(spread).sample(samples, rng)
    else:
        noise = sm.Box(np.full(outputs, 0.3))
        X = rng.integers(-2, 3, (samples, regressors)) / 10
        w = rng.integers(-1, 2, (samples, outputs)) * 0.3 * spread
    if extreme:
        X = X * 10.0 ** rng.integers(0, 1 + draw(st.sampled_from([0, 6, 30])), (samples, 1))
    Y = X @ rng.normal(size=(regressors, outputs)) + w
    if extreme:
        x_unit, y_unit = (10.0 ** rng.integers(-9, 10, size) for size in (regressors, outputs))
        return X * x_unit, Y * y_unit, in_units(noise, y_unit)
    return X, Y, noise


def outcome(X, Y, noise, backend="daqp"):
    """Θ, whose membership holds in rational arithmetic, or the conflict."""
    problem = sm.Problem.from_pairs(X, Y, noise)
    try:
        fit = sm.estimate(problem, backend=backend)
    except sm.InconsistentData as conflict:
        return conflict
    assert_members(problem, fit, exact=True)
    return fit[0].theta


def assert_alike(found, expected):
    assert type(found) is type(expected)
    if isinstance(expected, sm.InconsistentData):
        assert found.scale == pytest.approx(expected.scale, rel=1e-6)
    else:
        assert_allclose(found, expected, atol=1e-6 * max(1, np.abs(expected).max()))


@seeded(100)
@given(problems())
def test_backends_agree_on_theta_and_on_the_verdict(data):
    expected = outcome(*data)
    for backend in MEMBERS:
        try:
            found = outcome(*data, backend)
        except sm.Unsupported:
            assert not sm.available_backends()[backend].solve_qp
            continue
        assert type(found) is type(expected), backend
        if backend in LEAST_SQUARES:
            assert_alike(found, expected)


@seeded(150)
@given(problems(), st.integers(0, 100))
def test_the_order_of_the_samples_changes_nothing(data, seed):
    X, Y, noise = data
    order = np.random.default_rng(seed).permutation(len(X))
    assert_alike(outcome(X[order], Y[order], noise), outcome(X, Y, noise))


@seeded(150)
@given(problems(spreads=(1.2, 3, 1e4)))
def test_the_named_samples_are_few_and_conflict_by_themselves(data):
    X, Y, noise = data
    conflict = outcome(X, Y, noise)
    if not isinstance(conflict, sm.InconsistentData):
        return
    named = conflict.samples
    assert len(set(named)) == len(named)
    assert len(named) <= 1 + X.shape[1] * (1 if isinstance(noise, sm.Box) else Y.shape[1])
    assert isinstance(outcome(X[named], Y[named], noise), sm.InconsistentData)
    if not isinstance(noise, sm.Ellipsoid):
        assert literal_scale(X[named], Y[named], noise) > 1
        assert conflict.scale == pytest.approx(literal_scale(X, Y, noise), rel=1e-6)
    assert isinstance(outcome(X, Y, noise.scaled(conflict.scale)), np.ndarray)


@seeded(200)
@given(problems(spreads=(0.5, 1), extreme=True))
def test_data_from_a_true_theta_give_an_exact_member_in_any_units(data):
    assert isinstance(outcome(*data), np.ndarray)


@seeded(40)
@given(st.integers(0, 10**6), st.integers(1, 3), st.sampled_from([1e8, 1e17, 1e40]))
def test_exploding_trajectories_give_an_exact_member(seed, size, limit):
    A = np.random.default_rng(seed).normal(size=(size, size))
    states, _ = explode(A * 3 / np.abs(np.linalg.eigvals(A)).max(), limit, seed)
    assert isinstance(outcome(states[:-1], states[1:], sm.Box(1)), np.ndarray)
