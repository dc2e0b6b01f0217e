"""Each `point=` and `loss=` gives a member, the same each time, and the one that it names."""

import cvxpy as cp
import numpy as np
import pytest

import setmember as sm
from reference import (
    NOISE_KINDS,
    UNSTABLE,
    explode,
    fitted,
    in_units,
    literal_scale,
    random_pairs,
    refusal,
)
from set_reference import (
    FLAT_KINDS,
    cvxpy_constraints,
    inequalities,
    literal_vertices,
    mixed_prior,
    moments,
)

every_point = pytest.mark.parametrize("point", ["centroid", "analytic-center", "minimax"])


def chosen(point, X, Y, noise, prior=None):
    return fitted(sm.Problem.from_pairs(X, Y, noise, prior=prior), point=point)[0].theta


@every_point
@pytest.mark.parametrize("kind", NOISE_KINDS)
@pytest.mark.parametrize("limited", [False, True])
def test_a_point_is_a_repeatable_member(point, kind, limited):
    X, Y, noise, theta = random_pairs(kind, 200)
    data = X, Y, noise, mixed_prior(theta) if limited else None
    np.testing.assert_array_equal(chosen(point, *data), chosen(point, *data))


@pytest.mark.parametrize("kind", FLAT_KINDS)
@pytest.mark.parametrize("samples", [5, 500])
def test_the_centroid_is_the_centre_of_mass(kind, samples):
    X, Y, noise, _ = random_pairs(kind, samples, regressors=2)
    mean, covariance = moments(literal_vertices(*inequalities(X, Y, noise)))
    error = chosen("centroid", X, Y, noise).ravel() - mean
    assert error @ np.linalg.solve(covariance, error) < 0.2**2


def test_the_centroid_beats_least_squares_on_uniform_noise():
    errors = []
    for seed in range(8):
        X, Y, noise, theta = random_pairs("box", 1000, 4, 4, seed)
        errors.append([chosen(each, X, Y, noise) - theta for each in ("centroid", "least-squares")])
    centroid, least_squares = np.sqrt(np.square(errors).sum(axis=(0, 2, 3)))
    assert centroid < 0.7 * least_squares


@pytest.mark.parametrize("kind", FLAT_KINDS)
@pytest.mark.parametrize("limited", [False, True])
def test_the_analytic_centre_levels_the_barrier_of_all_constraints(kind, limited):
    X, Y, noise, theta = random_pairs(kind, 300)
    prior = sm.Prior(theta - 0.01, theta + np.inf) if limited else None
    G, g = inequalities(X, Y, noise, prior)
    scaled = G / (g - G @ chosen("analytic-center", X, Y, noise, prior).ravel())[:, None]
    newton_decrement = np.linalg.norm(scaled @ np.linalg.lstsq(scaled, np.ones(len(g)))[0])
    assert newton_decrement < 1e-4


def test_the_analytic_centre_for_an_ellipsoid():
    X, Y, noise, _ = random_pairs("ellipsoid", 100)
    residuals = Y - X @ chosen("analytic-center", X, Y, noise).T
    pulls = np.linalg.solve(noise.S, residuals.T) / (1 - noise.gauge(residuals) ** 2)
    assert (np.abs(pulls @ X) < 1e-5 * np.abs(pulls) @ np.abs(X)).all()


@pytest.mark.parametrize("limited", [False, True])
def test_minimax_needs_the_smallest_scale_of_a_polytope(limited):
    X, Y, noise, theta = random_pairs("polytope", 300)
    data = X, Y, noise, mixed_prior(theta) if limited else None
    needed = noise.gauge(Y - X @ chosen("minimax", *data).T).max()
    assert needed == pytest.approx(literal_scale(*data), abs=1e-7)


def test_minimax_shrinks_each_output_of_a_box_by_itself():
    X, Y, noise, _ = random_pairs("asymmetric", 300)
    residuals = Y - X @ chosen("minimax", X, Y, noise).T
    for j in range(2):
        own = sm.Box(lower=noise.lower[j], upper=noise.upper[j])
        assert own.gauge(residuals[:, [j]]).max() == pytest.approx(literal_scale(X, Y[:, j], own))


def test_minimax_needs_the_smallest_scale_of_an_ellipsoid():
    X, Y, noise, _ = random_pairs("ellipsoid", 100)
    whitened = (Y - X @ cp.Variable((3, 2))) @ np.linalg.inv(np.linalg.cholesky(noise.S)).T
    least = cp.Problem(cp.Minimize(cp.max(cp.norm(whitened, axis=1)))).solve(cp.CLARABEL)
    assert noise.gauge(Y - X @ chosen("minimax", X, Y, noise).T).max() == pytest.approx(least)


@pytest.mark.parametrize("point", ["analytic-center", "minimax"])
def test_a_point_follows_the_units(point):
    X, Y, noise, _ = random_pairs("polytope", 100)
    x_units, y_units = np.array([1e-9, 1, 1e12]), np.array([1e8, 1e-7])
    found = chosen(point, X * x_units, Y * y_units, in_units(noise, y_units))
    expected = chosen(point, X, Y, noise)
    np.testing.assert_allclose(found * x_units / y_units[:, None], expected, atol=1e-6)


@every_point
def test_points_on_the_inputs_that_fool_solvers(point):
    np.testing.assert_allclose(chosen(point, [1, 1, 3], [1.1, -0.9, 0.3], sm.Box(1)), 0.1, 1e-6)
    np.testing.assert_allclose(chosen(point, [[1, 1], [2, 2]], [1, 2], sm.Box(0.1)), 0.5, 1e-2)
    conflict = refusal(sm.Problem.from_pairs([1, 1, 1e6], [0, 3, 1.5e6], sm.Box(1)), point=point)
    assert conflict.scale == pytest.approx(1.5)


