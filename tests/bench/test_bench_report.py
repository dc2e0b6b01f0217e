"""What `report` writes and what it leaves alone, mostly on made-up results."""

import csv
import errno
import json
import shutil
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from made_up import growing, ranked, row, saved

from setmember.bench import read_results, report
from setmember.bench.reporting import charts
from setmember.bench.reporting.agreement import agreement
from setmember.bench.reporting.chart_layout import looks
from setmember.bench.reporting.contests import contests
from setmember.bench.results import FIELDS_OF_FORMAT_1
from setmember.cli import main

FORMAT_1 = Path(__file__).with_name("format1")


def setmember(*words):
    return CliRunner().invoke(main, list(map(str, words)))


def test_slopes_recover_power_laws():
    time, error = charts.sweeps(contests(growing())[0], "whole")
    assert (time.lines[0].slope, error.lines[0].slope) == pytest.approx((1.5, -1))


def test_a_profile_counts_every_case_against_the_best_of_its_objective():
    rows = [row("x", "a", 1.0), row("x", "b", 4.0), row("y", "a", 3.0)]
    rows += [row("y", "b", status="unsupported"), row("z", "a", 1e-3, objective="feasibility")]
    [chart] = charts.profiles(contests(rows)[0], "whole")
    assert [[point[:2] for point in line.points] for line in chart.lines] == [
        [(1, 1), (6, 1)],
        [(1, 0), (3, 0.5), (6, 0.5)],
    ]
    assert chart.lines[1].points[-1].fault == "1 case not solved"


def test_lines_that_coincide_are_drawn_apart_and_failures_are_marked():
    rows = [*growing("x"), *growing("y"), *growing("z", (100, 1000), factor=9)]
    rows.append(row("z", "n10000", status="timeout", family="f", n=10_000))
    time, _ = charts.sweeps(contests(rows)[0], "whole")
    assert time.coinciding == [["x", "y"]]
    x, y, z = (line.points[-1] for line in time.lines)
    assert x.drawn_at < x.y == y.y < y.drawn_at < time.fault_band < z.drawn_at < time.y.limits[1]
    assert (z.x, z.fault) == (10_000, "timeout")


def test_many_backends_all_look_different():
    assert (
        len(set(looks(f"b{k}{path}" for k in range(40) for path in ("", ":plain")).values())) == 80
    )


def test_work_and_precision_has_a_line_through_each_backends_tolerances():
    rows = [
        row(name, "a", factor * tolerance**-0.1, tolerance=tolerance, distance=10 * tolerance)
        for name, factor in (("x", 1), ("y", 2))
        for tolerance in (1e-2, 1e-5, 1e-8)
    ]
    found = contests(rows)
    [chart] = charts.work_precision(found[0], found, "whole")
    assert [point.x for point in chart.lines[1].points] == pytest.approx([1e-7, 1e-4, 0.1])
    assert all(a.y > b.y for line in chart.lines for a, b in pairwise(line.points))


def test_every_file_is_written_and_names_and_messages_stay_text(tmp_path):
    name, message = "=<b>$\\x$_|%\x1b[2J", "@SUM(A1)"
    rows = [*growing(name), row(name, "+<b>", None, "failed", message=message)]
    result = setmember("report", saved(tmp_path, rows))
    assert result.exit_code == 0
    assert "\x1b" not in result.stdout
    with (tmp_path / "results.csv").open(newline="", encoding="utf-8") as file:
        last = list(csv.DictReader(file))[-1]
    assert (last["backend"], last["case"], last["message"]) == (f"'{name}", "'+<b>", f"'{message}")
    tex, markdown = ((tmp_path / f"tables.{end}").read_text("utf-8") for end in ("tex", "md"))
    assert r"=\textless{}b\textgreater{}\$\textbackslash{}x\$\_\textbar{}\%" in tex
    assert r"n100 & 1 $\mu$s $\ddagger$ \\" in tex
    assert tex.isascii()
    assert r"| =\<b\>\$\\x\$\_\|%\\x1b\[2J | 3/4 | 31.6 µs |" in markdown
    stem = tmp_path / "figures" / "time-against-n-f-d-2"
    assert stem.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    assert "=<b>$\\x$" in "".join(ElementTree.parse(stem.with_suffix(".svg")).getroot().itertext())


def test_a_folder_without_results_is_refused(tmp_path):
    result = setmember("report", tmp_path)
    assert result.exit_code == 2
    assert "results.jsonl" in result.stderr


@pytest.mark.parametrize("name", ["results.csv", "report.html"])
def test_bench_refuses_before_it_runs_a_folder_with_a_users_own_file(tmp_path, name):
    (tmp_path / name).write_text("my own\n")
    result = setmember("bench", "--suite", "smoke", "--backends", "ols", "--out", tmp_path)
    assert (result.exit_code, name in result.stderr) == (2, True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "my own\n"}


def test_report_replaces_its_own_files_but_not_one_that_was_edited(tmp_path):
    saved(tmp_path, [row("x", "a", 1.0)])
    assert [setmember("report", tmp_path).exit_code for _ in range(2)] == [0, 0]
    (tmp_path / "tables.tex").write_text("my own\n")
    assert setmember("report", tmp_path).exit_code == 2
    assert (tmp_path / "tables.tex").read_text() == "my own\n"


def test_a_report_that_cannot_be_finished_changes_nothing(tmp_path, monkeypatch):
    def full_disk(rows, path):
        path.write_text("cut")
        raise OSError(errno.ENOSPC, "No space left on device")

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    report.write_report(saved(tmp_path, [row("x", "a", 1.0)]))
    saved(tmp_path, [row("y", "a", 2.0)])
    before = contents()
    monkeypatch.setattr(report, "write_csv", full_disk)
    assert setmember("report", tmp_path).exit_code == 2
    assert contents() == before


def test_results_of_format_1_open_whole_and_their_report_is_replaced(tmp_path):
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)
    stored = list(map(json.loads, (FORMAT_1 / "results.jsonl").read_text().splitlines()))
    rows = read_results(tmp_path)
    assert [{name: row[name] for name in FIELDS_OF_FORMAT_1} for row in rows] == stored
    table = ranked(rows)
    assert (table["daqp"]["solved"], table["daqp"]["solver's time"] != "–") == ("3/3", True)
    # The release gave this one the credit for a verdict that the core had reached.
    assert (table["short"]["solved"], "1 outdated" in table["short"]["other outcomes"]) == (
        "0/3",
        True,
    )
    assert agreement(contests(rows)[0])["daqp"]["osqp"] == (3, [])
    (tmp_path / "results.csv").write_bytes(",".join(list(stored[0])[:-1]).encode() + b"\r\n")
    assert setmember("report", tmp_path).exit_code == 0
    assert "solver_seconds" in (tmp_path / "results.csv").read_text(encoding="utf-8")
