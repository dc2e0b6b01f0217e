"""`to_statespace`, against the fitted recursion written out by hand."""

import sys

import numpy as np
import pandas as pd
import pytest

import control
import setmember as sm


def fitted(states, inputs=None, **model):
    problem = sm.Problem.from_trajectory(states, sm.Box(100), inputs=inputs, **model)
    return sm.estimate(problem)[0]


def random(*shape):
    return np.random.default_rng(shape).normal(size=shape)


@pytest.mark.parametrize("offset", [False, True])
@pytest.mark.parametrize("delay", [0, 1, 3])
@pytest.mark.parametrize(("lags", "input_lags"), [(1, 1), (1, 3), (3, 1), (2, 2)])
@pytest.mark.parametrize(("d", "m"), [(1, 1), (3, 2)])
def test_it_runs_the_fitted_recursion(d, m, lags, input_lags, delay, offset):
    model = {"lags": lags, "input_lags": input_lags, "delay": delay, "offset": offset}
    mode = fitted(random(40, d), random(39, m), **model)
    start, x, u = 6, random(30, d), random(30, m)
    for t in range(start, 29):
        past = [*(x[t - k] for k in range(lags)), *(u[t - delay - k] for k in range(input_lags))]
        x[t + 1] = mode.theta @ np.concatenate([*past, [1.0] * offset])

    system = mode.to_statespace(0.25)
    # The first state is filled in by name, so that the names are checked with the matrices.
    history = {
        f"{letter}{j + 1}" + f"[t-{age}]" * bool(age): values[start - age, j]
        for letter, values in (("x", x), ("u", u))
        for age in range(start)
        for j in range(values.shape[1])
    }
    first = [history[name] for name in system.state_labels]
    driven = np.column_stack([u, np.ones((30, int(offset)))])[start:].T
    response = control.forced_response(system, None, driven, first, squeeze=False)
    np.testing.assert_allclose(np.asarray(response.outputs).T, x[start:], atol=1e-12)
    assert system.dt == 0.25
    assert system.nstates == d * lags + m * (delay + input_lags - 1)


def test_an_offset_alone_is_the_one_input():
    mode = fitted(random(40, 2) + 3, lags=2, offset=True)
    system = mode.to_statespace(1)
    rest = np.linalg.solve(np.eye(2) - mode.theta[:, :2] - mode.theta[:, 2:4], mode.offset)
    assert system.input_labels == ["offset"]
    np.testing.assert_allclose(np.ravel(system.dcgain()), rest)


def test_without_inputs_the_noise_drives_it():
    states = random(40)
    mode = fitted(states, lags=2)
    noise = states[2:] - np.column_stack([states[1:-1], states[:-2]]) @ mode.theta[0]
    system = mode.to_statespace(True)
    response = control.forced_response(system, None, noise, states[1::-1])
    np.testing.assert_allclose(response.outputs, states[1:-1], atol=1e-12)
    assert system.input_labels == ["w_x1"]


def test_square_pairs_are_a_system():
    mode = sm.estimate(sm.Problem.from_pairs(random(9, 2), random(9, 2)[::-1], sm.Box(9)))[0]
    system = mode.to_statespace(1)
    np.testing.assert_array_equal(system.A, mode.theta)
    assert system.state_labels == ["y1", "y2"]


def test_it_carries_the_names():
    states = pd.DataFrame(random(40, 2), columns=["tank.level", "flow [l/s]"])
    system = fitted(states, pd.Series(random(40), name="valve"), delay=1).to_statespace(1)
    assert system.output_labels == ["tank_level", "flow [l/s]"]
    assert system.state_labels == ["tank_level", "flow [l/s]", "valve[t-1]"]
    assert system.input_labels == ["valve"]


def test_equal_names_are_refused():
    with pytest.raises(sm.InputError, match="2 inputs named 'offset'"):
        fitted(random(40, 2), pd.Series(random(40), name="offset"), offset=True).to_statespace(1)


@pytest.mark.parametrize("dt", [0, -1, None, False, np.nan, np.inf, "1"])
def test_it_is_never_continuous(dt):
    with pytest.raises(sm.InputError, match="dt must be a positive number"):
        fitted(random(40, 2)).to_statespace(dt)


@pytest.mark.parametrize("dt", [np.float32(0.5), np.int64(2)])
def test_numpy_periods(dt):
    assert fitted(random(40, 2)).to_statespace(dt).dt == dt


def test_other_pairs_are_no_system():
    mode = sm.estimate(sm.Problem.from_pairs(random(9, 2), random(9), sm.Box(9)))[0]
    with pytest.raises(sm.InputError, match="from_trajectory"):
        mode.to_statespace(1)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "control", None)
    with pytest.raises(ImportError, match=r"setmember\[control\]"):
        fitted(random(40, 2)).to_statespace(1)


def test_the_noise_inputs_of_named_pairs_do_not_take_the_states_names():
    states = pd.DataFrame(random(40, 2), columns=["a", "b"])
    problem = sm.Problem.from_pairs(states, 0.5 * states, sm.Box(1))
    assert sm.estimate(problem)[0].to_statespace(1).input_labels == ["w_a", "w_b"]