@every_point
@pytest.mark.parametrize("name", ["A3", "diagonal", "switching"])
def test_points_on_exploding_runs(point, name):
    states, modes = explode(UNSTABLE[name], limit=1e40)
    fitted(sm.Problem.from_trajectory(states, sm.Box(1), modes=modes), point=point)


@pytest.mark.parametrize("point", ["centroid", "analytic-center"])
def test_a_half_line_has_no_centre(point):
    with pytest.raises(sm.InputError, match="unbounded"):
        chosen(point, [[1, 0]], [1], sm.Box(1), sm.Prior([[-np.inf, 0]], [[np.inf, np.inf]]))


LOSSES = {
    "absolute": lambda residuals, theta: cp.sum(cp.abs(residuals)),
    "huber": lambda residuals, theta: cp.sum(cp.huber(residuals, 0.3)),
    "lasso": lambda residuals, theta: cp.sum_squares(residuals) + 50 * cp.sum(cp.abs(theta)),
    "spectral": lambda residuals, theta: cp.sigma_max(theta),
    "linear": lambda residuals, theta: theta[0, 2] - 2 * theta[1, 1],
}


@pytest.mark.parametrize("kind", NOISE_KINDS)
@pytest.mark.parametrize("name", LOSSES)
def test_a_loss_of_ones_own_is_minimised_over_the_whole_set(kind, name):
    X, Y, noise, truth = random_pairs(kind, 150)
    loss, prior = LOSSES[name], mixed_prior(truth) if name == "huber" else None
    found = fitted(sm.Problem.from_pairs(X, Y, noise, prior=prior), "cvxpy", loss=loss)[0].theta
    theta = cp.Variable(truth.shape)
    cost = loss(Y - X @ theta.T, theta)
    least = cp.Problem(cp.Minimize(cost), cvxpy_constraints(theta, X, Y, noise, prior)).solve(
        cp.CLARABEL
    )
    theta.value = found
    assert cost.value == pytest.approx(least, rel=1e-6, abs=1e-6)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("collinear", [False, True])
def test_the_norm_of_the_residuals_fits_like_least_squares(seed, collinear):
    X, Y, noise, _ = random_pairs("box", 200, seed=seed)
    X = np.column_stack([X, X[:, 0] / 10]) if collinear else X
    problem = sm.Problem.from_pairs(X, Y, noise)
    found = fitted(problem, "cvxpy", loss=lambda residuals, theta: cp.norm(residuals, "fro"))
    np.testing.assert_allclose(found[0].theta, fitted(problem, "daqp")[0].theta, atol=1e-4)


@pytest.mark.parametrize("far", [2, 300, 1e5])
def test_a_loss_may_lead_far_along_a_free_direction(far):
    problem = sm.Problem.from_pairs([[1, 0], [2, 0]], [1, 2], sm.Box(0.1))
    fit = fitted(problem, "cvxpy", loss=lambda residuals, theta: cp.abs(theta[0, 1] - far))
    assert fit[0].theta[0, 1] == pytest.approx(far)


def test_a_loss_chooses_along_directions_that_the_data_leave_free():
    problem = sm.Problem.from_pairs([[1, 2], [2, 4]], [2, 4], sm.Box(0.4))
    fit = fitted(problem, "cvxpy", loss=lambda residuals, theta: cp.sum(cp.abs(theta)))
    np.testing.assert_allclose(fit[0].theta, [[0, 0.9]], atol=1e-6)


@pytest.mark.parametrize("unit", [1e-6, 1e-3, 1e4, 1e8])
@pytest.mark.parametrize("atom", [cp.square, cp.abs], ids=["square", "abs"])
def test_a_loss_does_not_depend_on_the_units(unit, atom):
    X, Y, noise, _ = random_pairs("box", 200)
    problems = (sm.Problem.from_pairs(X * u, Y * u, in_units(noise, u)) for u in (1, unit))
    fits = [fitted(each, "cvxpy", loss=lambda r, theta: cp.sum(atom(r)))[0] for each in problems]
    np.testing.assert_allclose(fits[1].theta, fits[0].theta, atol=1e-5)


def test_a_loss_does_not_hide_a_conflict():
    problem = sm.Problem.from_pairs([1, 1], [0, 3], sm.Box(1))
    assert refusal(problem, "cvxpy", loss=LOSSES["absolute"]).samples == [0, 1]


@pytest.mark.parametrize(
    ("settings", "error", "named"),
    [
        ({"point": "middle"}, sm.InputError, "centroid"),
        ({"point": "centroid", "backend": "ols"}, sm.InputError, "no member"),
        ({"loss": LOSSES["huber"]}, sm.Unsupported, "cvxpy"),
        ({"loss": "huber", "backend": "cvxpy"}, sm.InputError, "function"),
        ({"loss": LOSSES["huber"], "backend": "cvxpy", "point": "minimax"}, sm.InputError, "point"),
        ({"loss": lambda r, t: -cp.norm(t), "backend": "cvxpy"}, sm.SetMemberError, "convex"),
    ],
)
def test_bad_choices_are_named(settings, error, named):
    with pytest.raises(error, match=named):
        sm.estimate(sm.Problem.from_pairs(*random_pairs()[:3]), **settings)
