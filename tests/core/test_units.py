"""Units and levels change an answer only as the algebra says."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import setmember as sm
from reference import LEAST_SQUARES, fitted, in_units, literal_estimate, random_pairs, refusal

UNITS = {
    "all-small": ([1e-9] * 3, [1e-9] * 2),
    "all-large": ([1e9] * 3, [1e9] * 2),
    "opposed": ([1e-9] * 3, [1e9] * 2),
    "mixed-x": ([1e-9, 1, 1e9], [1, 1]),
    "mixed-y": ([1, 1, 1], [1e9, 1e-9]),
    "mixed": ([1e9, 1e-9, 1e-3], [1e-2, 1e3]),
}


@pytest.fixture(params=UNITS)
def units(request):
    return [np.array(each, dtype=float) for each in UNITS[request.param]]


def test_theta_follows_the_units(member_backend, kind, units):
    X, Y, noise, _ = random_pairs(kind, 150)
    x_unit, y_unit = units
    problem = sm.Problem.from_pairs(X * x_unit, Y * y_unit, in_units(noise, y_unit))
    mode = fitted(problem, member_backend)[0]
    theta = mode.theta * x_unit / y_unit[:, None]
    assert mode.rank == 3
    assert noise.gauge(Y - X @ theta.T).max() < 1 + 1e-7
    loss_is_unchanged = isinstance(noise, sm.Box) or y_unit[0] == y_unit[1]
    if member_backend in LEAST_SQUARES and loss_is_unchanged:
        assert_allclose(theta, literal_estimate(X, Y, noise), atol=1e-6)


def test_the_verdict_and_its_scale_do_not(member_backend, kind, units):
    X, Y, noise, _ = random_pairs(kind, 150)
    x_unit, y_unit = units
    noise = noise.scaled(sm.noise_scale(sm.Problem.from_pairs(X, Y, noise)) / 1.001)
    problem = sm.Problem.from_pairs(X * x_unit, Y * y_unit, in_units(noise, y_unit))
    conflict = refusal(problem, member_backend)
    assert conflict.scale == pytest.approx(1.001, rel=1e-6)
    refusal(sm.Problem.from_pairs(X[conflict.samples], Y[conflict.samples], noise))


def test_the_rank_does_not(kind, units):
    X, Y, noise, truth = random_pairs(kind)
    collinear = np.column_stack([X[:, :2], X[:, 0] - 2 * X[:, 1]])
    Y = Y + (collinear - X) @ truth.T
    x_unit, y_unit = units
    mode = fitted(sm.Problem.from_pairs(collinear * x_unit, Y * y_unit, in_units(noise, y_unit)))[0]
    assert (mode.rank, mode.determined) == (2, False)


def test_a_coupled_loss_is_in_the_users_units(exact_backend):
    X, Y, noise, _ = random_pairs("polytope", 80)
    Y, noise = Y * [1, 10], in_units(noise, np.array([1, 10]))
    theta = fitted(sm.Problem.from_pairs(X, Y, noise), exact_backend)[0].theta
    assert_allclose(theta, literal_estimate(X, Y, noise), atol=1e-6)


@pytest.mark.parametrize("unit", [1e-300, 1e-160, 1e160, 1e300])
def test_units_whose_squares_overflow_or_vanish(exact_backend, unit):
    X, Y, noise, _ = random_pairs("asymmetric")
    problem = sm.Problem.from_pairs(X * unit, Y * unit, in_units(noise, unit))
    theta = fitted(problem, exact_backend)[0].theta
    assert_allclose(theta, literal_estimate(X, Y, noise), atol=1e-6)


@pytest.mark.parametrize("level", [1e3, -1e6, 1e9])
class TestALargeLevelWithAnOffset:
    @staticmethod
    def recording(kind):
        noise = random_pairs(kind)[2]
        inputs = np.random.default_rng(1).normal(size=(200, 1))
        return sm.simulate([[0.5, 0.2, 1], [0, 0.7, -1]], noise, 200, inputs=inputs), inputs, noise

    def test_only_the_offset_moves(self, member_backend, kind, level):
        states, inputs, noise = self.recording(kind)
        low, high = (
            fitted(
                sm.Problem.from_trajectory(states + up, noise, inputs=inputs - up, offset=True),
                member_backend,
            )[0]
            for up in (0, level)
        )
        assert high.rank == 4
        if member_backend in LEAST_SQUARES:
            # The shifted data are rounded to about 1e-16 of the level.
            assert_allclose(high.theta[:, :3], low.theta[:, :3], atol=1e-6 + 1e-13 * abs(level))

    def test_the_verdict_stays(self, member_backend, kind, level):
        states, inputs, noise = self.recording(kind)
        low, high = (
            sm.Problem.from_trajectory(states + up, noise.scaled(0.9), inputs=inputs, offset=True)
            for up in (0, level)
        )
        assert refusal(high, member_backend).scale == pytest.approx(sm.noise_scale(low), rel=1e-3)
