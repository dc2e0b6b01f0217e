"""Failures, non-members and errors on exploding trajectories, as Markdown tables.

    python benchmarks/ratios/exploding.py [--seeds 100] [--backends daqp,osqp] [--systems A2,A3]

Membership is judged by the tests' own statement of the rule, not by the library.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from tables import table

import setmember as sm
from setmember.model.paper import A2

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
import reference

NOISE = sm.Box(1)
STEPS = (50, 100, 200, 300, 400, 1000, 5000)
LIMITS = (1e10, 1e20, 1e100, 1e300)


def judge(problem, backend, faults):
    """The estimate, or None after counting its fault."""
    try:
        fit = sm.estimate(problem, backend=backend)
        reference.assert_members(problem, fit)
    except sm.SetMemberError:
        faults["failed"] += 1
    except AssertionError:
        faults["outside"] += 1
    else:
        return fit
    return None


def a2_table(backends, seeds):
    def row(steps):
        runs = (sm.simulate(A2, NOISE, steps, seed=seed) for seed in range(seeds))
        problems = [sm.Problem.from_trajectory(states, NOISE) for states in runs]
        cells = []
        for backend in backends:
            faults = Counter()
            error = median_error(judge(problem, backend, faults) for problem in problems)
            cells.append(f"{error:.3f} ({faults['failed']} / {faults['outside']})")
        baseline = median_error(sm.estimate(problem, backend="ols") for problem in problems)
        return [steps, *cells, f"{baseline:.3f}"]

    title = f"A2, {seeds} seeds: median spectral-norm error (failures / non-members)"
    table(["steps", *backends, "ols"], map(row, STEPS), title)


def median_error(fits):
    return np.median([np.linalg.norm(fit[0].theta - A2, 2) if fit else np.inf for fit in fits])


def overflow_table(systems, backends, seeds):
    def row(system):
        faults = {backend: Counter() for backend in backends}
        for seed in range(seeds):
            for limit in LIMITS:
                states, modes = reference.explode(reference.UNSTABLE[system], limit, seed)
                problem = sm.Problem.from_trajectory(states, NOISE, modes=modes)
                for backend in backends:
                    judge(problem, backend, faults[backend])
        cells = (f"{count['failed']} / {count['outside']}" for count in faults.values())
        return [system, seeds * len(LIMITS), *cells]

    ends = ", ".join(f"{limit:g}" for limit in LIMITS)
    title = f"{seeds} seeds, each stopped at |x| = {ends}: failures / non-members"
    table(["system", "runs", *backends], map(row, systems), title)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--backends", default=",".join(reference.MEMBERS))
    parser.add_argument("--systems", default=",".join(["A2", *reference.UNSTABLE]))
    arguments = parser.parse_args()
    backends, systems = arguments.backends.split(","), arguments.systems.split(",")
    for names, known in (
        (backends, sm.available_backends()),
        (systems, ["A2", *reference.UNSTABLE]),
    ):
        if unknown := set(names) - set(known):
            parser.error(f"there is no {unknown.pop()!r}; choose from {', '.join(known)}")
    if "A2" in systems:
        a2_table(backends, arguments.seeds)
    if others := [system for system in systems if system != "A2"]:
        overflow_table(others, backends, arguments.seeds)


if __name__ == "__main__":
    main()
