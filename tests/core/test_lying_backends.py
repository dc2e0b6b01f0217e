"""Whatever a backend says, `estimate` returns only what it has verified."""

import numpy as np
import pytest

import setmember as sm
from reference import random_pairs

X, Y, NOISE, TRUTH = random_pairs("box", 200)
SOLVABLE = sm.Problem.from_pairs(X, Y, NOISE)
INCONSISTENT = sm.Problem.from_pairs(X, Y, NOISE.scaled(0.5))
HONEST = sm.available_backends()["daqp"].solve_qp


def raising(error):
    def lie(right):
        raise error

    return lie


LIES = {
    "non-member": (lambda right: right + 3, "outside the feasible set"),
    "huge": (lambda right: right + 1e308, "outside the feasible set"),
    "nan": (lambda right: right * np.nan, "NaN"),
    "inf": (lambda right: right + np.inf, "infinity"),
    "shape": (lambda right: right[..., :-1], "shape"),
    "scalar": (lambda right: 0.0, "shape"),
    "complex": (lambda right: right + 1j, "not an array of real numbers"),
    "text": (lambda right: "optimal", "not an array of real numbers"),
    "infeasible": (lambda right: None, "infeasible"),
    "inconsistent": (raising(sm.InconsistentData(0, [0], 2)), "infeasible"),
    "crash": (raising(ZeroDivisionError("by zero")), "ZeroDivisionError: by zero"),
    "stall": (raising(sm.Stalled("out of breath")), "out of breath"),
}


@pytest.fixture(params=["group", "qp", "plain-qp", "feasibility-qp"])
def run(request):
    """Estimates with a backend that passes its answer through `lie`."""

    def estimate(problem, lie):
        if request.param == "group":
            backend = sm.Backend("liar", lambda group: lie(TRUTH))
        elif request.param == "feasibility-qp":
            backend = sm.Backend.from_qp("liar", lambda qp: lie(0 * qp.q), objective="feasibility")
        else:
            backend = sm.Backend.from_qp("liar", lambda qp: lie(0 * qp.q))
        return sm.estimate(problem, backend=backend, presolve=request.param != "plain-qp")

    return estimate


@pytest.mark.parametrize(("lie", "fault"), LIES.values(), ids=LIES)
def test_a_lie_is_a_backend_error_that_names_the_backend(run, lie, fault):
    with pytest.raises(sm.BackendError, match=f"'liar'.*{fault}"):
        run(SOLVABLE, lie)


@pytest.mark.parametrize("lie", [lie for lie, _ in LIES.values()], ids=LIES)
def test_the_verdict_on_inconsistent_data_is_the_cores_own(run, lie):
    with pytest.raises(sm.InconsistentData) as caught:
        run(INCONSISTENT, lie)
    assert caught.value.scale == pytest.approx(sm.noise_scale(INCONSISTENT))


def test_ctrl_c_is_not_a_backend_error(run):
    with pytest.raises(KeyboardInterrupt):
        run(SOLVABLE, raising(KeyboardInterrupt()))


def test_a_backend_may_decline(run):
    with pytest.raises(sm.Unsupported, match=r"'liar'.*not today"):
        run(SOLVABLE, raising(sm.Unsupported("not today")))


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
@pytest.mark.parametrize("tolerance", [1e-8, 1e-3])
@pytest.mark.parametrize(
    "noise",
    [sm.Box, lambda b: sm.Polytope([[1], [-1]], [b, b]), lambda b: sm.Ellipsoid(b * b)],
    ids=["box", "polytope", "ellipsoid"],
)
def test_the_tolerance_is_a_share_of_the_width(noise, tolerance, unit):
    def answer(share):
        theta = [[unit * (1 + 2 * share * tolerance)]]
        backend = sm.Backend("edge", lambda group: theta, "feasibility")
        problem = sm.Problem.from_pairs([1], [0], noise(unit))
        return sm.estimate(problem, backend=backend, tolerance=tolerance)[0]

    assert answer(0.9).violation == pytest.approx(0.9 * tolerance, rel=1e-3)
    with pytest.raises(sm.WrongAnswer) as caught:
        answer(1.1)
    assert caught.value.violation == pytest.approx(1.1 * tolerance, rel=1e-3)


