"""Answers about the feasible set that share no code with setmember's queries."""

import numpy as np
from scipy.optimize import linprog
from scipy.spatial import ConvexHull, Delaunay, HalfspaceIntersection

import setmember as sm
from reference import literal_constraints, table

FLAT_KINDS = ("box", "asymmetric", "polytope")


def feasible_set(X, Y, noise, prior=None):
    return sm.estimate(sm.Problem.from_pairs(X, Y, noise, prior=prior))[0].set


def mixed_prior(theta):
    """One entry is known, one has close limits on both sides, and one has a lower limit."""
    lower, upper = np.full(theta.shape, -np.inf), np.full(theta.shape, np.inf)
    lower.flat[[0, 1, -1]] = theta.flat[[0, 1, -1]] - np.array([0, 0.01, 0.005])
    upper.flat[[0, 1]] = theta.flat[[0, 1]] + np.array([0, 0.02])
    return sm.Prior(lower, upper)


def inequalities(X, Y, noise, prior=None):
    """The whole set as G @ Θ.ravel() <= g."""
    G, g = literal_constraints(table(X), table(Y), noise)
    if prior is not None:
        entries = np.eye(G.shape[1])
        G = np.vstack([G, entries, -entries])
        g = np.concatenate([g, prior.upper.ravel(), -prior.lower.ravel()])
    return G[np.isfinite(g)], g[np.isfinite(g)]


def maximum(direction, G, g):
    settings = {"presolve": False, "primal_feasibility_tolerance": 1e-10}
    result = linprog(-direction, G, g, bounds=(None, None), options=settings)
    assert result.status in (0, 3), result.message
    return np.inf if result.status else -result.fun


def cvxpy_constraints(theta, X, Y, noise, prior=None):
    import cvxpy as cp

    flat = cp.vec(theta, order="C")
    if isinstance(noise, sm.Ellipsoid):
        whitener = np.linalg.inv(np.linalg.cholesky(noise.S))
        constraints = [cp.norm((Y - X @ theta.T) @ whitener.T, axis=1) <= 1]
    else:
        G, g = inequalities(X, Y, noise)
        constraints = [G @ flat <= g]
    if prior is not None:
        for sign, limit in ((1, prior.upper.ravel()), (-1, -prior.lower.ravel())):
            used = np.flatnonzero(np.isfinite(limit))
            constraints += [sign * flat[used] <= limit[used]] if len(used) else []
    return constraints


def literal_support(directions, X, Y, noise, prior=None):
    """For each row c, the largest c @ Θ.ravel(), by one program over all the samples."""
    if not isinstance(noise, sm.Ellipsoid):
        G, g = inequalities(X, Y, noise, prior)
        return np.array([maximum(direction, G, g) for direction in directions])
    import cvxpy as cp

    theta, direction = cp.Variable((Y.shape[1], X.shape[1])), cp.Parameter(len(directions[0]))
    goal = cp.Maximize(direction @ cp.vec(theta, order="C"))
    program = cp.Problem(goal, cvxpy_constraints(theta, X, Y, noise, prior))
    values = []
    for direction.value in directions:
        values.append(program.solve(cp.CLARABEL, tol_gap_abs=1e-9, tol_gap_rel=1e-9))
    return np.array(values)


def literal_bounds(X, Y, noise, prior=None):
    X, Y = table(X), table(Y)
    entries = np.eye(Y.shape[1] * X.shape[1])
    values = literal_support(np.vstack([-entries, entries]), X, Y, noise, prior)
    below, above = values.reshape(2, Y.shape[1], X.shape[1])
    return -below, above


def assert_same_limits(found, expected, share=1e-6):
    """The same infinities, and finite limits within `share` of the width."""
    width = np.nan_to_num(expected[1] - expected[0], posinf=1.0)
    for ours, theirs in zip(found, expected, strict=True):
        finite = np.isfinite(theirs)
        np.testing.assert_array_equal(ours[~finite], theirs[~finite])
        errors = np.abs(ours[finite] - theirs[finite])
        assert (errors <= share * width[finite] + 1e-8).all(), f"off by {errors.max():.3g}"


def assert_within(values, limits):
    assert (limits[0] <= values).all()
    assert (values <= limits[1]).all()


def literal_vertices(G, g):
    """By qhull, from the centre of the largest ball inside."""
    cost, lengths = -np.eye(G.shape[1] + 1)[-1], np.linalg.norm(G, axis=1)
    inside = linprog(cost, np.column_stack([G, lengths]), g, bounds=(None, None)).x[:-1]
    points = HalfspaceIntersection(np.column_stack([G, -g]), inside).intersections
    return points[ConvexHull(points).vertices]


def moments(vertices):
    """The exact mean and covariance of the uniform law on a polytope, simplex by simplex."""
    size, middle = vertices.shape[1], vertices.mean(axis=0)
    simplices = (vertices - middle)[Delaunay(vertices - middle).simplices]
    volumes = np.abs(np.linalg.det(simplices[:, 1:] - simplices[:, :1]))
    weights, sums = volumes / volumes.sum(), simplices.sum(axis=1)
    mean = weights @ sums / (size + 1)
    second = np.einsum("s,svi,svj->ij", weights, simplices, simplices) + sums.T * weights @ sums
    return middle + mean, second / ((size + 1) * (size + 2)) - np.outer(mean, mean)
