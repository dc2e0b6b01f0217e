"""From a logged file to a controller: identify a model, certify a gain, and close the loop."""

import tempfile
from collections import defaultdict, deque
from pathlib import Path

import numpy as np
import pandas as pd

import setmember as sm


class Tank:
    """The plant, of which the design knows nothing. Its valve acts two steps late."""

    def __init__(self, seed):
        self.level, self.leak = 5.0, 0.0
        self._pipe, self._rng = deque([0.0, 0.0]), np.random.default_rng(seed)

    def step(self, valve):
        self._pipe.append(valve)
        inflow = 0.4 * self._pipe.popleft() + 0.25 - self.leak
        self.level = 0.95 * self.level + inflow + self._rng.uniform(-0.02, 0.02)


def write_log(path, steps=1500):
    tank, rows = Tank(seed=0), []
    for step, valve in enumerate(np.repeat(np.random.default_rng(1).uniform(-1, 1, steps // 5), 5)):
        rows.append((2.0 * step, tank.level, valve))
        tank.step(valve)
    pd.DataFrame(rows, columns=["time", "level", "valve"]).to_csv(path, index=False)


with tempfile.TemporaryDirectory() as folder:
    write_log(Path(folder, "tank.csv"))
    log = pd.read_csv(Path(folder, "tank.csv"), index_col="time")

fit = sm.identify(log[["level"]], log[["valve"]])
mode = fit[0]
print(fit)
assert not mode.refuted

lower, upper = np.ravel(mode.set.dc_gain())
quickest, slowest = -fit.problem.period / np.log(mode.set.spectral_radius())
print(f"\nThe gain is {lower:.3f} to {upper:.3f}.")
print(f"The time constant is {quickest:.1f} to {slowest:.1f} s.")
assert lower <= 0.4 / 0.05 <= upper
assert quickest <= -2 / np.log(0.95) <= slowest

gain = sm.robust_gain(mode, integral=True)
print(f"K = {gain.K[0].round(2).tolist()} on {gain.states}")
print(f"It contracts every model that fits the log by {gain.rate:.3f} in each step.")

# Each entry of the state is a signal at some age, as in "valve[t-2]".
entries = [name.removesuffix("]").partition("[t-")[::2] for name in gain.states]

# The loop works on the error from the setpoint. Half-way, a leak opens that the log never showed.
SETPOINT = 6.0
tank, signals = Tank(seed=2), defaultdict(float)
for t in range(200):
    tank.leak = 0.1 * (t >= 100)
    signals["level", t] = tank.level - SETPOINT
    state = [signals[name, t - int(age or 0)] for name, age in entries]
    signals["valve", t] = gain.K[0] @ state
    signals["sum of level", t + 1] = signals["sum of level", t] + signals["level", t]
    tank.step(signals["valve", t])

errors = [signals["level", t] for t in range(200)]
for name, settled in ("before", errors[20:100]), ("after", errors[120:]):
    print(
        f"Mean error {name} the leak {np.mean(settled):+.4f}, largest {np.abs(settled).max():.3f}."
    )
    assert abs(np.mean(settled)) < 0.005
    assert np.abs(settled).max() < 0.2
