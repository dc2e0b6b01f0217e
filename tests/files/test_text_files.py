"""Every way of saving one table gives the same pairs, or a message that names the line."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import setmember as sm
from setmember.files import progress, read_problem

W = sm.Box(1)
VALUES = np.array(
    [[0.5, -1.25], [1234.75, 0.125], [-3.5, 2], [7.25, -0.001], [1.5, 9.5], [-2.75, 4.25]]
)
ROWS = [[repr(value) for value in row] for row in VALUES.tolist()]


def body(delimiter=",", start="", end="", cell=lambda text: text):
    return "".join(start + delimiter.join(map(cell, row)) + end + "\n" for row in ROWS)


def comma(text):
    return text.replace(".", ",")


CLEAN = "a,b\n" + body()
LINES = CLEAN.splitlines(keepends=True)


def inserted(text):
    return "".join([*LINES[:4], text, *LINES[4:]])


def replaced(text):
    return "".join([*LINES[:3], text, *LINES[4:]])


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "log.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_problem(path, W, **options)

    return read


SAME = {
    "clean": (CLEAN, 2),
    "semicolons": ("a;b\n" + body(";"), 2),
    "tabs": ("a\tb\n" + body("\t"), 2),
    "pipes": ("a|b\n" + body("|"), 2),
    "spaces": ("a b\n" + body(" "), 2),
    "aligned": ("     a      b\n" + body(" \t ", start="  ", end=" "), 2),
    "comma and space": ("a, b\n" + body(", "), 2),
    "comma and tab": ("a,\tb\n" + body(",\t"), 2),
    "decimal commas": ("a;b\n" + body(";", cell=comma), 2),
    "decimal commas and tabs": ("a\tb\n" + body("\t", cell=comma), 2),
    "decimal commas and spaces": ("a b\n" + body(" ", cell=comma), 2),
    "quoted decimal commas": ("a,b\n" + body(cell=lambda text: f'"{comma(text)}"'), 2),
    "grouped thousands": (CLEAN.replace("1234.75", '"1,234.75"'), 2),
    "German thousands": ("a;b\n" + body(";", cell=comma).replace("1234", "1.234"), 2),
    "French thousands": ("a;b\n" + body(";", cell=comma).replace("1234", "1\u202f234"), 2),
    "Fortran": ("a,b\n" + body(cell=lambda text: text + "D+00"), 2),
    "typeset minus": (CLEAN.replace("-", "−"), 2),
    "byte-order mark": ("\ufeff" + CLEAN, 2),
    "UTF-16": (CLEAN.encode("utf-16"), 2),
    "Windows-1252": (("Ofen 20 °C\n" + CLEAN).encode("cp1252"), 3),
    "CRLF": (CLEAN.replace("\n", "\r\n"), 2),
    "CR": (CLEAN.replace("\n", "\r"), 2),
    "no last newline": (CLEAN.strip(), 2),
    "titles": ("Run 3\nSample rate,100\n\n" + CLEAN, 5),
    "title with a comma": ("Run 3, March\n\n" + CLEAN, 4),
    "title as wide as the table": ("Run 3, March\n" + CLEAN, 3),
    "long preamble": ("".join(f"Gain {k}: 2.5\n" for k in range(50)) + CLEAN, 52),
    "numbered labels": ("id,a,b\n" + body(start="#7,"), 2),
    "padded title": ("Run 3,\n,\n" + CLEAN, 4),
    "Excel's hint": ("sep=;\na;b\n" + body(";"), 3),
    "comments": ("# logger 2, 10 Hz\n% 1 2 3\n" + CLEAN + "# end\n", 4),
    "commented header": ("# made by savetxt\n# a b\n" + body(" "), 3),
    "units": ("a,b\nV,m/s\n" + body(), 3),
    "units in brackets": ("a,b\n\n[V],[-]\n" + body(), 4),
    "trailing empty columns": ("a,b,,\n" + body(end=",,"), 2),
    "trailing delimiter": ("a,b\n" + body(end=","), 2),
    "quoted names": ('"a" , "b"\n' + body(), 2),
    "text and dates": ("day,a,b,note\n" + body(start="2024-03-01,", end=',"fine, 5 V"'), 2),
    "an omitted last cell": ("a,b,note\n" + body().replace("9.5", "9.5,door open"), 2),
    "footer": (CLEAN + "\nEnd of data\n", 2),
    "summary": ("run,a,b\n" + body(start="first,") + "Total,1237.75,14.624\n", 2),
}


@pytest.mark.parametrize("name", SAME)
def test_a_saved_form_gives_the_clean_table(read, name):
    content, first_line = SAME[name]
    data = read(content)
    np.testing.assert_array_equal(data.problem.X, VALUES[:-1])
    np.testing.assert_array_equal(data.problem.Y, VALUES[1:])
    assert data.problem.layout.row_labels == ["a", "b"]
    assert [data.locate(row)[1] for row in range(6)] == list(range(first_line, first_line + 6))


@pytest.mark.parametrize("top", ["", "Run 3\n", "0,1\n"])
def test_columns_without_names_go_by_position(read, top):
    data = read(top + body(), states=2, inputs="1")
    np.testing.assert_array_equal(data.problem.X, VALUES[:-1, ::-1])
    assert data.columns == [("column 1", "input"), ("column 2", "state")]


@pytest.mark.parametrize("text", ["\n", ",\n", "  \n", "# paused\n", "# paused, briefly\n"])
def test_an_empty_row_or_a_comment_breaks_no_pair(read, text):
    data = read(inserted(text))
    np.testing.assert_array_equal(data.problem.Y, VALUES[1:])
    assert data.sources[0].lines.tolist() == [2, 3, 4, 6, 7, 8]


def test_a_note_of_two_lines_keeps_the_line_numbers(read):
    data = read('a,b,note\n1.5,2,ok\n2.5,1,"two\nlines"\n0.5,4,ok\n')
    assert data.sources[0].lines.tolist() == [2, 3, 5]


@pytest.mark.parametrize(
    ("row", "options"),
    [
        *((f"{cell},2\n", {}) for cell in ["", "NaN", "n/a", "#N/A", "#DIV/0!", "-"]),
        ("-999.0,2\n", {"missing": -999}),
        ("OVER,2\n", {"missing": ["OVER", "-1e9"]}),
        ("inf,2\n", {"missing": "inf"}),
        ("-3.5\n", {}),
        ("# -3.5,2\n", {}),
        ("# -3.5,2 looked wrong, so it is out\n", {}),
        ("logger restarted\n", {}),
    ],
)
def test_a_missing_value_breaks_the_pairs_around_it(read, row, options):
    problem = read(replaced(row), **options).problem
    assert problem.missing == 2
    np.testing.assert_array_equal(problem.X, VALUES[[0, 3, 4]])
    np.testing.assert_array_equal(problem.Y, VALUES[[1, 4, 5]])


def test_a_missing_value_in_an_unused_column_breaks_nothing(read):
    assert len(read(replaced(",2\n"), states="b").problem) == 5


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (replaced("3.S,2\n"), r"line 4: '3.S' in 'a' is not a number"),
        ("a,b\nO.5,1\n" + body(), r"line 2: 'O.5' in 'a' is not a number"),
        ("O.5,1.5\n" + body(), r"line 1: 'O.5' in 'column 1' is not a number"),
        (replaced("inf,2\n"), r"line 4: 'inf' in 'a' is not finite"),
        (replaced("1,2,3\n"), r"line 4: there are 3 cells"),
        (inserted("a,b\n"), r"line 5: 'a' in 'a' is not a number"),
        (replaced('"3,5",2\n'), r"line 4: '3,5' in 'a' does not have the decimal mark"),
        ("a,b\n" + body(end=" V"), r"line 2: '-1.25 V' in 'b' is not a number"),
        ("a,b\n" + body(cell=comma), r"line 1: the header has 2 names, but the rows have 4"),
        ("a\tb\n1,234\t5\n2,345\t6\n9,100\t3\n", r"line 2: '1,234' .* --decimal"),
        ("a;b\n1.234;5\n987;6\n2.100;3\n", r"line 2: '1.234' .* --decimal"),
        ("1,5\n2,25\n0,75\n", r"line 1: '1,5' may be one number or two"),
        ('a,b,c\n1.5,2,ok\n2.5,3,"5 inch\n3.5,1,ok\n1.5,0,ok\n', r"line 3: a quote opens"),
        ("a,b\n1.5,2\n", "fewer than two rows"),
        ("a,b\n", "no table of numbers"),
        ("", "is empty"),
        pytest.param(("0.5," * 6000 + "1\n") * 3, "6,001 columns .* a row per sample", id="turned"),
        (b"\xd0\xcf\x11\xe0\0\0\0\0" * 9, "is not text"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_line(read, content, message):
    with pytest.raises(sm.InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("a\tb\n1,234\t5\n2,345\t6\n", {"decimal": ","}, [2.345, 6]),
        ("a\tb\n1,234\t5\n2,345\t6\n", {"decimal": "."}, [2345, 6]),
        ("a\tb\n1,234\t0,5\n2,345\t6\n", {}, [2.345, 6]),
        ("a;b\n1.234;0,5\n2.345;6\n", {}, [2345, 6]),
        ("a;b\n1,234;5\n2,345;6\n", {}, [2.345, 6]),
        ("y\n1,5\n2,25\n", {}, [2.25]),
        ("a,b\n1,5\n2,25\n", {}, [2, 25]),
        ("1,5\n2,25\n", {"decimal": ","}, [2.25]),
        ("1,5\n2,25\n", {"decimal": "."}, [2, 25]),
        ("120 345\n130 456\n", {}, [130, 456]),
    ],
)
def test_the_file_or_the_user_settles_the_decimal_mark(read, content, options, expected):
    assert read(content, **options).problem.Y.tolist() == [expected]


@settings(max_examples=30, deadline=None)
@given(
    values=st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=4, max_size=12),
    spelt=st.sampled_from([repr, "{:.17e}".format, lambda value: comma(f"{value:.17e}")]),
)
def test_floats_are_read_to_the_last_bit(tmp_path_factory, values, spelt):
    path = tmp_path_factory.getbasetemp() / "floats.csv"
    path.write_text("x\tu\n" + "".join(f"{spelt(value)}\t1\n" for value in values))
    assert read_problem(path, W, states="x").problem.Y[:, 0].tolist() == values[1:]


@pytest.mark.parametrize("remark", ["", "# irregular\n"])
def test_a_fault_far_down_a_long_file_has_its_line(read, remark):
    rows = [f"{np.sin(k):.4f},{np.cos(k):.4f}\n" for k in range(45_000)]
    rows[700] += "\n" + remark
    rows[44_000] = "0.1,oops\n"
    with pytest.raises(sm.InputError, match=f"line {44_003 + bool(remark)}: 'oops'"):
        read("a,b\n" + "".join(rows))


def test_progress_is_shown_only_when_asked_for(read, capsys, monkeypatch):
    monkeypatch.setattr(progress, "DELAY", 0)
    read(CLEAN)
    assert capsys.readouterr() == ("", "")
    read(CLEAN, progress=True)
    assert "Reading log.csv" in capsys.readouterr().err
