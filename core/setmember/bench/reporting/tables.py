"""The tables that the terminal, the report and the CSV file share."""

import csv
import json
from collections import Counter
from pathlib import Path
from statistics import median
from typing import Any

from setmember.bench.reporting.analysis import by_machine, over, ranking
from setmember.bench.reporting.text import duration, figure, megabytes, share
from setmember.bench.results import FIELDS, STATUSES, Row
from setmember.model.text import printable

_IN_THE_TERMINAL = ("backend", "objective", "solved", "time", "× best", "width", "other outcomes")


def ranking_table(rows: list[Row]) -> list[dict[str, str]]:
    """For the rows of one machine."""
    standings, table = ranking(rows), []
    for standing in standings:
        own = standing.rows
        outcomes = Counter(row["status"] for row in own)
        helped = sum(bool(row["finished_by_core"]) for row in own)
        notes = [f"{outcomes[status]} {status}" for status in STATUSES[1:] if outcomes[status]]
        table.append(
            {
                "backend": standing.backend,
                "objective": standing.objective,
                "solved": f"{standing.solved}/{standing.counted}",
                "success": share(standing.success),
                "time": duration(standing.seconds),
                "× best": figure(standing.ratio),
                "in backend": share(over(own, "backend_share", median)),
                "memory": megabytes(over(own, "peak_memory", max)),
                "violation": figure(over(own, "violation", max)),
                "distance": figure(over(own, "distance", max)),
                "× error": figure(over(own, "error_ratio", median)),
                "width": figure(standing.width),
                "other outcomes": ", ".join(
                    notes + [f"{helped} finished by the core"] * bool(helped)
                ),
            }
        )
    if not any(standing.width for standing in standings):
        for line in table:
            del line["width"]
    return table


def summary(rows: list[Row]) -> str:
    """The ranking on each machine, for a terminal."""
    blocks = []
    for machine, own in by_machine(rows).items():
        table = ranking_table(own)
        heads = [head for head in _IN_THE_TERMINAL if head in table[0]]
        cells = [heads, *([printable(line[head]) for head in heads] for line in table)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        sides = ["<", "<", *">" * (len(heads) - 3), "<"]
        lines = [
            "  ".join(f"{c:{s}{w}}" for c, s, w in zip(line, sides, widths, strict=True)).rstrip()
            for line in cells
        ]
        blocks.append("\n".join([printable(machine), *lines]))
    note = "time: shifted geometric mean, with the time limit for each trial that was not solved"
    return "\n\n".join([*blocks, note])


def write_csv(rows: list[Row], path: Path) -> None:
    columns = [name for name in FIELDS if name != "theta"]
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([_cell(row[name]) for name in columns] for row in rows)


def _cell(value: Any) -> Any:
    if isinstance(value, dict):
        return json.dumps(value)
    # A spreadsheet would run such text as a formula.
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
