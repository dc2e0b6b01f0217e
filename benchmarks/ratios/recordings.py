"""`setmember identify` and the monitor on public recordings, which the results page names.

python benchmarks/ratios/recordings.py FOLDER

The column of sysidentpy needs that package.
"""

import json
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from tables import table

import setmember as sm
from setmember.files import read_problem

HORIZON, HELD_OUT, PEER_LAGS = 20, 0.3, 12
COLUMNS = {
    "tclab_data_no_headers.csv": ("4", "2,3"),
    "tclab_mimo_data.txt": ("4", "2,3"),
    "buck_id.csv": ("3", "2"),
    "exchanger_dat.mat": ("3", "2"),
    "robot_arm_dat.mat": ("2", "1"),
    "gas-furnace.csv": ("2", "1"),
    "powerplant_dat.mat": ("7", "2-6"),
}
FAULT_STARTS, FAULT_ROWS = 5, 30


def columns(path):
    states, inputs = COLUMNS[path.name]
    record = read_problem(path, "auto", states=states, inputs=inputs).records[0]
    return record.states.copy(), record.inputs.copy(), round((1 - HELD_OUT) * len(record))


def forecasts(path):
    states, inputs = COLUMNS[path.name]
    command = [sys.executable, "-m", "setmember", "identify", path, "--json"]
    command += ["--states", states, "--inputs", inputs, "--validate", str(HELD_OUT)]
    start = time.perf_counter()
    found = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    duration, forecast = time.perf_counter() - start, found["forecast"]
    span, width, rmse, ols = (
        f"{forecast[key][0] or np.inf:.3g}" for key in ("data_range", "width", "rmse", "ols_rmse")
    )
    covered = f"{forecast['coverage']:.1%}" + ", failed" * forecast["failed"]
    peer = f"{sysidentpy_rmse(*columns(path)):.3g}" if find_spec("sysidentpy") else "-"
    intervals = "no" if found["modes"]["0"]["refuted"] else "yes"
    return [path.name, span, width, covered, rmse, ols, peer, intervals, f"{duration:.1f} s"]


def sysidentpy_rmse(y, u, n):
    """Of a linear model whose terms FROLS chooses by BIC among the same twelve lags."""
    from sysidentpy.basis_function import Polynomial
    from sysidentpy.model_structure_selection import FROLS
    from sysidentpy.parameter_estimation import LeastSquares

    lags, inputs = list(range(1, PEER_LAGS + 1)), u.shape[1]
    model = FROLS(
        ylag=lags,
        xlag=[lags] * inputs if inputs > 1 else lags,
        info_criteria="bic",
        n_info_values=2 * PEER_LAGS,
        estimator=LeastSquares(),
        basis_function=Polynomial(degree=1),
    )
    model.fit(X=u[:n], y=y[:n])
    errors = []
    for end in range(n + HORIZON, len(y) + 1):
        first = end - HORIZON - model.max_lag
        run = model.predict(X=u[first:end], y=y[first : first + model.max_lag])
        errors.append(y[end - 1, 0] - run[-1, 0])
    return np.sqrt(np.mean(np.square(errors)))


def frozen(y, u, start):
    y[start:] = y[start - 1]


def drift(y, u, start):
    """By 1% of the data's range a step."""
    y[start:] += 0.01 * np.ptp(y) * np.arange(1, len(y) - start + 1)[:, None]


def halved(y, u, start):
    """The first input, as it is logged."""
    u[start:, 0] /= 2


def alarm_rows(fit, horizon, y, u, first, end):
    monitor, rows = fit.monitor(horizon), range(first - 2 * HORIZON, end)
    return [row for row in rows if monitor.update(y[row], u[row]) and row >= first]


def monitoring(path):
    y, u, n = columns(path)
    fit = sm.identify(y[:n], u[:n])
    clean = alarm_rows(fit, HORIZON, y, u, n, len(y))
    cells = [path.name, f"{len(clean)} of {len(y) - n}"]
    for fault, horizon in (frozen, 1), (frozen, HORIZON), (drift, HORIZON), (halved, HORIZON):
        anyway, delays = alarm_rows(fit, horizon, y, u, n, len(y)), []
        for start in np.linspace(n, len(y) - FAULT_ROWS, FAULT_STARTS, dtype=int):
            faulty = y.copy(), u.copy()
            fault(*faulty, start)
            rows = alarm_rows(fit, horizon, *faulty, start, start + FAULT_ROWS)
            # An alarm that the clean data raise too has caught nothing.
            delays += [row - start + 1 for row in rows if row not in anyway][:1]
        cells.append(f"{len(delays)}, in {np.median(delays):.0f}" if delays else "0")
    return cells


if __name__ == "__main__":
    paths = [Path(sys.argv[1], name) for name in COLUMNS]
    header = ["recording", "range", "band", "covered", "RMSE", "least squares", "sysidentpy"]
    table([*header, "intervals stand", "time"], map(forecasts, paths))
    header = ["recording", "alarms on clean rows", "frozen, one step", "frozen", "drift", "halved"]
    table(header, map(monitoring, paths))
