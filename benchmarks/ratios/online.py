"""The online estimator's memory, accuracy and cost, as ratios in one run on one thread.

Usage: python benchmarks/ratios/online.py [streams cost]
"""

import sys
import time
from functools import partial

from tables import table
from timing import daqp_by_hand, in_turns, seconds, shown, sixteen_facets, stable_pairs

# isort: split
import numpy as np

import setmember as sm

UNIT = sm.Box(1.0)


def streams(n=1_000_000):
    def row(name, d, noise):
        X, Y = stable_pairs(n, d, noise)
        online, most = sm.OnlineEstimator(d, d, noise), 0
        for x, y in zip(X, Y, strict=True):
            online.update(x, y)
            most = max(most, online.stored)
        batch = sm.estimate(sm.Problem.from_pairs(X, Y, noise))[0]
        lower, upper = batch.set.bounds()
        gaps = np.abs(np.array([online.theta, *online.set.bounds()]) - [batch.theta, lower, upper])
        gaps = (gaps / (upper - lower)).max(axis=(1, 2))
        return [name, d, most, online.stored, f"{gaps[0]:.0e}", f"{gaps[1:].max():.0e}"]

    cases = [("box", 4, UNIT), ("16 facets", 4, sm.Polytope(*sixteen_facets())), ("box", 10, UNIT)]
    header = ["W", "d", "most stored", "stored at the end", "`theta` off by", "`bounds` off by"]
    table(header, (row(*case) for case in cases))


def recursive_least_squares(X, Y):
    theta, P = np.zeros((Y.shape[1], X.shape[1])), 1e6 * np.eye(X.shape[1])
    for x, y in zip(X, Y, strict=True):
        Px = P @ x
        gain = Px / (1 + x @ Px)
        theta = theta + np.outer(y - theta @ x, gain)
        P = P - np.outer(gain, Px)


def stream(X, Y, read):
    online, times = sm.OnlineEstimator(4, 4, UNIT), np.empty(len(X))
    for index, (x, y) in enumerate(zip(X, Y, strict=True)):
        start = time.perf_counter()
        online.update(x, y)
        if read:
            _ = online.theta
        times[index] = time.perf_counter() - start
    return times


def cost(n=100_000):
    X, Y = stable_pairs(n, 4, UNIT)
    stream(X[:2000], Y[:2000], read=True)

    def blocks():
        online = sm.OnlineEstimator(4, 4, UNIT)
        for start in range(0, n, 10_000):
            online.update(X[start : start + 10_000], Y[start : start + 10_000])
        return online.theta

    def batch(count):
        return sm.estimate(sm.Problem.from_pairs(X[:count], Y[:count], UNIT))

    def row(name, ours, peer_name, peer):
        tail = [shown(np.quantile(ours, q)) for q in (0.999, 1)] if np.ndim(ours) else ["", ""]
        mean = np.mean(ours)
        return [name, shown(mean), peer_name, shown(peer), f"{mean / peer:.3g}×", *tail]

    step = seconds(lambda: recursive_least_squares(X, Y)) / n
    again = seconds(lambda: daqp_by_hand(X[:10_000], Y[:10_000]))
    in_blocks, whole, one = in_turns(blocks, partial(batch, n), partial(batch, 10_000))
    rows = [
        row("`update`", stream(X, Y, False), "a step of recursive least squares", step),
        row("`update`, then `theta`", stream(X, Y, True), "DAQP by hand, n = 1e4", again),
        row("ten blocks of 1e4, then `theta`", in_blocks, "`estimate`, n = 1e5", whole),
        row("one of those blocks", in_blocks / 10, "`estimate`, n = 1e4", one),
    ]
    table(["call", "mean", "against", "its time", "ratio", "99.9th percentile", "worst"], rows)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["streams", "cost"]:
        {"streams": streams, "cost": cost}[name]()
