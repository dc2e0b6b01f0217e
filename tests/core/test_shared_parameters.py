"""The engine on Θ = base + Σ θₖEₖ, against programs that are written out in θ."""

import cvxpy as cp
import numpy as np
import pytest

import setmember as sm
from setmember.arrays import EPSILON
from setmember.engine.shared_parameters import SharingMode, prepare_shared
from setmember.engine.solving.backend_solver import BackendSolver
from setmember.estimation.backend_point import backend_point
from setmember.estimation.core_points import CORE_POINTS
from setmember.model.linear_map import LinearMap
from setmember.model.mode_data import ModeData
from setmember.sets.exact import exact_set

TRUTH = np.array([0.3, -0.2, 0.7])
BOX = sm.Box(lower=[-1, -0.2], upper=[2, 0.2])
POLYTOPE = sm.Polytope([[1, 1], [-1, 1], [0, -1]], [1, 1, 1])
ELLIPSOID = sm.Ellipsoid([[1, 0.3], [0.3, 0.5]])
NOISES = {
    "one box": [BOX],
    "box and polytope": [BOX, POLYTOPE],
    "box and ellipsoid": [BOX, ELLIPSOID],
}


@pytest.fixture(autouse=True)
def without_warnings():
    with np.errstate(all="ignore"):
        yield


def sharing_modes(noises, n=150, level=0.0):
    rng, modes = np.random.default_rng(3), []
    for index, noise in enumerate(noises):
        mapping = LinearMap(rng.normal(size=(2, 4)), rng.normal(size=(3, 2, 4)))
        X = rng.normal(size=(4, n)) + level
        Y = mapping.theta(TRUTH) @ X + noise.sample(n, rng).T
        data = ModeData(X, Y, None, EPSILON, index * n + np.arange(n))
        modes.append(SharingMode(data, noise, mapping))
    return modes


def written_out(modes, limits):
    theta, constraints, loss = cp.Variable(3), [], 0
    for data, noise, (base, matrices) in modes:
        effects = (matrices @ data.X).transpose(1, 2, 0)
        left = data.Y - base @ data.X
        residuals = cp.vstack([y - each @ theta for y, each in zip(left, effects, strict=True)])
        loss += cp.sum_squares(residuals)
        if isinstance(noise, sm.Ellipsoid):
            root = np.linalg.cholesky(np.linalg.inv(noise.S)).T
            constraints.append(cp.norm(root @ residuals, axis=0) <= 1)
        elif isinstance(noise, sm.Polytope):
            constraints.append(noise.H @ residuals <= noise.h[:, None])
        else:
            constraints += [residuals <= noise.upper[:, None], residuals >= noise.lower[:, None]]
    constraints += [theta[0] <= limits.upper[0, 0]] if limits else []

    def minimiser(cost):
        accuracy = {"tol_gap_abs": 1e-10, "tol_gap_rel": 1e-10, "tol_feas": 1e-10}
        cp.Problem(cp.Minimize(cost), constraints).solve(cp.CLARABEL, **accuracy)
        return theta.value.copy()

    bounds = [[minimiser(side * theta[k])[k] for k in range(3)] for side in (1, -1)]
    return minimiser(loss / 100), np.array(bounds)


def point(prepared, backend="daqp"):
    solver = BackendSolver(sm.available_backends()[backend], 1e-8, {})
    return backend_point(prepared, 0, solver).theta


@pytest.mark.parametrize("limits", [None, sm.Prior(upper=[[0.3001, np.inf, np.inf]])])
@pytest.mark.parametrize("noises", NOISES.values(), ids=NOISES)
def test_the_point_and_the_bounds_are_those_of_the_program(noises, limits):
    modes = sharing_modes(noises)
    prepared = prepare_shared(modes, limits)
    minimiser, bounds = written_out(modes, limits)
    members = exact_set(prepared)
    assert np.allclose(point(prepared), minimiser, rtol=0, atol=1e-6)
    assert np.allclose(np.concatenate(members.bounds()), bounds, rtol=0, atol=1e-7)
    assert members.contains(TRUTH[None])
    assert not members.contains(bounds[1][None] + 1e-4)
    others = [point(prepared, "highs"), *(find(prepared, 0) for find in CORE_POINTS.values())]
    assert all(map(members.contains, [*others, *members.sample(5, np.random.default_rng(0))]))


def test_halfspaces_and_vertices_are_in_the_parameters():
    members = exact_set(prepare_shared(sharing_modes([BOX, POLYTOPE])))
    (G, g), corners = members.halfspaces(), members.vertices()[:, 0]
    assert np.allclose((corners @ G.T).max(axis=0), g, rtol=0, atol=1e-7)
    extremes = [corners.min(axis=0), corners.max(axis=0)]
    assert np.allclose(np.concatenate(members.bounds()), extremes, rtol=0, atol=1e-8)


@pytest.mark.parametrize("error", [3.0, 1e8])
def test_modes_that_disagree_conflict(error):
    modes = sharing_modes([BOX, ELLIPSOID])
    modes[1].data.Y[0, 7] += error
    with pytest.raises(sm.InconsistentData) as caught:
        point(prepare_shared(modes))
    assert 157 in caught.value.samples
    assert len(caught.value.samples) <= 4
    grown = [m._replace(noise=m.noise.scaled(caught.value.scale * 1.001)) for m in modes]
    assert point(prepare_shared(grown)).shape == (1, 3)


@pytest.mark.parametrize("level", [1e5, 1e14, 1e17])
def test_rounding_hidden_by_the_base_does_not_lose_the_truth(level):
    rng = np.random.default_rng(0)
    X = np.vstack([level * (1 + rng.random(300)), rng.normal(size=(3, 300))])
    mapping = LinearMap(np.array([[0.9, 0, 0, 0]]), np.eye(4)[1:, None])
    data = ModeData(X, mapping.theta(TRUTH) @ X + rng.uniform(-0.1, 0.1, 300), None, EPSILON)
    prepared = prepare_shared([SharingMode(data, sm.Box([0.1]), mapping)])
    lower, upper = exact_set(prepared).bounds()
    assert ((lower <= TRUTH) & (upper >= TRUTH)).all()
    assert exact_set(prepared).contains(point(prepared))


def test_parameters_that_act_alike_are_bounded_only_in_their_sum():
    (mode,) = sharing_modes([BOX])
    twice = mode.mapping._replace(matrices=mode.mapping.matrices[[0, 1, 2, 2]])
    prepared = prepare_shared([mode._replace(mapping=twice)])
    members, alone = exact_set(prepared), exact_set(prepare_shared([mode]))
    assert np.isinf(members.bounds()[1]).tolist() == [[False, False, True, True]]
    assert members.support(np.array([[[0.0, 0, 1, 1]]])) == pytest.approx(alone.bounds()[1][0, 2])
    assert members.contains(point(prepared))
