"""What the checks of a given W catch and cost, and what an estimated bound does to the estimate.

Usage: python benchmarks/ratios/noise_checks.py [caught false_alarms estimated cost]
"""

import os
import sys
import warnings

from set_statistics import described, noise, run, stable_run
from tables import table
from timing import in_turns, random_matrix, shown

# isort: split
import numpy as np
from scipy.signal import lfilter

import setmember as sm
from setmember.model.paper import MODES

TRIALS = int(os.environ.get("TRIALS", "500"))
UNIT = sm.Box(1.0)


def generators(count=TRIALS):
    return map(np.random.default_rng, range(count))


def faulty(fault, d, rng, n=1000):
    """The arguments of `from_trajectory` for a model with this fault."""
    A, w = random_matrix(d, 0.8, rng), noise("uniform", (n, d), rng)
    if fault == "a missing lag of 0.3 I":
        companion = np.block([[0.6 * A, 0.3 * np.eye(d)], [np.eye(d), np.zeros((d, d))]])
        return {"states": run(companion, np.pad(w, ((0, 0), (0, d))))[:, :d]}
    if fault == "sensor noise of 1 W":
        return {"states": run(A, w) + noise("uniform", (n + 1, d), rng)}
    u = rng.uniform(-1, 1, n + 1)
    return {"states": run(A, w + np.outer(u[:-1], rng.normal(size=d))), "inputs": u[1:]}


def caught():
    def share(fault, d):
        count = 0
        for rng in generators():
            given = faulty(fault, d, rng)
            smallest = sm.noise_scale(sm.Problem.from_trajectory(noise=UNIT, **given))
            problem = sm.Problem.from_trajectory(noise=sm.Box(1.02 * smallest), **given)
            count += sm.estimate(problem)[0].refuted
        return f"{count / TRIALS:.1%}"

    faults = ["a missing lag of 0.3 I", "a delay wrong by one", "sensor noise of 1 W"]
    rows = ([fault, *(share(fault, d) for d in (1, 2, 4))] for fault in faults)
    table(["fault", "d = 1", "d = 2", "d = 4"], rows, "Refuted, with W 2% above the smallest")


def false_alarms():
    def share(problems):
        fits = [sm.estimate(problem) for problem in problems]
        return f"{np.mean([mode.refuted for fit in fits for mode in fit.values()]):.1%}"

    def stable(kind, d, n):
        for rng in generators():
            if kind == "Gaussian":
                w = rng.normal(size=(n, d))
                states, W = run(random_matrix(d, 0.8, rng), w), sm.Box(np.abs(w).max(axis=0))
            else:
                states, W = stable_run(d, n, kind, rng)[1], UNIT
            yield sm.Problem.from_trajectory(states, W)

    def paper(matrices, n):
        for rng in generators():
            modes = rng.integers(len(matrices), size=n)
            states = sm.simulate(matrices, UNIT, n, modes=modes, seed=rng)
            yield sm.Problem.from_trajectory(states, UNIT, modes=modes)

    sizes = [(1, 1000), (4, 100), (4, 1000)]
    names = {"uniform": "uniform", 3: described(3), "Gaussian": "Gaussian, W its largest draw"}
    rows = ([name, *(share(stable(kind, *s)) for s in sizes)] for kind, name in names.items())
    table(["noise", *(f"d = {d}, n = {n}" for d, n in sizes)], rows, "Right models refuted")
    systems = {f"A{k + 1}": [A] for k, A in enumerate(MODES)} | {"switching": MODES}
    rows = ([name, *(share(paper(own, n)) for n in (100, 1000))] for name, own in systems.items())
    table(["the paper's system", "n = 100", "n = 1000"], rows)


def estimated():
    draws = {
        "uniform": lambda rng, n: rng.uniform(-1, 1, n),
        "Gaussian": lambda rng, n: rng.normal(size=n),
        "Student's t, 3 degrees": lambda rng, n: rng.standard_t(3, n),
    }

    def cell(draw, n, lags):
        truth = np.zeros(2 * lags)
        truth[[0, 1, lags]] = 1.2, -0.3, 1
        errors, held = np.zeros(2), []
        for rng in generators(TRIALS // 5):
            u = np.repeat(rng.normal(size=n // 5), 5)
            x = lfilter([1], [1, -1.2, 0.3], draw(rng, n) + np.append(0, u[:-1]))
            problem = sm.Problem.from_trajectory(x, "auto", inputs=u, lags=lags)
            mode = sm.estimate(problem, check=False)[0]
            plain = np.linalg.lstsq(problem.X, problem.Y)[0].T
            errors += np.square((np.vstack([mode.theta, plain]) - truth) @ problem.X.T).sum(axis=1)
            held.append(mode.set.contains([truth]))
        return f"{np.sqrt(errors[0] / errors[1]):.2f}, {np.mean(held):.0%}"

    sizes = [(1000, 2), (10_000, 2), (3000, 12)]
    rows = ([name, *(cell(draw, *size) for size in sizes)] for name, draw in draws.items())
    header = ["noise", *(f"n = {n}, p = {2 * lags}" for n, lags in sizes)]
    table(header, rows, "Error beside that of least squares, and how often the set holds the truth")


def cost():
    def row(d, n, bound):
        states = stable_run(d, n, "uniform", np.random.default_rng(1))[1]

        def fit(check):
            return sm.estimate(sm.Problem.from_trajectory(states, sm.Box(bound)), check=check)[0]

        works = [lambda: fit(False).set.bounds(), lambda: fit(True).set.bounds()]
        plain, checked = in_turns(*works)
        return [d, n, f"{bound}×", shown(plain), f"{checked / plain - 1:+.0%}"]

    cases = [(1, 1000, 1), (2, 1000, 1), (4, 100, 1), (4, 1000, 1), (4, 100_000, 1), (10, 2000, 1)]
    cases += [(1, 1000, 1.5), (4, 1000, 1.5)]
    table(["d", "n", "W", "fit and `bounds`", "the checks add"], (row(*case) for case in cases))


if __name__ == "__main__":
    warnings.simplefilter("ignore", sm.RefutedModelWarning)
    parts = {part.__name__: part for part in (caught, false_alarms, estimated, cost)}
    for name in sys.argv[1:] or parts:
        parts[name]()
