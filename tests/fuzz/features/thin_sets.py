"""W shrunk until it only just fits, so that the set is a point or a face: all must still work."""

from dataclasses import replace

import numpy as np

import setmember as sm
from fuzz import claims
from fuzz.noises import pick
from fuzz.scenario import draw_scenario, note

WEIGHT = 8


def trial(rng, extreme):
    noise = pick(rng, box=1, polytope=1, ellipsoid=1)
    mode = draw_scenario(rng, extreme, modes=1, noise=noise, fill="uniform").modes[0]
    # Where rounding shows, a scale below one leans on an allowance that a smaller W need not have.
    scale = max(sm.noise_scale(mode.problem()), 0.01 if mode.precise else 1.0)
    backend = pick(rng, daqp=6, clarabel=1, highs=1, osqp=0.5)
    note("scale %s, %s", scale, backend)
    tight = replace(mode, shape=mode.shape._replace(units=mode.shape.units * scale))
    found = sm.estimate(tight.problem(), backend=backend, check=False)[0]
    claims.assert_member(tight, found.theta, found.magnitude)
    assert found.set.contains(found.theta)
    if mode.precise and backend != "highs" and "reduced_accuracy" not in found.info:
        claims.assert_least_squares(tight, found.theta)
    C = np.outer(1 / mode.shape.units, mode.X[0])
    reached = (C * found.theta).sum()
    slack = 1e-6 * len(C) + 1e-14 * np.abs(C * found.theta).sum()
    beyond = reached - found.set.support(C)
    assert beyond <= slack, f"the estimate is beyond the support by {beyond:.3g}"
