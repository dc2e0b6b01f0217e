"""A delay for each input, and the realisation that holds them."""

import numpy as np
import pandas as pd
import pytest

import setmember as sm

W = sm.Box(0.01)


def plant(delays, steps=300):
    """x[t+1] = 0.7 x[t] + 2 a[t − delays[0]] − b[t − delays[1]] + w."""
    rng = np.random.default_rng(0)
    u, x = rng.normal(size=(steps, 2)), np.zeros(steps)
    for t in range(5, steps - 1):
        driven = 2 * u[t - delays[0], 0] - u[t - delays[1], 1]
        x[t + 1] = 0.7 * x[t] + driven + rng.uniform(-0.01, 0.01)
    return x[5:], pd.DataFrame(u[5:], columns=["a", "b"])


@pytest.mark.parametrize("delays", [(0, 3), (-1, 2), (-1, -1), (4, 1)])
def test_each_input_has_its_own_delay(delays):
    x, u = plant(delays)
    mode = sm.estimate(sm.Problem.from_trajectory(x, W, inputs=u, delay=delays))[0]
    assert mode.set.contains([0.7, 2, -1])


def test_the_labels_give_each_age():
    x, u = plant((0, 0))
    problem = sm.Problem.from_trajectory(x, W, inputs=u, delay=[-1, 2], input_lags=2)
    assert problem.layout.column_labels == ["x1", "a[t+1]", "b[t-2]", "a", "b[t-3]"]
    np.testing.assert_array_equal(problem.X[0], [x[3], u.a[4], u.b[1], u.a[3], u.b[0]])


@pytest.mark.parametrize("delay", [{"b": 3, "a": 0}, pd.Series({"b": 3, "a": 0})])
def test_delays_go_by_name(delay):
    x, u = plant((0, 3))
    assert sm.Problem.from_trajectory(x, W, inputs=u, delay=delay).layout.delays == (0, 3)


def test_an_input_on_its_own_row_is_missing_for_the_last_step_if_it_is_a_row_short():
    x, u = plant((-1, 0))
    whole, short = (sm.Problem.from_trajectory(x, W, inputs=v, delay=-1) for v in (u, u[:-1]))
    assert (len(whole) - len(short), short.missing) == (1, 1)


@pytest.mark.parametrize("delay", [-2, [0], [0, 1, 2], [0, 1.5], "1", {"a": 0, "c": 1}, None])
def test_a_bad_delay_is_named(delay):
    x, u = plant((0, 0))
    with pytest.raises(sm.InputError, match="delay"):
        sm.Problem.from_trajectory(x, W, inputs=u, delay=delay)


@pytest.mark.parametrize("delays", [(0, 0), (2, 2), (0, 3), (-1, 2), (-1, -1)])
@pytest.mark.parametrize(("lags", "input_lags"), [(1, 1), (1, 3), (3, 1), (2, 2)])
def test_the_matrices_run_the_fitted_recursion(delays, lags, input_lags):
    rng = np.random.default_rng(1)
    model = {"lags": lags, "input_lags": input_lags, "delay": delays}
    x, u = rng.normal(size=(2, 60, 2))
    mode = sm.estimate(sm.Problem.from_trajectory(x, sm.Box(100), inputs=u, **model))[0]

    x[:], u[:10] = 0, 0
    for t in range(8, 59):
        states = [x[t - k] for k in range(lags)]
        inputs = [[u[t - delays[i] - k, i] for i in (0, 1)] for k in range(input_lags)]
        x[t + 1] = mode.theta @ np.concatenate([*states, *inputs])
    state = np.zeros(len(mode.A))
    for t in range(60):
        np.testing.assert_allclose(mode.C @ state + mode.D @ u[t], x[t], atol=1e-12)
        state = mode.A @ state + mode.B @ u[t]

    system = mode.to_statespace(1)
    for name in "ABCD":
        np.testing.assert_array_equal(getattr(system, name), getattr(mode, name))