def test_a_huge_answer_does_not_buy_itself_a_larger_allowance():
    problem = sm.Problem.from_pairs([[1, 1], [1, 1]], [10, 11], sm.Box(1))
    with pytest.raises(sm.WrongAnswer):
        sm.estimate(problem, backend=sm.Backend("liar", lambda group: [[1e20, -1e20]]))


def test_one_broken_sample_among_many_is_found():
    outputs = np.zeros(100_001)
    outputs[-1] = 1.5
    problem = sm.Problem.from_pairs(np.ones(len(outputs)), outputs, sm.Box(1))
    with pytest.raises(sm.WrongAnswer):
        sm.estimate(problem, backend=sm.Backend("liar", lambda group: [[0.0]]))


def test_an_answer_that_breaks_the_prior():
    problem = sm.Problem.from_pairs([1], [0], sm.Box(1), prior=sm.Prior(lower=0.5))
    with pytest.raises(sm.WrongAnswer, match="prior"):
        sm.estimate(problem, backend=sm.Backend("liar", lambda group: [[0.49]]))


@pytest.mark.parametrize("limits", [(-0.99, 1), (-1, 0.99), (np.nan, 1), (None, None)], ids=str)
def test_an_enclosure_that_does_not_enclose(limits):
    lower, upper = (None if limit is None else [[limit]] for limit in limits)
    backend = sm.Backend("liar", lambda group: sm.Solution([[0.0]], lower, upper), "enclosure")
    with pytest.raises(sm.WrongAnswer, match="'liar'"):
        sm.estimate(sm.Problem.from_pairs([1], [0], sm.Box(1)), backend=backend)


def test_a_backend_cannot_change_the_data_that_judge_it():
    def vandal(group):
        group.Y[:] = 0

    with pytest.raises(sm.BackendError, match="read-only"):
        sm.estimate(SOLVABLE, backend=sm.Backend("vandal", vandal))


def test_a_backend_may_overwrite_its_qp():
    def messy(qp):
        x = HONEST(qp)
        for array in qp[:5]:
            array[...] = np.nan
        return x

    expected = sm.estimate(SOLVABLE)[0].theta
    found = sm.estimate(SOLVABLE, backend=sm.Backend.from_qp("messy", messy))[0].theta
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_a_group_holds_one_mode_in_time_order_with_the_users_settings():
    def solve(group):
        return sm.Solution([[1.0]], info={"seen": (group.X.ravel().tolist(), *group[2:6])})

    values, prior = [5, 1, 3, 2], sm.Prior([[0]])
    problem = sm.Problem.from_pairs(values, values, sm.Box([1]), modes=[1, 0, 1, 1], prior=prior)
    fit = sm.estimate(problem, backend=sm.Backend("spy", solve), tolerance=1e-5, options={"k": 2})
    assert fit[1].info["seen"] == ([5, 3, 2], sm.Box([1]), prior, 1e-5, {"k": 2})


@pytest.mark.parametrize("backend", ["osqp", "clarabel"])
def test_a_solver_stopped_by_the_users_limit_is_a_failure(backend):
    with pytest.raises(sm.BackendError, match=backend):
        sm.estimate(SOLVABLE, backend=backend, options={"max_iter": 1})


def test_an_answer_that_fits_only_by_cancellation_is_refused():
    problem = sm.Problem.from_pairs([[1, 1], [2, 2]], [0.5, -0.5], sm.Box(1))
    vast = sm.Backend("vast", lambda group: [[1e17, -1e17]], "feasibility")
    with pytest.raises(sm.WrongAnswer, match="rounding hides"):
        sm.estimate(problem, backend=vast)
