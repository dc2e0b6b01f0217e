"""`agreement_tests`, as a plugin's author would use it."""

import numpy as np
import pytest

import setmember as sm
from setmember.bench import family_case
from setmember.testing import agreement_tests

PROBLEMS = {name: family_case(name, n=80).build().problem for name in ("switched", "inconsistent")}

test_built_in = agreement_tests(PROBLEMS, ["daqp", "highs"])

REALISTIC = {
    name: family_case(name, n=200, d=1 if name == "sensor-noise" else 3).build().problem
    for name in ("sensor-noise", "outliers", "parameters")
}


def outcome(backend, problem):
    """Runs the one test that is made for them."""
    test = agreement_tests({"mine": problem}, backend)
    [case] = test.pytestmark[0].args[1]
    assert case.id == f"{backend.name}-mine"
    test(*case.values)


@pytest.mark.parametrize("name", REALISTIC)
@pytest.mark.parametrize("backend", ["daqp", "osqp", "clarabel"])
def test_the_solvers_agree_with_a_proved_optimum_on_realistic_problems(backend, name):
    try:
        outcome(sm.available_backends()[backend], REALISTIC[name])
    except pytest.skip.Exception as skipped:
        pytest.fail(str(skipped))


def test_a_member_that_is_not_the_minimiser_fails():
    def member(group):
        problem = sm.Problem.from_pairs(group.X, group.Y, group.noise)
        return sm.estimate(problem, backend="highs")[0].theta

    with pytest.raises(AssertionError, match="not the minimiser"):
        outcome(sm.Backend("member", member), PROBLEMS["switched"])


def test_an_answer_to_inconsistent_data_fails():
    with pytest.raises(AssertionError, match="the data are inconsistent"):
        outcome(sm.Backend("zeros", lambda group: np.zeros((4, 4))), PROBLEMS["inconsistent"])


def test_it_does_not_pass_where_no_optimum_can_be_proved():
    with pytest.raises(pytest.skip.Exception, match="no optimum could be proved"):
        outcome(sm.available_backends()["daqp"], family_case("explosive", n=1000).build().problem)


@pytest.mark.parametrize(
    ("problems", "backends"), [({}, "daqp"), ([1], "daqp"), ({"a": 1}, "daqp"), (PROBLEMS, [])]
)
def test_arguments_that_would_test_nothing_are_refused(problems, backends):
    with pytest.raises(sm.InputError):
        agreement_tests(problems, backends)
