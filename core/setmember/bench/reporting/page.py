"""report.html, which needs no other file and no network."""

import math
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from setmember.bench.judging.judge import allowed_distance
from setmember.bench.reporting import charts, sentences, text
from setmember.bench.reporting.agreement import agreement
from setmember.bench.reporting.chart_layout import Look
from setmember.bench.reporting.contests import EXCUSED, Contest, grouped, machine_title, solved
from setmember.bench.reporting.ranking import CLOCKS, rankings, time_of
from setmember.bench.reporting.tables import Cell, case_table, ranking_tables
from setmember.bench.results import Row, trial_key

_SETTINGS = ("suite", "task", "tolerance", "timeout", "memory", "jobs", "finished")


def page(rows: list[Row], contests: list[Contest], looks: dict[str, Look], clock: str) -> str:
    """`clock` is the one that ranks when the page opens."""
    environment = Environment(
        loader=PackageLoader("setmember.bench.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(duration=text.duration, figure=text.figure)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    placed = [row for contest in contests for row in contest.rows]
    lost = [row for row in rows if not row["machine"]]
    faults = [row for row in placed + lost if row["status"] != "solved"]
    anchors = {trial_key(row): f"fault-{number}" for number, row in enumerate(faults)}
    backends = grouped(
        (row for contest in contests for own in contest.backends.values() for row in own),
        lambda row: row["backend"],
    )
    data = {
        "backends": list(backends),
        "looks": list(looks.items()),
        "contests": [_interactive(contest, contests, anchors) for contest in contests],
    }
    return environment.get_template("report.html").render(
        **{name: sorted({row[name] for row in rows}) for name in _SETTINGS},
        contests=contests,
        clocks=CLOCKS,
        first_clock=clock,
        backends=backends,
        machines=_machines(placed),
        faults=grouped(faults, lambda row: row["backend"]),
        unfinished=sentences.unfinished_note(rows),
        excused=EXCUSED,
        anchor=lambda row: anchors[trial_key(row)],
        who_won=sentences.who_won,
        about_the_programs=sentences.about_the_programs,
        ranking_tables=ranking_tables,
        allowed_distance=allowed_distance,
        data=_plain(data),
        plotly=(files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8"),
    )


def _interactive(contest: Contest, contests: list[Contest], anchors: Any) -> dict[str, Any]:
    """What the page's scripts draw from. Names are never keys, which JavaScript would reorder."""

    def cell(each: Cell) -> dict[str, Any]:
        fault = each.fault and {
            "status": each.fault["status"],
            "anchor": anchors[trial_key(each.fault)],
        }
        return {"text": each.text, "value": each.value, **(fault or {})}

    def by_clock(clock: str) -> dict[str, Any]:
        done = [solved(own) for own in contest.backends.values()]
        return {
            "cases": [list(map(cell, line)) for line in case_table(contest, clock).lines],
            "times": [
                [time_of(own[case], clock) if case in own else None for case in contest.cases]
                for own in done
            ],
            "profiles": list(charts.profiles(contest, clock)),
            "precision": list(charts.work_precision(contest, contests, clock)),
            "growth": list(charts.sweeps(contest, clock)),
        }

    return {
        "backends": list(contest.backends),
        "leaders": [s.backend for ranking in rankings(contest) for s in ranking.standings][:2],
        "agreement": [(a, list(others.items())) for a, others in agreement(contest).items()],
        **{clock: by_clock(clock) for clock in CLOCKS},
    }


def _machines(rows: list[Row]) -> list[dict[str, Any]]:
    return [
        {
            "title": title,
            "facts": own[0]["machine"],
            "versions": sorted({pair for r in own for pair in r["versions"].items() if pair[1]}),
        }
        for title, own in grouped(rows, machine_title).items()
    ]


def _plain(value: Any) -> Any:
    """Fit for JSON: named tuples become objects, and numbers lose the digits that nobody sees."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    return value
