"""A fault alarm with no threshold to tune and no false positives.

While the plant is unchanged and its noise stays in W, the true Θ explains every sample. So a sample
that leaves no Θ at all proves a fault. The converse fails: a small fault can hide within W.
"""

import numpy as np

import setmember as sm

HEALTHY = np.array([[0.8, 0.2, 0.0], [-0.1, 0.7, 1.0]])  # [A B]
FAULTY = HEALTHY * [1, 1, 0.95]  # the actuator loses 5% of its effect
NOISE = sm.Box(0.1)
STEPS, FAULT_AT = 3500, 3000

inputs = np.random.default_rng(1).uniform(-1, 1, STEPS)
faulty = (np.arange(STEPS) >= FAULT_AT).astype(int)
states = sm.simulate([HEALTHY, FAULTY], NOISE, STEPS, modes=faulty, inputs=inputs)

monitor = sm.OnlineEstimator(outputs=2, regressors=3, noise=NOISE)
alarms = []
for t in range(STEPS):
    x, y = np.append(states[t], inputs[t]), states[t + 1]
    try:
        monitor.update(x, y)
    except sm.InconsistentData as conflict:
        print(f"Alarm at step {t}: samples {conflict.samples} cannot come from one plant.")
        alarms.append(t)
        # The sample was not taken, so this is still the set from before the alarm.
        before = monitor.set
        monitor = sm.OnlineEstimator(outputs=2, regressors=3, noise=NOISE)

assert len(alarms) == 1
assert FAULT_AT <= alarms[0] < FAULT_AT + 50
print(f"The fault began at step {FAULT_AT}, and there was no alarm before it.")

# The entries whose intervals no longer meet say what has changed.
(old_lower, old_upper), (lower, upper) = before.bounds(), monitor.set.bounds()
changed = (upper < old_lower) | (lower > old_upper)
for i, j in np.argwhere(changed):
    print(
        f"Θ[{i}, {j}] went from [{old_lower[i, j]:.4f}, {old_upper[i, j]:.4f}] "
        f"to [{lower[i, j]:.4f}, {upper[i, j]:.4f}]."
    )
assert np.array_equal(changed, FAULTY != HEALTHY)
assert monitor.set.contains(FAULTY)
