"""Under a given W, the band holds the true plant's future whatever the noise does."""

import numpy as np

import setmember as sm
from fuzz import claims
from fuzz.noises import pick
from fuzz.scenario import draw_scenario
from worst_case import future_range

WEIGHT = 1


def trial(rng, extreme):
    noise = pick(rng, box=6, polytope=1, ellipsoid=0.5)
    scenario = draw_scenario(rng, extreme, source="trajectory", noise=noise)
    given, choices = scenario.arguments, scenario.choices
    fit, steps = sm.estimate(scenario.problem, check=False), int(rng.choice([1, 3, 8, 20]))
    # From a row of the record, on through inputs and modes in another order.
    now = int(rng.choice(scenario.problem.rows))
    states, lags = given["states"][: now + 1], choices["lags"]
    modes = np.append(given["modes"][:now], rng.choice(list(fit), steps))
    inputs, known = given.get("inputs"), np.ones((steps, int(choices["offset"])))
    if inputs is not None:
        inputs = np.vstack([inputs[:now], rng.choice(inputs, steps) * rng.choice([1, -3])])
        ages = choices["delay"] + np.arange(given["input_lags"])
        known = np.hstack([*(inputs[now + np.arange(steps) - age] for age in ages), known])
    band = fit.forecast(states, inputs, modes, steps=steps)

    start = np.tile(states[::-1][:lags].ravel().astype(float), (steps, 1))
    truths = [scenario.modes[label].truth for label in modes[now:]]
    with np.errstate(all="ignore"):
        future = future_range(truths, np.hstack([start, known]), len(start.T), _support(scenario))
    for limit in future:
        known_limit = np.where(np.isfinite(limit), limit, band.middle).clip(-1e308, 1e308)
        claims.assert_within(np.nan_to_num(known_limit), band.lower, band.upper, "the worst future")


def _support(scenario):
    shape = next(iter(scenario.modes.values())).shape
    if shape.kind == "ellipsoid":
        root = np.linalg.inv(shape.normals) * shape.units[:, None]
        return lambda c: np.linalg.norm(c @ root, axis=1)
    corners = shape.centre + shape.units * _corners(shape.normals)
    return lambda c: (c @ corners.T).max(axis=1)


def _corners(normals):
    from scipy.spatial import HalfspaceIntersection

    if normals.shape[1] == 1:
        return 1 / np.array([[normals.min()], [normals.max()]])
    planes = np.column_stack([normals, -np.ones(len(normals))])
    return HalfspaceIntersection(planes, np.zeros(normals.shape[1])).intersections
