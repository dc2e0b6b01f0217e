"""Answers that share no code with setmember's engine, and the data that tests share."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import linprog

import setmember as sm
from setmember.model.paper import A3, A4, MODES

EPSILON = float(np.finfo(float).eps)


def backends(*objectives):
    """The installed backends that make one of these promises, less the literal baseline."""
    found = sm.available_backends().items()
    return [name for name, each in found if each.objective in objectives and name != "textbook"]


LEAST_SQUARES = backends("least-squares")
MEMBERS = backends("least-squares", "feasibility")


def table(values):
    values = np.asarray(values, dtype=float)
    return values.reshape(len(values), -1)


def facets(noise, outputs):
    """A box or a polytope as H w <= h."""
    if isinstance(noise, sm.Polytope):
        return noise.H, noise.h
    lower, upper = (np.broadcast_to(limit, outputs) for limit in (noise.lower, noise.upper))
    return np.vstack([np.eye(outputs), -np.eye(outputs)]), np.concatenate([upper, -lower])


def literal_constraints(X, Y, noise):
    """H (y − Θx) <= h for every sample, as G @ Θ.ravel() <= g."""
    H, h = facets(noise, Y.shape[1])
    return -np.kron(H, X), (h - Y @ H.T).T.ravel()


def literal_estimate(X, Y, noise, prior=None):
    """(4) as it is printed, for moderate data, by solvers that the backends do not call."""
    X, Y = table(X), table(Y)
    if isinstance(noise, sm.Ellipsoid):
        return _literal_ellipsoid(X, Y, noise, prior)
    import piqp

    shape = (Y.shape[1], X.shape[1])
    G, g = literal_constraints(X, Y, noise)
    lower, upper = _limits(prior, shape)
    solver = piqp.DenseSolver()
    solver.settings.eps_abs = solver.settings.eps_duality_gap_abs = 1e-11
    solver.settings.eps_rel = solver.settings.eps_duality_gap_rel = 1e-14
    P = np.kron(np.eye(shape[0]), X.T @ X)
    solver.setup(P, -(Y.T @ X).ravel(), G=np.asfortranarray(G), h_u=g, x_l=lower, x_u=upper)
    assert solver.solve() == piqp.PIQP_SOLVED
    return np.array(solver.result.x).reshape(shape)


def _literal_ellipsoid(X, Y, noise, prior):
    from scipy.optimize import Bounds, minimize

    shape, inverse = (Y.shape[1], X.shape[1]), np.linalg.inv(noise.S)

    def residuals(flat):
        return Y - X @ flat.reshape(shape).T

    room = {
        "type": "ineq",
        "fun": lambda flat: 1 - (residuals(flat) @ inverse * residuals(flat)).sum(axis=1),
        "jac": lambda flat: (
            2 * np.einsum("ij,ik->ijk", residuals(flat) @ inverse, X).reshape(len(X), -1)
        ),
    }
    result = minimize(
        lambda flat: (residuals(flat) ** 2).sum() / len(X),
        np.linalg.lstsq(X, Y)[0].T.ravel(),
        jac=lambda flat: -2 * (residuals(flat).T @ X).ravel() / len(X),
        bounds=Bounds(*_limits(prior, shape)),
        constraints=room,
        method="SLSQP",
        options={"ftol": 1e-15, "maxiter": 500},
    )
    assert room["fun"](result.x).min() > -1e-8
    return result.x.reshape(shape)


def _limits(prior, shape):
    limits = (-np.inf, np.inf) if prior is None else (prior.lower, prior.upper)
    return [np.broadcast_to(limit, shape).ravel().copy() for limit in limits]


def literal_scale(X, Y, noise, prior=None):
    """The smallest factor on a box or a polytope, about its centre, by one plain LP."""
    X, Y = table(X), table(Y)
    H, h = facets(noise, Y.shape[1])
    reach = np.repeat(h - H @ np.broadcast_to(noise.centre, Y.shape[1]), len(X))
    G, g = literal_constraints(X, Y, noise)
    limits = [*zip(*_limits(prior, (Y.shape[1], X.shape[1])), strict=True), (0, None)]
    cost = np.eye(G.shape[1] + 1)[-1]
    result = linprog(cost, np.column_stack([G, -reach]), g - reach, bounds=limits)
    assert result.status == 0
    return result.fun


def allowance_rate(regressors, precision=EPSILON):
    return (regressors + 3) * (precision / 2 + 3 * EPSILON / 2)


def violation(X, Y, noise, theta, magnitude, precision=EPSILON, exact=False):
    """How far a residual lies outside W and the rounding allowance, as a share of W's width.

    The arithmetic is rational if `exact`, and otherwise the platform's extended precision.
    """
    lift = np.vectorize(Fraction, otypes=[object]) if exact else np.longdouble
    X, Y, theta, magnitude = (lift(table(each)) for each in (X, Y, theta, magnitude))
    rate = lift(allowance_rate(X.shape[1], precision))
    residuals = Y - X @ theta.T
    half = lift(np.broadcast_to(noise.half_width, Y.shape[1]))
    allowance = rate * (np.abs(Y) + half) + (rate * np.abs(X)) @ magnitude.T
    if isinstance(noise, sm.Ellipsoid):
        half = np.sqrt(noise.S.diagonal())
        inverse = np.linalg.inv(noise.S / half / half[:, None])
        residuals, allowance = np.longdouble(residuals) / half, np.longdouble(allowance) / half
        gauge = np.sqrt((residuals @ inverse * residuals).sum(axis=1))
        return float((gauge - 1 - allowance @ np.sqrt(inverse.diagonal())).max() / 2)
    H, h = facets(noise, Y.shape[1])
    widths = lift(_widths(noise, H, h))
    return float(((residuals @ lift(H).T - allowance @ lift(np.abs(H)).T - lift(h)) / widths).max())


def _widths(noise, H, h):
    """W's extent along each facet's normal."""
    if isinstance(noise, sm.Box):
        return h + np.roll(h, len(h) // 2)
    reach = h - H @ noise.centre
    normals = H * noise.half_width / reach[:, None]
    least = [linprog(row, normals, np.ones(len(h)), bounds=(None, None)).fun for row in normals]
    return reach * (1 - np.array(least))


def assert_members(problem, fit, tolerance=1e-8, exact=False):
    """Holds every mode's Θ to the documented rule of membership, and to its prior exactly."""
    assert list(fit) == list(problem.noise)
    for label, mode in fit.items():
        own = np.array([each == label for each in problem.modes.tolist()])
        data = problem.X[own], problem.Y[own], problem.noise[label]
        outside = violation(*data, mode.theta, mode.magnitude, problem.precision, exact)
        assert outside <= tolerance, f"mode {label!r} is outside by {outside:.3g} of W's width"
        if (prior := problem.prior[label]) is not None:
            assert ((prior.lower <= mode.theta) & (mode.theta <= prior.upper)).all()


