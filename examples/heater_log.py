"""Prints the log of a simulated heater as CSV, for `setmember identify` to work on.

The plant is T[t+1] = 0.95 T[t] + 0.02 power[t − 4] + 1 + w, with |w| <= 0.02. Its thermometer errs
by up to 0.3 degrees, and shows one decimal.
"""

import numpy as np

ROWS, DELAY = 1500, 4

rng = np.random.default_rng(0)
power = np.repeat(rng.integers(0, 101, ROWS // 25), 25)
temperature = np.full(ROWS, 20.0)
for t in range(DELAY, ROWS - 1):
    heat = 0.02 * power[t - DELAY] + rng.uniform(-0.02, 0.02)
    temperature[t + 1] = 0.95 * temperature[t] + heat + 1
readings = temperature + rng.uniform(-0.3, 0.3, ROWS)

print("time,power,temperature")
for t in range(ROWS):
    print(f"{t},{power[t]},{readings[t]:.1f}")
