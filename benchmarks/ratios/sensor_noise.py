"""Sensor noise: the width of the intervals, the error of the point, estimated bounds, and time.

Usage: python benchmarks/ratios/sensor_noise.py [widths exact estimated peer growth]
"""

import sys
import warnings

from tables import table
from timing import random_matrix, seconds, shown

# isort: split
import highspy
import numpy as np
import scipy.sparse as sparse
from scipy.optimize import minimize
from scipy.signal import dlsim, lfilter

import setmember as sm


def _random_plant():
    rng = np.random.default_rng(0)
    return np.hstack([random_matrix(4, 0.9, rng), rng.normal(size=(4, 2))])


# Θ, lags, input lags, the process and sensor bounds, and how long each input is held.
PLANTS = {
    "slow": ([[0.98, 0.04]], 1, 1, 0.002, 0.05, 50),
    "slow, no w": ([[0.98, 0.04]], 1, 1, 0.0, 0.05, 50),
    "two heaters": ([[0.97, 0.01, 0.04, 0], [0.01, 0.975, 0, 0.03]], 1, 1, 0.002, 0.03, 50),
    "resonant": ([[1.9, -0.94, 0.04]], 2, 1, 0.002, 0.05, 15),
    "two slow poles": ([[1.85, -0.855, 0.01]], 2, 1, 0.0005, 0.03, 50),
    "random, d = 4": (_random_plant(), 1, 1, 0.02, 0.05, 1),
}
WITHOUT_W = {
    "quick": ([[0.7647, -0.3012, 32.24, 21.41]], 2, 2, 0.0, 1.0, 1),
    "slow": PLANTS["slow, no w"],
    "resonant": ([[1.9, -0.94, 0.04]], 2, 1, 0.0, 0.05, 15),
    "two slow poles": ([[1.85, -0.855, 0.01]], 2, 1, 0.0, 0.03, 50),
}


