"""`OnlineEstimator`, fed in blocks of any size, has the set and the estimate of its samples."""

import numpy as np

import setmember as sm
from fuzz import claims
from fuzz.scenario import draw_scenario, note

WEIGHT = 6


def trial(rng, extreme):
    # A long record makes the estimator drop samples.
    length = {"samples": 1200, "noise": "box", "source": "pairs"} if rng.random() < 0.04 else {}
    mode = draw_scenario(rng, extreme, modes=1, **length).modes[0]
    window = int(rng.integers(1, 40)) if rng.random() < 0.3 else None
    note("window=%s", window)
    noise = mode.shape.noise_set()
    online = sm.OnlineEstimator(*mode.truth.shape, noise, window=window, prior=mode.prior)
    for block in np.split(np.arange(len(mode.X)), np.unique(rng.integers(len(mode.X), size=5))):
        if len(block):
            online.update(mode.X[block], mode.Y[block])
    kept = mode.take(slice(-window if window else 0, None))
    assert online.count == len(mode.X)
    assert online.set.contains(online.theta)
    claims.assert_holds_truth(kept, online.set)
    if mode.precise:
        claims.assert_member(kept, online.theta)
        claims.assert_least_squares(kept, online.theta)
        C = np.outer(rng.normal(size=len(mode.truth)) / mode.shape.units, kept.X[-1])
        claims.assert_support(kept, online.set, C)
