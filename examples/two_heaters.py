"""A grey-box model of two heaters side by side: three physical constants, each with its interval.

With the temperatures T counted from the room's, and a step of one second,

    T₁⁺ = T₁ − loss·T₁ − coupling·(T₁ − T₂) + gain·Q₁ + w,   and likewise for T₂.

So the eight entries of Θ = [A B] hold three unknowns, and either heater tells of them all.
"""

import numpy as np

import setmember as sm

TRUTH = {"loss": 0.01, "coupling": 0.004, "gain": 0.006}  # unknown to the fit
NOISE = sm.Box(0.05)
BASE = np.array([[1, 0, 0, 0], [0, 1, 0, 0]])
EFFECTS = {
    "loss": np.array([[-1, 0, 0, 0], [0, -1, 0, 0]]),
    "coupling": np.array([[-1, 1, 0, 0], [1, -1, 0, 0]]),
    "gain": np.array([[0, 0, 1, 0], [0, 0, 0, 1]]),
}

plant = BASE + sum(TRUTH[name] * EFFECTS[name] for name in TRUTH)
power = np.repeat(np.random.default_rng(0).uniform(0, 100, (6, 2)), 100, axis=0)
temperatures = sm.simulate(plant, NOISE, len(power), inputs=power)

physics = sm.Parameters(BASE, EFFECTS, lower={"loss": 0, "coupling": 0})
grey, black = (
    sm.estimate(sm.Problem.from_trajectory(temperatures, NOISE, inputs=power, prior=prior))[0]
    for prior in (physics, None)
)
for name, (lower, estimate, upper) in grey.parameters.items():
    print(f"{name:<9}{estimate:.6f}, within [{lower:.6f}, {upper:.6f}]")
    assert lower <= TRUTH[name] <= upper

# Every query works on the smaller set.
grey_width, black_width = (np.ptp(mode.set.dc_gain(), axis=0).max() for mode in (grey, black))
print(f"The steady-state gains are known {black_width / grey_width:.0f} times as closely.")
assert grey_width < black_width
