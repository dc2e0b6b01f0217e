"""Inputs that differ from the usual stable system, and the features beyond `estimate`.

asv tracks them, and ratios/features.py prints them beside plain least squares.
"""

from contextlib import suppress
from functools import partial

import numpy as np

import setmember as sm
from setmember.bench import family_case
from setmember.bench.asv import Brief

N = 10_000
UNIT = sm.Box(1.0)


def pairs(n, d=4, p=4, noise=UNIT, size=1.0, regressors=lambda X: X, modes=1):
    """The arguments of `Problem.from_pairs`; the noise is uniform on `size` times its set."""
    rng = np.random.default_rng([n, d, p])
    X, labels = regressors(rng.normal(size=(n, p))), rng.integers(modes, size=n)
    Y = size * noise.sized(d).sample(n, rng)
    for label in range(modes):
        Y[labels == label] += X[labels == label] @ rng.normal(size=(p, d))
    return {"X": X, "Y": Y, "noise": noise, "modes": labels if modes > 1 else None}


def from_family(family, n, **choices):
    problem = family_case(family, n=n, **choices).build().problem
    return {"X": problem.X.copy(), "Y": problem.Y.copy(), "noise": problem.noise[0]}


def with_prior(n):
    given = pairs(n)
    theta = sm.estimate(sm.Problem.from_pairs(**given), point="minimax")[0].theta
    known = np.eye(4, dtype=bool)
    return given | {"prior": sm.Prior(np.where(known, theta, theta - 1e-4), theta + ~known)}


def single_precision(n):
    given = pairs(n)
    return given | {name: given[name].astype(np.float32) for name in "XY"}


def many_facets():
    H = np.random.default_rng(0).normal(size=(150, 4))
    return sm.Polytope(np.vstack([H, -H]), np.tile(np.linalg.norm(H, axis=1), 2))


INPUTS = {
    "uniform noise": pairs,
    "loose W": partial(pairs, size=0.3),
    "tight W": partial(pairs, noise=sm.Box(1e-7)),
    "Gaussian-like noise": partial(from_family, "stable", distribution="gaussian"),
    "correlated regressors": partial(pairs, regressors=lambda X: X[:, :1] + 1e-5 * X),
    "collinear regressors": partial(pairs, regressors=lambda X: X[:, [0, 1, 2, 2]]),
    "float32": single_precision,
    "100 modes": partial(pairs, modes=100),
    "d = 100": partial(pairs, d=100, p=100),
    "p = 200": partial(pairs, p=200),
    "exploding": lambda n: from_family("explosive", 7 * n // 100),
    "300 facets": lambda n: pairs(n, noise=many_facets()),
    "ellipsoid": partial(pairs, noise=sm.Ellipsoid(np.eye(4) + 0.5)),
    "prior": with_prior,
    "inconsistent": partial(pairs, size=1.2),
}


def fit(given, **choices):
    with suppress(sm.InconsistentData):
        return sm.estimate(sm.Problem.from_pairs(**given), **choices)
    return None


def stream(given, block, **choices):
    X, Y = given["X"], given["Y"]
    online = sm.OnlineEstimator(Y.shape[1], X.shape[1], given["noise"], **choices)
    for start in range(0, len(X), block):
        rows = start if block == 1 else slice(start, start + block)
        online.update(X[rows], Y[rows])
    return online.theta


def fresh_half(given):
    half = len(given["X"]) // 2
    first, second = ({**given, "X": given["X"][s], "Y": given["Y"][s]} for s in np.s_[:half, half:])
    return fit(first).validate(sm.Problem.from_pairs(**second))


FEATURES = {
    "bounds": lambda given: fit(given)[0].set.bounds(),
    "predict every sample": lambda given: fit(given)[0].set.predict(given["X"]),
    "diameter": lambda given: fit(given)[0].set.diameter(),
    "halfspaces": lambda given: fit(given)[0].set.halfspaces(),
    "vertices of a row": lambda given: fit(given)[0].set.row(0).vertices(),
    "1,000 samples": lambda given: fit(given)[0].set.sample(1000),
    "stability": lambda given: fit(given)[0].set.stability(),
    "centroid": partial(fit, point="centroid"),
    "analytic centre": partial(fit, point="analytic-center"),
    "minimax": partial(fit, point="minimax"),
    "auto": lambda given: fit(given | {"noise": "auto"}),
    "auto and its checks": lambda given: repr(fit(given | {"noise": "auto"})),
    "validate": fresh_half,
    "online": partial(stream, block=1),
    "online, window of 500": partial(stream, block=1, window=500),
    "online, drift": partial(stream, block=1, drift=1e-4),
}


class Inputs(Brief):
    params = (list(INPUTS),)
    param_names = ("input",)

    def setup(self, name):
        self.given = INPUTS[name](N)

    def time_estimate(self, name):
        fit(self.given)


class Features(Brief):
    params = (list(FEATURES),)
    param_names = ("feature",)

    def setup(self, name):
        self.given = pairs(N)

    def time_feature(self, name):
        FEATURES[name](self.given)


class SensorNoise(Brief):
    params = (["given", "no process noise", "auto"], [1000])
    param_names = ("bounds", "n")

    def setup(self, bounds, n):
        rng = np.random.default_rng(1)
        theta = [[0.97, 0.01, 0.04, 0], [0.01, 0.975, 0, 0.03]]
        u = np.repeat(rng.uniform(-1, 1, (n // 50, 2)), 50, axis=0)
        W = sm.Box(1e-300 if bounds == "no process noise" else 0.002)
        y = sm.simulate(theta, W, n, inputs=u) + rng.uniform(-0.03, 0.03, (n + 1, 2))
        noise, sensor = {"given": (W, 0.03), "auto": ("auto", "auto")}.get(bounds, (None, 0.03))
        self.problem = sm.Problem.from_trajectory(y, noise, inputs=u, sensor_noise=sensor)

    def time_fit_with_bounds(self, bounds, n):
        sm.estimate(self.problem, check=False)[0].set.bounds()


class Realistic(Brief):
    params = (["outliers", "parameters"], [1000])
    param_names = ("family", "n")

    def setup(self, family, n):
        self.problem = family_case(family, n=n).build().problem

    def time_fit_with_bounds(self, family, n):
        sm.estimate(self.problem, check=False)[0].set.bounds()
