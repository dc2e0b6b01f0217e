"""What a budget of outliers costs: `width`, or `time`."""

import sys

from tables import table
from timing import in_turns, shown

# isort: split
import numpy as np

import setmember as sm

W = sm.Box(0.1)
PLANT = [[0.8, 0.2, 0.3, 0.0], [-0.1, 0.6, 0.5, 0.4]]


def pairs(count, wrong, rng):
    X = rng.normal(size=(count, 4))
    y = X.sum(axis=1) + W.sample(count, rng)[:, 0]
    y[wrong] += errors(len(wrong), rng)
    return lambda outliers: sm.Problem.from_pairs(X, y, W, outliers=outliers)


def trajectory(count, wrong, rng):
    u = rng.normal(size=(count, 2))
    x = sm.simulate(PLANT, W, count, inputs=u, seed=rng)
    x[wrong, rng.integers(2, size=len(wrong))] += errors(len(wrong), rng)
    return lambda outliers: sm.Problem.from_trajectory(x, W, inputs=u, outliers=outliers)


def errors(count, rng):
    """From 10 to 1,000 bounds."""
    return rng.choice([-1, 1], count) * 10 ** rng.uniform(0, 2, count)


def wrong_rows(count, how_many, rng):
    return np.sort(rng.choice(np.arange(1, count), how_many, replace=False))


def width(mode):
    return np.exp(np.log(np.ptp(mode.set.bounds(), axis=0)).mean())


def width_row(source, spare):
    named, ratios = [], []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        wrong = wrong_rows(1000, 10, rng)
        problem = source(1000, wrong, rng)
        mode = sm.estimate(problem(10 + spare), check=False)[0]
        named.append(mode.outliers == wrong.tolist())
        ratios.append(width(mode) / width(sm.estimate(problem(0).without(wrong), check=False)[0]))
    return (
        source.__name__,
        spare,
        f"{sum(named)} of 30",
        f"{np.median(ratios):.2f} ({max(ratios):.2f})",
    )


def time_row(source, count, how_many, spare):
    rng = np.random.default_rng(0)
    wrong = wrong_rows(count, how_many, rng)
    dirty, clean = source(count, wrong, rng), source(count, wrong[:0], rng)
    times = in_turns(
        lambda: sm.estimate(dirty(how_many + spare))[0].set.bounds(),
        lambda: sm.estimate(clean(0))[0].set.bounds(),
    )
    return source.__name__, count, how_many, spare, shown(times[0]), f"{times[0] / times[1]:.0f}×"


SOURCES = pairs, trajectory
if "width" in sys.argv:
    header = ["n = 1,000, p = 4", "to spare", "named exactly", "width over clean: median (worst)"]
    table(header, (width_row(source, spare) for source in SOURCES for spare in (0, 1, 3)))
if "time" in sys.argv:
    sizes = [(1000, 10, 0), (1000, 10, 3), (100_000, 1000, 0)]
    header = ["p = 4", "n", "outliers", "to spare", "fit with bounds", "over a clean one"]
    table(header, (time_row(source, *size) for source in SOURCES for size in sizes))
