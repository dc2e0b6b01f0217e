"""Bad input gets one sentence that names the cause."""

import numpy as np
import pandas as pd
import pytest
from numpy import inf, nan

import setmember as sm

W = sm.Box(1)
X = np.arange(12.0).reshape(6, 2) % 5
GOOD = sm.Problem.from_pairs(X, X, W)
SQUARE = [[1, 0], [-1, 0], [0, 1], [0, -1]]


def pairs(X=X, Y=X, noise=W, **settings):
    return sm.Problem.from_pairs(X, Y, noise, **settings)


def trajectory(states=X, **settings):
    return sm.Problem.from_trajectory(states, W, **settings)


def simulate(matrices=((1, 0), (0, 1)), noise=W, steps=3, **settings):
    return sm.simulate(matrices, noise, steps, **settings)


def spoilt(value):
    return np.where(np.arange(12).reshape(6, 2) == 7, value, X)


CASES = [
    (lambda: sm.Box(), "either a bound"),
    (lambda: sm.Box(1, lower=0, upper=1), "either a bound"),
    (lambda: sm.Box(lower=0), "both lower"),
    (lambda: sm.Box(0), "flat"),
    (lambda: sm.Box([1, 0]), "flat.*output 1"),
    (lambda: sm.Box(-1), "empty"),
    (lambda: sm.Box(lower=2, upper=1), "empty"),
    (lambda: sm.Box(inf), "unbounded"),
    (lambda: sm.Box(nan), "not a number"),
    (lambda: sm.Box([]), "no limits"),
    (lambda: sm.Box([[1, 2]]), r"\(1, 2\)"),
    (lambda: sm.Box("wide"), "real numbers"),
    (lambda: sm.Box(lower=[0, 0], upper=[1, 1, 1]), r"\(2,\) and \(3,\)"),
    (lambda: W.scaled(0), "factor"),
    (lambda: sm.Box([1, 2]).scaled([1, 2, 3]), "factor"),
    (lambda: sm.Polytope(SQUARE, [1, -2, 1, 1]), "empty"),
    (lambda: sm.Polytope([*SQUARE, [0, 0]], [1, 1, 1, 1, -1]), "empty"),
    (lambda: sm.Polytope(SQUARE, [1, -1, 1, 1]), "flat"),
    (lambda: sm.Polytope([*SQUARE, [1, 1], [-1, -1]], [1, 1, 1, 1, 0, 0]), "flat"),
    (lambda: sm.Polytope(SQUARE[:3], [1, 1, 1]), "unbounded"),
    (lambda: sm.Polytope([[1, 1], [-1, -1]], [1, 1]), "unbounded"),
    (lambda: sm.Polytope(SQUARE, [1, 1]), r"\(4, 2\) and \(2,\)"),
    (lambda: sm.Polytope(SQUARE, [1, 1, 1, nan]), "h must"),
    (lambda: sm.Ellipsoid([[1, 1], [1, 1]]), "positive definite"),
    (lambda: sm.Ellipsoid([[1, 2], [2, 1]]), "positive definite"),
    (lambda: sm.Ellipsoid(-1), "positive definite"),
    (lambda: sm.Ellipsoid([[1, 0.5], [0, 1]]), "symmetric"),
    (lambda: sm.Ellipsoid([1, 2]), "square"),
    (lambda: sm.Ellipsoid(inf), "finite"),
    (lambda: sm.Auto(margin=-1), "margin"),
    (lambda: sm.Prior([[0, 2]], [[1, 1]]), r"entry \(0, 1\)"),
    (lambda: sm.Prior(nan), "allows no value"),
    (lambda: sm.Prior(inf), "allows no value"),
    (lambda: sm.Prior([0, 0], [1, 1, 1]), "shape"),
    (lambda: pairs(Y=X[:5]), r"\(6, 2\) and \(5, 2\)"),
    (lambda: pairs([], []), "at least one"),
    (lambda: pairs(X[None]), r"X .*\(1, 6, 2\)"),
    (lambda: pairs(X[:, :0]), r"X .*\(6, 0\)"),
    (lambda: pairs(None), "X must"),
    (lambda: pairs([[1, 2], [3]]), "X must be a rectangular"),
    (lambda: pairs(Y=X * 1j), "Y must hold real"),
    (lambda: pairs(X.astype(str)), "X must hold real"),
    (lambda: pairs(pd.DataFrame({"t": pd.date_range("2020", periods=6), "a": X[:, 0]})), "X"),
    (lambda: pairs(spoilt(inf)), "X has inf in row 3, column 1"),
    (lambda: pairs(Y=spoilt(nan)), "Y has nan in row 3, column 1"),
    (lambda: pairs(np.ones((1, 6000)), [1]), "row per sample"),
    (lambda: pairs(noise=0.5), r"sm\.Box"),
    (lambda: pairs(noise="automatic"), "noise must"),
    (lambda: pairs(noise=sm.Box([1, 1, 1])), "dimension 3.*2 outputs"),
    (lambda: pairs(noise=sm.Ellipsoid(1)), "dimension 1.*2 outputs"),
    (lambda: pairs(noise={0: W}, modes=[0, 1] * 3), "noise has no entry for mode 1"),
    (lambda: pairs(modes=[0, 1]), "6 labels"),
    (lambda: pairs(modes=[0.5] * 6), "0.5"),
    (lambda: pairs(modes=[0, 0, None, 0, 0, 0]), "row 2"),
    (lambda: pairs(modes=pd.DataFrame(X)), "modes must"),
    (lambda: pairs(prior=(0, 1)), r"sm\.Prior"),
    (lambda: pairs(prior=sm.Prior(np.zeros((3, 2)))), r"\(3, 2\).*\(2, 2\)"),
    (lambda: pairs(prior={"0": sm.Prior(0)}), "prior"),
    (lambda: pairs(prior={0: sm.Prior(0), "1": sm.Prior(0)}, modes=[0, 1] * 3), "prior"),
    (lambda: trajectory(X[:1]), "1 row"),
    (lambda: trajectory(spoilt(-inf)), "states has -inf in row 3, column 1"),
    (lambda: trajectory(inputs=spoilt(inf)), "inputs has inf in row 3, column 1"),
    (lambda: trajectory(X * nan), "missing value"),
    (lambda: trajectory(inputs=X[:4]), "4 rows.*5 or 6"),
    (lambda: trajectory(modes=[0] * 4), "5 or 6"),
    (lambda: trajectory(lags=0), "lags"),
    (lambda: trajectory(lags=1.5), "lags"),
    (lambda: trajectory(lags=6), "6 rows"),
    (lambda: trajectory(lags=10**12), "6 rows"),
    (lambda: trajectory(inputs=X, delay=-2), "delay"),
    (lambda: trajectory(inputs=X, delay=5), "6 rows"),
    (lambda: trajectory(inputs=X, input_lags=0), "input_lags"),
    (lambda: trajectory(delay=1), "inputs"),
    (lambda: trajectory(offset=3.5), "offset"),
    (lambda: sm.Problem.concat([]), "one or more"),
    (lambda: sm.Problem.concat([GOOD, X]), "Problems"),
    (lambda: sm.Problem.concat([GOOD, pairs(X[:, :1])]), "Recording 1.*regressors"),
    (lambda: sm.Problem.concat([GOOD, pairs(noise=sm.Box(2))]), "Recording 1.*noise"),
    (lambda: sm.Problem.concat([GOOD, pairs(prior=sm.Prior(0))]), "Recording 1.*prior"),
    (
        lambda: sm.Problem.concat(trajectory(pd.DataFrame(X, columns=[*c])) for c in ("ab", "ba")),
        "Recording 1.*'b', 'a'.*'a', 'b'",
    ),
    (lambda: GOOD.without([6]), "0 to 5"),
    (lambda: GOOD.without([-1]), "0 to 5"),
    (lambda: GOOD.without([1.5]), "whole numbers"),
    (lambda: GOOD.without([True] * 6), "whole numbers"),
    (lambda: GOOD.without([[1, 2], [3]]), "rows"),
    (lambda: GOOD.without(range(6)), "No sample"),
    (lambda: sm.estimate(X), "sm.Problem"),
    (lambda: sm.estimate(GOOD, backend="gurobi"), "'gurobi'.*daqp.*install"),
    (lambda: sm.estimate(GOOD, backend=None), "backend"),
    (lambda: sm.estimate(GOOD, point="middle"), "middle"),
    (lambda: sm.estimate(GOOD, presolve="no"), "presolve"),
    (lambda: sm.estimate(GOOD, tolerance=0), "tolerance"),
    (lambda: sm.estimate(GOOD, tolerance=nan), "tolerance"),
    (lambda: sm.estimate(GOOD, tolerance=1), "tolerance"),
    (lambda: sm.estimate(GOOD, options=3), "options"),
    (lambda: sm.estimate(GOOD, backend="recursive", options={"a": 1}), "takes no options"),
    (lambda: sm.estimate(GOOD, point="centroid", options={"iter_limit": 9}), "takes no options"),
    (lambda: sm.estimate(pairs(Y=X[::-1] / 3), backend="cvxpy", options={"solver": "X"}), "SCS"),
    (lambda: sm.estimate(pairs(X * 1e-200, X * 1e200, sm.Box(1e200))), "rescale"),
    (lambda: sm.noise_scale(X), "sm.Problem"),
    (lambda: sm.noise_scale(pairs(noise="auto")), "auto"),
    (lambda: simulate(steps=0), "steps"),
    (lambda: simulate(noise="auto"), "noise must"),
    (lambda: simulate(np.ones((2, 3))), r"\(2, 3\)"),
    (lambda: simulate([[nan]]), "finite"),
    (lambda: simulate({}), "empty"),
    (lambda: simulate([np.eye(2)] * 2), "modes"),
    (lambda: simulate(modes=[0, 0, 1]), "mode 1"),
    (lambda: simulate(np.ones((1, 2)), inputs=[1]), "1 row"),
    (lambda: simulate(np.ones((1, 2)), inputs=[1, nan, 1]), "inputs has nan in row 1"),
    (lambda: simulate(initial=[1, 2, 3]), "initial"),
    (lambda: simulate(seed=-1), "seed"),
    (lambda: simulate(1e100, steps=9), "overflows at step 5"),
    (lambda: sm.Backend("", len), "name"),
    (lambda: sm.Backend("mine", None), "function"),
    (lambda: sm.Backend("mine", len, objective="best"), "least-squares"),
    (lambda: sm.Backend.from_qp("mine", len, objective="enclosure"), "QPs"),
]


@pytest.mark.parametrize(("mistake", "cause"), CASES, ids=[cause for _, cause in CASES])
def test_the_cause_is_named(mistake, cause):
    with pytest.raises(sm.InputError, match=cause) as caught:
        mistake()
    assert isinstance(caught.value, ValueError)
    assert "\n" not in str(caught.value)
    assert len(str(caught.value)) < 300
