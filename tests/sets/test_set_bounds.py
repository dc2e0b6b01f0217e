"""bounds, support, predict, contains, diameter and row, against programs over all the samples."""

import pickle
from fractions import Fraction

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import setmember as sm
from reference import NOISE_KINDS, UNSTABLE, explode, in_units, random_pairs, violation
from set_reference import (
    FLAT_KINDS,
    assert_same_limits,
    assert_within,
    feasible_set,
    inequalities,
    literal_bounds,
    literal_support,
    literal_vertices,
    mixed_prior,
)
from setmember.geometry.interior_point import InteriorPoint
from setmember.geometry.simplex import Simplex

every_kind = pytest.mark.parametrize("kind", NOISE_KINDS)
with_and_without_prior = pytest.mark.parametrize("limited", [False, True], ids=["free", "prior"])


@every_kind
@with_and_without_prior
@pytest.mark.parametrize("samples", [3, 40, 400])
def test_bounds_match_independent_programs(kind, limited, samples):
    X, Y, noise, theta = random_pairs(kind, samples, seed=samples)
    prior = mixed_prior(theta) if limited else None
    found = feasible_set(X, Y, noise, prior).bounds()
    assert_same_limits(found, literal_bounds(X, Y, noise, prior))
    assert_within(theta, found)


@every_kind
@with_and_without_prior
def test_support_and_predict_match_independent_programs(kind, limited):
    X, Y, noise, theta = random_pairs(kind, 150, seed=1)
    prior, rng = mixed_prior(theta) if limited else None, np.random.default_rng(0)
    members, C = feasible_set(X, Y, noise, prior), rng.normal(size=(4, 2, 3))
    expected = literal_support(C.reshape(4, -1), X, Y, noise, prior)
    np.testing.assert_allclose(members.support(C), expected, atol=1e-7, rtol=0)
    assert members.support(1e200 * C[0]) == pytest.approx(1e200 * expected[0], rel=1e-6)
    assert members.support(1e-200 * C[0]) * 1e200 == pytest.approx(expected[0], rel=1e-6)
    assert members.support(0 * C[0]) == 0
    x = rng.normal(size=3)
    reads = np.kron(np.eye(2), x)
    below, above = literal_support(np.vstack([-reads, reads]), X, Y, noise, prior).reshape(2, 2)
    assert_same_limits(members.predict(x), (noise.lower - below, noise.upper + above), 1e-7)


@pytest.mark.parametrize("kind", FLAT_KINDS)
def test_a_block_of_predictions_is_the_extremes_over_the_vertices(kind):
    X, Y, noise, _ = random_pairs(kind, 300, regressors=2)
    corners = literal_vertices(*inequalities(X, Y, noise)).reshape(-1, 2, 2)
    fresh = np.random.default_rng(1).normal(size=(500, 2))
    values = np.einsum("vjk,nk->vnj", corners, fresh)
    expected = noise.lower + values.min(axis=0), noise.upper + values.max(axis=0)
    assert_same_limits(feasible_set(X, Y, noise).predict(fresh), expected, 1e-8)


@pytest.mark.parametrize("regressors", [3, 4, 5])
@pytest.mark.parametrize("answer", ["true", "wrong rows", "wrong vertex"])
def test_predictions_on_a_set_of_many_faces_do_not_trust_the_simplex_method(
    regressors, answer, monkeypatch
):
    calls, maximise = [], Simplex.maximise

    def answered(simplex, objectives):
        found, numbers = maximise(simplex, objectives)
        calls.append((numbers >= 0).all())
        return {
            "true": found,
            "wrong rows": found._replace(active=found.active[::-1]),
            "wrong vertex": found.take(slice(None, None, -1)),
        }[answer], numbers

    monkeypatch.setattr(Simplex, "maximise", answered)
    rng = np.random.default_rng(regressors)
    X, fresh = rng.normal(size=(2, 250, regressors))
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    Y, loose = X.sum(axis=1, keepdims=True) + rng.uniform(-0.01, 0.01, (250, 1)), sm.Box([1.0])
    lower, upper = feasible_set(X, Y, loose).predict(fresh)
    values = fresh @ literal_vertices(*inequalities(X, Y, loose)).T
    assert any(calls)
    assert_same_limits((lower[:, 0], upper[:, 0]), (values.min(1) - 1, values.max(1) + 1), 1e-8)