NOISE_KINDS = ("box", "asymmetric", "polytope", "ellipsoid")


def random_noise(kind, outputs, rng):
    if kind == "box":
        return sm.Box(rng.uniform(0.5, 2, outputs))
    if kind == "asymmetric":
        lower = rng.uniform(-2, 0.5, outputs)
        return sm.Box(lower=lower, upper=lower + rng.uniform(1, 3, outputs))
    if kind == "ellipsoid":
        root = rng.normal(size=(outputs, outputs + 2))
        return sm.Ellipsoid(root @ root.T / outputs)
    H = np.vstack([np.eye(outputs), -np.eye(outputs), rng.normal(size=(2 * outputs, outputs))])
    return sm.Polytope(H, rng.uniform(0.5, 1.5, len(H)) * np.linalg.norm(H, axis=1))


def random_pairs(kind="box", samples=40, outputs=2, regressors=3, seed=0):
    """X, Y, W and the true Θ."""
    rng = np.random.default_rng(seed)
    noise = random_noise(kind, outputs, rng)
    X, theta = rng.normal(size=(samples, regressors)), rng.normal(size=(outputs, regressors))
    return X, X @ theta.T + noise.sample(samples, rng), noise, theta


def in_units(noise, units):
    """The set of units * w."""
    if isinstance(noise, sm.Polytope):
        return sm.Polytope(noise.H / units, noise.h)
    if isinstance(noise, sm.Ellipsoid):
        return sm.Ellipsoid(noise.S * units * units[:, None])
    return sm.Box(lower=noise.lower * units, upper=noise.upper * units)


def jordan(value, size):
    return value * np.eye(size) + np.eye(size, k=1)


UNSTABLE = {
    "A3": [A3],
    "A4": [A4],
    "diagonal": [np.diag([2, 0.5])],
    "jordan-2": [jordan(1.1, 2)],
    "jordan-4": [jordan(-1.5, 4)],
    "spiral": [np.array([[1.0, -1], [1, 1]])],
    "switching": MODES,
}


def explode(matrices, limit=1e300, seed=0, noise=None):
    """States and modes of a randomly switched run, up to the last |x| within `limit`."""
    rng, matrices = np.random.default_rng(seed), np.array(matrices, ndmin=3)
    size = matrices.shape[-1]
    noise = (noise or sm.Box(1)).sized(size)
    states, modes = [np.zeros(size)], []
    while True:
        for w in noise.sample(500, rng):
            mode = int(rng.integers(len(matrices)))
            following = matrices[mode] @ states[-1] + w
            if np.abs(following).max() > limit:
                return np.array(states), np.array(modes)
            states.append(following)
            modes.append(mode)


def fitted(problem, backend="daqp", **settings):
    """An estimate whose membership has been checked here. A backend that declines skips the test,
    unless it is on the core's QP path, where every problem is supported."""
    try:
        fit = sm.estimate(problem, backend=backend, **settings)
    except sm.Unsupported as declined:
        if sm.available_backends()[backend].solve_qp:
            raise
        pytest.skip(str(declined))
    assert_members(problem, fit, settings.get("tolerance", 1e-8))
    return fit


def refusal(problem, backend="daqp", **settings):
    """The InconsistentData that `problem` must raise."""
    with pytest.raises(sm.InconsistentData) as caught:
        fitted(problem, backend, **settings)
    return caught.value
