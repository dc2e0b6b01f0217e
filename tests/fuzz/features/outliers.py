"""With at most k wrong rows, gross or just outside W, the set holds the truth."""

import numpy as np

import setmember as sm
from fuzz import claims
from fuzz.noises import draw_noise
from fuzz.scenario import draw_scenario, note

WEIGHT = 1


def trial(rng, extreme):
    scenario = draw_scenario(rng, extreme, outputs=int(rng.choice([1, 1, 2])))
    count = min(int(rng.choice([0, 1, 1, 2, 3])), len(scenario.problem))
    budget = count + int(rng.choice([0, 0, 1]) if count else 1)
    spoil = _spoilt_pairs if "X" in scenario.arguments else _spoilt_trajectory
    problem = scenario.rebuilt(outliers=budget, **spoil(rng, scenario, count))
    fit = sm.estimate(problem, check=False)
    assert len({row for mode in fit.values() for row in mode.outliers}) <= budget
    for label, mode in fit.items():
        claims.assert_holds_truth(scenario.modes[label], mode.set)
        assert mode.set.contains(mode.theta), "the estimate is no member"


def _spoilt_pairs(rng, scenario, count):
    """Subtle errors all lean one way, so that together they suggest another Θ."""
    X, Y, modes = (scenario.arguments[name].copy() for name in ("X", "Y", "modes"))
    for row in rng.choice(len(X), count, replace=False):
        mode = scenario.modes[modes[row]]
        shape, factor = mode.shape, 1 + 10 ** rng.uniform(-3, rng.choice([0, 6]))
        outside = (draw_noise(rng, shape, 1, "edge")[0] - shape.centre) * factor
        Y[row] = mode.truth @ X[row] + shape.centre + outside * np.sign(outside[0] * X[row, 0])
        if rng.random() < 0.2:
            X[row] *= -min(factor, 1e3)
        note("row %s is wrong by a factor %s", row, factor)
    return {"X": X, "Y": Y}


def _spoilt_trajectory(rng, scenario, count):
    names = [name for name in ("states", "inputs") if name in scenario.arguments]
    tables = {name: scenario.arguments[name].copy() for name in names}
    units = next(iter(scenario.modes.values())).shape.units
    first = rng.integers(len(tables["states"]))
    for turn in range(count):
        name = names[int(rng.random() < 0.25) % len(names)]
        table, size = (
            tables[name],
            rng.choice([-1, 1]) * 10 ** rng.uniform(-1, rng.choice([0.5, 5])),
        )
        # Half of the time they come in a burst.
        row = (first + turn if first % 2 else rng.integers(len(table))) % len(table)
        table[row] += size * (units if name == "states" else table[row])
        note("row %s of %s is wrong by %s", row, name, size)
    return tables
