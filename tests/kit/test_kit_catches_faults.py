"""Each check fails for a backend with the fault that it looks for."""

import ctypes
import os
import sys
import threading
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose

import setmember as sm
from reference import literal_estimate
from setmember.testing import checks_for, conformance_tests, run_checks
from setmember.testing.cases import CASES

DAQP = sm.available_backends()["daqp"].solve_qp


def fit(group, **settings):
    """A group backend's honest answer."""
    X = group.X.astype(np.float32) if group.precision > 1e-10 else group.X
    problem = sm.Problem.from_pairs(X, group.Y, group.noise, prior=group.prior)
    return sm.estimate(problem, **settings)[0]


def outcome(backend, name):
    (check,) = (check for check in checks_for(backend) if check.name == name)
    return check.run(backend)


def failures(backend):
    return {each.name for each in run_checks(backend) if each.status == "failed"}


@pytest.mark.parametrize(
    "name", ["one-output", "box", "asymmetric-box", "polytope", "ellipsoid", "polytope-prior"]
)
def test_the_planted_minimisers_are_those_of_the_literal_problem(name):
    (planted,) = (case.build() for case in CASES if case.name == name)
    X, Y, noise, theta, prior = planted
    assert_allclose(literal_estimate(X, Y, noise, prior), theta, atol=1e-6)
    assert noise.gauge(Y - X @ np.linalg.lstsq(X, Y)[0]).max() > 1.001, "OLS should not pass"


def test_an_honest_group_backend_conforms():
    backend = sm.Backend("honest", lambda group: fit(group).theta)
    others = {each.name: each.status for each in run_checks(backend) if each.status != "passed"}
    # In these the loss is not that of a group's samples, so only a QP can state it.
    assert others == dict.fromkeys(["sensor-noise", "output-error", "parameters"], "skipped")


def test_a_member_that_is_not_the_minimiser_passes_only_as_feasibility():
    def solve(group):
        return fit(group, backend="highs").theta

    assert failures(sm.Backend("modest", solve, "feasibility")) == set()
    assert failures(sm.Backend("boastful", solve)) >= {"one-output", "box", "polytope", "prior"}
    assert "not the minimiser" in outcome(sm.Backend("boastful", solve), "box").detail


def test_a_member_that_is_nearly_the_minimiser_is_caught():
    def solve(group):
        return 0.99 * fit(group).theta + 0.01 * fit(group, backend="highs").theta

    assert outcome(sm.Backend("close", solve), "box").status == "failed"


def test_a_minimiser_that_is_not_of_least_norm_is_caught():
    def solve(group):
        return fit(group).theta + (np.eye(group.X.shape[1]) - np.linalg.pinv(group.X) @ group.X)[0]

    statuses = [
        outcome(sm.Backend("drifting", solve), name).status for name in ("box", "collinear")
    ]
    assert statuses == ["passed", "failed"]


def stall(qp):
    raise sm.Stalled("Nearly there.", DAQP(qp))


def without_lower(qp):
    return DAQP(qp._replace(lower=np.full(len(qp.G), -np.inf)))


def non_negative(qp):
    G = np.vstack([qp.G, np.eye(len(qp.q))])
    lower, upper = np.append(qp.lower, 0 * qp.q), np.append(qp.upper, qp.q + np.inf)
    return DAQP(qp._replace(G=G, lower=lower, upper=upper))


@pytest.mark.parametrize(
    ("check", "solve_qp"),
    [
        ("qp-two-sided", lambda qp: DAQP(qp._replace(P=np.diag(qp.P.diagonal())))),
        ("qp-two-sided", stall),
        ("qp-infinite-limits", without_lower),
        ("qp-negative", non_negative),
        ("qp-degenerate", lambda qp: DAQP(qp) if qp.G.any(axis=1).all() else None),
        ("qp-infeasible", lambda qp: qp.q),
        ("qp-no-rows", lambda qp: DAQP(qp) + 0 * qp.G.max()),
        ("box", lambda qp: DAQP(qp._replace(q=qp.q + 0.1))),
        ("box", lambda qp: sys.exit("no licence")),
    ],
)
def test_a_faulty_translation_is_caught(check, solve_qp):
    assert outcome(sm.Backend.from_qp("faulty", solve_qp), check).status == "failed"


def test_the_cores_help_is_reported():
    assert "core finished" in outcome(sm.Backend.from_qp("stalling", stall), "box").detail


def test_an_answer_to_inconsistent_data_is_caught():
    backend = sm.Backend("deaf", lambda group: [[1.5]], "feasibility")
    assert outcome(backend, "inconsistent").status == "failed"


@pytest.mark.parametrize(("margin", "status"), [(0.0, "passed"), (-1e-4, "failed")])
def test_an_enclosure_is_held_to_the_exact_bounds(margin, status):
    def solve(group):
        mode = fit(group)
        lower, upper = mode.set.bounds()
        return sm.Solution(mode.theta, lower, upper + margin)

    assert outcome(sm.Backend("bounds", solve, "enclosure"), "box").status == status


@pytest.mark.parametrize(("value", "status"), [(0.0, "passed"), (np.nan, "failed")])
def test_an_unconstrained_backend_owes_only_a_finite_theta(value, status):
    backend = sm.Backend("constant", lambda group: np.full((2, 3), value), "unconstrained")
    assert outcome(backend, "box").status == status


def test_declining_is_a_skip_but_declining_everything_fails():
    def boxes_only(group):
        if not isinstance(group.noise, sm.Box):
            raise sm.Unsupported("boxes only.")
        return fit(group).theta

    def nothing(_):
        raise sm.Unsupported("never.")

    assert failures(sm.Backend("picky", boxes_only)) == set()
    assert outcome(sm.Backend("picky", boxes_only), "polytope").status == "skipped"
    assert failures(sm.Backend("idle", nothing)) == {"solves-something"}
    assert failures(sm.Backend.from_qp("idle", nothing)) == {"solves-something"}


@pytest.mark.parametrize(
    "speak",
    [
        lambda: print("hello"),
        lambda: os.write(2, b"hello"),
        lambda: ctypes.CDLL(None).puts(b"hello"),
        lambda: warnings.warn("hello", stacklevel=1),
    ],
    ids=["python", "descriptor", "c", "warning"],
)
def test_chatter_is_caught(speak, capfd):
    found = outcome(sm.Backend.from_qp("chatty", lambda qp: (speak(), DAQP(qp))[1]), "silent")
    assert found.status == "failed"
    assert "hello" in found.detail
    print("restored")
    assert capfd.readouterr() == ("restored\n", "")


def test_a_backend_tied_to_one_thread_is_caught():
    def solve_qp(qp):
        return DAQP(qp) if threading.current_thread() is threading.main_thread() else None

    assert outcome(sm.Backend.from_qp("homebound", solve_qp), "threads").status == "failed"


def test_the_pytest_function_fails_with_the_rule_and_skips_what_is_declined():
    backend = sm.Backend("boastful", sm.available_backends()["ols"].solve)
    test, checks = conformance_tests(backend), {each.name: each for each in checks_for(backend)}
    with pytest.raises(AssertionError, match=r"outside the feasible set.*\nThe rule: Returns"):
        test(backend, checks["box"])
    with pytest.raises(pytest.skip.Exception, match="prior"):
        test(backend, checks["prior"])


def test_a_plugin_that_is_not_installed_is_an_error_and_not_an_empty_suite():
    with pytest.raises(sm.InputError, match="no backend 'absent'"):
        conformance_tests("absent")
    with pytest.raises(TypeError, match="needs a backend"):
        conformance_tests()
