"""Workbooks, MATLAB, NumPy and Parquet files, each written by its own library."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from scipy.io import savemat

import setmember as sm
from setmember.files import read_problem

W = sm.Box(1)
VALUES = np.random.default_rng(0).normal(size=(12, 3)).round(3)
FRAME = pd.DataFrame(VALUES, columns=["a", "b", "u"])


def write_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Run")
    for row, cells in enumerate([list(FRAME), *VALUES.tolist()]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(path)


WRITERS = {
    "table.xls": write_xls,
    "table.ods": lambda path: FRAME.to_excel(path, index=False),
    "table.xlsx": lambda path: FRAME.to_excel(path, index=False),
    "indexed.xlsx": lambda path: FRAME.to_excel(path, startrow=3, startcol=1),
    "table.parquet": FRAME.to_parquet,
    "indexed.parquet": lambda path: FRAME.to_parquet(path, index=True),
    "indexed.csv": FRAME.to_csv,
    "records.npy": lambda path: np.save(path, FRAME.to_records(index=False)),
    "named.npz": lambda path: np.savez(path, a=FRAME.a, b=FRAME.b, u=FRAME.u[:-1], dt=0.1),
    "named.mat": lambda path: savemat(path, {**FRAME.to_dict("list"), "A": np.eye(2), "who": "me"}),
    "struct.mat": lambda path: savemat(path, {"log": FRAME.to_dict("list")}),
}


def assert_pairs(problem):
    np.testing.assert_array_equal(problem.X, VALUES[:-1])
    np.testing.assert_array_equal(problem.Y, VALUES[1:, :2])


@pytest.mark.parametrize("name", WRITERS)
def test_named_columns(tmp_path, name):
    WRITERS[name](tmp_path / name)
    problem = read_problem(tmp_path / name, W, inputs="u").problem
    assert_pairs(problem)
    assert problem.layout.column_labels == ["a", "b", "u"]


@pytest.mark.parametrize("stored", [VALUES, VALUES.T])
@pytest.mark.parametrize("suffix", [".npy", ".mat"])
def test_one_matrix_goes_by_position_and_a_turned_one_is_reported(tmp_path, suffix, stored):
    path = tmp_path / f"log{suffix}"
    np.save(path, stored) if suffix == ".npy" else savemat(path, {"log": stored})
    data = read_problem(path, W, states="1-2", inputs=3)
    assert_pairs(data.problem)
    assert any("a column per sample" in note for note in data.notes) == (stored is not VALUES)


def test_a_variable_names_all_its_columns(tmp_path):
    labels = np.array(["heat", "idle"] * 6)
    np.savez(tmp_path / "log.npz", x=VALUES[:, :2], u=VALUES[:, 2], mode=labels)
    problem = read_problem(tmp_path / "log.npz", W, states="x", inputs="u", mode="mode").problem
    assert_pairs(problem)
    assert problem.modes.tolist() == labels[:-1].tolist()


@pytest.mark.parametrize("suffix", [".npy", ".mat", ".parquet"])
def test_single_precision_is_remembered(tmp_path, suffix):
    path, single = tmp_path / f"log{suffix}", FRAME.astype({"a": "float32"})
    single.loc[5, "a"] = -99.9
    if suffix == ".npy":
        np.save(path, single.to_records(index=False))
    elif suffix == ".mat":
        savemat(path, {name: single[name].to_numpy() for name in single})
    else:
        single.to_parquet(path)
    problem = read_problem(path, W, missing=-99.9).problem
    assert (problem.precision, problem.missing) == (np.finfo("float32").eps, 2)
    assert read_problem(path, W, states="b,u").problem.precision == np.finfo(float).eps


@pytest.mark.parametrize("name", ["log.xlsx", "log.parquet"])
def test_typed_dates_show_a_gap_and_typed_blanks_are_missing(tmp_path, name):
    frame = FRAME.assign(
        when=pd.date_range("2024-03-01", periods=13, freq="2s").delete(4),
        mode=pd.Categorical(["on", "off"] * 6),
    )
    frame.loc[8, "a"] = None
    frame.to_excel(tmp_path / name, index=False) if "x" in name else frame.to_parquet(
        tmp_path / name
    )
    data = read_problem(tmp_path / name, W, mode="mode")
    assert data.problem.rows.tolist() == [0, 1, 2, 4, 5, 6, 9, 10]
    assert (data.sources[0].period, list(data.problem.noise)) == (2, ["off", "on"])


def test_the_sheet_with_the_table_is_found_and_two_need_a_choice(tmp_path):
    path, book = tmp_path / "log.xlsx", openpyxl.Workbook()
    book.active.append(["Rate", 100])
    for title, sign in (("Run 1", 1), ("Run 2", -1)):
        sheet = book.create_sheet(title)
        for row in [["a", "b", "u"], *(sign * VALUES).tolist()]:
            sheet.append(row)
        book.save(path)
        if sign == 1:
            assert_pairs(read_problem(path, W, inputs="u").problem)
    with pytest.raises(sm.InputError, match=r"\['Run 1', 'Run 2'\]; choose one with --sheet"):
        read_problem(path, W)
    assert read_problem(path, W, sheet="Run 2").problem.X[0].tolist() == (-VALUES[0]).tolist()
    with pytest.raises(sm.InputError, match="no sheet 'Run 3'"):
        read_problem(path, W, sheet="Run 3")


@pytest.mark.parametrize("suffix", [".xlsx", ".mat", ".npy", ".npz", ".parquet"])
def test_a_damaged_or_absent_file_gets_one_sentence(tmp_path, suffix):
    path = tmp_path / f"log{suffix}"
    with pytest.raises(sm.InputError, match="cannot be read: No such file"):
        read_problem(path, W)
    path.write_text("a,b\n1,2\n" * 40)
    with pytest.raises(sm.InputError, match=f"cannot be read as a {suffix} file"):
        read_problem(path, W)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (VALUES * 1j, "is complex"),
        (np.zeros((4, 3, 2)), r"shape \(4, 3, 2\)"),
        (np.array([{}, {}]), "cannot be read as a .npy file"),
    ],
)
def test_arrays_that_are_no_table_are_refused(tmp_path, array, message):
    np.save(tmp_path / "log.npy", array)
    with pytest.raises(sm.InputError, match=message):
        read_problem(tmp_path / "log.npy", W)
