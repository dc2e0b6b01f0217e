"""Sorts results into groups whose times may be compared."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from setmember.bench.cases import unseeded_name
from setmember.bench.results import Row, latest, trial_key

EXCUSED = ("case", "check", "cluster")
"""The phases whose faults are not the backend's."""
OUTDATED = "outdated"
"""The report's status for a verdict that today's judge has not given."""
BASELINE = "unconstrained"
OBJECTIVES = ("least-squares", "feasibility", "bounds", "enclosure", BASELINE)


@dataclass(frozen=True)
class Contest:
    """The trials of one task at one tolerance on one machine."""

    task: str
    tolerance: float
    machine: str
    rows: list[Row]
    title: str
    """What sets it apart from the other contests of its folder; empty if there are none."""
    unfinished: bool
    """Whether the last run in its folder was stopped, or is still going on."""

    @cached_property
    def cases(self) -> list[str]:
        """Those that every backend is held to: all but the ones that could not be built."""
        return list(dict.fromkeys(row["case"] for row in self.rows if row["phase"] not in EXCUSED))

    @cached_property
    def backends(self) -> dict[str, list[Row]]:
        return by_backend(self.rows)


def contests(rows: list[Row]) -> list[Contest]:
    """The largest first."""
    rows = _without_old_verdicts(rows)
    groups = grouped(
        sorted((row for row in rows if row["machine"]), key=_case_order),
        lambda row: (row["task"], row["tolerance"], machine_title(row)),
    )
    varies = [len(set(values)) > 1 for values in zip(*groups, strict=True)]

    def title(task: str, tolerance: float, machine: str) -> str:
        parts = f"task {task}", f"tolerance {tolerance:g}", machine
        return "; ".join(part for part, told in zip(parts, varies, strict=True) if told)

    unfinished = bool(latest(rows)["remaining"])
    found = [
        Contest(task, tolerance, machine, own, title(task, tolerance, machine), unfinished)
        for (task, tolerance, machine), own in sorted(groups.items())
    ]
    return sorted(found, key=lambda contest: -len(contest.rows))


def _without_old_verdicts(rows: list[Row]) -> list[Row]:
    judge = latest(rows)["judge_digest"]

    def revised(row: Row) -> Row:
        if row["judge_digest"] != judge:
            why = "An earlier version of the judge gave this trial the status"
        elif row["finished_by_core"] and row["status"] == "solved":
            why = "The solver stalled and the core finished for it, which once counted as"
        else:
            return row
        return row | {"status": OUTDATED, "message": f"{why} '{row['status']}'. Run it again."}

    return list(map(revised, rows))


def machine_title(row: Row) -> str:
    """Another number of threads makes another machine, as far as times go."""
    machine, threads = row["machine"], row["threads"]
    return (
        f"{machine['host']}: {machine['cpu']}, {machine['cores']} cores, "
        f"{threads} thread{'s' * (threads > 1)} per trial"
    )


def problem_name(row: Row) -> str:
    """The case's name without its seed."""
    return unseeded_name(row["case"], row["seed"])


def grouped(rows: Iterable[Row], key: Callable[[Row], Any]) -> dict[Any, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)


def by_backend(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """In a steady order: by objective, then by name."""
    ordered = sorted(rows, key=lambda row: (OBJECTIVES.index(row["objective"]), row["backend"]))
    return grouped(ordered, lambda row: row["backend"])


def solved(rows: Iterable[Row]) -> dict[str, Row]:
    """One backend's solved trials, by case."""
    return {row["case"]: row for row in rows if row["status"] == "solved"}


def over(rows: Iterable[Row], field: str, statistic: Callable[[list[Any]], Any]) -> Any:
    """A statistic of the solved trials that have the field, or None."""
    values = [row[field] for row in rows if row["status"] == "solved" and row[field] is not None]
    return statistic(values) if values else None


def _case_order(row: Row) -> tuple[Any, ...]:
    return row["family"], row["d"], row["n"], row["seed"], trial_key(row)
