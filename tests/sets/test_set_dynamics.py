"""Gains, poles and frequency responses enclose every member's, and by little."""

import numpy as np
import pytest

import control
import setmember as sm
from plants import Corners, contraction, experiment, radius, random_plant, response
from reference import NOISE_KINDS, random_noise
from set_reference import feasible_set, inequalities, literal_vertices
from setmember.sets.theta_set import ThetaSet

OMEGA = [0.0, 0.3, 1.7, np.pi]
STRUCTURES = [
    {"d": 1, "lags": 2, "input_lags": 2, "delay": 3},
    {"d": 2, "lags": 2, "input_lags": 1, "delay": [-1, 1], "m": 2},
    {"d": 3, "lags": 1, "input_lags": 1, "delay": 0},
]


def fitted(seed, noise, samples, d, lags=1, input_lags=1, delay=0, m=1, rho=0.85, **more):
    rng = np.random.default_rng(seed)
    truth = random_plant(rng, rho, d, m, lags, input_lags)
    problem = experiment(rng, truth, noise, samples, lags, input_lags, delay, **more)
    return truth, problem, sm.estimate(problem, check=False)[0]


def assert_encloses(mode, thetas):
    layout, members = mode.layout, mode.set
    least, most = members.spectral_radius()
    (lower, upper), (centre, reach) = members.dc_gain(), members.frequency_response(OMEGA)
    for theta in thetas:
        responses = np.array([response(theta, layout, omega) for omega in OMEGA])
        assert least <= radius(theta, layout) <= most
        assert ((lower <= responses[0].real) & (responses[0].real <= upper)).all()
        assert (np.abs(responses - centre) <= reach).all()
    return most - least, upper - lower, reach


@pytest.mark.parametrize("structure", STRUCTURES)
@pytest.mark.parametrize(("bound", "rho"), [(0.05, 0.85), (0.05, 1.2), (1.5, 0.6)])
def test_the_truth_and_the_corners_are_enclosed(structure, bound, rho):
    truth, problem, mode = fitted(0, sm.Box(bound), 100, rho=rho, run=10, **structure)
    rng, corners = np.random.default_rng(0), Corners(problem, bound * (1 - 1e-6))
    widths = assert_encloses(
        mode, [truth, *map(corners.farthest, rng.normal(size=(10, *truth.shape)))]
    )
    assert all(np.isfinite(width).any() for width in widths)


@pytest.mark.parametrize("kind", NOISE_KINDS)
def test_every_noise_set(kind):
    truth, _, mode = fitted(1, random_noise(kind, 2, np.random.default_rng(0)), 150, d=2, rho=0.5)
    assert all(np.isfinite(w).all() for w in assert_encloses(mode, [truth, *mode.set.sample(50)]))


@pytest.mark.parametrize("structure", STRUCTURES)
def test_a_small_set_is_enclosed_closely(structure):
    truth, problem, mode = fitted(2, sm.Box(0.02), 120, **structure)
    corners, layout = Corners(problem, 0.02), mode.layout
    poles, gains, reach = assert_encloses(mode, [truth])
    assert poles < 1.2 * np.ptp(corners.range(lambda at: radius(at, layout), truth))
    exact = corners.range(lambda at: response(at, layout, 0)[0, 0].real, truth)
    assert gains[0, 0] < 1.05 * np.ptp(exact)
    exact = corners.disc(lambda at: response(at, layout, OMEGA[1])[0, 0], truth)
    assert reach[1, 0, 0] < 1.4 * exact


@pytest.mark.parametrize("rho", [0.5, 0.9, 1.3])
@pytest.mark.parametrize("seed", range(4))
def test_the_gain_of_one_output_is_exact_however_wide(seed, rho):
    _, problem, mode = fitted(seed, sm.Box(1), 12, d=1, lags=2, rho=rho)
    corners = literal_vertices(*inequalities(problem.X, problem.Y, sm.Box(1)))
    leaks = 1 - corners[:, :2].sum(axis=1)
    gains = corners[:, 2] / leaks
    exact = (gains.min(), gains.max()) if leaks.min() * leaks.max() > 0 else (-np.inf, np.inf)
    assert np.ravel(mode.set.dc_gain()) == pytest.approx(exact, rel=1e-7)


def test_the_centre_is_the_response_of_python_control():
    _, _, mode = fitted(3, sm.Box(1e-6), 100, **STRUCTURES[1])
    system = mode.to_statespace(1.0)
    centre, reach = mode.set.frequency_response(OMEGA)
    assert reach.max() < 1e-4
    assert (np.abs(system(np.exp(1j * np.array(OMEGA))).transpose(2, 0, 1) - centre) <= reach).all()
    assert np.allclose(mode.set.dc_gain(), control.dcgain(system), atol=1e-4)


