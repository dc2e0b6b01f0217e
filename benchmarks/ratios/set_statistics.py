"""How sound and how accurate the set, its points and the estimated bound are. Times nothing.

Usage: python benchmarks/ratios/set_statistics.py [soundness stability points auto checks rate]
"""

import sys
import warnings

from tables import table
from timing import random_matrix

# isort: split
import numpy as np
from scipy.stats import truncnorm

import setmember as sm
from setmember.model.paper import MODES

UNIT = sm.Box(1.0)


def noise(kind, shape, rng):
    """On [−1, 1]: "uniform", or a Gaussian cut at so many σ."""
    if kind == "uniform":
        return rng.uniform(-1, 1, shape)
    return truncnorm.rvs(-kind, kind, size=shape, random_state=rng) / kind


def run(A, w):
    states = np.zeros((len(w) + 1, len(A)))
    for t, step in enumerate(w):
        states[t + 1] = A @ states[t] + step
    return states


def stable_run(d, n, kind, rng):
    A = random_matrix(d, 0.8, rng)
    return A, run(A, noise(kind, (n, d), rng))


def hard_trial(seed):
    """The matrices by mode, the states, the modes and W of a random hard trajectory."""
    rng = np.random.default_rng(seed)
    family, d = seed % 4, int(rng.integers(1, 5))
    steps = int(rng.choice([[30, 200, 1000], [50, 300, 1000], [20, 100, 500], [2, 3, 5]][family]))
    radii = [
        rng.uniform(0.5, 1.3, 3),
        [rng.uniform(1.02, 1.9)],
        [rng.uniform(0.5, 1.1)],
        [1.0, 0.9],
    ]
    matrices = np.array([random_matrix(d, radius, rng) for radius in radii[family]])
    if family == 0 and seed % 8:
        matrices, d = np.array(MODES), 4
    modes = rng.integers(len(matrices), size=steps + 1)
    states = sm.simulate(matrices, UNIT, steps + 1, modes=modes, seed=rng)
    units = 10 ** rng.uniform(-9, 9, d) if family == 2 else np.ones(d)
    return matrices * units[:, None] / units, states * units, modes, sm.Box(units)


def soundness(trials=2000):
    outside = missed = wrong = decided = sets = 0
    for seed in range(trials):
        matrices, states, modes, W = hard_trial(seed)
        fit = sm.estimate(sm.Problem.from_trajectory(states[:-1], W, modes=modes[:-1]))
        for label, mode in fit.items():
            lower, upper = mode.set.bounds()
            outside += not ((lower <= matrices[label]) & (matrices[label] <= upper)).all()
            verdict, radius = mode.set.stability(), np.abs(np.linalg.eigvals(matrices[label])).max()
            sets, decided = sets + 1, decided + (verdict != "undecided")
            wrong += verdict == ("stable" if radius >= 1 else "unstable")
        if modes[-1] in fit:
            lower, upper = fit[modes[-1]].set.predict(states[-2])
            missed += not ((lower <= states[-1]) & (states[-1] <= upper)).all()
    header = ["trials", "sets", "Θ outside `bounds`", "next state outside `predict`"]
    table(
        [*header, "verdicts", "wrong verdicts"], [[trials, sets, outside, missed, decided, wrong]]
    )


def stability():
    rows = []
    for number, steps, truth in [(1, 5000, "stable"), *((k, 300, "unstable") for k in (2, 3, 4))]:
        runs = (sm.simulate(MODES[number - 1], UNIT, steps, seed=seed) for seed in range(100))
        fits = (sm.estimate(sm.Problem.from_trajectory(states, UNIT)) for states in runs)
        rows.append([f"A{number}", steps, truth, sum(f[0].set.stability() == truth for f in fits)])
    table(["matrix", "steps", "verdict", "proved, of 100 seeds"], rows)


