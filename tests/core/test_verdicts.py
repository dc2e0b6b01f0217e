"""Thin sets are solved, empty ones are refused, and a refusal names its proof."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import setmember as sm
from reference import fitted, in_units, literal_scale, random_pairs, refusal


def test_a_set_that_is_one_point(member_backend):
    X, _, _, truth = random_pairs(samples=200)
    Y = X @ truth.T + np.random.default_rng(0).choice([-1, 1], (200, 2))
    mode = fitted(sm.Problem.from_pairs(X, Y, sm.Box(1)), member_backend)[0]
    assert_allclose(mode.theta, truth, atol=1e-6)


def test_a_set_that_is_a_segment(member_backend):
    problem = sm.Problem.from_pairs([[1, 1], [1, 1], [1, -1]], [1.3, -0.7, 0], sm.Box(1))
    assert fitted(problem, member_backend)[0].theta.sum() == pytest.approx(0.3, abs=1e-7)


def test_two_discs_that_touch(member_backend):
    problem = sm.Problem.from_pairs([1, 1], [[1.6, 2.8], [0.4, 1.2]], sm.Ellipsoid(np.eye(2)))
    assert_allclose(fitted(problem, member_backend)[0].theta, [[1], [2]], atol=1e-3)


@pytest.mark.parametrize("samples", [15, 400])
def test_either_side_of_the_smallest_scale(member_backend, kind, samples):
    X, Y, noise, _ = random_pairs(kind, samples, seed=3)
    smallest = sm.noise_scale(sm.Problem.from_pairs(X, Y, noise))
    fitted(sm.Problem.from_pairs(X, Y, noise.scaled(smallest)), member_backend)
    tight = sm.Problem.from_pairs(X, Y, noise.scaled(smallest / (1 + 1e-6)))
    assert refusal(tight, member_backend).scale == pytest.approx(1 + 1e-6, abs=2e-8)


@pytest.mark.parametrize("size", [30, -9999, 1e9, 1e30])
@pytest.mark.parametrize("units", [(1, 1), (1e-6, 1e3)], ids=str)
def test_an_outlier_of_any_size_is_named(member_backend, kind, size, units):
    X, Y, noise, _ = random_pairs(kind, 200, seed=4)
    Y[77, 1] += size
    Y, noise = Y * units, in_units(noise, np.array(units))
    problem = sm.Problem.from_pairs(X, Y, noise)
    conflict = refusal(problem, member_backend)
    assert 77 in conflict.samples
    assert len(conflict.samples) <= 1 + (3 if isinstance(noise, sm.Box) else 6)
    refusal(sm.Problem.from_pairs(X[conflict.samples], Y[conflict.samples], noise))
    fitted(sm.Problem.from_pairs(X, Y, noise.scaled(conflict.scale * (1 + 1e-6))))
    fitted(problem.without([77]))


def test_the_worst_mode_is_reported_with_the_users_rows():
    Y = [0, 0, 0, 2.5, 4, 0.5]
    conflict = refusal(sm.Problem.from_pairs(np.ones(6), Y, sm.Box(1), modes=list("abcabc")))
    assert (conflict.mode, conflict.samples, conflict.scale) == ("b", [1, 4], pytest.approx(2))
    assert str(conflict).startswith(
        "No Θ fits mode 'b': samples 1, 4 conflict; 2 times W would fit."
    )


def test_rows_keep_their_numbers_through_gaps_lags_and_recordings():
    noise = sm.Box(0.1)
    first, second = (sm.simulate(0.5, noise, 60, seed=seed)[:, 0] for seed in range(2))
    second[[5, 6]], second[-1] = np.nan, 50
    parts = [sm.Problem.from_trajectory(each, noise, lags=2) for each in (first, second)]
    problem = sm.Problem.concat(parts).without([10, 70])
    conflict = refusal(problem)
    assert (1, 59) in map(problem.locate, conflict.samples)
    named = np.isin(problem.rows, conflict.samples)
    assert literal_scale(problem.X[named], problem.Y[named], noise) > 1


def test_the_scale_in_the_message_is_rounded_up():
    conflict = refusal(sm.Problem.from_pairs([1, 1], [0, 2.000021], sm.Box(1)))
    assert "1.0001 times W would fit" in str(conflict)


def test_the_tolerance_does_not_widen_the_set_that_is_solved():
    problem = sm.Problem.from_pairs(np.ones(4), [0, 0, 0, 1.5], sm.Box(1))
    assert_allclose(sm.estimate(problem, tolerance=0.1)[0].theta, [[0.5]], atol=1e-8)


def test_errors_survive_pickling():
    conflict = refusal(sm.Problem.from_pairs([1, 1], [0, 3], sm.Box(1)))
    for error in (
        conflict,
        sm.WrongAnswer("far", 0.5),
        sm.Stalled("slow", [1]),
        sm.InputError("x"),
    ):
        copy = pickle.loads(pickle.dumps(error))
        assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))
        assert isinstance(copy, sm.SetMemberError)
