"""However the time is spelt, it is no state, its period is right and no pair spans its gap."""

import numpy as np
import pandas as pd
import pytest

import setmember as sm
from setmember.files import read_problem

W = sm.Box(1)
X = np.random.default_rng(4).normal(size=60)
STEPS = np.r_[:30, 42:72]
"""Twelve samples are lost after row 29: a whole day, at two hours a step."""
HOURS = pd.Timestamp("2023-06-09 04:00") + pd.to_timedelta(2 * STEPS, "h")
DAYS = pd.Timestamp("2023-01-20") + pd.to_timedelta(STEPS, "D")
MONTHS = pd.date_range("2018-03", periods=72, freq="MS")[STEPS]
SPANS = pd.to_timedelta(STEPS / 2, "s")
SECONDS = pd.Timestamp("2023-06-09 10:59:30") + pd.to_timedelta(STEPS, "s")
MONTH = pytest.approx(30.5 * 86_400, rel=0.02)


def spelt(stamps, **forms):
    return {name: stamps.strftime(form) for name, form in forms.items()}


SPELLINGS = [
    (spelt(HOURS, Date="%d/%m/%Y", Time="%H:%M:%S"), 7200),
    (spelt(HOURS, Time="%H.%M.%S", Date="%d.%m.%y"), 7200),
    (spelt(HOURS, Datum="%d.%m.%y", Uhr="%H.%M.%S"), 7200),
    (spelt(HOURS, on="%m/%d/%y", at="%I:%M %p"), 7200),
    (spelt(HOURS, on="%Y-%m-%d 00:00:00", at="%H:%M"), 7200),
    (spelt(HOURS, Date="%Y%m%d", Time="%H:%M"), 7200),
    (spelt(HOURS, Date="%d.%m.%Y", Time="%H.%M"), 7200),
    (spelt(HOURS, Date="%d.%m.%Y", Time="%H%M"), 7200),
    ({"Date": (HOURS - pd.Timestamp("1899-12-30")).days, "Time": HOURS.hour / 24}, 7200),
    (spelt(SECONDS, min="%M", sec="%S"), 1),
    (spelt(HOURS, Date="%Y-%m-%d", Hour="%H"), 7200),
    (spelt(HOURS, Year="%Y", Month="%m", Day="%d", Hour="%H"), 7200),
    *(
        (spelt(HOURS, when=form), 7200)
        for form in [
            "%y/%m/%d %H:%M:%S",
            "%d/%m/%y %H:%M",
            "%m/%d/%y %I:%M:%S %p",
            "%d.%m.%Y %H.%M.%S",
            "%d-%b-%Y %H:%M:%S",
            "%a %b %d %H:%M:%S %Y",
            "%B %d, %Y %I:%M %p",
            "%Y/%m/%d %H:%M:%S:000 UTC",
            "%Y-%m-%d_%H-%M-%S",
            "%Y%m%dT%H%M%S",
            "%d/%m %H:%M",
        ]
    ),
    ({"when": HOURS.strftime("%d/%m/%Y %H:%M").str.removesuffix(" 00:00")}, 7200),
    (spelt(HOURS, timestamp="%Y%m%d%H%M%S"), 7200),
    *((spelt(DAYS, when=form), 86_400) for form in ["%y-%m-%d", "%d.%m.%y", "%m/%d/%y"]),
    *((spelt(MONTHS, when=form), MONTH) for form in ["%Y-%m", "%m/%Y", "%b %Y", "%b-%y"]),
    (spelt(MONTHS, when="%d/%m/%Y"), MONTH),
    (spelt(SECONDS, when="%H.%M.%S"), 1),
    (spelt(SECONDS, when="%M:%S.0"), 1),
    ({"when": SPANS.astype(str)}, 0.5),
    ({"when": [span.isoformat() for span in SPANS]}, 0.5),
    ({"Time": [f"{step / 2:g} sec" for step in STEPS]}, 0.5),
    ({"when": [f"{500 * step}ms" for step in STEPS]}, 0.5),
    ({"axis": (-0.4 + 8e-5 * STEPS).astype("f4").astype(float)}, 8e-5),
    ({"axis": (STEPS / 30).round(3)}, pytest.approx(1 / 30, rel=1e-3)),
]


@pytest.fixture
def write(tmp_path):
    def write(columns):
        frame = pd.DataFrame(columns)
        frame.assign(x=X[: len(frame)]).to_csv(tmp_path / "log.csv", index=False)
        return tmp_path / "log.csv"

    return write


