"""A planted outlier: `InconsistentData` comes when no Θ fits, and all that it says is true."""

from dataclasses import replace

import numpy as np

import setmember as sm
from fuzz import claims
from fuzz.noises import pick
from fuzz.oracle import Oracle
from fuzz.scenario import draw_scenario

WEIGHT = 14


def trial(rng, extreme):
    mode = draw_scenario(rng, extreme, modes=1).modes[0]
    mode.rows = np.arange(len(mode.X))
    jump = mode.shape.units * rng.normal(size=len(mode.truth)) * 10 ** rng.uniform(-1, 3)
    mode.Y[rng.integers(len(mode.Y))] += jump
    backend = pick(rng, daqp=6, highs=1, clarabel=1)
    try:
        found = sm.estimate(mode.problem(), backend=backend)[0]
    except sm.InconsistentData as conflict:
        _assert_true(mode, conflict)
    except sm.InputError as error:
        # Rightly refused if a huge Θ explains the outlier by the last digits of dependent columns.
        doubtful = "Centre the features" in str(error) and not mode.precise
        if not (doubtful and Oracle(replace(mode, prior=None)).smallest_scale() < 1):
            raise
    else:
        claims.assert_member(mode, found.theta, found.magnitude)
    if mode.precise:
        scale, smallest = sm.noise_scale(mode.problem()), Oracle(mode).smallest_scale()
        assert abs(scale - smallest) <= 1e-5 * (1 + smallest), f"scale {scale}, not {smallest}"


def _assert_true(mode, conflict):
    named = mode.take(conflict.samples)
    assert conflict.scale > 1
    if claims.rounding(named, mode.truth).max() < 1e3:
        smallest = Oracle(named).smallest_scale()
        assert smallest > 1 - claims.ROOM, f"the named samples fit {smallest} times W"
    if mode.precise:
        assert len(conflict.samples) <= mode.truth.size + 1, "too many samples are named"
    # An InconsistentData from here means that the quoted scale does not fit.
    sm.estimate(mode.problem(mode.shape.noise_set().scaled(conflict.scale)))
