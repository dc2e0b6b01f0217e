"""The statistics, the page, the CSV file and the results script, on made-up results."""

import base64
import csv
import math
import runpy
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from setmember.bench.reporting import analysis
from setmember.bench.results import FIELDS, ResultLog
from setmember.cli import main


def row(backend, case, seconds=None, status="solved", host="here", **fields):
    return {
        **dict.fromkeys(FIELDS),
        **{"suite": "made-up", "backend": backend, "solver": backend, "case": case},
        **{"status": status, "seconds": seconds, "phase": "solve", "objective": "least-squares"},
        **{"family": case, "n": 10, "d": 2, "tolerance": 1e-8, "timeout": 10.0, "memory": 10**9},
        **{"threads": 1, "jobs": 1, "finished": "2025-01-01T00:00:00+00:00", "versions": {}},
        "machine": {"host": host, "cpu": "chip", "cores": 2, "memory": 8e9, "system": "Linux"},
        **fields,
    }


def saved(folder, rows):
    log = ResultLog(folder)
    for each in rows:
        log.append(each)
    log.close()
    return str(folder)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_a_quick_wrong_answer_ranks_last_and_unsupported_costs_nothing():
    rows = [
        *(row("steady", "a", 0.099), row("steady", "b", 0.399)),
        *(row("hasty", "a", 0.024), row("hasty", "b", 1e-6, "wrong")),
        *(row("picky", "a", 0.039), row("picky", "b", status="unsupported")),
        row("baseline", "a", 1e-6, objective="unconstrained"),
        row("steady", "c", status="failed", phase="case"),
    ]
    picky, steady, hasty, baseline = analysis.ranking(rows)
    assert [s.backend for s in (picky, steady, hasty, baseline)] == [
        *("picky", "steady", "hasty", "baseline")
    ]
    assert (picky.success, steady.success, hasty.success) == (1, 1, 0.5)
    assert steady.seconds == pytest.approx(0.2 - 0.001)
    assert hasty.seconds == pytest.approx(math.sqrt(0.025 * 10.001) - 0.001)
    assert picky.ratio == pytest.approx(0.039 / 0.024)
    assert analysis.profiles(rows, "seconds") == {
        "hasty": [1, math.inf],
        "picky": [0.039 / 0.024],
        "steady": [1, 0.099 / 0.024],
    }


def test_enclosures_rank_by_width():
    rows = [
        row("wide", "a", 0.001, objective="enclosure", width=9.0),
        row("tight", "a", 1.0, objective="enclosure", width=2.0),
        row("open", "a", 0.001, objective="enclosure", width=1.0, unbounded_entries=1),
    ]
    assert [s.backend for s in analysis.ranking(rows)] == ["tight", "wide", "open"]


def test_times_from_two_machines_never_meet(tmp_path):
    rows = [row("one", "a", 1.0, host="slow"), row("two", "a", 0.01, host="quick")]
    printed = CliRunner().invoke(main, ["report", saved(tmp_path, rows)]).stdout
    standings = [line.split() for line in printed.splitlines() if "least-squares" in line]
    assert [(words[0], words[-1]) for words in standings] == [("two", "1"), ("one", "1")]
    assert "2 machines" in Page(tmp_path / "report.html").text


def growing(backend="b", **fields):
    return [
        row(backend, f"n{n}", 1e-9 * n**1.5, family="f", n=n, error=3 / n, **fields)
        for n in (100, 1000, 10_000)
    ]


def test_slopes_recover_power_laws():
    [sweep] = analysis.sweeps(growing())
    assert sweep.curves("seconds")["b"].slope == pytest.approx(1.5)
    assert sweep.curves("error")["b"].slope == pytest.approx(-1)


def test_agreement_counts_equal_answers_among_shared_cases():
    answers = {"x": {"a": 1.0, "b": 1.0, "c": 1.0}, "y": {"a": 1 + 1e-9, "b": 1.01}}
    rows = [
        row(backend, case, 1.0, theta={"0": [[value]]}, determined=True)
        for backend, own in answers.items()
        for case, value in own.items()
    ]
    assert analysis.agreement(rows)["x"] == {"x": (3, 3), "y": (1, 2)}


def test_names_and_messages_stay_text_and_the_page_stands_alone(tmp_path):
    name, message = "=<script>$\\x$-->\x1b[2J", '@SUM(A1)</pre><iframe src="x">{{ 7*7 }}'
    rows = [*growing(name), row(name, "+<b>", None, "failed", message=message, command="<i>again")]
    result = CliRunner().invoke(main, ["report", saved(tmp_path, rows)])
    assert result.exit_code == 0
    assert "\x1b" not in result.stdout
    assert "\\x1b[2J" in result.stdout
    page = Page(tmp_path / "report.html")
    assert not page.tags & {"script", "iframe", "b", "i", "link"}
    assert all(words in page.text for words in (name, message, "+<b>", "<i>again"))
    pictures = [address for address in page.addresses if not address.startswith("#")]
    assert len(pictures) == 2
    for address in pictures:
        svg = ElementTree.fromstring(
            base64.b64decode(address.removeprefix("data:image/svg+xml;base64,"))
        )
        assert not [node for node in svg.iter() if node.tag.endswith("script")]
    with (tmp_path / "results.csv").open(newline="", encoding="utf-8") as file:
        last = list(csv.DictReader(file))[-1]
    assert (last["backend"], last["case"], last["message"]) == (f"'{name}", "'+<b>", f"'{message}")


def test_a_folder_without_results_is_refused(tmp_path):
    result = CliRunner().invoke(main, ["report", str(tmp_path)])
    assert result.exit_code == 2
    assert "results.jsonl" in result.stderr


def test_the_results_script_prints_tables_and_draws(tmp_path, monkeypatch, capsys):
    script = Path(__file__).parents[2] / "benchmarks" / "figures" / "results_page.py"
    picture = tmp_path / "scaling.png"
    monkeypatch.setattr(sys, "argv", ["", saved(tmp_path, growing()), "--picture", str(picture)])
    runpy.run_path(str(script), run_name="__main__")
    assert "| b | 0.001 ms | 0.0316 ms | 1 ms | +1.50 | -1.00 |" in capsys.readouterr().out
    assert picture.read_bytes().startswith(b"\x89PNG")
