"""How sound, how tight and how quick the answers for control are.

Usage: python benchmarks/ratios/dynamics.py soundness|tightness|verdicts|gains|speed [TRIALS]
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

from tables import table
from timing import in_turns, shown

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))

import cvxpy as cp
import numpy as np

import setmember as sm
from plants import Corners, contraction, experiment, radius, random_plant, response


def any_plant(rng, bound, samples):
    """1 to 3 outputs, 1 or 2 inputs and lags, delays from −1 to 2; half are unstable."""
    d, (m, lags, input_lags) = rng.integers(1, 4), rng.integers(1, 3, size=3)
    rho = rng.uniform(0.5, 0.98) if rng.random() < 0.5 else rng.uniform(1.02, 1.3)
    truth, delay = random_plant(rng, rho, d, m, lags, input_lags), rng.integers(-1, 3, size=m)
    problem = experiment(rng, truth, sm.Box(bound), samples, lags, input_lags, delay, run=20)
    return truth, problem, sm.estimate(problem, check=False)[0]


def unstable_plant(rng, d, samples, bound):
    """Two inputs, and runs of ten steps from rest."""
    truth = random_plant(rng, rng.uniform(1.05, 1.3), d, 2)
    return truth, experiment(rng, truth, sm.Box(bound), samples, run=10)


def soundness(trials=2000):
    """Tries the truth, 10 members from a random walk and 10 vertices of each set."""
    tried, finite, failed = Counter(), Counter(), Counter()
    for seed in range(trials):
        rng = np.random.default_rng(seed)
        truth, _, mode = any_plant(rng, 10 ** rng.uniform(-2, 0), rng.choice([40, 100, 300]))
        layout, members, omega = mode.layout, mode.set, rng.uniform(0, np.pi, 3)
        directions = rng.normal(size=(10, *truth.shape))
        corners = members.members.extremes(directions).points
        # Those points are measured from an origin that the support values fix.
        entries = np.eye(truth.size).reshape(-1, *truth.shape)
        reached = members.members.extremes(entries)
        origin = reached.values - (reached.points * entries).sum(axis=(1, 2))
        corners = truth + (corners + origin.reshape(truth.shape) - truth) * (1 - 1e-6)
        thetas = [truth, *members.sample(10), *filter(members.contains, corners)]
        radii = np.array([radius(theta, layout) for theta in thetas])
        steady = np.array([response(theta, layout, 0).real for theta in thetas])
        moving = np.array([[response(theta, layout, w) for w in omega] for theta in thetas])
        (least, most), (lower, upper) = members.spectral_radius(), members.dc_gain()
        (centre, reach), verdict = members.frequency_response(omega), members.stability()
        outcomes = {
            "spectral_radius": (most < np.inf, (least <= radii) & (radii <= most)),
            "stability": (
                verdict != "undecided",
                verdict != np.where(radii < 1, "unstable", "stable"),
            ),
            "dc_gain": (np.isfinite(upper).all(), (lower <= steady) & (steady <= upper)),
            "frequency_response": (np.isfinite(reach).all(), np.abs(moving - centre) <= reach),
        }
        if min(layout.delays) >= 0:
            gain = sm.robust_gain(mode, layout.inputs >= layout.outputs and rng.random() < 0.5)
            held = [not gain or contraction(theta, layout, gain) <= gain.rate for theta in thetas]
            outcomes["robust_gain"] = gain is not None, held
        for name, (answered, held) in outcomes.items():
            tried[name], finite[name] = tried[name] + 1, finite[name] + bool(answered)
            failed[name] += not np.all(held)
    rows = [[name, tried[name], finite[name], failed[name]] for name in tried]
    table(["query", "trials", "finite, decided or certified", "wrong"], rows)


def tightness(trials=60):
    """Against the range that local search reaches, which is at most the exact range."""
    ratios = defaultdict(list)
    for seed in range(trials):
        for bound in (0.01, 0.1):
            rng = np.random.default_rng(seed)
            truth, problem, mode = any_plant(rng, bound, 300)
            layout, corners, omega = mode.layout, Corners(problem, bound), rng.uniform(0, np.pi)
            poles = corners.range(lambda at, layout=layout: radius(at, layout), truth)
            gains = corners.range(
                lambda at, layout=layout: response(at, layout, 0)[0, 0].real, truth
            )
            disc = corners.disc(lambda at, own=(layout, omega): response(at, *own)[0, 0], truth)
            lower, upper = mode.set.dc_gain()
            ratios["spectral_radius", bound] += [np.ptp(mode.set.spectral_radius()) / np.ptp(poles)]
            ratios["dc_gain", bound] += [(upper - lower)[0, 0] / np.ptp(gains)]
            ratios["frequency_response", bound] += [
                mode.set.frequency_response(omega)[1].flat[0] / disc
            ]
    rows = [
        [*key, *np.round([np.median(own), max(own)], 2), f"{np.sum(np.array(own) <= 1.5)}/{trials}"]
        for key, own in sorted(ratios.items())
    ]
    table(["query", "noise bound", "median", "worst", "within 1.5×"], rows)


def verdicts(trials=300):
    """How often stability is decided near the unit circle. It runs on older versions too."""
    rows = []
    for d in (2, 4, 6):
        decided = 0
        for seed in range(trials):
            rng = np.random.default_rng(seed)
            A = random_plant(rng, rng.uniform(0.9, 1.0), d, m=0)
            problem = sm.Problem.from_trajectory(
                sm.simulate(A, sm.Box(1), 300, seed=rng), sm.Box(1)
            )
            decided += sm.estimate(problem)[0].set.stability() != "undecided"
        rows.append([d, trials, decided])
    table(["d", "trials", "decided"], rows)


def energy_bound_gain(problem, bound):
    """Whether the usual inequality finds a gain, for all Θ with (Y − ΘX)(Y − ΘX)' ⪯ n·d·bound²·I.

    That is the least such bound that the box implies. The set is then a matrix ellipsoid round
    least squares, and Petersen's lemma makes the inequality exact for it.
    """
    X, Y = problem.X, problem.Y
    (n, p), d = X.shape, Y.shape[1]
    centre = np.linalg.lstsq(X, Y)[0].T
    residuals = Y - X @ centre.T
    left = np.eye(d) - residuals.T @ residuals / (n * d * bound**2)
    right = np.linalg.inv(np.linalg.cholesky(X.T @ X / (n * d * bound**2)))
    Q, KQ = cp.Variable((d, d), symmetric=True), cp.Variable((p - d, d))
    multiplier, room = cp.Variable(), cp.Variable()
    Z, zeros = cp.vstack([Q, KQ]), np.zeros((d, p))
    matrix = cp.bmat(
        [
            [Q - multiplier * left, centre @ Z, zeros],
            [(centre @ Z).T, Q, (right @ Z).T],
            [zeros.T, right @ Z, multiplier * np.eye(p)],
        ]
    )
    constraints = [matrix >> room * np.eye(2 * d + p), cp.trace(Q) == d]
    return cp.Problem(cp.Maximize(room), constraints).solve(solver="CLARABEL") > 0


def gains(trials=200):
    found = defaultdict(list)
    for seed in range(trials):
        rng = np.random.default_rng(seed)
        d, samples, bound = [3, 6][seed % 2], rng.integers(200, 1001), rng.uniform(0.1, 1)
        _, problem = unstable_plant(rng, d, samples, bound)
        certified = sm.robust_gain(sm.estimate(problem)[0]) is not None
        for key in (d, "both"):
            found[key].append([1, certified, energy_bound_gain(problem, bound)])
    rows = [[key, *np.sum(found[key], axis=0)] for key in (3, 6, "both")]
    table(["d", "plants", "robust_gain", "one energy bound"], rows)


def speed(trials=3):
    """Each time includes the fit. The median plant's ratio to a fit with `bounds` follows."""
    omega = np.geomspace(0.01, np.pi, 100)
    works = {
        "bounds": lambda mode: mode.set.bounds(),
        "stability": lambda mode: mode.set.stability(),
        "spectral_radius": lambda mode: mode.set.spectral_radius(),
        "dc_gain": lambda mode: mode.set.dc_gain(),
        "100 frequencies": lambda mode: mode.set.frequency_response(omega),
        "robust_gain": sm.robust_gain,
    }
    for d, samples, plants in [(2, 500, trials), (6, 500, trials), (12, 2000, 1)]:
        times, certified = [], 0
        for seed in range(plants):
            problem = unstable_plant(np.random.default_rng(seed), d, samples, 0.1)[1]
            certified += sm.robust_gain(sm.estimate(problem)[0]) is not None
            runs = [lambda f=work, on=problem: f(sm.estimate(on)[0]) for work in works.values()]
            times.append(in_turns(*runs))
        ratios = np.median(np.array(times) / np.array(times)[:, :1], axis=0)
        rows = zip(works, map(shown, np.median(times, axis=0)), ratios.round(1), strict=True)
        table(["query", "time", "ratio"], rows, f"d = {d}: {certified} of {plants} certified")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (soundness, tightness, verdicts, gains, speed)}
    parts[sys.argv[1]](*map(int, sys.argv[2:]))
