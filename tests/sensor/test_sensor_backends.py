"""The point under sensor noise, through every backend that solves QPs."""

import numpy as np
import pytest

import setmember as sm
from sensor_reference import COUPLED, SLOW, TWO_LAGS, noisy_problem
from setmember.testing import agreement_tests

LIMITED = sm.Prior([-np.inf, 0.04], [np.inf, 0.04 + 1e-5])
PROBLEMS = {
    "output-error": noisy_problem(SLOW, 0.0, 0.05, steps=200),
    "coupled": noisy_problem(COUPLED, 0.0, 0.03, steps=120, held=5),
    "prior": noisy_problem(SLOW, 0.002, 0.05, prior=LIMITED, steps=200),
}

test_agreement = agreement_tests(PROBLEMS, ["daqp", "osqp", "clarabel", "highs", "cvxpy"])


def test_a_backend_that_ignores_the_loss_fails_the_agreement_test():
    daqp = sm.available_backends()["daqp"]
    careless = sm.Backend.from_qp("careless", lambda qp: daqp.solve_qp(qp._replace(q=0 * qp.q)))
    test = agreement_tests({"one": PROBLEMS["output-error"]}, careless)
    with pytest.raises(AssertionError, match="not the minimiser"):
        test(*test.pytestmark[0].args[1][0].values)


def test_an_enclosure_backend_holds_the_truth():
    mode = sm.estimate(noisy_problem(TWO_LAGS, 0.002, 0.05, lags=2), backend="obe")[0]
    assert ((mode.lower <= TWO_LAGS) & (mode.upper >= TWO_LAGS)).all()
