"""An answer is the minimiser or an error, lost accuracy is reported, and a quoted scale fits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

import setmember as sm
from reference import fitted, random_pairs, refusal


@pytest.mark.parametrize("level", [0, 300, 30_000, 3e6])
def test_the_plain_path_gives_the_minimiser_or_an_error(exact_backend, level):
    rng = np.random.default_rng(0)
    u = rng.choice([-1.0, 1.0], 60)
    x = level + lfilter([0, 1], [1, -0.9], u + rng.uniform(-0.1, 0.1, 60))
    problem = sm.Problem.from_trajectory(x, sm.Box(0.3), inputs=u, offset=True)
    # This W is loose, so the minimiser is ordinary least squares, found here from centred data.
    centred = problem.X - [level, 0, 0]
    least = centred @ np.linalg.lstsq(centred, problem.Y - level)[0] + level
    try:
        theta = sm.estimate(problem, backend=exact_backend, presolve=False)[0].theta
    except sm.BackendError:
        assert level, "only data far from zero excuse a solver"
    else:
        assert_allclose(problem.X @ theta.T, least, atol=1e-3, rtol=0)


@pytest.mark.parametrize("presolve", [True, False])
def test_a_backend_that_minimises_something_else_is_caught(kind, presolve):
    daqp = sm.available_backends()["daqp"]
    pulled = sm.Backend.from_qp("pulled", lambda qp: daqp.solve_qp(qp._replace(q=qp.q + 0.1)))
    X, Y, noise, _ = random_pairs(kind)
    problem = sm.Problem.from_pairs(X, Y, noise.scaled(2))
    unsupported = kind == "ellipsoid" and not presolve
    with pytest.raises(sm.BackendError, match="presolve" if unsupported else "not the minimiser"):
        sm.estimate(problem, backend=pulled, presolve=presolve)


def test_a_whole_group_backend_that_returns_the_truth_is_caught():
    X, Y, noise, truth = random_pairs()
    with pytest.raises(sm.WrongAnswer, match="not the minimiser"):
        sm.estimate(sm.Problem.from_pairs(X, Y, noise), backend=sm.Backend("own", lambda _: truth))


@pytest.mark.parametrize(("ratio", "staged"), [(1, False), (1e-5, True)])
def test_a_staged_fit_says_so(ratio, staged):
    rng, noise = np.random.default_rng(0), sm.Ellipsoid(np.diag([1, ratio**2]))
    mode = fitted(sm.Problem.from_pairs(rng.normal(size=(50, 2)), noise.sample(50, rng), noise))[0]
    assert ("reduced_accuracy" in mode.info) == staged
    assert ("in stages" in repr(mode)) == staged


def outlier_among(kind, seed):
    rng = np.random.default_rng(seed)
    if kind == "exploding":
        states = sm.simulate([[1.6, 0.2], [0.1, -1.2]], sm.Box(1), 60, seed=seed)
    else:
        states = rng.choice([1e5, 1e6, 2e6]) + lfilter([1], [1, -0.5], rng.uniform(-3, 3, 80))
    states[10] += rng.uniform(8, 30)
    return states.astype(np.float32)


@pytest.mark.parametrize("kind", ["exploding", "level"])
@pytest.mark.parametrize("seed", range(8))
def test_a_quoted_scale_fits_where_the_allowance_changes_with_w(kind, seed):
    def problem(scale):
        box = sm.Box(0.1 * scale)
        return sm.Problem.from_trajectory(outlier_among(kind, seed), box, offset=True)

    conflict = refusal(problem(1))
    for scale in conflict.scale, conflict.recommended, sm.noise_scale(problem(1)):
        fitted(problem(scale))
    refusal(problem(0.7 * conflict.scale))


@pytest.mark.parametrize("breakdowns", [0, 1, 2])
def test_a_looser_retry_of_a_loss_says_so(monkeypatch, breakdowns):
    import cvxpy as cp

    from setmember_plugins import cvxpy_backend

    run, failures = cvxpy_backend.run, [cp.SolverError()] * breakdowns

    def fragile(*arguments):
        if failures:
            raise failures.pop()
        return run(*arguments)

    monkeypatch.setattr(cvxpy_backend, "run", fragile)
    problem = sm.Problem.from_pairs([1, 1, 1], [0, 0.2, 1], sm.Box(2))
    mode = sm.estimate(problem, backend="cvxpy", loss=lambda r, theta: cp.sum(cp.abs(r)))[0]
    assert_allclose(mode.theta, 0.2, atol=1e-3)
    note = mode.info.get("reduced_accuracy", "")
    assert (f"{100**breakdowns:,} times less" in note) == bool(breakdowns)
    assert note in " ".join(mode.cautions())


@pytest.mark.parametrize("objective", ["least-squares", "feasibility"])
def test_the_core_finishes_a_one_point_set_and_no_other(objective):
    def broken(qp):
        raise sm.BackendError("It broke down.")

    backend = sm.Backend.from_qp("broken", broken, objective=objective)
    X, Y = [1, 1, 3], [1.1, -0.9, 0.3]
    mode = sm.estimate(sm.Problem.from_pairs(X, Y, sm.Box(1)), backend=backend)[0]
    assert_allclose(mode.theta, 0.1, atol=1e-8)
    assert mode.info["finished_by_core"] == 1
    with pytest.raises(sm.BackendError, match="broke down"):
        sm.estimate(sm.Problem.from_pairs(X, Y, sm.Box(1.01)), backend=backend)


def test_the_smallest_ellipsoid_fits_however_small_it_is():
    for seed in range(30):
        X, Y, noise, _ = random_pairs("ellipsoid", samples=5, regressors=4, seed=seed)
        loose = noise.scaled(30)
        scale = sm.noise_scale(sm.Problem.from_pairs(X, Y, loose))
        fitted(sm.Problem.from_pairs(X, Y, loose.scaled(scale)))
