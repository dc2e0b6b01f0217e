"""report.html, which needs no other file and no network, and results.csv."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from setmember.bench.judging.judge import allowed_distance
from setmember.bench.reporting import analysis, charts, text
from setmember.bench.reporting.tables import ranking_table, write_csv
from setmember.bench.results import Row, read_results


def write_report(folder: str | Path, tolerance: float | None = None) -> Path:
    """From the results in `folder`, at the tolerance of the last one unless another is given."""
    rows, page = read_results(folder, tolerance), Path(folder) / "report.html"
    write_csv(rows, Path(folder) / "results.csv")
    environment = Environment(
        loader=PackageLoader("setmember.bench.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        duration=text.duration, figure=text.figure, share=text.share, megabytes=text.megabytes
    )
    html = environment.get_template("report.html").render(_contents(rows))
    page.write_text(html, encoding="utf-8", errors="backslashreplace")
    return page


def _contents(rows: list[Row]) -> dict[str, Any]:
    rows = sorted(rows, key=lambda row: (row["family"], row["d"], row["n"], row["case"]))
    backends, machines = analysis.by_backend(rows), analysis.by_machine(rows)
    looks = charts.styles(backends)
    ordered = [row for own in backends.values() for row in own]

    def distinct(field: str) -> list[Any]:
        return sorted({row[field] for row in rows})

    return {
        "rows": ordered,
        "suites": distinct("suite"),
        "tolerance": rows[0]["tolerance"],
        "allowed_distance": allowed_distance(rows[0]["tolerance"]),
        "timeouts": distinct("timeout"),
        "memories": distinct("memory"),
        "jobs": max(distinct("jobs")),
        "finished": max(distinct("finished")),
        "shift": analysis.SHIFT,
        "excused": analysis.EXCUSED,
        "closeness": analysis.AGREEMENT,
        "backends": backends,
        "cases": list(dict.fromkeys(row["case"] for row in rows)),
        "machines": [_machine(title, own, looks) for title, own in machines.items()],
        "agreement": analysis.agreement(rows),
        "failures": [row for row in ordered if row["status"] not in ("solved", "unsupported")],
        "unsupported": [row for row in ordered if row["status"] == "unsupported"],
    }


def _machine(title: str, rows: list[Row], looks: charts.Styles) -> dict[str, Any]:
    cases = analysis.grouped(rows, lambda row: row["case"])
    libraries = {pair for row in rows for pair in row["versions"].items() if pair[1]}
    return {
        "title": title,
        "facts": rows[0]["machine"],
        "versions": sorted(libraries),
        "ranking": ranking_table(rows),
        "profile": charts.profile_picture(rows, looks) if analysis.solved(rows) else None,
        "sweeps": [(sweep, charts.sweep_picture(sweep, looks)) for sweep in analysis.sweeps(rows)],
        "grid": {case: {row["backend"]: row for row in own} for case, own in cases.items()},
    }
