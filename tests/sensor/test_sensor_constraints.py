"""Each constraint by itself holds under the noise that is worst for it, anywhere in its box."""

import numpy as np
import pytest

import setmember as sm
from sensor_reference import noisy_problem
from setmember.estimation.sensor import equations as equations_module
from setmember.estimation.sensor.equations import filtered_equations
from setmember.estimation.sensor.output_error import _output_errors

THETA = np.array([[0.9, 0.3, -0.3, 0.1, 1.0], [-0.2, 0.5, 0.1, 0.2, 0.5]])
PROCESS, SENSOR, STEPS = np.array([1e-4, 2e-4]), np.array([0.05, 0.02]), 12


@pytest.fixture
def setting(monkeypatch):
    monkeypatch.setattr(equations_module, "_PROGRAM_ROWS", 10**6)
    problem = noisy_problem(THETA, 1e-4, 0.02, lags=2, steps=STEPS + 2, held=1)
    (equations,) = filtered_equations(problem.by_mode()[0], 2, sm.Box(PROCESS), SENSOR)
    box = equations.standard_box
    return equations, box._replace(radius=np.random.default_rng(0).uniform(0, 0.1, (2, 2, 2)))


def thetas_in(box, count=12):
    """Corners, and points inside."""
    rng = np.random.default_rng(1)
    for _ in range(count):
        shift = box.radius * rng.uniform(-3, 3, box.radius.shape).clip(-1, 1)
        A = box._replace(middle=box.middle + shift).centre.swapaxes(1, 2).reshape(2, 4)
        yield np.hstack([A, rng.normal(size=(2, 1))])


def unit_noises(equations, theta):
    """The equations' samples with the residuals that each single w or v at its bound causes."""
    data = equations.readings.data
    for noise in np.eye(2 * (2 * STEPS + 2)):
        w, v = (
            noise[: 2 * STEPS].reshape(-1, 2) * PROCESS,
            noise[2 * STEPS :].reshape(-1, 2) * SENSOR,
        )
        residuals = w + v[2:] - np.hstack([v[1:-1], v[:-2]]) @ theta[:, :4].T
        yield data._replace(Y=theta @ data.X + residuals.T)


def test_the_filtered_equations_hold_and_some_are_tight(setting):
    equations, box = setting
    process = equations.process_noise(sm.Box(PROCESS))
    constraints = equations.within(box, process, SENSOR)
    both_sides, largest = np.tile(np.arange(len(equations.y)), 2), 0.0
    for theta in thetas_in(box):
        # For each sum, the most that the noises can add, and its value without them.
        residuals = np.array([data.Y - theta @ data.X for data in unit_noises(equations, theta)])
        worst = [
            np.abs(np.tensordot(residuals[:, :, first : last + 1], equations.filters[index])).sum()
            for index, first, last in zip(
                equations.filter, equations.first, equations.last, strict=True
            )
        ]
        actual = (equations.y - equations.G @ theta.ravel())[both_sides]
        without_noise = constraints.y - constraints.G @ theta.ravel() - actual
        shares = (np.abs(without_noise) + np.array(worst)[both_sides]) / constraints.bound
        largest = max(largest, shares.max())
    assert 0.999 < largest <= 1


def test_the_output_errors_hold(setting):
    equations, box = setting
    constraints = _output_errors(equations, box, sm.Box(PROCESS), SENSOR)
    # The residuals of the first two samples enter through the free responses.
    responses, largest = constraints.G[:, THETA.size :], 0.0
    central = np.eye(2 * STEPS)
    for lag in (1, 2):
        central -= np.kron(np.eye(STEPS, k=-lag), box.centre[:, :, lag - 1])
    X = equations.readings.data
    assert np.allclose(central @ responses, np.eye(2 * STEPS, 4))
    for theta in thetas_in(box):
        filtered = np.linalg.solve(central, (X.Y - theta @ X.X).T.ravel())
        assert np.allclose(constraints.y - constraints.G[:, : THETA.size] @ theta.ravel(), filtered)
        effects = [(data.Y - theta @ data.X).T.ravel() for data in unit_noises(equations, theta)]
        later = np.delete(effects, 2 * STEPS + np.arange(4), axis=0)
        worst = np.abs(np.linalg.solve(central, later.T)).sum(axis=1)
        largest = max(largest, (worst / constraints.bound).max())
    assert 0.999 < largest <= 1


def test_a_polytope_reaches_as_far_as_its_vertices_in_many_directions():
    triangle = sm.Polytope([[-1, 0], [0, -1], [1, 2]], [1, 1, 1])
    vertices = np.array([[-1, -1], [3, -1], [-1, 1]]) - triangle.centre
    directions = np.random.default_rng(0).normal(size=(500, 2))
    assert np.allclose(triangle.reach(directions), (directions @ vertices.T).max(axis=1), 1e-9, 0)
