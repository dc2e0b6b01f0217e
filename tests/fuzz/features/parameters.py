"""With Θ linear in a few shared constants, their intervals hold the truth."""

import numpy as np

import setmember as sm
from fuzz import claims
from fuzz.scenario import draw_scenario

WEIGHT = 1


def trial(rng, extreme):
    scenario = draw_scenario(rng, extreme, prior=False)
    values = dict(zip("abc", rng.normal(size=rng.integers(1, 4)), strict=False))
    limits = {"a": values["a"] - rng.choice([0, 0.1, np.inf])}
    priors = {}
    for label, mode in scenario.modes.items():
        used = rng.random((len(values), *mode.truth.shape)) < 0.6
        matrices = dict(zip(values, mode.truth * used * rng.normal(size=used.shape), strict=True))
        base = mode.truth - sum(values[name] * each for name, each in matrices.items())
        priors[label] = sm.Parameters(base, matrices, lower=limits)
    problem = scenario.rebuilt(prior=priors, outliers=int(rng.random() < 0.15))
    for label, mode in sm.estimate(problem, check=False).items():
        for name, (lower, _, upper) in mode.parameters.items():
            # `base` was rounded, which moves the true constants a little.
            claims.assert_within(values[name], lower, upper, name, 1e-12)
        truth = scenario.modes[label].truth
        claims.assert_within(truth, *mode.set.bounds(), "the truth", 1e-14 * np.abs(truth))
        assert mode.set.contains(mode.theta), "the estimate is no member"
