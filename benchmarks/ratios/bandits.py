"""The paper's two experiments, and CautiousBandit against Algorithm 1, as Markdown tables.

    python benchmarks/ratios/bandits.py [--seeds 200] [--first 0] [--keep FILE] [PART...]

The parts are figure1, figure2 and the families of plants. Both policies meet the same plants and
the same noise. With --keep, finished runs are stored, and a later call does only the missing ones.
"""

import argparse
import json
from functools import partial
from pathlib import Path

import numpy as np
from tables import table

import setmember as sm
from setmember.arrays import norms, spectral_radii
from setmember.model.paper import MODES
from setmember.paper import experiments
from setmember.paper.experiments import CHECKPOINTS, NOISE, STEPS, closed_loop, settled_on


def symmetric(rng, d):
    A = rng.standard_normal((d, d))
    return A + A.T


def non_normal(rng, d):
    turn = np.linalg.qr(rng.standard_normal((d, d)))[0]
    return turn @ np.triu(rng.uniform(-1, 1, (d, d))) @ turn.T


def sparse(rng, d):
    return rng.uniform(-1, 1, (d, d)) * ((rng.random((d, d)) < 0.4) | np.eye(d, dtype=bool))


def positive(rng, d):
    return rng.random((d, d))


def dense(rng, d):
    return rng.standard_normal((d, d))


def random_noise(rng, d):
    """A box, an ellipsoid or a polytope, of size 1e-3 to 1e3, with sides up to 3 times apart."""
    sides = 10 ** rng.uniform(-3, 3) * rng.uniform(1, 3, d)
    kind = rng.integers(3)
    if kind == 0:
        return sm.Box(sides)
    if kind == 1:
        axes = np.linalg.qr(rng.standard_normal((d, d)))[0] * sides
        return sm.Ellipsoid(axes @ axes.T)
    cuts = rng.standard_normal((2, d))
    H = np.vstack([np.eye(d), cuts / norms(cuts)[:, None]]) / sides
    return sm.Polytope(np.vstack([H, -H]), np.ones(2 * len(H)))


def random_plant(shape, rng):
    """3 to 6 modes of dimension 2 to 6. The first is the stable one."""
    d, count = rng.integers(2, 7), rng.integers(3, 7)
    radii = np.append(rng.uniform(0.5, 0.95), rng.uniform(1.05, 1.5, count - 1))
    matrices = np.array([shape(rng, d) for _ in radii])
    return matrices * (radii / spectral_radii(matrices))[:, None, None], random_noise(rng, d)


FAMILIES = {"paper": lambda rng: (np.array(MODES), NOISE)} | {
    shape.__name__: partial(random_plant, shape)
    for shape in (symmetric, non_normal, sparse, positive, dense)
}


def duel(family, seed):
    """The peak ‖x‖, in half-widths of W, and the outcome of each policy on one plant."""
    rng = np.random.default_rng([seed, *family.encode()])
    matrices, noise = FAMILIES[family](rng)
    order = rng.permutation(len(matrices))
    stable, unit = int(order.argmin()), noise.half_width.max()
    result = {}
    for name, kind in (("greedy", sm.GreedyBandit), ("cautious", sm.CautiousBandit)):
        policy = kind(len(order), noise, seed=seed)
        steps = closed_loop(policy, matrices[order], noise, STEPS, seed)
        modes, states = map(np.array, zip(*steps, strict=True))
        result[f"{name} peak"] = norms(states).max() / unit
        result[f"{name} settled"] = settled_on(stable, modes)
    result["floor"] = norms(sm.simulate(matrices[0], noise, STEPS, seed=seed)).max() / unit
    return result


def figure1(seed):
    return {
        name: run.tolist() for name, run in experiments.compare_with_ols(seed)._asdict().items()
    }


def figure2(seed):
    run = experiments.run_algorithm_1(seed)
    return {
        "settled": settled_on(0, run.modes),
        "proved": run.proved_stable == [0],
        "last unstable step": int(np.flatnonzero(run.modes)[-1]) + 1,
        "peak ‖x‖": run.norms.max(),
        "last ‖x‖": run.norms[-1],
    } | {f"last error of A{mode + 1}": error for mode, error in enumerate(run.errors[-1])}


PARTS = {"figure1": figure1, "figure2": figure2} | {name: partial(duel, name) for name in FAMILIES}


def measure(part, seeds, keep):
    """Each quantity of `part`, as an array over the seeds."""
    lines = keep.read_text().splitlines() if keep and keep.exists() else []
    done = {seed: result for name, seed, result in map(json.loads, lines) if name == part}
    for seed in seeds:
        if seed not in done:
            done[seed] = PARTS[part](seed)
            if keep:
                with keep.open("a") as file:
                    file.write(json.dumps([part, seed, done[seed]]) + "\n")
    return {name: np.array([done[seed][name] for seed in seeds]) for name in done[seeds[0]]}


def short(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def band(values):
    median, low, high = map(short, np.quantile(values, [0.5, 0.1, 0.9]))
    return f"{median} ({low}–{high})"


def print_figure1(runs):
    rows = [
        (steps, band(runs["set_membership"][:, k]), band(runs["ols"][:, k]))
        for k, steps in enumerate(CHECKPOINTS)
        if steps in (25, 50, 100, 200, 300)
    ]
    title = f"Error on A2 in spectral norm, {len(runs['ols'])} seeds: median (10–90%)"
    table(("steps", "estimator (4)", "OLS"), rows, title)


def print_figure2(runs):
    settled, proved = runs.pop("settled"), runs.pop("proved")
    title = (
        f"Of {len(settled)} runs, {settled.sum()} settled on A1; {proved.sum()} proved it stable"
    )
    rows = [(name, band(values), short(values.max())) for name, values in runs.items()]
    table(("", "median (10–90%)", "largest"), rows, title)


def print_duels(families, seeds):
    def row(family, runs):
        def both(quantity, summary):
            pair = (summary(runs[f"{name} {quantity}"]) for name in ("greedy", "cautious"))
            return " / ".join(map(short, pair))

        return (
            family,
            both("peak", np.median),
            f"{np.median(runs['cautious peak']) / np.median(runs['greedy peak']):.2f}",
            short(np.median(runs["floor"])),
            both("peak", partial(np.quantile, q=0.9)),
            both("peak", np.max),
            both("settled", np.sum),
        )

    if len(random := [runs for family, runs in families.items() if family != "paper"]) > 1:
        families["all random"] = {
            key: np.hstack([runs[key] for runs in random]) for key in random[0]
        }
    columns = ("plants", "median peak", "ratio", "stable mode alone", "90% peak", "largest peak")
    table(
        (*columns, "settled"),
        [row(family, runs) for family, runs in families.items()],
        f"Algorithm 1 / CautiousBandit, {seeds} plants of each family",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no {unknown.pop()!r}; choose from {', '.join(PARTS)}")
    if arguments.seeds < 1 or arguments.first < 0:
        parser.error("--seeds must be at least 1, and --first at least 0")
    seeds = range(arguments.first, arguments.first + arguments.seeds)
    results = {part: measure(part, seeds, arguments.keep) for part in arguments.parts or PARTS}
    for part, show in (("figure1", print_figure1), ("figure2", print_figure2)):
        if part in results:
            show(results.pop(part))
    if results:
        print_duels(results, len(seeds))


if __name__ == "__main__":
    main()
