"""Layouts that instruments write: the table is found, and settings are never samples."""

import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pytest

import setmember as sm
from setmember.files import read_problem

W = sm.Box(1)
VALUES = np.random.default_rng(3).normal(size=(40, 2)).round(4)
TIMES = 0.25 * np.arange(40)


def rows(form, starts=(), rest="", values=VALUES, times=TIMES):
    """A line for each sample; the first lines begin with `starts`, the others with `rest`."""
    starts = [*starts, *[rest] * len(values)]
    samples = zip(starts, times, values.tolist(), strict=False)
    return "".join(start + form.format(t=t, a=a, b=b) + "\n" for start, t, (a, b) in samples)


@pytest.fixture
def read(tmp_path):
    def read(content, name="log.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_problem(tmp_path / name, W, **options)

    return read


def assert_table(data, names=("a", "b")):
    np.testing.assert_array_equal(data.problem.X, VALUES[:-1])
    np.testing.assert_array_equal(data.problem.Y, VALUES[1:])
    assert tuple(data.problem.layout.row_labels) == names


SCOPE = ["Points,40,,", "Interval,0.25,,", "Trigger,20,,", ",,,", "Source,CH1,,", "Scale,2,,"]
PLAIN = "t,a,b\n" + rows("{t},{a},{b}")
LAYOUTS = {
    "a value for each channel above": "Channels\t2\t\t\nSamples\t40\t40\t\nStep\t0.25\t0.25\t\n"
    "***End***\t\t\t\nX\ta\tb\tComment\n" + rows("\t{a}\t{b}"),
    "the same, with a time": "Samples\t40\t40\nX0\t0.0\t0.0\nX\ta\tb\n" + rows("{t}\t{a}\t{b}"),
    "a key before the first sample": "about,Rig,Owner,Nobody\n\ntypes,5,4,4\nlabels,,a,b\n"
    "device,R,R,R\nlimit,,9.5,9.5\n" + rows("{t},{a},{b}", ["values,"], ","),
    "settings between names and samples": "TraceName,a,b\nSize,40,40\nMode,Normal,Peak\n"
    "Date,2024/01/02,2024/01/02\nOffset,0.5,0.25\n" + rows(",{a},{b}"),
    "a setting below the names": "t,a,b\nGain,2.5,2.5\n" + rows("{t},{a},{b}"),
    "settings on the left": "Model,X,,t,a,b\n" + rows("{t},{a},{b}", SCOPE, ",,,"),
    "the same, with no time": "Model,X,,a,b\n" + rows("{a},{b}", SCOPE, ",,,"),
    "settings on the right": "X,a,b,Start,Step,\nSequence,Volt,Volt,0,0.25\n"
    + rows("{t},{a},{b},"),
    "the same, in the first sample": PLAIN.replace("\n0.25,", ",,Rate,4\n0.25,", 1),
    "a small table of settings": "Rate,Gain,Range\n4,2.5,10\n4,1.5,10\n\n" + PLAIN,
    "bare counts": "40,2,1\n" + PLAIN,
    "a thousand settings": "".join(f"p{k},{k},0.5\n" for k in range(1000)) + PLAIN,
    "a remark with a separator": "a,b,note\n" + rows("{a},{b},ok").replace("ok", "hot, wet", 1),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_settings_are_never_samples(read, name):
    assert_table(read(LAYOUTS[name]))


def test_numeric_settings_beside_a_table_without_names(read):
    assert_table(read(rows("{t},{a},{b}", SCOPE, ",,,")), ("column 5", "column 6"))


def test_a_first_sample_of_0_1_2_is_no_header(read):
    text = "0,1,2\n" + rows("{t},{a},{b}", times=TIMES + 0.25)
    assert read(text).problem.X[0].tolist() == [1, 2]
    doubtful = "0,1,2\n" + rows("{a},{b},{t}")
    assert "line 1 is read as the numbers of the columns" in read(doubtful).notes[0]
    assert read(doubtful, header=0, states="1-3", time="none").problem.X[0].tolist() == [0, 1, 2]


def test_the_user_names_the_header(read):
    text = 'Pipe,"5 inch\n' + rows("{a},{b}") + "101,102\n" + rows("{a},{b}")
    assert_table(read(text, header=42), ("101", "102"))
    with pytest.raises(sm.InputError, match="line 99 holds no names"):
        read(text, header=99)


@pytest.mark.parametrize(
    ("encoding", "stated", "name"),
    [
        ("cp1252", None, "Füllstand €"),
        ("utf-8", None, "Füllstand €"),
        ("utf-16", None, "Füllstand €"),
        ("cp1251", "cp1251", "Уровень"),
        ("utf-16-le", "utf-16-le", "level"),
    ],
)
def test_names_in_any_encoding(read, encoding, stated, name):
    text = PLAIN.replace("a", name, 1).encode(encoding)
    assert_table(read(text, encoding=stated, states=[name, "b"]), (name, "b"))


def test_a_wrong_encoding_is_named(read):
    with pytest.raises(sm.InputError, match="--encoding takes"):
        read(PLAIN, encoding="ansi-ish")
    with pytest.raises(sm.InputError, match="can't decode"):
        read(("ü" + PLAIN).encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize(("suffix", "library"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_text(read, suffix, library):
    assert_table(read(library.compress(PLAIN.encode()), f"log.csv.{suffix}"))


def test_an_archive_must_hold_one_file(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "log.zip", "w") as archive:
        archive.writestr("log.csv", PLAIN)
        archive.writestr("__MACOSX/._log.csv", "\0")
    assert_table(read_problem(path, W))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("other.csv", PLAIN)
    with pytest.raises(sm.InputError, match="holds 2 files"):
        read_problem(path, W)


def test_text_that_calls_itself_a_workbook(read):
    assert_table(read(PLAIN.replace(",", "\t"), "log.xls"))


@pytest.mark.parametrize(
    ("column", "stand_in"),
    [
        (np.where(np.arange(40) % 9, 1200 + 400 * VALUES[:, 0], -200), "-200"),
        (np.where(np.arange(40) % 9, VALUES[:, 0], 999.9), "999.9"),
        (np.where(np.arange(40) % 9, 100.0 * (VALUES[:, 0] > 0), -9999), "-9999"),
        (100.0 * (VALUES[:, 0] > 0), None),
        (VALUES[:, 0].clip(-0.7, 0.7), None),
    ],
)
def test_a_stand_in_for_missing_values_is_named(read, column, stand_in):
    text = "a,b\n" + rows("{a},{b}", values=np.column_stack([column, VALUES[:, 1]]))
    notes = read(text).notes
    assert [note.rpartition("--missing ")[2] for note in notes] == [f"{stand_in}."] * bool(stand_in)
    assert read(text, missing=stand_in).notes == []
