"""Boxes, polytopes and ellipsoids, and simulation with them."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import kstest

import setmember as sm
from reference import in_units, random_noise

TRIANGLE = sm.Polytope([[-1, 0], [0, -1], [1, 1]], [0, 0, 3])


@pytest.fixture
def noise(kind):
    return random_noise(kind, 3, np.random.default_rng(0))


def test_a_scalar_box_fits_any_dimension():
    assert sm.Box(0.5).sized(3) == sm.Box([0.5] * 3) == sm.Box(lower=-0.5, upper=[0.5] * 3)


@pytest.mark.parametrize(
    ("noise", "centre", "points", "gauges"),
    [
        (sm.Box(lower=[-1, 0], upper=[3, 1]), [1, 0.5], [[3, 0.5], [0, 2]], [1, 3]),
        (TRIANGLE, [1, 1], [[0, 3], [3, 3], [0.5, 1]], [1, 4, 0.5]),
        (sm.Ellipsoid(np.diag([4, 9])), [0, 0], [[2, 0], [6, -12]], [1, 5]),
        (sm.Ellipsoid([[2, 1], [1, 2]]), [0, 0], [[1, -1], [3, 3]], [2**0.5, 6**0.5]),
    ],
)
def test_centre_and_gauge(noise, centre, points, gauges):
    assert_allclose(noise.centre, centre, atol=1e-9)
    assert_allclose(noise.gauge(points), gauges, atol=1e-8)


def test_a_polytopes_centre_is_the_analytic_one():
    # log(w) + 2·log(3 − w) peaks at 1, not at the midpoint.
    assert_allclose(sm.Polytope([[-1], [1], [1]], [0, 3, 3]).centre, [1], atol=1e-8)


@pytest.mark.parametrize("units", [(1, 1), (1e-9, 1e-9), (1e9, 1e9), (1e-9, 1e9)])
def test_a_polytope_is_measured_in_any_units(units):
    noise = in_units(TRIANGLE, np.array(units))
    corners = np.array([noise.lower, noise.centre, noise.upper]) / units
    assert_allclose(corners, [[0, 0], [1, 1], [3, 3]], atol=1e-8)


def test_thin_or_distant_polytopes_are_not_called_flat():
    sliver = sm.Polytope([[1, 1], [-1, -1], [1, -1], [-1, 1]], [1e-7, 1e-7, 1, 1])
    assert_allclose(sliver.upper, [0.5, 0.5], rtol=1e-6)
    assert_allclose(sm.Polytope([[1], [-1]], [1e9 + 1, -1e9]).centre - 1e9, [0.5], atol=1e-6)


def test_scaling_is_about_the_centre(noise):
    points = np.random.default_rng(0).normal(size=(20, 3))
    assert_allclose(noise.scaled(2.5).gauge(points), noise.gauge(points) / 2.5, rtol=1e-7)


def test_samples_are_uniform(noise):
    points = noise.sample(4000, np.random.default_rng(0))
    assert ((noise.lower <= points) & (points <= noise.upper)).all()
    assert noise.gauge(points).max() <= 1
    # The share of the volume within gauge g is g³, whatever the shape.
    assert kstest(noise.gauge(points) ** 3, "uniform").pvalue > 1e-3


def test_sets_are_values(noise):
    copy = pickle.loads(pickle.dumps(noise))
    assert (copy, hash(copy)) == (noise, hash(noise))
    assert noise != noise.scaled(2)


def test_a_set_does_not_share_the_callers_array():
    bound = np.ones(2)
    box = sm.Box(bound)
    bound[0] = 5
    assert box == sm.Box([1, 1])


def test_simulation_follows_the_modes_the_inputs_and_each_modes_noise(noise):
    rng = np.random.default_rng(0)
    matrices = {label: rng.normal(size=(3, 5)) / 4 for label in "ab"}
    noises = {"a": noise, "b": sm.Box(lower=5, upper=5.1)}
    modes, inputs = rng.choice(["a", "b"], 400), rng.normal(size=(400, 2))
    states = sm.simulate(matrices, noises, 400, modes=modes, inputs=inputs)
    assert states.shape == (401, 3)
    assert not states[0].any()
    for label, theta in matrices.items():
        w = states[1:] - np.hstack([states[:-1], inputs]) @ theta.T
        assert 0.95 < noises[label].gauge(w[modes == label]).max() <= 1 + 1e-12


def test_simulation_is_seeded():
    first, again, other = (sm.simulate(0.5, sm.Box(1), 9, seed=s, initial=[7]) for s in (1, 1, 2))
    assert_array_equal(first, again)
    assert first[0] == other[0] == 7
    assert (first[1:] != other[1:]).all()
