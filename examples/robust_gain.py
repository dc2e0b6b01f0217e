"""A gain u = Kx that provably stabilises every model in the set, and what to do without one."""

import numpy as np

import setmember as sm

PLANT = np.array([[1.1, 0.3, 0.1], [0.0, 0.8, 0.5]])  # [A B], unknown to the design
NOISE = sm.Box(0.1)


def experiment(amplitude, seed, steps=25):
    """Short and from rest, because the plant is unstable."""
    inputs = amplitude * np.random.default_rng(seed).choice([-1.0, 1.0], steps)
    states = sm.simulate(PLANT, NOISE, steps, inputs=inputs, seed=seed + 1000)
    return sm.Problem.from_trajectory(states, NOISE, inputs=inputs)


def contraction(theta, gain):
    """The most by which √(x'Px) can change in one step of the closed loop."""
    root = np.linalg.cholesky(gain.P).T
    return np.linalg.norm(root @ (theta[:, :2] + theta[:, 2:] @ gain.K) @ np.linalg.inv(root), 2)


timid = experiment(amplitude=0.005, seed=0)
mode = sm.estimate(timid)[0]
assert sm.robust_gain(mode) is None
print("With an input of ±0.005 there is no certificate.")

# A failed search proves nothing, so look for a member that defeats every gain.
free = np.array([[np.inf, np.inf, 0.0]] * 2)
no_input = sm.Problem.from_pairs(timid.X, timid.Y, NOISE, prior=sm.Prior(lower=-free, upper=free))
witness = sm.estimate(no_input)[0].theta
radius = np.abs(np.linalg.eigvals(witness[:, :2])).max()
assert mode.set.contains(witness)
assert radius > 1
print(f"No gain exists: a model with B = 0 and spectral radius {radius:.3f} fits these data.")

# Only knowledge helps then: a prior, a tighter noise bound or, as here, a stronger input.
mode = sm.estimate(sm.Problem.concat([timid, experiment(amplitude=1.0, seed=1)]))[0]
gain = sm.robust_gain(mode)
print(f"After a run at ±1, K = {gain.K.round(3)} contracts every member by {gain.rate:.3f}.")
assert all(contraction(theta, gain) <= gain.rate for theta in [PLANT, *mode.set.sample(200)])
