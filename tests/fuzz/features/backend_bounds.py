"""Bounds that are proved from a backend's multipliers hold the truth, and are the core's own."""

import numpy as np

import setmember as sm
from fuzz.noises import pick
from fuzz.scenario import draw_scenario, note

WEIGHT = 1


def trial(rng, extreme):
    scenario = draw_scenario(rng, extreme, modes=1)
    backend, mode = pick(rng, highs=2, daqp=1, clarabel=1), scenario.modes[0]
    note(backend)
    own = sm.estimate(scenario.problem, check=False)[0].set
    (lower, upper), expected = own.using(backend).bounds(), np.array(own.bounds())
    if own.contains(mode.truth) and np.isfinite(expected).all():
        assert ((lower <= mode.truth) & (mode.truth <= upper)).all()
    if mode.precise and scenario.choices["fill"] in ("uniform", "loose"):
        finite = np.isfinite(expected).all(axis=0)
        room = 1e-4 * np.diff(expected[:, finite], axis=0) + 1e-9 * np.abs(expected[:, finite])
        assert (np.abs(np.array([lower, upper])[:, finite] - expected[:, finite]) <= room).all()
