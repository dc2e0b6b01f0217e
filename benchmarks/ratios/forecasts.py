"""Forecasts on random plants, and the time that they take.

python benchmarks/ratios/forecasts.py plants [COUNT]
python benchmarks/ratios/forecasts.py time [ROWS ...]
"""

from timing import seconds, shown  # isort: skip

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from tables import table

import setmember as sm

sys.path.insert(0, str(Path(__file__).parents[1]))
from forecasting import READINGS, TASKS, Recording

HORIZON, FRESH, SETTLING = 20, 2000, 100


def random_plant(seed):
    """The readings, the inputs, how many rows to fit, and the true structure."""
    rng = np.random.default_rng([seed, 2])
    d, lags, m = map(int, rng.integers(1, [5, 4, 3]))
    input_lags, delays = int(rng.integers(1, lags + 1)), rng.integers(0, 6, m)
    n = int(np.exp(rng.uniform(np.log(200), np.log(5000))))
    companion = np.eye(d * lags, k=-d)
    companion[:d] = rng.normal(size=(d, d * lags))
    shrink = rng.uniform(0.6, 0.98) / np.abs(np.linalg.eigvals(companion)).max()
    A = companion[:d] * np.repeat(shrink ** np.arange(1, lags + 1), d)
    B, offset = rng.normal(size=(d, m * input_lags)), rng.normal(size=d) * rng.integers(2)
    rows, held = SETTLING + n + FRESH, rng.choice([1, 5, 20])
    u = np.repeat(rng.uniform(-1, 1, (rows // held + 1, m)), held, axis=0)[:rows]
    w, v = rng.uniform(-1, 1, (2, rows, d)) if seed % 2 else rng.normal(0, 3**-0.5, (2, rows, d))
    w *= 10 ** rng.uniform(-2, -0.5)
    x, ages = np.zeros((rows, d)), delays + np.arange(input_lags)[:, None]
    for t in range(10, rows - 1):
        x[t + 1] = A @ x[t : t - lags : -1].ravel() + B @ u[t - ages, range(m)].ravel()
        x[t + 1] += offset + w[t]
    y = x + v * x.std(axis=0) * 10 ** rng.uniform(-2.5, -0.7) * (rng.random() < 0.75)
    truth = {"lags": lags, "input_lags": input_lags, "delay": delays, "offset": offset.any()}
    return y[SETTLING:], u[SETTLING:], n, truth


def trial(seed):
    y, u, n, truth = random_plant(seed)
    chosen = sm.identify(y[:n], u[:n])
    true = sm.estimate(sm.Problem.from_trajectory(y[:n], "auto", inputs=u[:n], **truth))
    checks = []
    for fit, structure in (
        (chosen, chosen.candidates[0].keywords()),
        (true, {"noise": "auto"} | truth),
    ):
        whole = sm.Problem.from_trajectory(y, inputs=u, **structure)
        checks.append(fit.validate(whole.select(whole.rows >= n), HORIZON))
    own, best = checks
    return n, own.coverage, np.mean(own.rmse / best.rmse), np.mean(own.width / own.rmse)


def plants(count=200):
    found = np.array([trial(seed) for seed in range(count)])
    rows = []
    for low, high in (200, 500), (500, 1500), (1500, 5000), (200, 5000):
        _, coverage, ratio, width = found[(low <= found[:, 0]) & (found[:, 0] < high)].T
        held = f"{coverage.mean():.2%}", f"{np.mean(coverage >= 0.99):.0%}", f"{coverage.min():.1%}"
        errors = (f"{value:.3f}" for value in np.quantile(ratio, [0.5, 0.9]))
        rows.append([f"{low}-{high}", len(ratio), *held, *errors, f"{np.median(width):.1f}"])
    header = ["n", "plants", "covered", "plants at 99%", "worst"]
    table([*header, "RMSE over the true structure's", "its 90th centile", "band over RMSE"], rows)


def times(n):
    recording = Recording(n)
    recording.next_forecast()
    for task in TASKS:
        duration = seconds(getattr(recording, task))
        yield [task, f"{n:,}", shown(duration / (READINGS if task == "monitor" else 1))]
    X, Y = recording.fit.problem.X, recording.fit.problem.Y
    yield ["least squares, once", f"{n:,}", shown(seconds(lambda: np.linalg.lstsq(X, Y)))]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.csv")
        columns = np.column_stack([recording.y, recording.u])[:n]
        np.savetxt(path, columns, "%.5f", ",", header="y,u", comments="")
        for words in "identify", "fit --noise auto --lags 8 --delay 3 --offset --horizon 20":
            command = [sys.executable, "-m", "setmember", *words.split(), path]
            command += ["--inputs", "u", "--validate", "0.3"]
            duration = seconds(lambda c=command: subprocess.run(c, check=True, capture_output=True))
            yield [f"`{words}`", f"{n:,}", shown(duration)]


if __name__ == "__main__":
    numbers = [int(float(word)) for word in sys.argv[2:]]
    if sys.argv[1:2] == ["time"]:
        table(["task", "n", "time"], (row for n in numbers or [1000, 100_000] for row in times(n)))
    else:
        plants(*numbers)
