"""Names, times, modes, dropped lines and several recordings."""

import json

import numpy as np
import pandas as pd
import pytest

import setmember as sm
from setmember.files import read_noise, read_problem
from setmember.files.descriptions import describe_noise

W = sm.Box(1)
X, U = np.random.default_rng(1).normal(size=(2, 20))
STEPS = np.delete(np.arange(21), 8)
"""One sample is lost after row 7, which is line 9."""
STAMPS = pd.Timestamp("2024-02-01 11:58") + pd.to_timedelta(10 * STEPS, "s")
DAYS = pd.Timestamp("2024-01-02") + pd.to_timedelta(STEPS, "D")


@pytest.fixture
def write(tmp_path):
    def write(columns, name="log.csv", header=True):
        pd.DataFrame(columns).to_csv(tmp_path / name, index=False, header=header)
        return str(tmp_path / name)

    return write


@pytest.mark.parametrize("states", ["Temp, inner (°C)", '" temp,  INNER (°c)"', ["temp, inner"], 2])
def test_a_name_may_differ_in_case_spaces_and_unit(write, states):
    data = read_problem(write({"u": U, "Temp, inner (°C)": X}), W, states=states)
    assert data.columns == [("u", "unused"), ("Temp, inner (°C)", "state")]
    assert data.problem.Y[:, 0].tolist() == X[1:].tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"states": "y"}, "no column 'y'; its columns are 'ab', 'AB', 'u'"),
        ({"states": 4}, "no column '4'"),
        ({"states": "0"}, "no column '0'"),
        ({"states": ""}, "no column ''"),
        ({"states": "Ab"}, r"names columns \[1, 2\]"),
        ({"states": "ab,1"}, "'ab' is named in --states twice"),
        ({"states": "ab", "time": "ab"}, "'ab' is named in --time and in --states"),
        ({"mode": "1,2"}, "--mode takes one column"),
        ({"inputs": "1-3"}, "no column of numbers left"),
        ({"drop": [1]}, "no data on line 1"),
        ({"drop": "x"}, "--drop takes line numbers"),
        ({"drop": "2-21"}, "leaves no row"),
        ({"lags": 30}, "too few for these lags"),
    ],
)
def test_a_wrong_choice_is_named(write, options, message):
    with pytest.raises(sm.InputError, match=message):
        read_problem(write({"ab": X, "AB": -X, "u": U}), W, **options)


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("Time (sec)", STEPS * 3 + 0.2 * np.sin(STEPS)),
        ("t", STEPS * 1e-5),
        ("temps", STEPS / 10),
        ("unix_ms", 1.7e12 + STEPS),
        (None, STEPS + 0.01 * np.sin(STEPS)),
        ("when", STAMPS),
        ("when", STAMPS.strftime("%Y-%m-%dT%H:%M:%S+01:00")),
        ("when", STAMPS.strftime("%d.%m.%Y %H:%M:%S,%f")),
        ("when", STAMPS.strftime("%m/%d/%Y %I:%M:%S %p")),
        ("when", STAMPS.strftime("%H:%M:%S")),
        ("when", STAMPS.strftime("%I:%M:%S %p")),
        ("when", (STAMPS + pd.Timedelta("12h")).strftime("%H:%M:%S")),
        ("when", DAYS.strftime("%d/%m/%Y")),
        ("when", DAYS.strftime("%m/%d/%Y")),
    ],
)
@pytest.mark.parametrize("time", [None, 1])
def test_a_time_is_no_state_and_no_pair_spans_its_gap(write, name, times, time):
    data = read_problem(write({name: times, "x": X}, header=bool(name)), W, time=time)
    assert [column.role for column in data.columns] == ["time", "state"]
    assert data.problem.rows.tolist() == [*range(7), *range(8, 19)]
    assert (data.across_gaps, data.sources[0].gaps) == (1, [9 if name else 8])


@pytest.mark.parametrize("name", ["T", "T (K)", "residence time", "x"])
def test_a_rising_quantity_is_a_state(write, name):
    data = read_problem(write({name: np.cumsum(np.abs(U)), "y": X}), W)
    assert [column.role for column in data.columns] == ["state", "state"]


def test_the_time_outranks_a_count_of_rows(write):
    data = read_problem(write({"index": range(20), "t": STEPS, "x": X}), W)
    assert [column.role for column in data.columns] == ["unused", "time", "state"]