@pytest.mark.parametrize(
    ("columns", "period"),
    SPELLINGS,
    ids=[" ".join(str(cells[1]) for cells in columns.values()) for columns, _ in SPELLINGS],
)
def test_the_time_is_found(write, columns, period):
    data = read_problem(write(columns), W)
    assert [column.role for column in data.columns] == ["time"] * len(columns) + ["state"]
    assert (data.sources[0].gaps, data.sources[0].period) == ([31], period)
    assert data.problem.period == period


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M", "%y/%m/%d %H:%M", "%d.%m.%Y %H.%M.%S"])
def test_an_index_of_text_has_the_same_gap(form):
    problem = sm.Problem.from_trajectory(pd.Series(X, HOURS.strftime(form)), W)
    assert problem.rows.tolist() == [*range(29), *range(30, 59)]
    assert problem.period == 7200


@pytest.mark.parametrize("form", ["run {}", "s{}", "{}a", "1-{}", "v1.{}.0"])
def test_other_labels_are_no_time(write, form):
    labels = [form.format(k) for k in np.random.default_rng(0).permutation(60)]
    assert len(sm.Problem.from_trajectory(pd.Series(X, labels), W)) == 59
    assert len(read_problem(write({"label": labels}), W, states="x").problem) == 59


def test_a_change_of_zone_is_no_gap(write):
    stamps = pd.date_range("2023-10-28 12:00", periods=60, freq="h", tz="Europe/Berlin")
    for form in ("%Y-%m-%dT%H:%M:%S%z", "%d.%m.%Y %H:%M %z"):
        assert len(read_problem(write(spelt(stamps, when=form)), W).problem) == 59


def test_dates_that_hide_a_gap_either_way_need_a_format(write):
    path = write({"when": ["01/01/2024", "01/02/2024", "02/02/2024"]})
    with pytest.raises(sm.InputError, match=r"line 3: '01/02/2024' .* --date-format"):
        read_problem(path, W)
    assert read_problem(path, W, date_format="%d/%m/%Y").sources[0].gaps == [2]
    assert read_problem(path, W, date_format="%m/%d/%Y").sources[0].gaps == [3]


def test_a_time_that_cannot_be_read_is_not_passed_over(write):
    path = write(spelt(HOURS, time="%Y:%j:%Hh"))
    with pytest.raises(sm.InputError, match=r"line 2: .* --date-format"):
        read_problem(path, W)
    assert read_problem(path, W, date_format="%Y:%j:%Hh").sources[0].gaps == [31]
    assert len(read_problem(path, W, time="none").problem) == 59


def test_the_user_names_a_date_and_a_clock(write):
    path = write(spelt(HOURS, on="%d/%m/%y", at="%H:%M"))
    data = read_problem(path, W, time="on,at", date_format="%d/%m/%y %H:%M")
    assert data.sources[0].gaps == [31]


def test_stamps_coarser_than_the_sampling_show_a_long_gap(write):
    stamps = pd.Timestamp("2023-06-09") + pd.to_timedelta(STEPS // 3, "s")
    assert read_problem(write({"when": stamps}), W).sources[0].gaps == [31]


def test_of_a_count_and_a_coarse_stamp_the_one_that_shows_the_gap_serves(write):
    start = pd.Timestamp("2023-06-09")
    paused = {"k": range(60), "when": start + pd.to_timedelta(STEPS // 3, "s")}
    lost = {"when": start + pd.to_timedelta(STEPS // 20, "D"), "k": STEPS}
    for columns in (paused, lost):
        assert read_problem(write(columns), W).sources[0].gaps == [31]


@pytest.mark.parametrize(
    "cells",
    [
        np.where(STEPS % 10, "", HOURS.astype(str)),
        np.where(STEPS < 20, "500 ms", "200 ms"),
        np.where(STEPS < 20, "2023-05-01", "2021-01-07"),
    ],
)
def test_an_occasional_stamp_or_a_changed_setting_is_no_time(write, cells):
    assert len(read_problem(write({"note": cells}), W, states="x").problem) == 59


def test_typed_months(tmp_path):
    np.savez(tmp_path / "log.npz", month=MONTHS.to_numpy().astype("M8[M]"), x=X)
    pd.DataFrame({"x": X}, MONTHS.to_period("M")).to_parquet(tmp_path / "log.parquet")
    for name in ("log.npz", "log.parquet"):
        assert read_problem(tmp_path / name, W).sources[0].gaps == [30]
