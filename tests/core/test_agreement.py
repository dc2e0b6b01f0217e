"""Backends against (4) and (5) as they are printed."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import setmember as sm
from reference import backends, fitted, literal_estimate, literal_scale, random_pairs, refusal
from setmember.model.paper import MODES

# Half of 1e-6, so that any two backends are within 1e-6 of each other.
CLOSE = {"atol": 5e-7, "rtol": 0}
QP_BACKENDS = [name for name, each in sm.available_backends().items() if each.solve_qp]
FLAT_KINDS = ["box", "asymmetric", "polytope"]


@pytest.mark.parametrize("shape", [(12, 1, 1), (60, 2, 3), (500, 3, 2)], ids=str)
def test_least_squares_is_the_literal_minimiser(exact_backend, kind, shape):
    X, Y, noise, _ = random_pairs(kind, *shape, seed=1)
    theta = fitted(sm.Problem.from_pairs(X, Y, noise), exact_backend)[0].theta
    assert_allclose(theta, literal_estimate(X, Y, noise), **CLOSE)
    if len(X) > 50:
        assert np.abs(theta - np.linalg.lstsq(X, Y)[0].T).max() > 1e-3, "W should bind"


def test_each_mode_of_the_papers_switched_system_is_the_literal_minimiser(exact_backend):
    modes = np.random.default_rng(0).choice(4, 240, p=[0.55, 0.15, 0.15, 0.15])
    states = sm.simulate([0.6 * A for A in MODES], sm.Box(1), 240, modes=modes)
    fit = fitted(sm.Problem.from_trajectory(states, sm.Box(1), modes=modes), exact_backend)
    for label in range(4):
        steps = np.flatnonzero(modes == label)
        expected = literal_estimate(states[steps], states[steps + 1], sm.Box(1))
        assert_allclose(fit[label].theta, expected, **CLOSE)
        assert fit[label].samples == len(steps)


def test_each_mode_has_its_own_noise(exact_backend):
    parts = {name: random_pairs(name, seed=seed) for seed, name in enumerate(FLAT_KINDS)}
    X, Y = (np.vstack([part[k] for part in parts.values()]) for k in (0, 1))
    noise = {name: part[2] for name, part in parts.items()}
    problem = sm.Problem.from_pairs(X, Y, noise, modes=np.repeat(FLAT_KINDS, 40))
    for name, mode in fitted(problem, exact_backend).items():
        assert_allclose(mode.theta, literal_estimate(*parts[name][:3]), **CLOSE)
        assert (mode.noise, mode.noise_source) == (noise[name], "given")


def test_the_loss_is_not_centred_on_the_noise_set(exact_backend):
    problem = sm.Problem.from_pairs([1, 1], [1, 2], sm.Box(lower=-1, upper=5))
    assert_allclose(fitted(problem, exact_backend)[0].theta, [[1.5]], **CLOSE)


@pytest.mark.parametrize("backend", backends("feasibility"))
@pytest.mark.parametrize("kind", FLAT_KINDS)
def test_a_feasibility_backend_needs_the_smallest_scale(backend, kind):
    X, Y, noise, _ = random_pairs(kind, 300)
    theta = fitted(sm.Problem.from_pairs(X, Y, noise), backend)[0].theta
    assert noise.gauge(Y - X @ theta.T).max() == pytest.approx(literal_scale(X, Y, noise), abs=1e-7)


@pytest.mark.parametrize("kind", FLAT_KINDS)
@pytest.mark.parametrize("factor", [1e-6, 0.5, 1, 1e3])
def test_noise_scale_is_the_literal_program(kind, factor):
    X, Y, noise, _ = random_pairs(kind, 300)
    scale = sm.noise_scale(sm.Problem.from_pairs(X, Y, noise.scaled(factor)))
    assert scale * factor == pytest.approx(literal_scale(X, Y, noise), rel=1e-6)


def test_noise_scale_of_a_disc_is_the_smallest_enclosing_circle():
    points = [[3, 0], [-3, 0], [0, 1], [1, -2]]
    problem = sm.Problem.from_pairs(np.ones(4), points, sm.Ellipsoid(4 * np.eye(2)))
    assert sm.noise_scale(problem) == pytest.approx(1.5, rel=1e-7)


def test_ols_is_plain_least_squares_and_shows_its_violation():
    X, Y, noise, _ = random_pairs("box", 300)
    mode = sm.estimate(sm.Problem.from_pairs(X, Y, noise), backend="ols")[0]
    assert_allclose(mode.theta, np.linalg.solve(X.T @ X, X.T @ Y).T, atol=1e-12)
    assert mode.violation == pytest.approx((noise.gauge(Y - X @ mode.theta.T).max() - 1) / 2)
    assert mode.violation > 1e-3


def test_textbook_solves_the_same_problem(kind):
    X, Y, noise, _ = random_pairs(kind)
    fit = fitted(sm.Problem.from_pairs(X, Y, noise), "textbook", tolerance=1e-4)
    assert_allclose(fit[0].theta, literal_estimate(X, Y, noise), atol=1e-3)


@pytest.mark.parametrize("solver", ["OSQP", "scs", "DAQP", "HIGHS", "PIQP"])
def test_cvxpy_takes_a_choice_of_solvers(solver):
    X, Y, noise, _ = random_pairs("polytope")
    fit = fitted(sm.Problem.from_pairs(X, Y, noise), "cvxpy", options={"solver": solver})
    assert_allclose(fit[0].theta, literal_estimate(X, Y, noise), **CLOSE)


@pytest.mark.parametrize("backend", QP_BACKENDS)
class TestWithoutPresolve:
    @pytest.mark.parametrize("kind", FLAT_KINDS)
    @pytest.mark.parametrize("signed", [False, True])
    def test_the_answer_is_the_same(self, backend, kind, signed):
        X, Y, noise, truth = random_pairs(kind)
        prior = sm.Prior(lower=truth - 0.01) if signed else None
        problem = sm.Problem.from_pairs(X, Y, noise, prior=prior)
        theta = fitted(problem, backend, presolve=False)[0].theta
        if sm.available_backends()[backend].objective == "least-squares":
            assert_allclose(theta, literal_estimate(X, Y, noise, prior), **CLOSE)

    def test_the_verdict_is_the_same(self, backend):
        problem = sm.Problem.from_pairs([1, 1, 1], [0, 1, 3], sm.Box(1))
        conflict = refusal(problem, backend, presolve=False)
        assert (conflict.samples, conflict.scale) == ([0, 2], pytest.approx(1.5))

    def test_an_ellipsoid_is_declined(self, backend):
        problem = sm.Problem.from_pairs(*random_pairs("ellipsoid")[:3])
        with pytest.raises(sm.Unsupported, match="presolve=True"):
            sm.estimate(problem, backend=backend, presolve=False)


@pytest.mark.parametrize("kind", ["box", "polytope"])
def test_presolve_screens_and_scales_and_can_be_turned_off(kind):
    X, Y, noise, _ = random_pairs(kind, 4000)
    problem, seen = sm.Problem.from_pairs(1e3 * X, Y, noise), []

    def spy(qp):
        seen.append((len(qp.G), qp.P.copy()))
        return sm.available_backends()["daqp"].solve_qp(qp)

    sm.estimate(problem, backend=sm.Backend.from_qp("spy", spy))
    assert all(rows < 1000 and np.abs(P).max() < 10 for rows, P in seen)
    seen.clear()
    sm.estimate(problem, backend=sm.Backend.from_qp("spy", spy), presolve=False)
    ((rows, P),) = seen
    assert rows == 4000 * (2 if kind == "box" else len(noise.h))
    assert_allclose(P, np.kron(np.eye(2), 1e6 * X.T @ X))