def test_a_pole_in_the_way_spoils_its_own_frequency_only():
    problem = experiment(np.random.default_rng(0), np.array([[1.0, 0.5]]), sm.Box(0.1), 200)
    members = sm.estimate(problem)[0].set
    assert np.ravel(members.dc_gain()).tolist() == [-np.inf, np.inf]
    assert np.isfinite(members.frequency_response(OMEGA)[1].ravel()).tolist() == [0, 1, 1, 1]


def test_an_input_that_never_moved_spoils_its_own_gain_only():
    inputs = np.column_stack([np.random.default_rng(0).normal(size=200), np.ones(200)])
    states = sm.simulate([[0.5, 1, 2]], sm.Box(0.1), 200, inputs=inputs)
    problem = sm.Problem.from_trajectory(states, sm.Box(0.1), inputs=inputs, offset=True)
    members = sm.estimate(problem)[0].set
    lower, upper = members.dc_gain()
    assert 1.98 < lower[0, 0] < 2 < upper[0, 0] < 2.02
    assert (lower[0, 1], upper[0, 1]) == (-np.inf, np.inf)
    assert np.isfinite(members.frequency_response(0.5)[1]).tolist() == [[[True, False]]]


def test_units_change_nothing():
    inputs = np.random.default_rng(0).normal(size=(200, 2))
    truth = random_plant(np.random.default_rng(4), 0.9, d=3, m=2)
    states, answers = sm.simulate(truth, sm.Box(1), 200, inputs=inputs), []
    for x, u in [(np.ones(3), np.ones(2)), (np.array([1e-9, 1, 1e7]), np.array([1e8, 1e-5]))]:
        problem = sm.Problem.from_trajectory(states * x, sm.Box(x), inputs=inputs * u)
        members, units = sm.estimate(problem)[0].set, x[:, None] / u
        gains = members.dc_gain() / units, members.frequency_response(1)[1] / units
        answers.append(np.append(np.vstack(gains), members.spectral_radius()))
    assert answers[0] == pytest.approx(answers[1], rel=1e-4)


def test_a_known_model_has_point_answers():
    truth = np.array([[0.5, 0.2, 1.0], [0.0, 0.8, 0.5]])
    prior = sm.Prior(truth, truth)
    problem = experiment(np.random.default_rng(0), truth, sm.Box(1), 20, prior=prior)
    assert max(map(np.max, assert_encloses(sm.estimate(problem)[0], [truth]))) < 1e-9


def test_the_radius_of_an_interval_and_of_an_unbounded_set():
    assert feasible_set([[1]], [[-0.5]], sm.Box(0.2)).spectral_radius() == pytest.approx((0.3, 0.7))
    assert feasible_set([[1]], [[0.1]], sm.Box(0.2)).spectral_radius() == pytest.approx((0, 0.3))
    assert feasible_set([[1, 0]], [[0.5, 0]], sm.Box(1)).spectral_radius() == (0, np.inf)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("pole", "verdict"), [(0.97, "undecided"), (1.05, "unstable")])
def test_a_known_pole_limits_the_radius_however_little_else_is_known(pole, verdict, sign):
    states = (sign * pole) ** np.arange(30) * 100
    problem = sm.Problem.from_trajectory(
        states, sm.Box(0.5), lags=2, prior=sm.Prior([[-3, -0.6]], 3)
    )
    members = sm.estimate(problem, check=False)[0].set
    assert pole - 0.05 < members.spectral_radius()[0] <= pole
    assert members.stability() == verdict


def test_stability_is_proved_close_to_the_edge_of_the_set():
    """The plant is scaled so that its worst member all but touches the unit circle."""
    truth, problem, mode = fitted(5, sm.Box(0.5), 300, d=3, rho=0.9)
    low, high = Corners(problem, 0.5).range(lambda at: radius(at, mode.layout), truth)
    for edge, verdict in [
        (high + (high - low) / 8, "stable"),
        (low - (high - low) / 8, "unstable"),
    ]:
        X = problem.X * [edge, edge, edge, 1]
        runs = [
            sm.Problem.from_trajectory([x[:3], y], sm.Box(0.5), inputs=[x[3:]])
            for x, y in zip(X, problem.Y, strict=True)
        ]
        assert sm.estimate(sm.Problem.concat(runs))[0].set.stability() == verdict


