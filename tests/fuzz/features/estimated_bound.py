"""Under "auto", the smallest bound is the oracle's, and the set is that of the bound reported."""

from dataclasses import replace

import numpy as np

import setmember as sm
from fuzz import claims
from fuzz.noises import draw_shape
from fuzz.oracle import Oracle
from fuzz.scenario import draw_scenario

WEIGHT = 5


def trial(rng, extreme):
    scenario = draw_scenario(rng, extreme, modes=1, noise="box", samples=int(rng.integers(40, 120)))
    mode = scenario.modes[0]
    found = sm.estimate(mode.problem("auto"))[0]
    box = draw_shape(rng, "box", found.noise.upper)._replace(centre=np.zeros(len(mode.truth)))
    estimated = replace(mode, shape=box)
    claims.assert_member(estimated, found.theta, found.magnitude)
    if box.gauge(Oracle(estimated).residuals(mode.truth)).max() <= 1:
        claims.assert_holds_truth(estimated, found.set)
    if mode.precise and scenario.choices["fill"] != "none":
        smallest = replace(mode, shape=box._replace(units=found.noise_estimate.smallest))
        assert abs(Oracle(smallest).smallest_scale() - 1) < 1e-5, "the smallest bound is not least"
