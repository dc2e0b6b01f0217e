"""Guaranteed bounds on a heater's model, from a CSV log with an empty cell in it."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import setmember as sm

# The next temperatures of heater and sensor, from both, the power and a constant for the room.
TRUTH = np.array([[0.90, 0.05, 0.08, 1.0], [0.12, 0.85, 0.00, 0.6]])
NOISE = sm.Box([0.2, 0.05])


def write_log(path, steps=1200):
    power = np.repeat(np.random.default_rng(0).uniform(0, 100, steps // 10), 10)
    inputs = np.column_stack([power, np.ones(steps)])
    states = sm.simulate(TRUTH, NOISE, steps, inputs=inputs, initial=[20, 20], seed=1)
    log = pd.DataFrame(states[:-1], columns=["heater", "sensor"]).assign(power=power)
    log.loc[400, "sensor"] = np.nan
    log.to_csv(path, index=False)


def problem_from(log):
    states, inputs = log[["heater", "sensor"]], log["power"]
    return sm.Problem.from_trajectory(states, NOISE, inputs=inputs, offset=True)


with tempfile.TemporaryDirectory() as folder:
    write_log(Path(folder, "heater.csv"))
    log = pd.read_csv(Path(folder, "heater.csv"))

fit = sm.estimate(problem_from(log[:900]))
mode = fit[0]
print(fit, mode.to_frame(bounds=True), sep="\n\n")
assert fit.problem.missing == 2, "the empty cell breaks the step into it and the step out of it"

lower, upper = mode.set.bounds()
assert ((lower <= TRUTH) & (upper >= TRUTH)).all()

# Any linear function of Θ has bounds of its own, tighter than the sum of the entries' bounds.
row_sum = np.array([[1, 1, 0, 0], [0, 0, 0, 0]])
least, most = -mode.set.support(-row_sum), mode.set.support(row_sum)
print(f"\nThe heater loses {1 - most:.2%} to {1 - least:.2%} of a uniform warmth in a step.")
assert least <= (row_sum * TRUTH).sum() <= most
assert most - least < (row_sum * (upper - lower)).sum()

print("Every model that fits the log is", verdict := mode.set.stability())
assert verdict == "stable"

check = fit.validate(problem_from(log[900:]))
print(f"The prediction band holds {check.coverage:.0%} of {check.samples} later samples.")
assert check.coverage == 1
assert check.survives
