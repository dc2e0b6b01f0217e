"""The framework's own measures, against independent answers."""

from dataclasses import replace

import numpy as np
import pytest
from bench_plugins import liar, raiser

import setmember as sm
from setmember.bench import Instance, family_case
from setmember.bench.families import FAMILIES
from setmember.bench.judging.judge import Judge
from setmember.bench.judging.observed import observe
from setmember.bench.judging.optimum import prove_optimum

CONSISTENT = [family for family in FAMILIES if family != "inconsistent"]


def judged(instance, backend, presolve=True):
    backend = sm.available_backends()[backend] if isinstance(backend, str) else backend
    seen = observe(instance.problem, backend, presolve, 1e-8, {})
    return Judge(instance, backend, 1e-8)(seen)


def mislabelled():
    """Returns a member, and calls it the minimiser."""

    def solve(group):
        problem = sm.Problem.from_pairs(group.X, group.Y, group.noise, prior=group.prior)
        return sm.estimate(problem, backend="highs")[0].theta

    return sm.Backend("member", solve)


@pytest.mark.parametrize("noise", ["box", "polytope"])
@pytest.mark.parametrize("family", CONSISTENT)
def test_the_minimiser_is_solved_and_another_member_is_wrong(family, noise):
    instance = family_case(family, n=150, noise=noise).build()
    right, wrong = judged(instance, "clarabel"), judged(instance, mislabelled())
    assert (right["status"], wrong["status"]) == ("solved", "wrong")
    assert right["distance"] < 1e-4
    assert "not the minimiser" in wrong["message"]
    assert judged(instance, "highs")["status"] == "solved"


@pytest.mark.parametrize("kind", ["ellipsoid", "prior", "off-centre"])
def test_the_optimum_is_proved_for_users_problems_too(kind):
    rng = np.random.default_rng(1)
    X, theta = rng.normal(size=(120, 3)), rng.normal(size=(2, 3))
    noise = {
        "ellipsoid": sm.Ellipsoid([[1, 0.5], [0.5, 2]]),
        "off-centre": sm.Box(lower=[0, -1], upper=[3, 0.5]),
    }.get(kind, sm.Box([1, 2]))
    reach = np.array([0, 1e-3, 9])
    prior = sm.Prior(theta - reach, theta + reach) if kind == "prior" else None
    problem = sm.Problem.from_pairs(X, X @ theta.T + noise.sample(120, rng), noise, prior=prior)
    assert judged(Instance(problem), "clarabel")["distance"] < 1e-3
    assert judged(Instance(problem), mislabelled())["status"] == "wrong"


def test_the_proof_accepts_only_the_minimiser():
    problem, truth = family_case("stable", n=300).build()
    data, best = problem.by_mode()[0], sm.estimate(problem)[0]
    assert prove_optimum(data, best).doubt < 1e-5
    ols = np.linalg.lstsq(problem.X, problem.Y)[0].T
    for other in (truth[0], ols, 0.99 * best.theta + 0.01 * truth[0]):
        assert prove_optimum(data, replace(best, theta=other)) is None


def test_the_measures_match_their_definitions():
    instance = problem, truth = family_case("inputs", n=200, d=3).build()
    result = judged(instance, "ols")
    theta = np.linalg.lstsq(problem.X, problem.Y)[0].T
    best = sm.estimate(problem, backend="clarabel", presolve=False)[0].theta
    assert result["status"] == "solved"
    assert result["distance"] == pytest.approx(np.linalg.norm(problem.X @ (theta - best).T), 1e-5)
    assert result["violation"] == pytest.approx(
        (abs(problem.Y - problem.X @ theta.T).max() - 1) / 2
    )
    errors = [np.linalg.norm(each - truth[0]) for each in (theta, best)]
    assert result["error_ratio"] == pytest.approx(errors[0] / errors[1], 1e-4)
    assert result["error"] == pytest.approx(
        np.linalg.norm(theta - truth[0]) / np.linalg.norm(truth[0])
    )


def test_any_minimiser_will_do_on_deficient_data():
    instance = family_case("deficient", n=100).build()
    shifted = sm.estimate(instance.problem)[0].theta + np.array([0, 0, 0, 0, 2, -1])
    result = judged(instance, sm.Backend("shifted", lambda group: shifted))
    assert result["status"] == "solved"
    assert result["distance"] < 1e-9
    assert "error" not in result


def test_no_optimum_is_claimed_where_rounding_swamps_the_data():
    result = judged(family_case("explosive", n=1000).build(), "daqp")
    assert result["status"] == "solved"
    assert "distance" not in result
    assert result["error"] < 0.2


@pytest.mark.parametrize(
    ("backend", "status"),
    [
        ("daqp", "solved"),
        ("highs", "solved"),
        ("ols", "unsupported"),
        (sm.Backend("sceptic", lambda group: None), "solved"),
        (sm.Backend("raiser", raiser), "failed"),
        (sm.Backend("zeros", lambda group: np.zeros((4, 4))), "wrong"),
        (sm.Backend.from_qp("liar", liar), "wrong"),
        (sm.Backend.from_qp("liar", liar, objective="feasibility"), "wrong"),
    ],
)
@pytest.mark.parametrize("presolve", [True, False])
def test_on_inconsistent_data_only_the_backends_own_verdict_counts(backend, status, presolve):
    instance = family_case("inconsistent", n=60).build()
    assert judged(instance, backend, presolve)["status"] == status


def test_an_enclosure_is_checked_and_scored_by_its_width():
    instance = family_case("stable", n=100).build()
    lower, upper = sm.estimate(instance.problem)[0].set.bounds()
    middle, half = (lower + upper) / 2, (upper - lower) / 2

    def enclosure(factor):
        answer = sm.Solution(middle, middle - factor * half, middle + factor * half)
        return judged(instance, sm.Backend("boxer", lambda group: answer, "enclosure"))

    assert enclosure(3)["width"] == pytest.approx(3)
    assert enclosure(np.array([2, 2, 2, np.inf]))["unbounded_entries"] == 4
    assert judged(instance, "obe")["width"] > 1
    with pytest.raises(sm.WrongAnswer):
        enclosure(0.9)
