"""A set's programs through a backend, whose multipliers the core checks."""

import numpy as np
import pytest

import setmember as sm

NOISES = {
    "box": sm.Box(lower=[-1, -0.5], upper=[2, 0.5]),
    "polytope": sm.Polytope([[1, 1], [-1, 1], [0, -1]], [1, 1, 1]),
    "ellipsoid": sm.Ellipsoid([[1, 0.3], [0.3, 0.5]]),
}
HIGHS = sm.available_backends()["highs"].solve_qp


def fitted_set(kind="box", n=300, prior=None):
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(n, 2)), NOISES[kind]
    Y = X @ np.array([[0.5, 0.1], [-0.2, 0.3]]).T + noise.sample(n, rng)
    return sm.estimate(sm.Problem.from_pairs(X, Y, noise, prior=prior), check=False)[0].set


@pytest.mark.parametrize("kind", NOISES)
@pytest.mark.parametrize("backend", ["daqp", "highs", "clarabel", "cvxpy"])
def test_a_backend_gives_the_same_bounds(backend, kind):
    own = fitted_set(kind, prior=sm.Prior(upper=0.5))
    other = own.using(backend)
    assert np.allclose(other.bounds(), own.bounds(), rtol=0, atol=1e-8)
    assert other.effort.calls >= 8
    assert other.effort.iterations > 0
    assert own.effort.calls == 0


@pytest.mark.parametrize(
    "spoil",
    [
        lambda r: sm.QPResult(r.x, -r.duals),
        lambda r: sm.QPResult(r.x, r.duals / 2),
        lambda r: sm.QPResult(r.x, r.duals * np.nan),
        lambda r: sm.QPResult(r.x, r.duals[1:]),
        lambda r: sm.QPResult(0 * r.x, 0 * r.duals),
        lambda r: sm.QPResult(r.x + 1, r.duals),
        lambda r: None,
    ],
)
def test_a_false_proof_is_refused(spoil):
    liar = sm.Backend.from_qp("liar", lambda qp: spoil(HIGHS(qp)), objective="feasibility")
    with pytest.raises(sm.WrongAnswer):
        fitted_set().using(liar).bounds()


def test_a_small_error_in_the_multipliers_never_narrows_the_set():
    def sloppy(qp):
        answer = HIGHS(qp)
        return sm.QPResult(answer.x, answer.duals * (1 - 3e-6))

    own = fitted_set()
    lower, upper = own.using(sm.Backend.from_qp("sloppy", sloppy)).bounds()
    assert (lower <= own.bounds()[0] + 1e-12).all()
    assert (upper >= own.bounds()[1] - 1e-12).all()


def test_backends_without_multipliers_are_declined():
    with pytest.raises(sm.Unsupported, match="no multipliers"):
        fitted_set().using(sm.Backend.from_qp("bare", lambda qp: HIGHS(qp).x)).bounds()
    with pytest.raises(sm.Unsupported, match="solves no programs"):
        fitted_set().using("ols")


def test_successive_programs_offer_a_warm_start():
    calls = []

    def spy(qp):
        calls.append((qp, HIGHS(qp)))
        return calls[-1][1]

    fitted_set().row(0).using(sm.Backend.from_qp("spy", spy)).bounds()
    (first, answer), (second, _) = calls[:2]
    assert first.start is None
    assert np.array_equal(second.start.x, answer.x)
    assert np.array_equal(second.start.duals, answer.duals)