@pytest.mark.parametrize("level", [0, 1e6, 1e12])
@pytest.mark.parametrize("seed", range(4))
def test_scalar_bounds_never_cut_the_exact_rational_interval(level, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=200) * 10.0 ** rng.uniform(-3, 0, 200)
    y = (level + 0.3) * x + rng.uniform(-0.99, 0.99, 200)
    ends = [
        sorted((Fraction(b) + w) / Fraction(a) for w in (-1, 1)) for a, b in zip(x, y, strict=True)
    ]
    least, largest = max(end[0] for end in ends), min(end[1] for end in ends)
    lower, upper = (Fraction(each.item()) for each in feasible_set(x, y, sm.Box(1)).bounds())
    room = 1e-8 * (largest - least) + 1e-13 * level
    assert 0 <= least - lower <= room
    assert 0 <= upper - largest <= room


@every_kind
def test_bounds_follow_the_units(kind):
    X, Y, noise, _ = random_pairs(kind, 60)
    x_units, y_units = np.array([1e-9, 1, 1e12]), np.array([1e8, 1e-7])
    found = feasible_set(X * x_units, Y * y_units, in_units(noise, y_units)).bounds()
    back = [limit * x_units / y_units[:, None] for limit in found]
    assert_same_limits(back, literal_bounds(X, Y, noise))


@every_kind
@pytest.mark.parametrize("shape", ["zero column", "equal columns", "few samples"])
def test_unbounded_directions_are_infinite_and_the_others_exact(kind, shape):
    X, Y, noise, theta = random_pairs(kind, 2 if shape == "few samples" else 30)
    w = Y - X @ theta.T
    if shape != "few samples":
        X[:, 2] = 0 if shape == "zero column" else -2 * X[:, 1]
    Y = X @ theta.T + w
    members = feasible_set(X, Y, noise)
    expected = np.multiply.outer([-np.inf, np.inf], np.ones((2, 3)))
    if shape != "few samples":
        pinned = 2 if shape == "zero column" else 1
        expected[..., :pinned] = np.array(literal_bounds(X[:, :2], Y, noise))[..., :pinned]
    assert_same_limits(members.bounds(), expected)
    assert members.diameter() == (np.inf, np.inf)
    assert np.isinf(members.predict([0, 0, 1])).all()
    lower, upper = members.predict(X)
    assert_within(Y, (lower, upper))
    assert (upper - lower <= 2.000001 * (noise.upper - noise.lower)).all()
    assert members.contains(theta + 1e3 * np.linalg.svd(X)[2][-1])


@pytest.mark.parametrize("kind", FLAT_KINDS)
@pytest.mark.parametrize("upper", [np.inf, 9.0])
def test_a_prior_closes_a_free_direction_on_its_own_side(kind, upper):
    X, Y, noise, theta = random_pairs(kind, 30)
    X = np.column_stack([X, X[:, 2]])
    prior = sm.Prior(
        np.tile([-np.inf, -np.inf, -np.inf, -1], (2, 1)),
        np.tile([np.inf, np.inf, np.inf, upper], (2, 1)),
    )
    found = feasible_set(X, Y, noise, prior).bounds()
    assert_same_limits(found, literal_bounds(X, Y, noise, prior))
    assert_within(np.column_stack([theta, [0, 0]]), found)


@pytest.mark.parametrize("short", [1e-1, 1e-5, 1e-9])
@pytest.mark.parametrize("long", [1e4, 1e8, 1e12])
def test_a_prior_on_a_free_direction_with_rows_far_apart_in_size(short, long):
    X = np.array([[-7, -7, 0], [4, -2, -3]]) * [[short], [long]]
    prior = sm.Prior([[0, -5, 1]], [[np.inf, -3, 3]])
    members = feasible_set(X, X @ [1, -4, 2], sm.Box(1), prior)
    for theta in ([[1, -4, 2]], [[1.5, -4, 8 / 3]], [[0.5, -4, 4 / 3]]):
        assert members.contains(theta)
        assert_within(theta, members.bounds())


