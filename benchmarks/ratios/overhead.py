"""Fits in which Python's overhead or ill-conditioning is the cost, against peers on one thread.

Usage: python benchmarks/ratios/overhead.py
"""

from functools import partial

from tables import table
from timing import daqp_by_hand, in_turns, random_matrix, seconds, shown, stable_pairs

# isort: split
import numpy as np
from scipy.signal import lfilter

import setmember as sm

UNIT = sm.Box(1.0)


def ours(X, Y, noise=UNIT, modes=None):
    return sm.estimate(sm.Problem.from_pairs(X, Y, noise, modes=modes))


def many_modes(count, samples):
    """The modes' samples are shuffled together, so both sides must first sort them out."""
    X, Y = stable_pairs(count * samples, 4, UNIT)
    modes = np.random.default_rng(0).permutation(np.repeat(np.arange(count), samples))

    def by_hand():
        order = np.argsort(modes.astype(np.uint16), kind="stable")
        groups = (each.take(order, 0).reshape(count, samples, -1) for each in (X, Y))
        return list(map(daqp_by_hand, *groups))

    thetas = [mode.theta for mode in ours(X, Y, modes=modes).values()]
    assert np.allclose(thetas, by_hand(), rtol=0, atol=1e-4), "the answers differ"
    own, peer = in_turns(partial(ours, X, Y, modes=modes), by_hand)
    case = f"{count} modes of {samples:,} samples, d = 4"
    return [case, shown(own), "DAQP by hand", f"{peer / own:.2f}×"]


def many_systems(count=12, samples=10_000):
    times = []
    for rng in map(np.random.default_rng, range(count)):
        states = sm.simulate(random_matrix(4, rng.uniform(0.5, 0.98), rng), UNIT, samples, seed=rng)
        X, Y = states[:-1].copy(), states[1:].copy()
        times.append([seconds(partial(solve, X, Y), 0.15) for solve in (ours, daqp_by_hand)])
    own, peer = np.transpose(times)
    ratios = f"{np.median(peer / own):.2f}×, and {(peer / own).min():.2f}× at least"
    return [f"{count} systems, d = 4, n = 1e4", shown(np.median(own)), "DAQP by hand", ratios]


def operating_level(samples=100_000, level=300.0, bound=0.05):
    """Three slow signals near `level`, with two lags and an offset."""
    noise = np.random.default_rng(0).uniform(-bound, bound, (samples + 2, 3))
    states = level + lfilter([1], [1, -1.6, 0.64], noise, axis=0)
    X, Y = np.hstack([states[1:-1], states[:-2], np.ones((samples, 1))]), states[2:]
    own, peer = in_turns(partial(ours, X, Y, sm.Box(bound)), partial(np.linalg.lstsq, X, Y))
    return [
        "two lags at a level of 300, d = 3, n = 1e5",
        shown(own),
        "`lstsq`",
        f"{peer / own:.2f}×",
    ]


if __name__ == "__main__":
    rows = [many_modes(600, 100), many_modes(150, 1000), many_systems(), operating_level()]
    table(["case", "setmember", "peer", "peer's time"], rows)
