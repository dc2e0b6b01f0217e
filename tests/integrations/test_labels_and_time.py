"""Indexes and labels count in Python as they do in a file."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

import setmember as sm
from setmember.files import read_problem

THETA = np.array([[0.8, 0.2, 0.0], [-0.1, 0.6, 0.5]])
W = sm.Box(0.1)
ROWS = 120
INDEXES = {
    "dates": pd.date_range("2024", periods=ROWS, freq="s"),
    "local dates": pd.date_range("2024-03-30", periods=ROWS, freq="h", tz="Europe/Paris"),
    "days": pd.Index(pd.date_range("2024", periods=ROWS).date),
    "months": pd.date_range("2024", periods=ROWS, freq="MS"),
    "periods": pd.period_range("2024", periods=ROWS, freq="M"),
    "durations": pd.timedelta_range(0, periods=ROWS, freq="ms"),
    "clock": pd.Index(pd.date_range("2024", periods=ROWS, freq="min").time),
    "seconds": pd.Index(0.1 * np.arange(ROWS) + np.random.default_rng(0).uniform(0, 0.01, ROWS)),
    "nanoseconds": pd.Index(1_700_000_000_000_000_000 + 10 * np.arange(ROWS)),
    "rows": pd.RangeIndex(ROWS),
}


def logged(index=INDEXES["dates"]):
    valve = np.random.default_rng(1).normal(size=ROWS)
    states = sm.simulate(THETA, W, ROWS - 1, inputs=valve)
    return pd.DataFrame(states, index, ["level", "flow"]), pd.Series(valve, index, name="valve")


def without(table, row):
    return table[np.arange(len(table)) != row]


@pytest.mark.parametrize("kind", INDEXES)
def test_no_pair_spans_a_gap(kind):
    x, u = logged(INDEXES[kind])
    assert len(sm.Problem.from_trajectory(x, W, inputs=u)) == ROWS - 1
    problem = sm.Problem.from_trajectory(without(x, 50), W, inputs=without(u, 50))
    assert (len(problem), problem.left_out.gaps) == (ROWS - 3, 1)
    assert sm.estimate(problem)[0].set.contains(THETA)


def test_a_frame_and_its_file_give_the_same_pairs(tmp_path):
    x, u = (without(table, 50) for table in logged())
    x.assign(valve=u).rename_axis("time").to_csv(tmp_path / "log.csv")
    model = {"lags": 2, "delay": 3}
    read = read_problem(tmp_path / "log.csv", W, inputs="valve", **model).problem
    np.testing.assert_array_equal(
        sm.Problem.from_trajectory(x, W, inputs=u, **model).rows, read.rows
    )


def test_the_fit_says_what_gaps_cost():
    x, u = (without(table, 50) for table in logged())
    assert "Gaps in time left 1 pair" in repr(
        sm.estimate(sm.Problem.from_trajectory(x, W, inputs=u))
    )


def test_the_outer_level_of_an_index_tells_recordings_apart():
    x, _ = logged()
    problem = sm.Problem.from_trajectory(pd.concat([x, without(x, 9)], keys=["a", "b"]), "auto")
    assert problem.left_out.gaps == 2


@pytest.mark.parametrize("kind", ["dates", "rows"])
@pytest.mark.parametrize("order", [lambda x: x[::-1], lambda x: pd.concat([x, x])])
def test_rows_out_of_order_are_refused(kind, order):
    with pytest.raises(sm.InputError, match="not later than"):
        sm.Problem.from_trajectory(order(logged(INDEXES[kind])[0]), "auto")


@pytest.mark.parametrize("kind", ["dates", "seconds", "rows"])
@pytest.mark.parametrize("role", ["inputs", "modes"])
@pytest.mark.parametrize("states", [slice(-1), slice(None)])
def test_indexes_that_differ_are_refused(kind, role, states):
    x, u = logged(INDEXES[kind])
    with pytest.raises(sm.InputError, match="indexes differ"):
        sm.Problem.from_trajectory(x.iloc[states], "auto", **{role: (u > 0).iloc[1:]})


def test_inputs_may_lack_the_last_row():
    x, u = logged()
    assert len(sm.Problem.from_trajectory(x, W, inputs=u.iloc[:-1])) == ROWS - 1


@pytest.mark.parametrize("kind", ["dates", "rows"])
def test_pairs_made_by_shifting_span_no_gap(kind):
    x = without(logged(INDEXES[kind])[0], 50)
    pairs = sm.Problem.from_pairs(x.iloc[:-1], x.iloc[1:], "auto")
    np.testing.assert_array_equal(pairs.Y, sm.Problem.from_trajectory(x, "auto").Y)


def test_pairs_of_unrelated_rows_are_refused():
    x, u = logged()
    with pytest.raises(sm.InputError, match="indexes differ"):
        sm.Problem.from_pairs(without(x, 10), without(u, 20), "auto")


SWAPPED = ["flow", "level"]


@pytest.mark.parametrize(
    "noise",
    [
        sm.Box(pd.Series([0.5, 0.1], SWAPPED)),
        sm.Box(pd.Series([0.25, 0.05], SWAPPED)).scaled(2),
        sm.Box(
            lower=pd.Series({"level": -0.1, "flow": -0.5}), upper=pd.Series([0.5, 0.1], SWAPPED)
        ),
        sm.Ellipsoid(pd.DataFrame(np.diag([0.25, 0.01]), SWAPPED, SWAPPED)),
        sm.Ellipsoid(pd.DataFrame(np.diag([0.25, 0.01]), SWAPPED, SWAPPED).iloc[::-1]),
        sm.Polytope(
            pd.DataFrame(np.vstack([np.eye(2), -np.eye(2)]), None, SWAPPED), [0.5, 0.1] * 2
        ),
    ],
)
def test_a_noise_set_goes_by_label(noise):
    x, _ = logged()
    np.testing.assert_allclose(sm.Problem.from_trajectory(x, noise).noise[0].upper, [0.1, 0.5])
    np.testing.assert_allclose(sm.Problem.from_pairs(x, x, {0: noise}).noise[0].upper, [0.1, 0.5])


def test_a_prior_goes_by_label_and_leaves_the_rest_free():
    x, u = logged()
    lower = pd.DataFrame({"valve": [0.4, 0.0], "level": [-0.2, 0.7]}, SWAPPED)
    upper = pd.DataFrame({"valve": [0.0]}, ["level"])
    prior = sm.Problem.from_trajectory(x, W, inputs=u, prior=sm.Prior(lower, upper)).prior[0]
    np.testing.assert_array_equal(prior.lower, [[0.7, -np.inf, 0.0], [-0.2, -np.inf, 0.4]])
    np.testing.assert_array_equal(prior.upper, [[np.inf, np.inf, 0.0], [np.inf] * 3])


def test_a_series_is_the_prior_of_one_output():
    x, u = logged()
    prior = sm.Prior(upper=pd.Series({"valve": 1.0, "flow": 2.0}))
    problem = sm.Problem.from_trajectory(x["flow"], "auto", inputs=u, prior=prior)
    np.testing.assert_array_equal(problem.prior[0].upper, [[2, 1]])


@pytest.mark.parametrize(
    "given",
    [
        {"noise": sm.Box(pd.Series({"level": 1, "flux": 1}))},
        {"noise": W, "prior": sm.Prior(pd.DataFrame({"flux": [0, 0]}))},
    ],
)
def test_an_unknown_label_is_named(given):
    with pytest.raises(sm.InputError, match="'flux' is not"):
        sm.Problem.from_trajectory(logged()[0], **given)


def test_an_arrow_table_keeps_its_names_nulls_and_coarsest_precision():
    x = logged()[0].to_numpy()
    table = pa.table({"a": pa.array(x[:, 0], mask=np.arange(ROWS) == 7), "b": x[:, 1].astype("f4")})
    problem = sm.Problem.from_trajectory(table, "auto")
    assert (problem.layout.row_labels, problem.missing) == (["a", "b"], 2)
    assert problem.precision == np.finfo("f4").eps
    assert sm.Problem.from_pairs(table[10:], table[10:], "auto").precision == np.finfo("f4").eps


@pytest.mark.parametrize("form", [lambda u: u.astype(pd.SparseDtype(float, 0)), sparse.csr_array])
def test_sparse_columns_are_numbers(form):
    x, u = logged()
    dense = pd.get_dummies(u > 0, dtype=float)
    got, expected = (sm.Problem.from_trajectory(x, W, inputs=v) for v in (form(dense), dense))
    np.testing.assert_array_equal(got.X, expected.X)


@pytest.mark.parametrize(
    "model",
    [{}, {"lags": 3}, {"inputs": np.ones(ROWS)}, {"noise": sm.Box([1, 1])}, {"modes": [0] * ROWS}],
)
def test_a_transposed_trajectory_is_named(model):
    with pytest.raises(sm.InputError, match="transpose"):
        sm.estimate(sm.Problem.from_trajectory(logged()[0].to_numpy().T, **{"noise": W} | model))


def test_short_recordings_of_many_signals_can_be_joined():
    A, starts = 0.5 * np.eye(12), np.random.default_rng(0).normal(size=(30, 12))
    runs = [sm.simulate(A, W, 1, initial=start, seed=k) for k, start in enumerate(starts)]
    problem = sm.Problem.concat([sm.Problem.from_trajectory(run, W) for run in runs])
    assert sm.estimate(problem)[0].set.contains(A)


def test_one_model_holds_for_one_sampling_period():
    x = sm.simulate([[0.8]], sm.Box(0.1), 199)[:, 0]
    quick, also_quick, slow = (
        pd.Series(x, pd.date_range("2024", periods=200, freq=step))
        for step in ("1s", "1020ms", "10s")
    )

    def problem(states):
        return sm.Problem.from_trajectory(states, sm.Box(0.2))

    fit = sm.estimate(problem(quick))
    uses = [
        lambda other: sm.Problem.concat([problem(quick), problem(other)]),
        lambda other: problem(pd.concat([quick, other], keys=["first", "second"])),
        lambda other: sm.identify([quick, other]),
        lambda other: fit.validate(problem(other)),
        lambda other: fit.forecast(other),
    ]
    for use in uses:
        use(also_quick)
        with pytest.raises(sm.InputError, match=r"by 1 in .* by 10 in .* one sampling period"):
            use(slow)
    assert fit.validate(problem(slow.to_numpy())).coverage == 1
