"""The online estimator's memory, accuracy and cost, as ratios in one run on one thread.

Usage: python benchmarks/ratios/online.py [streams cost loose memory]
"""

import sys
import time
from functools import partial

from tables import table
from timing import daqp_by_hand, in_turns, seconds, shown, sixteen_facets, stable_pairs

# isort: split
import numpy as np

import setmember as sm

UNIT, LOOSE = sm.Box(1.0), sm.Box(3.0)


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


def stream(X, Y, read, noise=UNIT):
    online, times = sm.OnlineEstimator(Y.shape[1], X.shape[1], noise), np.empty(len(X))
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
    # The stream is the same each time, so the least of three leaves out the system's own pauses.
    updates = np.min([stream(X, Y, False) for _ in range(3)], axis=0)
    rows = [
        row("`update`", updates, "a step of recursive least squares", step),
        row("`update`, then `theta`", stream(X, Y, True), "DAQP by hand, n = 1e4", again),
        row("ten blocks of 1e4, then `theta`", in_blocks, "`estimate`, n = 1e5", whole),
        row("one of those blocks", in_blocks / 10, "`estimate`, n = 1e4", one),
    ]
    table(["call", "mean", "against", "its time", "ratio", "99.9th percentile", "worst"], rows)
    print(f"The worst update takes {updates.max() / step:.0f} steps of recursive least squares.")


def wide_pairs(n, p, lagged=False):
    """Four outputs with noise in UNIT. Lagged regressors are those of one slow input at a level."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p))
    if lagged:
        slow = np.convolve(rng.uniform(-1, 1, n + p + 98), 0.95 ** np.arange(100), "valid")
        X = np.lib.stride_tricks.sliding_window_view(20 + slow, p).copy()
    return X, X @ rng.normal(size=(p, 4)) + rng.uniform(-1, 1, (n, 4))


def loose(n=100_000):
    def row(p, lagged):
        X, Y = wide_pairs(n, p, lagged)
        step = seconds(lambda: recursive_least_squares(X[:5000], Y[:5000])) / 5000
        alone, read = stream(X, Y, False, LOOSE), stream(X[:20_000], Y[:20_000], True, LOOSE)
        ratios = [f"{times.mean() / step:.1f}×" for times in (alone, read)]
        return [p, "lagged" if lagged else "Gaussian", *ratios, shown(alone.max())]

    cases = [(6, False), (12, False), (12, True), (20, False)]
    table(["p", "regressors", "`update`", "then `theta`", "worst"], (row(*c) for c in cases))


def memory(n=1_000_000):
    def row(p):
        X, Y = wide_pairs(n, p)
        online, stored = sm.OnlineEstimator(4, p, LOOSE), []
        start = time.process_time()
        for rows in np.split(np.arange(n), 1000):
            online.update(X[rows], Y[rows])
            stored.append(online.stored)
        each = (time.process_time() - start) / n
        batch = sm.estimate(sm.Problem.from_pairs(X, Y, LOOSE), check=False)[0].set.bounds()
        gap = np.abs(np.subtract(online.set.bounds(), batch)).max() / np.ptp(batch, axis=0).min()
        return [p, max(stored[:100]), max(stored), stored[-1], shown(each), f"{gap:.0e}"]

    header = ["p", "most stored by 1e5", "by 1e6", "at the end", "a sample", "`bounds` off by"]
    table(header, [row(12)])


if __name__ == "__main__":
    parts = {"streams": streams, "cost": cost, "loose": loose, "memory": memory}
    for name in sys.argv[1:] or parts:
        parts[name]()
