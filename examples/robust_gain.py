"""A gain u = Kx that provably stabilises every model in the set, and so the plant itself.

If ‖L⁻¹(A + BK)L‖ <= r < 1, then |L⁻¹x| shrinks by the factor r at each step, noise apart. That
norm is convex in [A B], so what holds at the corners of a box around the set holds throughout.
"""

import itertools

import cvxpy as cp
import numpy as np

import setmember as sm

PLANT = np.array([[1.1, 0.3, 0.1], [0.0, 0.8, 0.5]])  # [A B], unknown to the design
NOISE = sm.Box(0.1)


def experiment(amplitude, seed, steps=25):
    """Short and from rest, because the plant is unstable."""
    inputs = amplitude * np.random.default_rng(seed).choice([-1.0, 1.0], steps)
    states = sm.simulate(PLANT, NOISE, steps, inputs=inputs, seed=seed + 1000)
    return sm.Problem.from_trajectory(states, NOISE, inputs=inputs)


def contraction(theta, K, L):
    return np.linalg.norm(np.linalg.solve(L, (theta[:, :2] + theta[:, 2:] @ K) @ L), 2)


def robust_gain(feasible):
    """K, L and the factor r that they certify, or None if no certificate is found."""
    lower, upper = feasible.bounds()
    if np.isinf([lower, upper]).any():
        return None
    ends = zip(lower.ravel(), upper.ravel(), strict=True)
    corners = np.reshape(list(itertools.product(*ends)), (-1, *lower.shape))
    # With Q = LL' and Y = KQ, the condition is a linear matrix inequality at each corner.
    Q, Y, margin = cp.Variable((2, 2), symmetric=True), cp.Variable((1, 2)), cp.Variable()
    constraints = [cp.trace(Q) == 1]
    for corner in corners:
        closed = corner @ cp.vstack([Q, Y])
        constraints.append(cp.bmat([[Q, closed.T], [closed, Q]]) >> margin * np.eye(4))
    cp.Problem(cp.Maximize(margin), constraints).solve(solver="CLARABEL")
    if margin.value is None or margin.value < 1e-6:
        return None
    # The certificate is this check, which does not rest on the solver's accuracy.
    K, L = Y.value @ np.linalg.inv(Q.value), np.linalg.cholesky(Q.value)
    factor = max(contraction(corner, K, L) for corner in corners)
    return (K, L, factor) if factor < 1 else None


timid = experiment(amplitude=0.005, seed=0)
mode = sm.estimate(timid)[0]
assert robust_gain(mode.set) is None
print("With an input of ±0.005 there is no certificate.")

# A failed search proves nothing: the box is larger than the set, and one L must serve all of it.
# Before trying set.vertices() in place of the corners, look for a member that defeats every gain.
free = np.array([[np.inf, np.inf, 0.0]] * 2)
no_input = sm.Problem.from_pairs(timid.X, timid.Y, NOISE, prior=sm.Prior(lower=-free, upper=free))
witness = sm.estimate(no_input)[0].theta
radius = np.abs(np.linalg.eigvals(witness[:, :2])).max()
assert mode.set.contains(witness)
assert radius > 1
print(f"No gain exists: a model with B = 0 and spectral radius {radius:.3f} fits these data.")

# Only knowledge helps then: a prior, a tighter noise bound or, as here, a stronger input.
mode = sm.estimate(sm.Problem.concat([timid, experiment(amplitude=1.0, seed=1)]))[0]
K, L, factor = robust_gain(mode.set)
print(f"After a run at ±1, K = {K.round(3)} contracts every member by {factor:.3f} or better.")
assert all(contraction(theta, K, L) <= factor for theta in [PLANT, *mode.set.sample(200)])
