"""A loss of the user's own: the answer is a member, and no member of the oracle's beats it."""

import numpy as np

import setmember as sm
from fuzz import claims
from fuzz.oracle import Oracle
from fuzz.scenario import draw_scenario

WEIGHT = 3


def trial(rng, extreme):
    import cvxpy as cp

    mode = draw_scenario(rng, extreme, modes=1, samples=int(rng.choice([2, 5, 20]))).modes[0]
    weights = np.diag(1 / mode.shape.units)
    found = sm.estimate(
        mode.problem(),
        backend="cvxpy",
        loss=lambda residuals, theta: cp.sum(cp.abs(residuals @ weights)),
    )[0]
    claims.assert_member(mode, found.theta, found.magnitude)
    if mode.precise:
        signs = np.sign(mode.Y - mode.X @ found.theta.T)
        _, far = Oracle(mode).maximise(weights @ signs.T @ mode.X)
        for other in (mode.truth, mode.truth if far is None else far):
            rivals = [found.theta + share * (other - found.theta) for share in (0, 0.01, 0.1, 1)]
            own, *others = (np.abs((mode.Y - mode.X @ each.T) @ weights).sum() for each in rivals)
            assert own <= min(others) + 2e-3 * (1 + own), f"a loss of {min(others)} beats {own}"
