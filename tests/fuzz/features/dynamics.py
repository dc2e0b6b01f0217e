"""Poles, gains, responses and certified feedback hold for the truth and for the estimate."""

import numpy as np

import setmember as sm
from fuzz.scenario import draw_scenario
from plants import contraction, radius, response

WEIGHT = 1

# The formulas that the answers are compared with round too.
SLACK = 1e-9


def trial(rng, extreme):
    scenario = draw_scenario(rng, extreme, source="trajectory", modes=1)
    found = sm.estimate(scenario.problem, check=False)[0]
    layout, members = found.layout, found.set
    # A thin set's estimate may lie a tolerance outside it.
    thetas = [scenario.modes[0].truth, *[found.theta] * (found.violation == 0)]
    lower, upper = members.spectral_radius()
    for theta in thetas:
        assert lower - SLACK <= radius(theta, layout) <= upper + SLACK, (lower, upper)
    if not layout.inputs:
        return
    omega = rng.uniform(0, np.pi)
    (lower, upper), (centre, reach) = members.dc_gain(), members.frequency_response([omega])
    gain = sm.robust_gain(found, bool(rng.integers(2))) if rng.random() < 0.2 else None
    for theta in thetas:
        steady, moving = response(theta, layout, 0).real, response(theta, layout, omega)
        assert (lower <= steady + SLACK * np.abs(steady)).all(), (lower, steady)
        assert (upper >= steady - SLACK * np.abs(steady)).all(), (upper, steady)
        assert (np.abs(moving - centre) <= reach + SLACK * np.abs(moving)).all(), (moving, centre)
        assert gain is None or contraction(theta, layout, gain) <= gain.rate < 1
