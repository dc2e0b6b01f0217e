"""What the timing scripts share. Import it before numpy, so that BLAS gets one thread."""

import os
import statistics
import time

if not os.environ.get("ALL_THREADS"):
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import daqp
import numpy as np


def seconds(work, budget=0.5):
    """The median of as many runs as fit in the budget, after one to warm up."""
    start = time.perf_counter()
    work()
    first = time.perf_counter() - start
    times = []
    for _ in range(min(int(budget / first), 300)):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times or [first])


def in_turns(*works):
    """The time of each. Quick ones take turns, so that a slow spell hits them all."""
    rounds = [[seconds(work, 0.2) for work in works]]
    while len(rounds) < 7 and sum(rounds[0]) < 1:
        rounds.append([seconds(work, 0.2) for work in works])
    return np.median(rounds, axis=0)


def shown(duration):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if duration >= size or unit == "µs":
            return f"{duration / size:.3g} {unit}".replace("1e+03", "1000")
    raise AssertionError


def random_matrix(d, radius, rng):
    A = rng.normal(size=(d, d))
    return A * radius / np.abs(np.linalg.eigvals(A)).max()


def stable_pairs(n, d, noise):
    """X and Y from runs of a random stable system, made side by side to be quick."""
    rng = np.random.default_rng(0)
    A, steps = random_matrix(d, 0.8, rng), min(n, 1000)
    runs = n // steps
    states = np.zeros((runs, steps + 1, d))
    for t in range(steps):
        states[:, t + 1] = states[:, t] @ A.T + noise.sized(d).sample(runs, rng)
    return states[:, :-1].reshape(n, d).copy(), states[:, 1:].reshape(n, d).copy()


def daqp_by_hand(X, Y):
    """The fastest peer: a QP per row, with P = X'X and every sample as a constraint."""
    P, moments = X.T @ X, -Y.T @ X
    return np.array(
        [daqp.solve(P, q, X, y + 1, y - 1)[0] for q, y in zip(moments, Y.T, strict=True)]
    )


def sixteen_facets():
    """H and h of a polytope in four dimensions that is not a box."""
    rng = np.random.default_rng(16)
    H = np.vstack([np.eye(4), -np.eye(4), rng.normal(size=(8, 4))])
    return H, np.append(np.ones(8), 0.6 * np.abs(H[8:]).sum(axis=1))