def test_lags_and_delay_do_not_reach_across_a_gap(write):
    path = write({"t": STEPS, "x": X, "u": U})
    model = {"lags": 2, "input_lags": 1, "delay": 2, "offset": True}
    parts = [slice(8), slice(8, None)]
    expected = sm.Problem.concat(
        sm.Problem.from_trajectory(X[part], W, inputs=U[part], **model) for part in parts
    )
    problem = read_problem(path, W, inputs="u", **model).problem
    np.testing.assert_array_equal(problem.X, expected.X)
    np.testing.assert_array_equal(problem.Y, expected.Y)


@pytest.mark.parametrize("time", [None, "time"])
@pytest.mark.parametrize("fourth", [1.5, 2])
def test_rows_out_of_order_are_an_error_unless_the_time_is_turned_off(write, time, fourth):
    path = write({"time": [0, 1, 2, fourth, *range(4, 20)], "x": X})
    with pytest.raises(sm.InputError, match=r"line 5: .* is not later than .* on line 4"):
        read_problem(path, W, time=time)
    data = read_problem(path, W, time="none")
    assert (len(data.problem), data.columns[0].role) == (19, "unused")
    assert len(read_problem(path, W, time=time, drop=[5]).problem) == 17


def test_a_log_with_the_newest_row_first_is_refused(write):
    for times in (STAMPS[::-1], STEPS[::-1]):
        with pytest.raises(sm.InputError, match=r"line 3: .* is not later"):
            read_problem(write({"t": times, "x": X}), W)


def test_stamps_coarser_than_the_sampling_break_nothing(write):
    assert len(read_problem(write({"time": np.arange(20) // 4, "x": X}), W).problem) == 19


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["1.0", "2", "", "10"], [1, 2, 10]),
        ([" heat", "none", "", "heat "], ["heat", "none"]),
        (["été", "e\u0301te\u0301", "", "b"], ["b", "été"]),
        (["0.5", "1.5", "", "0.50"], ["0.5", "1.5"]),
    ],
)
def test_mode_labels(write, cells, labels):
    problem = read_problem(write({"x": X, "m": cells * 5}), W, mode="m").problem
    assert (list(problem.noise), problem.missing) == (labels, 5)


def test_a_switch_may_be_an_input(write):
    problem = read_problem(write({"x": X, "valve": U > 0}), W, inputs="valve").problem
    assert problem.X[:, 1].tolist() == (U[:-1] > 0).tolist()


def test_a_dropped_line_may_hold_anything(write):
    cells = X.astype(object)
    cells[[0, 10]] = "inf", "garbled"
    data = read_problem(write({"x": cells, "u": U}), W, drop=["2,12", "20-21"])
    assert data.problem.rows.tolist() == [*range(1, 9), *range(11, 17)]
    assert data.problem.X[:, 0].tolist() == X[data.problem.rows].tolist()
    assert (data.dropped, data.problem.missing, data.across_gaps) == (5, 0, 0)


def test_several_files_are_several_recordings_matched_by_name(write):
    first = write({"t": range(10), "x": X[:10], "u": U[:10]}, "one.csv")
    second = write({"U": U[10:], "extra": X[:10], "X": X[10:], "t": range(10)}, "two.csv")
    data = read_problem([first, second], W, inputs="u", drop=["two.csv:11"])
    assert data.problem.rows.tolist() == [*range(9), *range(10, 18)]
    np.testing.assert_array_equal(data.problem.X, np.column_stack([X, U])[data.problem.rows])
    assert [data.locate(9), data.locate(10)] == [(first, 11), (second, 2)]
    with pytest.raises(sm.InputError, match="which of the files"):
        read_problem([first, second], W, drop=[3])


@pytest.mark.parametrize(
    ("columns", "header", "message"),
    [
        ({"t": range(0, 40, 2), "x": X}, True, "advances by 1 in .* and by 2 in"),
        ({"t": range(20), "y": X}, True, "two.csv has no column 'x'"),
        ({"t": range(20), "x": X, "y": X}, False, "cannot be matched"),
    ],
)
def test_recordings_that_differ_are_refused(write, columns, header, message):
    paths = [write({"t": range(20), "x": X}), write(columns, "two.csv", header)]
    with pytest.raises(sm.InputError, match=message):
        read_problem(paths, W)


@pytest.mark.parametrize(
    "noise",
    [
        sm.Box(lower=[-1, 0], upper=[2, 1]),
        sm.Polytope([[1, 1], [-1, 0], [0, -1]], [1, 1, 1]),
        sm.Ellipsoid([[2, 1], [1, 3]]),
    ],
)
def test_a_described_noise_set_reads_back(tmp_path, noise):
    path = tmp_path / "W.json"
    path.write_text(json.dumps(describe_noise(noise)), encoding="utf-8-sig")
    assert read_noise(str(path)) == noise
    path.write_text(json.dumps({"modes": {"1": describe_noise(noise), "2": {"margin": 3}}}))
    assert read_noise(str(path)) == {1: noise, 2: sm.Auto(3)}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"bound": 1,}', "not valid JSON: .* line 1"),
        ('{"bound": 1, "bound": 2}', "'bound' appears twice"),
        ('{"bounds": 1}', r"keys \['bounds'\]"),
        ('{"bound": "wide"}', "must hold real numbers"),
        ('{"H": [[1]], "h": [1]}', "unbounded"),
        ('{"modes": [1]}', "must map each label"),
    ],
)
def test_a_wrong_noise_file_is_named(tmp_path, content, message):
    (tmp_path / "W.json").write_text(content)
    with pytest.raises(sm.InputError, match=f"W.json.*{message}"):
        read_noise(str(tmp_path / "W.json"))