@pytest.mark.parametrize("limit", [1e8, 1e12, 1e18, 1e30])
@pytest.mark.parametrize("A", [[[2.0]], [[1.5, -0.5], [-0.5, 0.5]], [[-2, 1], [1.5, 0]]], ids=str)
def test_an_exploding_closed_loop_with_a_prior(A, limit):
    """Under u = x₁/2 the data cannot tell A's first column from B; the prior on B can."""
    states, theta = explode(A, limit)[0], np.column_stack([A, np.ones(len(A))])
    theta[:, 0] -= 0.5
    room = np.full(theta.shape, np.inf)
    room[:, 1:] = 0.25
    prior = sm.Prior(theta - room, theta + room)
    problem = sm.Problem.from_trajectory(states, sm.Box(1), inputs=states[:, 0] / 2, prior=prior)
    bounds = sm.estimate(problem)[0].set.bounds()
    assert_within(theta, bounds)
    assert np.isfinite(bounds).all()


@pytest.mark.parametrize("name", UNSTABLE)
def test_exploding_runs_keep_the_truth_and_the_next_state(name):
    states, modes = explode(UNSTABLE[name], limit=1e40)
    fit = sm.estimate(sm.Problem.from_trajectory(states[:-1], sm.Box(1), modes=modes[:-1]))
    for label, mode in fit.items():
        assert mode.set.contains(UNSTABLE[name][label])
        assert_within(UNSTABLE[name][label], mode.set.bounds())
    assert_within(states[-1], fit[modes[-1]].set.predict(states[-2]))


@every_kind
def test_contains_changes_its_answer_at_the_boundary(kind):
    X, Y, noise, theta = random_pairs(kind, 200)
    members, rng = feasible_set(X, Y, noise), np.random.default_rng(0)
    for direction in rng.normal(size=(2, 2, 3)):
        inside, outside = 0.0, 10.0
        for _ in range(30):
            step = (inside + outside) / 2
            fits = noise.gauge(Y - X @ (theta + step * direction).T).max() <= 1
            inside, outside = (step, outside) if fits else (inside, step)
        assert members.contains(theta + inside * direction) is True
        beyond = theta + (outside + 1e-5) * direction
        assert violation(X, Y, noise, beyond, np.abs(theta)) > 1e-8
        assert members.contains(beyond) is False
    assert not members.contains(np.full((2, 3), 1e308))


def test_tolerance_widens_contains_and_not_the_bounds():
    problem = sm.Problem.from_pairs([1, 1], [0, 1], sm.Box(1), prior=sm.Prior([[0.5]], [[9]]))
    members = sm.estimate(problem, tolerance=1e-3)[0].set
    answers = [members.contains([[value]]) for value in (0.2, 0.5, 1.001, 1.003)]
    assert answers == [False, True, True, False]
    np.testing.assert_allclose(np.ravel(members.bounds()), [0.5, 1], atol=1e-9)


