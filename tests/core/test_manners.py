"""Ctrl-C, the caller's arrays, silence, pickling and threads."""

import pickle
import signal
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import setmember as sm
from reference import NOISE_KINDS, fitted, random_pairs
from setmember.model.paper import A2

EVERY_BACKEND = list(sm.available_backends())

# OSQP is told to reach an accuracy that it cannot, so only the signal ends the solve.
ENDLESS = """
import signal, sys, numpy as np, osqp, setmember as sm
signal.signal(signal.SIGINT, signal.default_int_handler)
solve = osqp.OSQP.solve
def announced(*args, **kwargs):
    print("solving", flush=True)
    return solve(*args, **kwargs)
osqp.OSQP.solve = announced
rng = np.random.default_rng(0)
problem = sm.Problem.from_pairs(rng.normal(size=(100, 5)), rng.uniform(-1, 1, 100), sm.Box(1))
options = {"eps_abs": 1e-300, "eps_rel": 1e-300, "max_iter": 2_000_000_000}
if sys.argv[1] != "osqp":
    options["solver"] = "OSQP"
try:
    sm.estimate(problem, backend=sys.argv[1], presolve=sys.argv[2] == "True", options=options)
except KeyboardInterrupt:
    sys.exit(42)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("backend", "presolve"), [("osqp", True), ("osqp", False), ("cvxpy", True), ("textbook", True)]
)
def test_ctrl_c_stops_a_solve(backend, presolve):
    command = [sys.executable, "-c", ENDLESS, backend, str(presolve)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "solving\n"
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=30) == 42
        finally:
            process.kill()


def test_ctrl_c_in_scs_is_not_retried(monkeypatch):
    import cvxpy as cp
    import scs

    solve, calls = scs.solve, []

    def interrupted(*arguments, **options):
        calls.append(result := solve(*arguments, **options))
        result["info"]["status_val"] = scs.SIGINT
        return result

    monkeypatch.setattr(scs, "solve", interrupted)
    problem = sm.Problem.from_pairs([1, 2, 3], [1, 2, 4], sm.Box(1))
    with pytest.raises(KeyboardInterrupt):
        sm.estimate(
            problem, backend="cvxpy", loss=lambda r, _: cp.norm1(r), options={"solver": "SCS"}
        )
    assert len(calls) == 1


@pytest.mark.parametrize(("backend", "options"), [("highs", {}), ("cvxpy", {"solver": "HIGHS"})])
def test_highs_takes_another_number_of_threads(backend, options):
    problem = sm.Problem.from_pairs([1, 1, 1, 1], [0, 0, 0, 1.9], sm.Box(1))
    for threads in (1, 2, 1):
        fit = sm.estimate(problem, backend=backend, options=options | {"threads": threads})
        assert 0.899 < fit[0].theta.item() < 1.001


@pytest.mark.parametrize("form", ["writable", "read-only", "mapped", "fortran", "strided"])
def test_the_callers_arrays_work_and_are_left_alone(member_backend, form, tmp_path):
    def held(values, name):
        if form == "mapped":
            np.save(tmp_path / name, values)
            return np.load(tmp_path / f"{name}.npy", mmap_mode="r")
        if form == "strided":
            return np.repeat(values[::-1], 2, axis=0)[::-2]
        values = np.array(values, order="F" if form == "fortran" else "C")
        values.setflags(write=form != "read-only")
        return values

    def solve(X, Y, H, h, lower):
        problem = sm.Problem.from_pairs(X, Y, sm.Polytope(H, h), prior=sm.Prior(lower))
        return fitted(problem, member_backend)[0].theta

    X, Y, noise, truth = random_pairs("polytope")
    originals = [X, Y, noise.H, noise.h, truth - 0.01]
    given = [held(values, str(index)) for index, values in enumerate(originals)]
    assert_allclose(solve(*given), solve(*originals), atol=1e-7)
    for array, original in zip(given, originals, strict=True):
        assert_array_equal(array, original)
        assert array.flags.writeable == (form not in ("read-only", "mapped"))


@pytest.mark.parametrize("backend", EVERY_BACKEND)
@pytest.mark.parametrize("presolve", [True, False])
def test_nothing_is_printed_and_no_setting_is_changed(backend, presolve, capfd):
    X, Y, noise, _ = random_pairs()
    problems = [
        sm.Problem.from_pairs(X, Y, noise),
        sm.Problem.from_pairs(X, Y, noise.scaled(100)),
        sm.Problem.from_pairs(X, Y, noise.scaled(0.1)),
        sm.Problem.from_pairs(X[:1], Y[:1], noise),
        sm.Problem.from_trajectory(sm.simulate(A2, sm.Box(1), 300), sm.Box(1)),
    ]
    options, before = {}, (np.geterr(), signal.getsignal(signal.SIGINT))
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        for problem in problems:
            with suppress(sm.InconsistentData, sm.BackendError):
                sm.estimate(problem, backend=backend, presolve=presolve, options=options)
    assert (*capfd.readouterr(), [str(each.message) for each in raised]) == ("", "", [])
    assert (np.geterr(), signal.getsignal(signal.SIGINT), options) == (*before, {})


def test_problems_and_estimates_pickle(member_backend, kind):
    X, Y, noise, truth = random_pairs(kind)
    problem = sm.Problem.from_pairs(X, Y, noise, modes=["a", 1] * 20, prior=sm.Prior(truth - 1))
    fit = fitted(pickle.loads(pickle.dumps(problem)), member_backend)
    copy = pickle.loads(pickle.dumps(fit))
    assert list(copy) == [1, "a"]
    for label, mode in copy.items():
        assert_array_equal(mode.theta, fit[label].theta)
        assert (mode.noise, mode.violation) == (noise, fit[label].violation)
        assert mode.set.contains(truth)


def test_threads_get_the_answers_of_a_single_thread(member_backend):
    def solve(problem):
        return fitted(problem, member_backend)[0].theta

    problems = [sm.Problem.from_pairs(*random_pairs(kind, 200)[:3]) for kind in NOISE_KINDS]
    expected, filters = [solve(problem) for problem in problems], list(warnings.filters)
    with ThreadPoolExecutor(6) as pool:
        assert_allclose(list(pool.map(solve, problems * 4)), expected * 4, atol=1e-12)
    assert warnings.filters == filters