def points():
    names = ["centroid", "analytic-center", "minimax"]
    cases = [(4, 1000, "uniform", 1.0, 200), (10, 2000, "uniform", 1.0, 200)]
    cases += [(4, 1000, kind, 1.0, 100) for kind in (2, 3)]
    cases += [(4, 1000, "uniform", bound, 100) for bound in (1.05, 1.5, 3)] + [
        (4, 1000, 3, 1.5, 100)
    ]

    def row(d, n, kind, bound, seeds):
        squares = np.zeros(5)
        for seed in range(seeds):
            A, states = stable_run(d, n, kind, np.random.default_rng(seed))
            problem = sm.Problem.from_trajectory(states, sm.Box(bound))
            fits = [sm.estimate(problem), sm.estimate(problem, backend="ols")]
            fits += [sm.estimate(problem, point=name) for name in names]
            squares += [((fit[0].theta - A) ** 2).sum() for fit in fits]
        ratios = [f"{ratio:.2f}" for ratio in np.sqrt(squares[1:] / squares[0])]
        return [d, n, described(kind), f"{bound:g}×", seeds, *ratios]

    table(["d", "n", "noise", "W", "seeds", "OLS", *names], (row(*case) for case in cases))


def described(kind):
    return kind if kind == "uniform" else f"Gaussian cut at {kind}σ"


def summed_width(states, W):
    lower, upper = sm.estimate(sm.Problem.from_trajectory(states, W))[0].set.bounds()
    return (upper - lower).sum()


def auto(trials=100):
    def row(kind, n):
        held, passed, widths = 0, 0, []
        for seed in range(trials):
            A, states = stable_run(4, n, kind, np.random.default_rng([seed, n]))
            mode = sm.estimate(sm.Problem.from_trajectory(states, "auto"))[0]
            held, passed = held + mode.set.contains(A), passed + (not mode.refuted)
            if n == 1000:
                widths.append(summed_width(states, mode.noise) / summed_width(states, UNIT))
        width = f"{np.median(widths):.2f}×" if widths else ""
        return [described(kind), n, f"{held / trials:.1%}", f"{passed / trials:.1%}", width]

    rows = (row(kind, n) for kind in ("uniform", 2, 3) for n in (100, 1000, 10_000))
    table(["noise", "n", "holds the true Θ", "model passes", "width against true W"], rows)


def wrong_model(fault, n, rng):
    A, w = random_matrix(4, 0.8, rng), noise("uniform", (n, 4), rng)
    if fault.startswith("sensor"):
        return run(A, w) + float(fault.split()[-2]) * noise("uniform", (n + 1, 4), rng)
    if fault.startswith("a missing lag"):
        companion = np.block([[0.6 * A, 0.3 * np.eye(4)], [np.eye(4), np.zeros((4, 4))]])
        return run(companion, np.pad(w, ((0, 0), (0, 4))))[:, :4]
    states, changed = run(A, w), A - 0.3 * np.sign(A[0, 0]) * np.diag([1, 0, 0, 0])
    for t in range(n // 2, n):
        states[t + 1] = changed @ states[t] + w[t]
    return states


def checks(trials=50):
    def caught(fault, n):
        runs = (wrong_model(fault, n, np.random.default_rng([seed, n])) for seed in range(trials))
        count = sum(sm.estimate(sm.Problem.from_trajectory(x, "auto"))[0].refuted for x in runs)
        return f"{count / trials:.0%}"

    faults = ["sensor noise of 0.3 W", "sensor noise of 1 W", "a missing lag of 0.3 I"]
    faults.append("one entry jumps by 0.3 halfway")
    sizes = (100, 1000, 10_000)
    rows = ([fault, *(caught(fault, n) for n in sizes)] for fault in faults)
    table(["fault", *(f"caught at n = {n:,}" for n in sizes)], rows)


def rate():
    sizes = [100, 300, 1000, 3000, 10_000, 30_000, 100_000]
    limits = np.zeros((20, len(sizes), 2))
    for seed, found in enumerate(limits):
        _, states = stable_run(4, sizes[-1], "uniform", np.random.default_rng(seed))
        for index, n in enumerate(sizes):
            problem = sm.Problem.from_trajectory(states[: n + 1], UNIT)
            found[index] = sm.estimate(problem)[0].set.diameter()
    slopes = np.polyfit(np.log(sizes), np.log(np.median(limits, axis=0)), 1)[0]
    ratio = np.median(limits[..., 1] / limits[..., 0])
    row = [*(f"{slope:.3f}" for slope in slopes), f"{ratio:.2f}"]
    table(["slope of `at_least`", "slope of `at_most`", "median `at_most` / `at_least`"], [row])


if __name__ == "__main__":
    warnings.simplefilter("ignore", sm.RefutedModelWarning)
    parts = {part.__name__: part for part in (soundness, stability, points, auto, checks, rate)}
    for name in sys.argv[1:] or parts:
        parts[name]()