@pytest.mark.parametrize("kind", FLAT_KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_diameter_brackets_the_longest_chord(kind, seed):
    X, Y, noise, _ = random_pairs(kind, 30, regressors=2, seed=seed)
    longest = pdist(literal_vertices(*inequalities(X, Y, noise))).max()
    at_least, at_most = feasible_set(X, Y, noise).diameter()
    assert 0.9 * longest <= at_least <= longest <= at_most <= 2 * longest


def test_diameter_of_an_ellipse():
    at_least, at_most = feasible_set([[2]], [[5, 1]], sm.Ellipsoid([[5, 4], [4, 5]])).diameter()
    assert 2.999 < at_least <= 3 <= at_most < 1.01 * 10**0.5


def test_diameter_falls_like_one_over_n():
    def typical(samples):
        sets = (feasible_set(*random_pairs("box", samples, seed=seed)[:3]) for seed in range(8))
        return np.mean([np.log(each.diameter()[1]) for each in sets])

    assert (typical(10_000) - typical(100)) / np.log(100) == pytest.approx(-1, abs=0.1)


@with_and_without_prior
def test_a_row_is_the_set_of_its_output_alone(limited):
    X, Y, noise, theta = random_pairs("asymmetric", 200)
    prior = mixed_prior(theta) if limited else None
    members, expected = feasible_set(X, Y, noise, prior), literal_bounds(X, Y, noise, prior)
    for i in range(2):
        assert_same_limits(members.row(i).bounds(), [limit[[i]] for limit in expected])
        assert members.row(i).contains(theta[[i]])
        assert not members.row(i).contains(theta[[1 - i]])


@every_kind
def test_answers_survive_pickling_and_changes_to_earlier_answers(kind):
    X, Y, noise, _ = random_pairs(kind, 150)
    fit = sm.estimate(sm.Problem.from_pairs(X, Y, noise))
    before = pickle.dumps(fit)
    expected = np.array(fit[0].set.bounds())
    fit[0].set.bounds()[0][:] = X[:] = Y[:] = 0
    for members in (
        fit[0].set,
        pickle.loads(before)[0].set,
        pickle.loads(pickle.dumps(fit[0].set)),
    ):
        assert_same_limits(members.bounds(), expected)


def test_empty_blocks_give_empty_answers():
    members = feasible_set(*random_pairs()[:3])
    assert np.shape(members.predict(np.empty((0, 3)))) == (2, 0, 2)
    assert members.support(np.empty((0, 2, 3))).shape == (0,)


@pytest.mark.parametrize(
    ("query", "argument", "named"),
    [
        ("contains", np.zeros((3, 2)), "theta"),
        ("contains", "abc", "theta"),
        ("support", np.zeros((3, 2)), "C"),
        ("support", np.full((2, 3), np.nan), "C"),
        ("predict", [1, 2], "3 entries"),
        ("predict", [1, 2, np.inf], "x"),
        ("predict", np.zeros((1, 1, 3)), "3 entries"),
        ("sample", 0, "count"),
        ("sample", 2.5, "count"),
        ("row", 2, "no row 2"),
        ("row", -1, "row"),
    ],
)
def test_bad_arguments_are_named(query, argument, named):
    with pytest.raises(sm.InputError, match=named):
        getattr(feasible_set(*random_pairs()[:3]), query)(argument)


@pytest.mark.parametrize("kind", ["polytope", "ellipsoid"])
def test_coupled_rows_have_no_sets_of_their_own(kind):
    with pytest.raises(sm.InputError, match=r"use support\(\)"):
        feasible_set(*random_pairs(kind)[:3]).row(0)


def test_periodic_regressors_with_their_countless_vertices():
    t = 0.37 * np.arange(600)
    X = np.column_stack([np.sin(t), np.cos(t), np.sin(2 * t), np.cos(2 * t), np.ones(600)])
    Y = X.sum(axis=1, keepdims=True)
    assert_same_limits(feasible_set(X, Y, sm.Box(1)).predict(X), (Y - 2, Y + 2), 1e-8)


def test_thousands_of_predictions_are_those_of_a_few_at_a_time():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 7))
    Y = X.sum(axis=1, keepdims=True) + rng.uniform(-1, 1, (1500, 1))
    lower, upper = feasible_set(X, Y, sm.Box(2)).predict(X)
    few = feasible_set(X, Y, sm.Box(2)).predict(X[::100])
    assert_same_limits((lower[::100], upper[::100]), few, 1e-9)


def test_curved_bounds_do_not_trust_the_interior_point_method(monkeypatch):
    data, maximise = random_pairs("ellipsoid")[:3], InteriorPoint.maximise
    expected = feasible_set(*data).bounds()
    monkeypatch.setattr(InteriorPoint, "maximise", lambda own, aims: maximise(own, aims[::-1]))
    assert_same_limits(feasible_set(*data).bounds(), expected, 1e-8)


def test_every_sample_of_a_noise_free_sinusoid_gives_two_faces():
    angles = np.linspace(0, np.pi, 300, endpoint=False)
    X = np.column_stack([np.cos(angles), np.sin(angles)])
    inner = np.vstack([X, X / 2])
    G, g = feasible_set(inner, inner.sum(axis=1, keepdims=True), sm.Box(0.1)).halfspaces()
    assert len(G) == 600
    np.testing.assert_allclose((g - G.sum(axis=1)) / np.linalg.norm(G, axis=1), 0.1)
