"""With sensor noise and wrong readings together, the set holds the truth."""

import setmember as sm
from fuzz import claims
from fuzz.features.sensor import draw_readings
from fuzz.scenario import note

WEIGHT = 1


def trial(rng, extreme):
    arguments, truths = draw_readings(rng, extreme)
    # Each spare row takes a fit of its own, so the records are kept small.
    while arguments["states"].size > 100 or truths[0].size > 5:
        arguments, truths = draw_readings(rng, extreme)
    states, count = arguments["states"], int(rng.integers(1, 3))
    for row in rng.choice(len(states), count, replace=False):
        size = rng.choice([-1, 1]) * 10 ** rng.uniform(0, rng.choice([0.7, 5]))
        states[row] += size * arguments["sensor_noise"]
        note("row %s is wrong by %s bounds", row, size)
    problem = sm.Problem.from_trajectory(**arguments, outliers=count + int(rng.random() < 0.2))
    for label, mode in sm.estimate(problem, check=False).items():
        assert mode.set.contains(truths[label]), "the set does not contain the truth"
        claims.assert_within(truths[label], *mode.set.bounds(), "the truth")
        assert mode.set.contains(mode.theta), "the estimate is no member"
