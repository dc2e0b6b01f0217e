"""Each of several modes, which are fitted as one stack where they can be, gets its minimiser."""

import setmember as sm
from fuzz.claims import assert_least_squares, assert_member
from fuzz.scenario import draw_scenario

WEIGHT = 1


def trial(rng, extreme):
    samples = int(rng.choice([30, 250]))
    scenario = draw_scenario(rng, extreme, modes=5, samples=samples, noise="box", prior=False)
    for label, found in sm.estimate(scenario.problem, check=False).items():
        assert_member(scenario.modes[label], found.theta, found.magnitude)
        if scenario.modes[label].precise:
            assert_least_squares(scenario.modes[label], found.theta)
