"""Frames and series, going in and coming out."""

import numpy as np
import pandas as pd
import pytest

import setmember as sm

THETA = np.array([[0.8, 0.2, 0.0], [-0.1, 0.6, 0.5]])
W = sm.Box(0.1)
STATES = ["level", "flow"]


@pytest.fixture
def log():
    valve = np.random.default_rng(1).integers(-3, 4, 201)
    states = sm.simulate(THETA, W, 200, inputs=valve)
    index = pd.date_range("2020-01-01", periods=201, freq="s")
    return pd.DataFrame(states, index, STATES).assign(valve=valve)


def problem(log, states=STATES, **model):
    return sm.Problem.from_trajectory(log[states], W, inputs=log["valve"], **model)


def test_a_frame_gives_the_answer_of_its_array_with_labels(log):
    model = {"lags": 2, "input_lags": 2, "offset": True}
    values = log.to_numpy()
    plain = sm.estimate(sm.Problem.from_trajectory(values[:, :2], W, inputs=values[:, 2], **model))
    frame = sm.estimate(problem(log, **model))[0].to_frame()
    np.testing.assert_array_equal(frame, plain[0].theta)
    assert list(frame.index) == STATES
    assert list(frame) == [*STATES, "level[t-1]", "flow[t-1]", "valve", "valve[t-1]", "offset"]


def test_series_name_pairs():
    pairs = sm.Problem.from_pairs(
        pd.Series([1, 2], name="volts"), pd.Series([2, 4], name="amps"), W
    )
    assert sm.estimate(pairs)[0].to_frame().loc["amps", "volts"] == pytest.approx(2)


def test_bounds_come_a_row_per_entry():
    # |2 − a| <= 0.1, |5 − 2b| <= 0.1, and nothing is known of c.
    X = pd.DataFrame({"a": [1, 0], "b": [0, 2], "c": [0, 0]})
    Y = pd.DataFrame({"y": [2, 5], "z": [-2, -5]})
    frame = sm.estimate(sm.Problem.from_pairs(X, Y, W))[0].to_frame(bounds=True)
    assert list(frame) == ["lower", "estimate", "upper"]
    np.testing.assert_allclose(frame.loc["y", "a"], [1.9, 2, 2.1])
    np.testing.assert_allclose(frame.loc["z", "b"], [-2.55, -2.5, -2.45])
    np.testing.assert_allclose(frame.loc["y", "c"], [-np.inf, 0, np.inf])


@pytest.mark.parametrize("bounds", [False, True])
def test_a_fit_stacks_its_modes_and_the_frame_is_the_users_own(log, bounds):
    fit = sm.estimate(problem(log, modes=["on"] * 100 + ["off"] * 100))
    for label, mode in fit.items():
        frame = mode.to_frame(bounds=bounds)
        pd.testing.assert_frame_equal(fit.to_frame(bounds=bounds).loc[label], frame)
        frame.iloc[:, :] = 7.0
        assert mode.set.contains(mode.theta)


def test_bounds_of_a_refuted_model_warn(log):
    log.iloc[50, 0] += 5
    fit = sm.estimate(sm.Problem.from_trajectory(log[STATES], "auto", inputs=log["valve"]))
    with pytest.warns(sm.RefutedModelWarning):
        fit.to_frame(bounds=True)


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
def test_a_null_is_a_missing_value(log, backend):
    nullable, plain = log.convert_dtypes(dtype_backend=backend), log.astype(float)
    for frame, null in (nullable, pd.NA), (plain, np.nan):
        frame.iloc[20, 0] = frame.iloc[70, 2] = null
    got, expected = problem(nullable), problem(plain)
    assert got.missing == expected.missing == 3
    np.testing.assert_array_equal(sm.estimate(got)[0].theta, sm.estimate(expected)[0].theta)


@pytest.mark.parametrize("kind", ["float32", "Float32", "float32[pyarrow]"])
def test_one_coarse_column_sets_the_precision(log, kind):
    assert problem(log.astype({"flow": kind})).precision == np.finfo("f4").eps


@pytest.mark.parametrize("kind", ["category", "string", "object"])
def test_mode_labels_of_any_dtype(log, kind):
    modes = pd.Series(["on", "off", None] * 67, dtype=kind)
    if kind == "category":
        modes = modes.cat.add_categories("never")
    switched = problem(log, modes=modes)
    assert {label: mode.samples for label, mode in sm.estimate(switched).items()} == {
        "on": 67,
        "off": 67,
    }
    assert switched.missing == 66


@pytest.mark.parametrize("kind", ["category", "Int64"])
def test_numbered_modes_stay_whole_numbers_beside_a_null(log, kind):
    modes = pd.Series([1, 2, None] * 67, dtype="Int64").astype(kind)
    assert repr(list(sm.estimate(problem(log, modes=modes)))) == "[1, 2]"


def test_a_categorical_input_counts_by_value_and_not_by_code(log):
    np.testing.assert_array_equal(problem(log.astype({"valve": "category"})).X, problem(log).X)


@pytest.mark.parametrize("kind", ["category", "string", "object"])
def test_a_text_column_is_refused(log, kind):
    with pytest.raises(sm.InputError, match="states"):
        problem(log.assign(note="ok").astype({"note": kind}), [*STATES, "note"])


def test_a_time_column_is_refused_by_name(log):
    with pytest.raises(sm.InputError, match="'when'"):
        problem(log.assign(when=log.index), [*STATES, "when"])


def test_reordered_columns_are_never_read_by_position(log):
    fit, swapped = sm.estimate(problem(log[:100])), problem(log[100:], STATES[::-1])
    assert fit.validate(problem(log[100:])).coverage == 1
    with pytest.raises(sm.InputError, match=r"flow.*level.*level.*flow"):
        fit.validate(swapped)
    with pytest.raises(sm.InputError, match=r"flow.*level.*level.*flow"):
        sm.Problem.concat([fit.problem, swapped])


def test_reordered_columns_are_refused_after_an_unlabelled_recording_too(log):
    bare = sm.Problem.from_trajectory(log[STATES].to_numpy(), W, inputs=log["valve"].to_numpy())
    with pytest.raises(sm.InputError, match="flow"):
        sm.Problem.concat([bare, problem(log), problem(log, STATES[::-1])])


def test_predict_does_not_read_reordered_columns_by_position(log):
    feasible = sm.estimate(problem(log))[0].set
    np.testing.assert_array_equal(feasible.predict(log[:3]), feasible.predict(log[:3].to_numpy()))
    with pytest.raises(sm.InputError, match="flow"):
        feasible.predict(log[["flow", "level", "valve"]][:3])


def test_rows_in_another_order_are_not_paired_by_position(log):
    with pytest.raises(sm.InputError, match="in another order"):
        sm.Problem.from_pairs(log[STATES], log["valve"].sort_values(), "auto")
