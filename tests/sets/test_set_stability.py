"""A verdict on stability must hold for every member."""

import numpy as np
import pytest

import setmember as sm
from reference import NOISE_KINDS, jordan, random_noise
from set_reference import feasible_set, inequalities, literal_vertices
from setmember.model.paper import MODES


def radii(matrices):
    return np.abs(np.linalg.eigvals(matrices)).max(axis=-1)


def box_of_matrices(centre, reach):
    """The set of matrices within `reach` of `centre` in every entry."""
    centre = np.atleast_2d(centre)
    return feasible_set(np.eye(len(centre)), centre.T, sm.Box(reach))


def rotation(radius, angle):
    return radius * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("centre", "reach", "verdict"),
    [
        (0.5, 0.499999, "stable"),
        (0.5, 0.5, "undecided"),
        (0, 3, "undecided"),
        (1, 1e-9, "undecided"),
        (1.5, 0.500001, "undecided"),
        (1.5, 0.499999, "unstable"),
        (1e9, 1e8, "unstable"),
    ],
)
def test_an_interval(sign, centre, reach, verdict):
    assert box_of_matrices(sign * centre, reach).stability() == verdict


@pytest.mark.parametrize("angle", [0.01, 0.2, 1.2345, 3.0])
@pytest.mark.parametrize(("side", "verdict"), [(-1, "stable"), (1, "unstable")])
def test_a_resonance_too_sharp_for_any_grid(angle, side, verdict):
    centre = rotation(1 + side * 1e-7, angle)
    assert box_of_matrices(centre, 1e-8).stability() == verdict
    assert box_of_matrices(centre, 1.1e-7).stability() == "undecided"


@pytest.mark.parametrize("size", [2, 4, 6])
def test_a_jordan_block_is_tipped_by_its_corner(size):
    tipping = 0.1**size
    assert box_of_matrices(jordan(0.9, size), 1.01 * tipping).stability() == "undecided"
    assert box_of_matrices(jordan(0.9, size), 0.3 * tipping).stability() == "stable"


def test_one_certain_unstable_eigenvalue_is_enough():
    assert box_of_matrices(np.diag([1.0, -1.5, 0.99]), 0.02).stability() == "unstable"


@pytest.mark.parametrize("kind", NOISE_KINDS[:3])
def test_never_wrong_near_the_unit_circle(kind):
    verdicts = []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        noise, A = random_noise(kind, 2, rng), rng.normal(size=(2, 2))
        A *= (0.6 + 0.8 * seed / 24) / radii(A)
        X = rng.normal(size=(30, 2)) @ (2 * rng.normal(size=(2, 2)))
        Y = X @ A.T + noise.sample(30, rng)
        corners = literal_vertices(*inequalities(X, Y, noise))
        inside = rng.dirichlet(np.full(len(corners), 2 / len(corners)), 500) @ corners
        found = radii(np.vstack([corners, inside]).reshape(-1, 2, 2))
        verdicts.append(feasible_set(X, Y, noise).stability())
        assert verdicts[-1] != "stable" or found.max() < 1
        assert verdicts[-1] != "unstable" or found.min() > 1
    assert set(verdicts) == {"stable", "unstable", "undecided"}


def second_order_run(radius, steps, seed):
    """y⁺ = a y + b y⁻ + 3 u + 2 + w, whose poles have this radius."""
    rng = np.random.default_rng(seed)
    a, b = 2 * radius * np.cos(rng.uniform(0.3, 2.8)), -(radius**2)
    y, u = np.zeros(steps), rng.normal(size=steps)
    for t in range(1, steps - 1):
        y[t + 1] = a * y[t] + b * y[t - 1] + 3 * u[t] + 2 + rng.uniform(-1, 1)
    return sm.Problem.from_trajectory(y, sm.Box(1), inputs=u, lags=2, input_lags=1, offset=True)


def test_with_lags_and_inputs_it_concerns_the_companion_matrix():
    verdicts = []
    for seed, radius in enumerate(np.linspace(0.85, 1.15, 31)):
        problem = second_order_run(radius, 40, seed)
        corners = literal_vertices(*inequalities(problem.X, problem.Y, sm.Box(1)))
        found = radii(np.array([[corner[:2], [1, 0]] for corner in corners]))
        verdicts.append(sm.estimate(problem)[0].set.stability())
        assert verdicts[-1] != "stable" or found.max() < 1
        assert verdicts[-1] != "unstable" or found.min() > 1
    assert (verdicts[0], verdicts[15], verdicts[-1]) == ("stable", "undecided", "unstable")


@pytest.mark.parametrize("kind", NOISE_KINDS)
@pytest.mark.parametrize(
    ("radius", "steps", "verdict"),
    [(0.7, 400, "stable"), (1.0, 100, "undecided"), (1.1, 60, "unstable")],
)
def test_every_noise_set(kind, radius, steps, verdict):
    noise = random_noise(kind, 2, np.random.default_rng(0))
    states = sm.simulate(rotation(radius, 1), noise, steps)
    assert sm.estimate(sm.Problem.from_trajectory(states, noise))[0].set.stability() == verdict


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("mode", range(4))
@pytest.mark.parametrize("units", [np.ones(4), np.array([1e-6, 1, 1e3, 1e9])], ids=["1", "mixed"])
def test_the_papers_modes_are_decided(mode, seed, units):
    states = sm.simulate(MODES[mode], sm.Box(1), 300 if mode else 5000, seed=seed)
    members = sm.estimate(sm.Problem.from_trajectory(states * units, sm.Box(units)))[0].set
    assert members.stability() == ("unstable" if mode else "stable")


def test_an_unexcited_state_is_undecided_until_a_prior_limits_it():
    X, Y = [[10, 0], [-10, 0]], [[5, 0], [-5, 0]]
    assert feasible_set(X, Y, sm.Box(1)).stability() == "undecided"
    prior = sm.Prior(np.tile([-np.inf, -0.2], (2, 1)), np.tile([np.inf, 0.2], (2, 1)))
    assert feasible_set(X, Y, sm.Box(1), prior).stability() == "stable"


def test_an_unexcited_input_does_not_matter():
    states = sm.simulate([[0.5]], sm.Box(1), 200)
    problem = sm.Problem.from_trajectory(states, sm.Box(1), inputs=np.ones(200), offset=True)
    assert sm.estimate(problem)[0].set.stability() == "stable"


def test_a_matrix_that_is_not_square_has_no_stability():
    members = feasible_set([[1], [2]], [[0.5, 0.1], [1, 0.2]], sm.Box(0.1))
    with pytest.raises(sm.InputError, match="state matrix"):
        members.stability()