def test_a_refuted_model_gets_no_verdict():
    two_lags = np.array([[0.5, -0.1, 1.0]])
    X = experiment(np.random.default_rng(0), two_lags, sm.Box(0.1), 1000, lags=2).X
    members = sm.estimate(sm.Problem.from_trajectory(X[:, 0], "auto", inputs=X[:, 2]))[0].set
    with pytest.warns(sm.RefutedModelWarning):
        assert members.spectral_radius()[1] < 1
    with pytest.warns(sm.RefutedModelWarning):
        assert members.stability() == "undecided"


def test_bad_requests():
    members = fitted(0, sm.Box(0.1), 30, d=2)[2].set
    for omega in ([[1.0]], [np.nan], "fast", [1j]):
        with pytest.raises(sm.InputError, match="omega"):
            members.frequency_response(omega)
    for other in (members.row(0), feasible_set([[1, 2]], [[1]], sm.Box(1))):
        with pytest.raises(sm.InputError, match="state matrix"):
            other.dc_gain()
    assert members.frequency_response([])[0].shape == (0, 2, 1)
    assert feasible_set([[1]], [[0.5]], sm.Box(0.1)).dc_gain()[0].shape == (1, 0)


class FewModels(ThetaSet):
    """Not convex, flat, with its rows tied, and with nothing but what every set must have."""

    def __init__(self, thetas):
        self.thetas, self.shape = thetas, thetas[0].shape

    def support(self, directions):
        return np.tensordot(directions, self.thetas, ([1, 2], [1, 2])).max(axis=1) + 1e-14

    def contains(self, theta):
        return any(np.array_equal(theta, own) for own in self.thetas)


@pytest.mark.parametrize("seed", range(4))
def test_any_kind_of_set(seed):
    truth, _, mode = fitted(seed, sm.Box(1), 20, d=2, lags=2, m=2, delay=[0, 1])
    thetas = truth + 1e-4 * np.random.default_rng(seed).normal(size=(3, *truth.shape))
    mode.set = sm.FeasibleSet(FewModels(thetas), mode.layout, mode.noise)
    poles, gains, _ = assert_encloses(mode, thetas)
    assert poles < 1.5 * np.ptp([radius(theta, mode.layout) for theta in thetas])
    assert (gains < 1.5 * np.ptp([response(at, mode.layout, 0).real for at in thetas], 0)).all()
    gain = sm.robust_gain(mode)
    assert all(contraction(theta, mode.layout, gain) <= gain.rate for theta in thetas)


def test_with_sensor_noise():
    rng, truth = np.random.default_rng(1), np.array([[0.95, 0.1]])
    inputs = np.repeat(rng.uniform(-1, 1, 40), 25)
    readings = sm.simulate(truth, sm.Box(0.002), 1000, inputs=inputs)[:, 0]
    readings += rng.uniform(-0.05, 0.05, 1001)
    problem = sm.Problem.from_trajectory(readings, sm.Box(0.002), inputs=inputs, sensor_noise=0.05)
    mode = sm.estimate(problem)[0]
    assert assert_encloses(mode, [truth])[1] < 0.2
    gain = sm.robust_gain(mode, integral=True)
    assert contraction(truth, mode.layout, gain) <= gain.rate


def test_with_outliers():
    truth, inputs = np.array([[0.9, 0.5]]), np.random.default_rng(1).uniform(-1, 1, 400)
    readings = sm.simulate(truth, sm.Box(0.05), 400, inputs=inputs)
    readings[200] += 3
    problem = sm.Problem.from_trajectory(readings, sm.Box(0.05), inputs=inputs, outliers=2)
    mode = sm.estimate(problem)[0]
    assert assert_encloses(mode, [truth])[1] < 0.5
    gain = sm.robust_gain(mode)
    assert contraction(truth, mode.layout, gain) <= gain.rate < 0.1


def test_with_shared_parameters():
    base = np.array([[1.0, 0, 0], [0, 0.9, 0]])
    terms = {"flow": np.array([[-1.0, 1, 0], [1, -1, 0]]), "gain": np.eye(2, 3, 2)}
    truth, prior = base + 0.2 * terms["flow"] + terms["gain"], sm.Parameters(base, terms)
    problem = experiment(np.random.default_rng(0), truth, sm.Box(0.1), 200, prior=prior)
    mode = sm.estimate(problem, check=False)[0]
    members = mode.set.sample(100)
    poles = assert_encloses(mode, [truth, *members])[0]
    assert poles < 1.5 * np.ptp([radius(theta, mode.layout) for theta in members])
    gain = sm.robust_gain(mode)
    assert all(contraction(theta, mode.layout, gain) <= gain.rate for theta in [truth, *members])
