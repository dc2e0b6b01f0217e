"""How the user's arrays become pairs."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import setmember as sm

W = sm.Box(1)
# Each entry shows its own row: state t is (t, 100 + t) and input t is 1000 + t.
STATES = np.arange(10.0)[:, None] + [0, 100]
INPUTS = 1000 + np.arange(10.0)


def trajectory(states=STATES, **settings):
    return sm.Problem.from_trajectory(states, W, **settings)


def with_gap(values, row):
    values = values.copy()
    values.reshape(len(values), -1)[row, 0] = np.nan
    return values


@pytest.mark.parametrize("form", [list, np.array, np.float32, pd.Series, pd.DataFrame, np.ma.array])
def test_a_flat_list_is_one_column(form):
    problem = sm.Problem.from_pairs(form([1, 2, 3]), form([2, 4, 6]), W)
    assert_array_equal(problem.X, [[1], [2], [3]])
    assert_array_equal(problem.Y, [[2], [4], [6]])
    assert (len(problem), list(problem.noise), problem.X.dtype) == (3, [0], np.float64)


def test_a_problem_keeps_a_read_only_copy():
    states = STATES.copy()
    problem = trajectory(states)
    states[:] = 0
    assert_array_equal(problem.X, STATES[:-1])
    assert_array_equal(problem.Y, STATES[1:])
    with pytest.raises(ValueError, match="read-only"):
        problem.X[0, 0] = 1


def test_a_long_table_is_copied_whole():
    X = np.random.default_rng(0).normal(size=(50_001, 3))
    assert_array_equal(sm.Problem.from_pairs(X, X[:, ::-1], W).Y, X[:, ::-1])


@pytest.mark.parametrize("inputs", [INPUTS, INPUTS[:-1]], ids=["T+1", "T"])
@pytest.mark.parametrize(
    ("settings", "step", "first"),
    [
        ({}, 0, [0, 100, 1000]),
        ({"offset": True}, 0, [0, 100, 1000, 1]),
        ({"lags": 2}, 1, [1, 101, 0, 100, 1001, 1000]),
        ({"lags": 2, "input_lags": 1}, 1, [1, 101, 0, 100, 1001]),
        ({"input_lags": 3}, 2, [2, 102, 1002, 1001, 1000]),
        ({"delay": 3}, 3, [3, 103, 1000]),
        ({"lags": 2, "delay": 2, "offset": True}, 3, [3, 103, 2, 102, 1001, 1000, 1]),
    ],
)
def test_columns_are_states_then_inputs_newest_first_then_offset(inputs, settings, step, first):
    problem = trajectory(inputs=inputs, **settings)
    assert_array_equal(problem.X[0], first)
    assert_array_equal(problem.Y, STATES[step + 1 :])
    assert_array_equal(problem.rows, range(step, 9))


@pytest.mark.parametrize("modes", ["aabbbcccc", "aabbbccccz"], ids=["T", "T+1"])
def test_mode_t_acts_on_the_step_from_t(modes):
    assert "".join(trajectory(modes=list(modes)).modes) == "aabbbcccc"
    lagged = trajectory(modes=list(modes), lags=3)
    assert ("".join(lagged.modes), list(lagged.noise)) == ("bbbcccc", ["b", "c"])


@pytest.mark.parametrize(
    ("modes", "labels"),
    [
        (np.array([7, -1, 7]), [-1, 7]),
        ([2.0, 10.0, 2.0], [2, 10]),
        ([True, False, True], [0, 1]),
        (pd.Categorical(["on", "off", "on"]), ["off", "on"]),
        (["1", 1, "1"], [1, "1"]),
    ],
)
def test_labels_are_plain_ints_or_text(modes, labels):
    fit = sm.estimate(sm.Problem.from_pairs([1, 1, 1], [0, 0, 0], W, modes=modes))
    assert [(type(label), label) for label in fit] == [(type(label), label) for label in labels]
    with pytest.raises(KeyError, match="modes are"):
        fit["other"]


def test_hundreds_of_modes_keep_their_own_samples():
    labels = np.random.default_rng(0).permutation(300)
    fit = sm.estimate(sm.Problem.from_pairs(np.ones(300), labels, W, modes=labels))
    assert_allclose([fit[label].theta.item() for label in range(300)], range(300), atol=1e-9)


@pytest.mark.parametrize(
    ("settings", "lost"),
    [
        ({"states": with_gap(STATES, 4)}, [3, 4]),
        ({"states": with_gap(STATES, 0)}, [0]),
        ({"states": with_gap(STATES, 9)}, [8]),
        ({"states": with_gap(STATES, 4), "lags": 3}, [3, 4, 5, 6]),
        ({"states": np.ma.masked_equal(STATES, 4)}, [3, 4]),
        ({"states": pd.DataFrame(with_gap(STATES, 4), dtype="Float64")}, [3, 4]),
        ({"inputs": with_gap(INPUTS, 4)}, [4]),
        ({"inputs": with_gap(INPUTS, 9)}, []),
        ({"inputs": with_gap(INPUTS, 4), "delay": 2, "input_lags": 2}, [6, 7]),
        ({"modes": [0, 0, None, 1, 1, np.nan, 1, 1, 1]}, [2, 5]),
        ({"modes": np.ma.masked_equal([0, 0, 9, 1, 1, 1, 1, 1, 1], 9)}, [2]),
    ],
)
def test_pairs_that_touch_a_missing_value_are_left_out_and_counted(settings, lost):
    problem = trajectory(**settings)
    assert problem.missing == len(lost)
    assert problem.rows.tolist() == [t for t in range(problem.rows[0], 9) if t not in lost]
    assert_array_equal(problem.X[:, :2], STATES[problem.rows])
    assert_array_equal(problem.Y, STATES[problem.rows + 1])


@pytest.mark.parametrize("settings", [{}, {"lags": 3}])
def test_dropping_a_row_is_like_missing_it(settings):
    whole = trajectory(**settings)
    before = len(whole)
    assert_array_equal(whole.without([4]).X, trajectory(with_gap(STATES, 4), **settings).X)
    assert len(whole) == len(whole.without([])) == before


def test_dropping_a_row_drops_its_delayed_input():
    assert trajectory(inputs=INPUTS, delay=3).without([4]).rows.tolist() == [5, 6, 8]


def test_rows_keep_their_numbers_and_an_emptied_mode_goes():
    problem = sm.Problem.from_pairs(range(5), range(5), W, modes=list("abaca"))
    less = problem.without([1]).without(np.array([2]))
    assert (less.rows.tolist(), less.X.ravel().tolist()) == ([0, 3, 4], [0, 3, 4])
    assert ("".join(less.modes), list(less.noise)) == ("aca", ["a", "c"])


def test_no_pair_spans_two_recordings():
    first = trajectory(STATES[:3], modes=["b", "c"])
    second = trajectory(with_gap(STATES, 9)[5:].astype(np.float32), modes=["a", "b", "b", "b"])
    problem = sm.Problem.concat([first, second])
    assert problem.X[:, 0].tolist() == [0, 1, 5, 6, 7]
    assert_array_equal(problem.Y, problem.X + 1)
    assert "".join(problem.modes) == "bcabb"
    assert list(map(problem.locate, problem.rows)) == [(0, 0), (0, 1), (1, 0), (1, 1), (1, 2)]
    assert (problem.missing, problem.precision) == (1, np.finfo(np.float32).eps)
    assert problem.without([3]).X[:, 0].tolist() == [0, 1, 6, 7]


def test_a_model_with_lags_inputs_delay_and_offset_is_recovered_in_companion_form():
    rng = np.random.default_rng(0)
    u, y = rng.normal(size=300), np.zeros(300)
    for t in range(2, 299):
        y[t + 1] = 1.2 * y[t] - 0.5 * y[t - 1] + 2 * u[t - 1] - u[t - 2] + 3
    y += rng.uniform(-1e-6, 1e-6, 300)
    problem = sm.Problem.from_trajectory(
        y[1:], sm.Box(1e-5), inputs=u[1:], lags=2, delay=1, offset=True
    )
    mode = sm.estimate(problem)[0]
    assert_allclose(
        mode.A, [[1.2, -0.5, 2, -1], [1, 0, 0, 0], [0, 0, 0, 0], [0, 0, 1, 0]], atol=1e-5
    )
    assert_allclose(mode.B, [[0], [0], [1], [0]], atol=1e-5)
    assert_allclose(mode.offset, [3], atol=1e-5)
    assert mode.spectral_radius == pytest.approx(0.5**0.5, abs=1e-5)


def test_pairs_whose_theta_is_not_square_have_no_state_matrix():
    mode = sm.estimate(sm.Problem.from_pairs(np.eye(2), [1, 2], W))[0]
    assert (mode.A, mode.B, mode.spectral_radius) == (None, None, None)
