"""halfspaces, vertices and sample, against qhull, and the small inputs that fool such tools."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import setmember as sm
from reference import NOISE_KINDS, random_pairs
from set_reference import (
    FLAT_KINDS,
    assert_within,
    feasible_set,
    inequalities,
    literal_vertices,
    maximum,
    mixed_prior,
    moments,
)


def small_problem(kind, samples, limited=False):
    X, Y, noise, theta = random_pairs(kind, samples, regressors=2, seed=samples)
    return X, Y, noise, sm.Prior(theta - 0.02, theta + np.inf) if limited else None


def assert_same_points(found, expected, within=1e-7):
    distances = cdist(found.reshape(len(found), -1), expected)
    assert len(found) == len(expected)
    assert max(distances.min(axis=0).max(), distances.min(axis=1).max()) < within


@pytest.mark.parametrize("kind", FLAT_KINDS)
@pytest.mark.parametrize(("samples", "limited"), [(2, False), (25, True), (300, False)])
def test_halfspaces_and_vertices_are_the_set_and_no_more(kind, samples, limited):
    data = small_problem(kind, samples, limited)
    members, expected = feasible_set(*data), literal_vertices(*inequalities(*data))
    assert_same_points(members.vertices(), expected)
    G, g = members.halfspaces()
    assert_same_points(literal_vertices(G, g), expected)
    for k in range(len(G)):
        assert maximum(G[k], G, g + np.eye(len(g))[k]) > g[k] + 1e-9, f"row {k} is redundant"


def test_known_entries_flatten_the_set():
    prior = sm.Prior([[-np.inf, 2]], [[np.inf, 2]])
    members = feasible_set([[1, 1], [1, 0]], [3, 0.5], sm.Box(1), prior)
    assert_same_points(members.vertices(), [[0, 2], [1.5, 2]])
    G, g = members.halfspaces()
    assert len(G) == 4
    reach = [maximum(each, G, g) for each in np.vstack([np.eye(2), -np.eye(2)])]
    np.testing.assert_allclose(reach, [1.5, 2, 0, -2], atol=1e-9)


def test_a_prior_that_knows_everything_leaves_one_point():
    X, Y, noise, theta = random_pairs()
    members = feasible_set(X, Y, noise, sm.Prior(theta, theta))
    for answer in (members.bounds(), members.vertices(), members.sample(2)):
        assert (np.array(answer) == theta).all()
    assert members.diameter() == pytest.approx((0, 0), abs=1e-9)


def test_repeated_samples_and_degenerate_vertices_come_once():
    signs = np.array([[1, a, b] for a in (1, -1) for b in (1, -1)] * 60)
    octahedron = feasible_set(signs, np.zeros(len(signs)), sm.Box(1))
    assert len(octahedron.halfspaces()[0]) == 8
    assert_same_points(octahedron.vertices(), np.vstack([np.eye(3), -np.eye(3)]))


UNITS = pytest.mark.parametrize(
    ("x_unit", "y_unit"), [(1, 1), (-1, 1), (1e-9, 1e9), (1e12, 1e-6), (1e-100, 1e-100)]
)


@UNITS
def test_one_short_sample(x_unit, y_unit):
    members = feasible_set([0.03 * x_unit], [0.03 * y_unit], sm.Box(0.15 * y_unit))
    for ends in (members.bounds(), members.vertices()):
        np.testing.assert_allclose(np.sort(np.ravel(ends) * x_unit / y_unit), [-4, 6], rtol=1e-9)


@UNITS
@pytest.mark.parametrize("level", [5000, -5000, 5e6])
@pytest.mark.parametrize("size", [1, 3])
def test_a_narrow_set_far_from_zero(x_unit, y_unit, level, size):
    X, Y = np.tile(np.eye(size), (2, 1)), np.repeat([level, level + 0.01], size)
    members = feasible_set(X * x_unit, Y * y_unit, sm.Box(0.01 * y_unit))
    ends = np.sort(np.array(members.bounds()) * x_unit / y_unit, axis=0)
    np.testing.assert_allclose(ends.ravel(), Y, rtol=1e-12)
    G, g = members.halfspaces()
    np.testing.assert_allclose(np.sort(g / G.sum(axis=1) * x_unit / y_unit), Y, rtol=1e-12)
    assert len(members.vertices()) == 2**size


@UNITS
@pytest.mark.parametrize("size", [2, 5])
def test_a_slab_is_unbounded(x_unit, y_unit, size):
    X = np.outer([1, 2], np.ones(size))
    members = feasible_set(X * x_unit, [y_unit, 2 * y_unit], sm.Box(0.1 * y_unit))
    lower, upper = members.bounds()
    assert (lower == -np.inf).all()
    assert (upper == np.inf).all()
    G, g = members.halfspaces()
    np.testing.assert_allclose(np.sort(g / G[:, 0] * x_unit / y_unit), [0.95, 1.05])
    for query in (members.vertices, lambda: members.sample(1)):
        with pytest.raises(sm.InputError, match="unbounded"):
            query()


@UNITS
def test_a_single_point_that_is_empty_in_binary(x_unit, y_unit):
    X, Y = np.array([1, 1, 3]) * x_unit, np.array([1.1, -0.9, 0.3]) * y_unit
    members = feasible_set(X, Y, sm.Box(y_unit))
    assert_within(0.1 * y_unit / x_unit, members.bounds())
    assert len(members.vertices()) == 1
    for answer in (members.bounds(), members.vertices(), members.sample(3)):
        np.testing.assert_allclose(np.array(answer) * x_unit / y_unit, 0.1, atol=1e-7)


def test_data_that_say_nothing_leave_no_halfspace():
    G, g = feasible_set(np.zeros((3, 2)), [0.1, 0, -0.5], sm.Box(1)).halfspaces()
    assert (G.shape, g.shape) == ((0, 2), (0,))


@pytest.mark.parametrize(
    ("kind", "outputs", "regressors", "query"),
    [
        ("ellipsoid", 2, 2, "halfspaces"),
        ("ellipsoid", 2, 2, "vertices"),
        ("polytope", 7, 7, "halfspaces"),
        ("polytope", 4, 4, "vertices"),
        ("box", 1, 20, "vertices"),
        ("box", 6, 4, "vertices"),
    ],
)
def test_missing_or_enormous_answers_are_refused_with_advice(kind, outputs, regressors, query):
    members = feasible_set(*random_pairs(kind, 100, outputs, regressors)[:3])
    with pytest.raises(sm.InputError, match=r"use (support|row)\("):
        getattr(members, query)()


@pytest.mark.parametrize("kind", FLAT_KINDS)
@pytest.mark.parametrize("limited", [False, True])
def test_samples_have_the_moments_of_the_uniform_law(kind, limited):
    data = small_problem(kind, 200, limited)
    mean, covariance = moments(literal_vertices(*inequalities(*data)))
    points = feasible_set(*data).sample(3000).reshape(3000, 4)
    white = np.linalg.solve(np.linalg.cholesky(covariance), (points - mean).T)
    np.testing.assert_allclose(white.mean(axis=1), 0, atol=0.1)
    np.testing.assert_allclose(np.cov(white), np.eye(4), atol=0.15)


def test_samples_fill_an_ellipse_evenly():
    noise = sm.Ellipsoid([[5, 4], [4, 5]])
    points = feasible_set([[2]], [[5, 1]], noise).sample(2000)[:, :, 0]
    areas = np.sort(noise.gauge([5, 1] - 2 * points) ** 2)
    np.testing.assert_allclose(areas, np.linspace(0, 1, 2000), atol=0.05)


@pytest.mark.parametrize("kind", NOISE_KINDS)
def test_samples_are_members_and_follow_the_seed(kind):
    X, Y, noise, theta = random_pairs(kind, 300)
    prior = mixed_prior(theta)
    members = feasible_set(X, Y, noise, prior)
    points = members.sample(50, seed=3)
    assert points.shape == (50, 2, 3)
    assert max(noise.gauge(Y - X @ point.T).max() for point in points) <= 1 + 1e-8
    assert_within(points, (prior.lower, prior.upper))
    assert not np.allclose(points, members.sample(50, seed=4))
    members.bounds()
    np.testing.assert_allclose(members.sample(50, seed=3), points, atol=1e-9)


@pytest.mark.parametrize("steps", [4, 30])
def test_vertices_of_single_precision_data_under_a_polytope_are_members(steps):
    triangle = sm.Polytope([[1, 0], [0, 1], [-1, -1]], [1, 1, 1])
    states = sm.simulate([[0.9, 0], [0.3, 0.5]], triangle, steps, seed=9).astype(np.float32)
    members = feasible_set(states[:-1], states[1:], triangle)
    corners = members.vertices()
    assert all(map(members.contains, corners))
    np.testing.assert_allclose(
        [corners.min(axis=0), corners.max(axis=0)], members.bounds(), atol=1e-6
    )
