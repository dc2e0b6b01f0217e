"""Nonlinear features: the model need only be linear in its unknowns.

ω[t+1] − ω[t] = dt (−(g / length) sin φ[t] − damping ω[t] + gain u[t]) + w[t]
"""

import numpy as np
import pandas as pd

import setmember as sm

DT, GRAVITY, LENGTH, DAMPING, GAIN = 0.02, 9.81, 0.6, 0.3, 2.0
NOISE = sm.Box(0.01)


def swing(steps=1000):
    rng = np.random.default_rng(0)
    torque, noise = rng.uniform(-2, 2, steps), NOISE.sample(steps, rng)[:, 0]
    angle, speed = np.full(steps + 1, 2.5), np.zeros(steps + 1)
    for t in range(steps):
        acceleration = -GRAVITY / LENGTH * np.sin(angle[t]) - DAMPING * speed[t] + GAIN * torque[t]
        speed[t + 1] = speed[t] + DT * acceleration + noise[t]
        angle[t + 1] = angle[t] + DT * speed[t + 1]
    return angle[:-1], speed[:-1], torque, pd.Series(np.diff(speed), name="change of speed")


angle, speed, torque, change = swing()

# Signs and dt go into the features, so that the entries of Θ are the physical constants.
features = DT * pd.DataFrame({"g/length": -np.sin(angle), "damping": -speed, "gain": torque})
mode = sm.estimate(sm.Problem.from_pairs(features, change, NOISE))[0]
table = mode.to_frame(bounds=True).loc["change of speed"]
table["truth"] = [GRAVITY / LENGTH, DAMPING, GAIN]
print(table)
assert table.truth.between(table.lower, table.upper).all()

shortest, longest = GRAVITY / table.upper["g/length"], GRAVITY / table.lower["g/length"]
print(f"The length is {shortest:.5f} m to {longest:.5f} m.")
assert shortest <= LENGTH <= longest < shortest + 0.001

# Least squares would fit sin φ ≈ φ without complaint. A known noise bound disproves it.
linearised = features.assign(**{"g/length": -DT * angle})
try:
    sm.estimate(sm.Problem.from_pairs(linearised, change, NOISE))
except sm.InconsistentData as conflict:
    print(f"With sin φ ≈ φ: {conflict}")
else:
    raise AssertionError("the small-angle model cannot explain swings of 2.5 rad")