@pytest.mark.parametrize(("name", "times"), [("k", STEPS), ("when", STAMPS)])
@pytest.mark.parametrize("drop", ["12-21", "3,12,14,16,18,20"])
def test_dropping_many_lines_does_not_hide_the_time(write, name, times, drop):
    data = read_problem(write({name: times, "x": X}), W, drop=drop)
    assert (data.columns[0].role, data.sources[0].gaps) == ("time", [9])


def test_a_later_file_has_its_gaps_found_though_the_first_has_no_time(write):
    paths = write({"x": U}, "first.csv"), write({"when": STAMPS, "x": X}, "second.csv")
    assert read_problem(paths, W).sources[1].gaps == [9]
    assert read_problem(paths[1], W, like=read_problem(paths[0], W)).sources[0].gaps == [9]
    assert read_problem(paths, W, time="none").sources[1].gaps == []


@pytest.mark.parametrize("row", [1, 5])
def test_a_stray_cell_among_dates_is_named(write, row):
    stamps = list(STAMPS.astype(str))
    stamps[row] = "Offset"
    with pytest.raises(sm.InputError, match=f"line {row + 2}: 'Offset' in 'when' is not a time"):
        read_problem(write({"when": stamps, "x": X}), W)


@pytest.mark.parametrize(
    ("name", "save"), [("a.csv", "to_csv"), ("a.parquet", "to_parquet"), ("a.xlsx", "to_excel")]
)
def test_no_pair_spans_rows_filtered_from_a_pandas_table(tmp_path, name, save):
    frame = pd.DataFrame({"x": X}).drop([2, 5, 6, 9, 12, 17])
    getattr(frame, save)(tmp_path / name)
    problem = read_problem(tmp_path / name, W).problem
    assert problem.X[:, 0] == pytest.approx(X[[0, 3, 7, 10, 13, 14, 15, 18]])


@pytest.mark.parametrize(
    "footer", [",9,9,Std dev\n", "Maximum,9,9,\nMinimum,0,0,\n", "\nLargest,9,9,\nSpan,1,1,\n"]
)
def test_labelled_summaries_are_no_samples(tmp_path, footer):
    rows = "".join(f",{x},{u},\n" for x, u in zip(X, U, strict=True))
    (tmp_path / "log.csv").write_text(f"note,x,u,remark\n{rows}{footer}")
    data = read_problem(tmp_path / "log.csv", W)
    assert len(data.problem) == 19
    assert len(data.notes) == len(footer.strip().splitlines())


@pytest.mark.parametrize("setting", ["Rate,10,", ",2024,"])
def test_a_padded_setting_above_the_header_is_no_sample(tmp_path, setting):
    table = pd.DataFrame({"when": STAMPS, "x": X, "u": U}).to_csv(index=False)
    (tmp_path / "log.csv").write_text(f"{setting}\n{table}")
    data = read_problem(tmp_path / "log.csv", W)
    assert data.columns == [("when", "time"), ("x", "state"), ("u", "state")]
    assert len(data.problem) == 18


def test_formulas_without_stored_values_are_pointed_out(tmp_path):
    pd.DataFrame({"x": X, "twice": "=2*A2"}).to_excel(tmp_path / "log.xlsx", index=False)
    assert (
        "'twice' is empty. If it holds formulas" in read_problem(tmp_path / "log.xlsx", W).notes[0]
    )
