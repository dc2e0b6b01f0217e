"""The tables that the terminal, the page and the typeset files share."""

from collections import Counter
from collections.abc import Callable
from statistics import median
from typing import Any, NamedTuple

from setmember.bench.reporting.contests import (
    BASELINE,
    EXCUSED,
    Contest,
    grouped,
    over,
    problem_name,
)
from setmember.bench.reporting.intervals import Mean, mean_over_seeds
from setmember.bench.reporting.ranking import Ranking, Standing, rankings, time_of
from setmember.bench.reporting.text import NOTHING, duration, figure, size, with_interval
from setmember.bench.results import Row
from setmember.model.text import counted


class Cell(NamedTuple):
    text: str
    value: float | None = None
    """What it sorts by."""
    fault: Row | None = None
    """The first of its trials that was not solved."""


class Table(NamedTuple):
    title: str
    heads: list[str]
    lines: list[list[Cell]]
    """The first cell of each names it."""

    def only(self, *heads: str) -> "Table":
        """The first column, and those of these that it has."""
        kept = [k for k, head in enumerate(self.heads) if not k or head in heads]
        lines = [[line[k] for k in kept] for line in self.lines]
        return Table(self.title, [self.heads[k] for k in kept], lines)


def ranking_tables(contest: Contest, clock: str) -> list[Table]:
    """One for each objective, without the columns that would be empty."""
    tables = []
    for ranking in rankings(contest, clock):
        lines = [_ranking_line(ranking, each, contest.task) for each in ranking.standings]
        heads = list(lines[0])
        table = Table(_title(ranking), heads, [list(line.values()) for line in lines])
        filled = [h for h in heads if any(line[h].text not in (NOTHING, "") for line in lines)]
        tables.append(table.only(*filled))
    return tables


def _title(ranking: Ranking) -> str:
    baseline = ranking.objective == BASELINE
    name = "baselines, which ignore W and are not checked" if baseline else ranking.objective
    return f"{name}: times on {counted(ranking.common, 'common case')}"


def _ranking_line(ranking: Ranking, standing: Standing, task: str) -> dict[str, Cell]:
    def measure(field: str, statistic: Any, spell: Callable[[Any], str] = figure) -> Cell:
        value = over(standing.rows, field, statistic)
        return Cell(spell(value), value)

    ratio = _mean_cell(standing.ratio, figure)
    if standing.ratio and standing.shared < ranking.common:
        ratio = ratio._replace(text=f"{ratio.text} on {standing.shared}")
    coverage = "answered" if ranking.objective == BASELINE else "solved"
    return {
        "backend": Cell(standing.backend),
        coverage: Cell(f"{standing.solved}/{ranking.cases}", standing.solved),
        "time": _mean_cell(standing.times["whole"], duration),
        "solver's time": _mean_cell(standing.times["solver"], duration),
        "× best": ratio,
        "iterations": measure("iterations", median),
        "mean update": measure("latency_mean", median, duration),
        "99.9% update": measure("latency_999", median, duration),
        "worst update": measure("latency_worst", max, duration),
        "memory": measure("state_bytes" if task == "online" else "peak_memory", max, size),
        "violation": measure("violation", max),
        "distance": measure("distance", max),
        "× error": measure("error_ratio", median),
        "width": Cell(figure(standing.width), standing.width),
        "other outcomes": Cell(_other_outcomes(standing)),
    }


def _mean_cell(mean: Mean | None, spell: Callable[[Any], str]) -> Cell:
    return Cell(with_interval(mean, spell), mean.value if mean else None)


def _other_outcomes(standing: Standing) -> str:
    outcomes = Counter(row["status"] for row in standing.rows if row["phase"] not in EXCUSED)
    notes = [f"{count} {status}" for status, count in outcomes.items() if status != "solved"]
    unfinished = [f"unfinished: {standing.missing} to run"] if standing.missing else []
    return ", ".join(notes + unfinished)


def case_table(contest: Contest, clock: str) -> Table:
    """Each backend's time on each case, over its seeds, or why it has none."""
    lines = []
    for name, rows in grouped(contest.rows, problem_name).items():
        own = grouped(rows, lambda row: row["backend"])
        draws = len({row["case"] for row in rows})
        cells = [_case_cell(own.get(backend, []), draws, clock) for backend in contest.backends]
        lines.append([Cell(name), *cells])
    whose = "the solver's own time" if clock == "solver" else "time"
    return Table(f"{whose} on each case", ["case", *contest.backends], lines)


def _case_cell(rows: list[Row], draws: int, clock: str) -> Cell:
    if faults := [row for row in rows if row["status"] != "solved"]:
        statuses = Counter(row["status"] for row in faults)
        words = [f"{n}/{draws} {status}" if draws > 1 else status for status, n in statuses.items()]
        return Cell(", ".join(words), fault=faults[0])
    mean = mean_over_seeds((row, time_of(row, clock)) for row in rows)
    if mean is None or len(rows) < draws:
        return Cell(f"{draws - len(rows)}/{draws} not run" if rows else "not run")
    unproved = any(
        row["objective"] == "least-squares" and row["distance"] is None and not row["inconsistent"]
        for row in rows
    )
    return Cell(duration(mean.value) + " ‡" * unproved, mean.value)