def record(plant, n, seed, gaussian=False):
    """Readings and inputs. Gaussian noises have the variance of the uniform ones."""
    theta, lags, input_lags, process, sensor, held = np.array(plant[0]), *plant[1:]
    rng, d = np.random.default_rng(seed), len(theta)
    rows, inputs = n + lags, (theta.shape[1] - d * lags) // input_lags
    u = np.repeat(rng.uniform(-1, 1, (rows // held + 1, inputs)), held, axis=0)[:rows]
    w, v = rng.normal(0, 3**-0.5, (2, rows, d)) if gaussian else rng.uniform(-1, 1, (2, rows, d))
    past = np.hstack([np.pad(u, ((lag, 0), (0, 0)))[:rows] for lag in range(input_lags)])
    A = np.vstack([theta[:, : d * lags], np.eye(d * (lags - 1), d * lags)])
    system = A, np.eye(d * lags, d), np.eye(d, d * lags), np.zeros((d, d)), 1
    return dlsim(system, past @ theta[:, d * lags :].T + process * w)[1] + sensor * v, u


def problem_of(plant, y, u, auto=False):
    _, lags, input_lags, process, sensor, _ = plant
    noise, sensor = ("auto", "auto") if auto else (sm.Box(process) if process else None, sensor)
    structure = {"inputs": u, "lags": lags, "input_lags": input_lags}
    return sm.Problem.from_trajectory(y, noise, sensor_noise=sensor, **structure)


def typical(values):
    return float(np.exp(np.log(values).mean()))


def width(mode):
    return typical(np.ptp(mode.set.bounds(), axis=0))


def widths(trials=12):
    def row(name, plant):
        found = []
        for seed in range(trials):
            problem = problem_of(plant, *record(plant, 1000, seed))
            mode, plain = sm.estimate(problem)[0], np.linalg.lstsq(problem.X, problem.Y)[0].T
            assert mode.set.contains(plant[0])
            found.append(
                [width(mode), *(np.linalg.norm(t - plant[0]) for t in (mode.theta, plain))]
            )
        intervals, ours, plain = map(typical, np.transpose(found))
        return name, f"{intervals:.2e}", f"{ours:.1e}", f"{plain:.1e}", f"{ours / plain:.3f}"

    header = ["plant", "intervals", "error", "error of least squares", "ratio"]
    table(header, (row(*each) for each in PLANTS.items()), f"n = 1,000, {trials} records")


def exact_widths(plant, y, u, mode):
    """Local searches over Θ and the first states, from the truth. They can only fall short of
    the exact set, so the ratio to ours is an upper limit."""
    truth, (_, lags, _, _, sensor, _) = np.ravel(plant[0]), plant
    axes = np.linalg.cholesky(np.cov(mode.set.sample(200)[:, 0].T))

    def slacks(z):
        theta = truth + axes @ z[lags:]
        drive = lfilter(np.r_[0, theta[lags:]], 1, u[:, 0])
        drive[:lags] += sensor * z[:lags]
        errors = (y[:, 0] - lfilter([1], np.r_[1, -theta[:lags]], drive)) / sensor
        return np.r_[1 - errors, 1 + errors]

    def furthest(direction):
        cost = np.r_[np.zeros(lags), -direction / np.linalg.norm(direction)]
        limits = {"type": "ineq", "fun": slacks}
        best = minimize(cost.dot, 0 * cost, jac=lambda _: cost, constraints=limits, tol=1e-9)
        assert slacks(best.x).min() > -1e-6
        return direction @ best.x[lags:]

    return np.array([furthest(row) + furthest(-row) for row in axes])


def exact(trials=10):
    def row(name, n):
        ratios, plant = [], WITHOUT_W[name]
        for seed in range(trials):
            y, u = record(plant, n, seed)
            mode = sm.estimate(problem_of(plant, y, u), check=False)[0]
            ratios.append(np.ptp(mode.set.bounds(), axis=0)[0] / exact_widths(plant, y, u, mode))
        return name, n, f"{np.median(ratios):.2f}", f"{np.max(ratios):.2f}"

    cases = [("quick", 100), *((name, 1000) for name in list(WITHOUT_W)[1:])]
    header = ["plant", "n", "median", "worst entry"]
    table(header, (row(*case) for case in cases), "No process noise: intervals over the exact ones")


def estimated(trials=17):
    def row(n, gaussian):
        found = []
        for index, plant in enumerate(PLANTS.values()):
            for seed in range(index * trials, (index + 1) * trials):
                y, u = record(plant, n * 3 // 2, seed, gaussian)
                fit = sm.estimate(problem_of(plant, y[:n], u[:n], auto=True))
                mode = fit[0]
                facts = [mode.set.contains(plant[0]), mode.determined, mode.refuted]
                fresh = fit.validate(problem_of(plant, y[n:], u[n:], auto=True))
                found.append([*facts, fresh.survives, mode.sensor_noise.mean() / plant[4]])
        shares = [f"{share:.1%}" for share in np.mean(found, axis=0)[:4]]
        return n, "Gaussian" if gaussian else "uniform", *shares, f"{np.median(found, 0)[4]:.2f}"

    header = ["n", "noise", "truth inside", "bounded", "refuted", "survives", "sensor bound / true"]
    rows = (row(*case) for case in [(200, False), (1000, False), (200, True)])
    table(header, rows, f"Both bounds estimated, {trials} records of each of the six plants")


def with_every_v(problem, process, sensor, mode):
    """Intervals from one linear program with each v as an unknown, which HiGHS solves again from
    its last basis for each end. It is given our box round A, and so needs no rounds of its own."""
    (n, p), d = problem.X.shape, problem.layout.outputs
    lower, upper = (limit[:, :d] for limit in mode.set.bounds())
    noise = sparse.kron(sparse.eye(n, n + 1, 1), np.eye(d))
    noise -= sparse.kron(sparse.eye(n, n + 1), (lower + upper) / 2)
    regressors = np.einsum("jk,tp->tjkp", np.eye(d), problem.X).reshape(n * d, d * p)
    A = sparse.hstack([regressors, noise], format="csr")
    room = np.tile(process + sensor * (upper - lower).sum(axis=1) / 2, n)
    limits = np.r_[np.full(d * p, np.inf), np.full(noise.shape[1], sensor)]
    highs, y, ends = highspy.Highs(), problem.Y.ravel(), []
    highs.setOptionValue("output_flag", False)
    highs.addVars(len(limits), -limits, limits)
    highs.addRows(len(y), y - room, y + room, A.nnz, A.indptr, A.indices, A.data)
    for cost in np.vstack([np.eye(d * p), -np.eye(d * p)]):
        highs.changeColsCost(d * p, np.arange(d * p), cost)
        highs.run()
        ends.append(highs.getObjectiveValue())
    return -np.add(*np.split(np.array(ends), 2))


def fit_with_bounds(problem):
    mode = sm.estimate(problem, check=False)[0]
    mode.set.bounds()
    return mode


def peer():
    plant = PLANTS["two heaters"]
    problem = problem_of(plant, *record(plant, 1000, 0))
    mode, found = fit_with_bounds(problem), []
    ours = seconds(lambda: fit_with_bounds(problem), 1.0)
    theirs = seconds(lambda: found.append(with_every_v(problem, *plant[3:5], mode)))
    rows = [
        ["setmember", shown(ours), f"{width(mode):.2e}"],
        [
            "every v an unknown",
            f"{shown(theirs)}, {theirs / ours:.1f}×",
            f"{typical(found[0]):.2e}",
        ],
    ]
    table(["d = 2, n = 1,000", "fit with bounds", "intervals"], rows)


def growth():
    def row(n):
        problem = problem_of(PLANTS["two heaters"], *record(PLANTS["two heaters"], n, 0))
        return f"{n:,}", shown(seconds(lambda: fit_with_bounds(problem)))

    table(["n", "fit with bounds"], map(row, (1000, 10_000, 100_000)))


if __name__ == "__main__":
    warnings.simplefilter("ignore", sm.RefutedModelWarning)
    for part in sys.argv[1:] or ["widths", "exact", "estimated", "peer", "growth"]:
        globals()[part]()
