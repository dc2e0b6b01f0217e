"""A fit of each kind that is newer than version 0.1.0.

    python tests/storage/stored_fits.py tests/storage/stored/format-1.zip

wrote them and the older kinds in format 1, with their answers. Never write that file again.
"""

import io
import json
import sys
import zipfile
from functools import partial

import numpy as np
import pandas as pd
import pytest
from stored_things import THINGS, answers, pairs, recording, trajectory

import setmember as sm
from setmember.storage import archive


def spoilt(noise, outliers, **settings):
    X, Y = pairs(120)
    Y[[7, 50]] += 9
    return sm.Problem.from_pairs(X, Y, noise, outliers=outliers, **settings)


def readings(noise, sensor, wrong=(), **settings):
    rng = np.random.default_rng(0)
    u = np.repeat(rng.uniform(-1, 1, (30, 1)), 10, axis=0)
    x = sm.simulate([[0.9, 0.5]], sm.Box(0.005), 300, inputs=u) + rng.uniform(-0.05, 0.05, (301, 1))
    x[list(wrong)] += 5
    return sm.Problem.from_trajectory(x, noise, inputs=u, sensor_noise=sensor, **settings)


def timed():
    x, u = (table.set_axis(0.5 * np.r_[:50, 60:100]) for table in recording())
    clock = pd.Timestamp("2020-01-01") + pd.to_timedelta(x.index, "s")
    x, u = x.set_axis(clock), u.set_axis(clock)
    return sm.Problem.from_trajectory(x, sm.Box(3), inputs=u, delay=[2, -1], offset=True)


def contradicted():
    fit, (X, Y) = THINGS["box fit"](), pairs(30)
    assert not fit.validate(sm.Problem.from_pairs(X, Y + 3 * X, sm.Box(1))).survives
    return fit


def only_just(**settings):
    problem = sm.Problem.from_pairs(*pairs(200), sm.Box(1))
    tight = sm.Box(sm.noise_scale(problem) * (1 + 1e-6))
    return sm.estimate(sm.Problem.from_pairs(*pairs(200), tight), **settings)


def scaled(columns):
    scale = np.random.default_rng(0).uniform(0.7, 2, (40, columns))
    return sm.estimate(sm.Problem.from_pairs(*pairs(40), sm.Box(1), scale=scale))


def shared(noise, **settings):
    known = np.array([[0, 0.2], [-0.1, 0]])
    matrices = {"leak": np.diag([1, 0]), "loss": np.eye(2)}
    prior = sm.Parameters(known, matrices, lower={"leak": 0})
    make = spoilt if "outliers" in settings else partial(sm.Problem.from_pairs, *pairs(120))
    return sm.estimate(make(noise, prior=prior, **settings))


FITS = {
    "parameters": lambda: shared(sm.Box(0.7), modes=["a", "b"] * 60),
    "parameters and an estimated bound": lambda: shared("auto"),
    "parameters and outliers": lambda: shared(sm.Box(0.7), outliers=2),
    "delays, period and gaps": lambda: sm.estimate(timed()),
    "contradicted": contradicted,
    "too tight": only_just,
    "vouched for": lambda: only_just(check=False),
    "scaled": lambda: scaled(1),
    "scaled by output": lambda: scaled(2),
    "sensor": lambda: sm.estimate(readings(sm.Box(0.007), 0.06), backend="highs"),
    "sensor alone": lambda: sm.estimate(readings(None, 0.1), point="minimax"),
    "estimated sensor": lambda: sm.estimate(readings("auto", "auto")),
    "sensor and outliers": lambda: sm.estimate(readings(sm.Box(0.007), 0.06, [99], outliers=1)),
    "outliers": lambda: sm.estimate(spoilt(sm.Box(0.7), 2)),
    "spare outliers": lambda: sm.estimate(spoilt(sm.Box(0.7), 3, modes=[1, 1, "b"] * 40)),
    "gross outliers": lambda: sm.estimate(spoilt("auto", "auto")),
    "outliers and an estimated bound": lambda: sm.estimate(spoilt("auto", 3)),
    "identified": lambda: sm.identify(*recording(), horizon=3),
    "own loss": lambda: with_own_loss(),
}


def with_own_loss():
    cp = pytest.importorskip("cvxpy")
    problem = sm.Problem.from_pairs(*pairs(40), sm.Box(1))
    return sm.estimate(problem, backend="cvxpy", loss=lambda _, theta: cp.sum(cp.abs(theta)))


def watching():
    monitor = sm.estimate(trajectory(sm.Box(0.15), delay=2)).monitor(horizon=4)
    for row in zip(*(table.to_numpy()[:30] for table in recording()), strict=True):
        monitor.update(*row)
    return monitor


def write_files(path):
    older = "problem,polytope fit,ellipsoid fit,switched fit,mode,online set,online,window,drift"
    things = {
        name: THINGS[name] for name in [*older.split(","), "greedy bandit", "cautious bandit"]
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_LZMA) as files:
        for name, make in (things | FITS).items():
            archive.write(thing := make(), file := io.BytesIO())
            files.writestr(f"{name}.sm", file.getvalue())
            files.writestr(f"{name}.json", json.dumps(answers(thing)))
        archive.write(watching(), file := io.BytesIO())
        files.writestr("monitor.sm", file.getvalue())


if __name__ == "__main__":
    write_files(sys.argv[1])
