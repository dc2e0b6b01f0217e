"""The solvable problems of the suite. Each is built only when its check runs."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.model.box import Box
from setmember.model.ellipsoid import Ellipsoid
from setmember.model.paper import A2
from setmember.model.parameters import Parameters
from setmember.model.polytope import Polytope
from setmember.model.prior import Prior
from setmember.model.problem import Problem
from setmember.model.simulation import simulate
from setmember.testing.planted import Planted, plant


class Case(NamedTuple):
    name: str
    situation: str
    """Ends the sentence that states the rule."""
    build: Callable[[], Planted | Problem]
    """A bare Problem has no known minimiser, so only membership is checked."""


def _box() -> Planted:
    return plant(Box([1, 0.5]), 40, 3)


def _polytope() -> Polytope:
    return Polytope([[1, 0], [0, 1], [-1, 0.3], [0.5, -1], [1, 1]], [1, 1, 0.8, 1.2, 1.5])


def _in_units(x_unit: float, y_unit: float) -> Planted:
    X, Y, noise, theta, _ = _box()
    return Planted(X * x_unit, Y * y_unit, noise.scaled(y_unit), theta * y_unit / x_unit)


def _literal(X: Any, Y: Any, bound: float, theta: Any) -> Planted:
    table = np.reshape(X, (len(X), -1)).astype(float)
    return Planted(table, np.reshape(Y, (-1, 1)), Box([bound]), np.array(theta, float, ndmin=2))


def _within_prior() -> Planted:
    X, Y, noise, _, _ = plant(Box([1]), 3000, 2)
    theta = np.linalg.lstsq(X, Y)[0].T
    return Planted(X, Y, noise.scaled(100), theta, Prior(theta - 0.1, theta + 0.2))


def _doubling() -> Planted:
    states = simulate([[2]], Box(1), 25, initial=[1])[:, 0]
    x, y = states[:-1], states[1:]
    # With one unknown the set is an interval, and the minimiser is its point nearest to OLS.
    lower, upper = np.sort([(y - 1) / x, (y + 1) / x], axis=0)
    return _literal(x, y, 1, np.clip(x @ y / (x @ x), lower.max(), upper.min()))


def _exploding(steps: int, kind: Any = float) -> Problem:
    states: Array = simulate(A2, Box(1), steps).astype(kind)
    return Problem.from_trajectory(states, Box(1))


def _noisy_readings(noise: Box | None) -> Problem:
    """Without process noise the set is so small that it binds the estimate."""
    rng = np.random.default_rng(1)
    inputs = np.repeat(rng.uniform(-1, 1, 15), 10)
    states = simulate([[0.95, 0.1]], noise or Box(1e-300), 150, inputs=inputs)
    readings = states + rng.uniform(-0.05, 0.05, states.shape)
    return Problem.from_trajectory(readings, noise, inputs=inputs, sensor_noise=0.05)


def _with_outlier() -> Problem:
    X, Y, noise, _, _ = _box()
    return Problem.from_pairs(X, Y + 100 * np.eye(len(Y), 2), noise, outliers=2)


def _with_scale() -> Problem:
    X, Y, noise, _, _ = _box()
    scale = np.logspace(0, 3, len(X))
    return Problem.from_pairs(X * scale[:, None], Y * scale[:, None], noise, scale=scale)


def _with_parameters() -> Problem:
    prior = Parameters(0, {"diagonal": np.eye(2), "turn": [[0, 1], [-1, 0]]}, lower={"turn": 0})
    return Problem.from_trajectory(
        simulate([[0.5, 0.3], [-0.3, 0.5]], Box(1), 60), Box(1), prior=prior
    )


ORDINARY = (
    Case("one-output", "with one output", lambda: plant(Box([1]), 20, 2)),
    Case("box", "with a bound for each output", _box),
    Case(
        "asymmetric-box",
        "when W is not centred on zero",
        lambda: plant(Box(lower=[-1, 0.2], upper=[2, 1]), 40, 3),
    ),
    Case("polytope", "when W is a general polytope", lambda: plant(_polytope(), 40, 3)),
    Case(
        "ellipsoid",
        "when W is an ellipsoid",
        lambda: plant(Ellipsoid([[1, 0.4], [0.4, 0.5]]), 40, 3),
    ),
)
CASES = (
    *ORDINARY,
    Case(
        "prior",
        "with a known entry, a sign and ranges",
        lambda: plant(Box([1, 0.5]), 40, 3, prior=True),
    ),
    Case(
        "polytope-prior",
        "with a polytope and a prior",
        lambda: plant(_polytope(), 40, 3, prior=True),
    ),
    Case("many-samples", "with 3,000 samples", lambda: plant(Box([1, 2]), 3000, 4)),
    Case("many-regressors", "with 20 regressors", lambda: plant(Box([1]), 200, 20)),
    Case("loose-bound", "when no constraint binds", lambda: _literal([1, 2], [1, 3], 1e6, 1.4)),
    Case("loose-prior", "when the prior alone bounds the set", _within_prior),
    Case("small-units", "when all data are near 1e-9", lambda: _in_units(1e-9, 1e-9)),
    Case("large-units", "when all data are near 1e9", lambda: _in_units(1e9, 1e9)),
    Case(
        "mixed-units",
        "when regressors range from 1e-9 to 1e9",
        lambda: _box().mixed(np.diag([1e-9, 1, 1e9])),
    ),
    Case(
        "tiny-row",
        "when one sample is 1e15 times smaller than the rest",
        lambda: _literal([1, 1, 1, 1, 1e-15], [0, 0, 0, 1.5, 0.5], 1, 0.5),
    ),
    Case(
        "collinear",
        "when regressors are dependent",
        lambda: _box().mixed(np.array([[1, 0, 0, 1], [0, 1, 0, -2], [0, 0, 1, 0]])),
    ),
    Case(
        "one-sample",
        "with fewer samples than regressors",
        lambda: _literal([[3, 4]], [25], 1, [3, 4]),
    ),
    Case(
        "one-point",
        "when the set is a single point, and empty by rounding",
        lambda: _literal([1, 1, 3], [1.1, -0.9, 0.3], 1, 0.1),
    ),
    Case("doubling", "on a state that doubles for 25 steps", _doubling),
    Case("exploding", "on the paper's A₂ after 200 steps", lambda: _exploding(200)),
    Case("beyond-rounding", "when the data's rounding exceeds W", lambda: _exploding(1000)),
    Case("sensor-noise", "under sensor noise", lambda: _noisy_readings(Box(0.002))),
    Case("output-error", "under sensor noise alone", lambda: _noisy_readings(None)),
    Case("outliers", "once two wrong samples are set aside", _with_outlier),
    Case("scale", "with a bound for each sample", _with_scale),
    Case("parameters", "when Θ is linear in two constants", _with_parameters),
    Case("float32", "on exploding data in single precision", lambda: _exploding(200, np.float32)),
)
