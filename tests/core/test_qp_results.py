"""What a QP backend may return beyond x, and what the core records of its work."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import setmember as sm
from setmember.geometry.programs import quadratic_program


def problem(n=200, d=2, p=3, noise=None):
    rng = np.random.default_rng(0)
    noise = (noise or sm.Box(1.0)).sized(d)
    X = rng.normal(size=(n, p))
    return sm.Problem.from_pairs(X, X @ rng.normal(size=(p, d)) + noise.sample(n, rng), noise)


def exact(qp):
    return quadratic_program(qp.P, qp.q, qp.G, qp.lower, qp.upper)


def test_iterations_calls_and_facts_are_recorded():
    calls = []

    def solve(qp):
        calls.append(qp)
        return sm.QPResult(exact(qp), iterations=7, info={"call": len(calls)})

    mode = sm.estimate(problem(), backend=sm.Backend.from_qp("counted", solve))[0]
    assert np.allclose(mode.theta, sm.estimate(problem())[0].theta, rtol=0, atol=1e-9)
    assert (mode.effort.calls, mode.effort.iterations) == (len(calls), 7 * len(calls))
    assert mode.effort.seconds > 0
    assert mode.info == {"call": len(calls)}
    silent = sm.estimate(problem(), backend=sm.Backend.from_qp("bare", exact))[0]
    assert silent.effort.iterations is None


def test_a_stalled_solve_is_rescued_only_if_the_backend_allows_it():
    def stall(qp):
        raise sm.Stalled("Nearly there.", exact(qp))

    backend = sm.Backend.from_qp("stall", stall)
    assert sm.estimate(problem(), backend=backend)[0].info["finished_by_core"] >= 2
    with pytest.raises(sm.Stalled):
        sm.estimate(problem(), backend=replace(backend, rescue=False))


@pytest.mark.parametrize("presolve", [True, False])
def test_a_failure_carries_its_program(presolve):
    backend = sm.Backend.from_qp("off", lambda qp: exact(qp) + 5)
    with pytest.raises(sm.WrongAnswer) as caught:
        sm.estimate(problem(), backend=backend, presolve=presolve)
    program = pickle.loads(pickle.dumps(caught.value)).program
    assert isinstance(program, sm.QP)
    assert exact(program) is not None


def test_one_sided_multipliers_become_signed_ones():
    lower, upper = np.array([0, -np.inf, 1]), np.array([1, 2, np.inf])
    qp = sm.QP(np.eye(3), np.zeros(3), np.eye(3), lower, upper, 1e-8, {})
    A, _ = qp.one_sided()
    duals = np.array([1.0, 2.0, 4.0, 8.0])
    assert np.array_equal(qp.G.T @ qp.two_sided(duals), A.T @ duals)


def test_a_result_serves_as_its_x():
    result = sm.QPResult(np.array([1.0, 2.0]), iterations=3)
    assert np.array_equal(np.eye(2) @ result + 1, [2, 3])
    assert (len(result), result[1]) == (2, 2.0)
    result *= 2
    assert np.array_equal(result, [2, 4])
