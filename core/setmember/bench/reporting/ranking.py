"""Who is ahead: by the cases solved, then on the cases that the leaders all solved."""

import math
from collections.abc import Collection
from statistics import median
from typing import NamedTuple

from setmember.bench.reporting.contests import (
    BASELINE,
    EXCUSED,
    OUTDATED,
    Contest,
    by_backend,
    grouped,
    over,
    solved,
)
from setmember.bench.reporting.intervals import Mean, mean_over_seeds
from setmember.bench.results import Row

CLOCKS = {"whole": "seconds", "solver": "solver_seconds"}
"""The times that can be ranked, and their fields."""
_SHORTEST_TIME = 1e-6
"""A backend that the core never had to call has spent no time, and no ratio could be taken."""


class Standing(NamedTuple):
    backend: str
    rows: list[Row]
    solved: int
    missing: int
    """Cases on which it has no verdict yet."""
    times: dict[str, Mean | None]
    """By clock, over the common cases; None unless it solved them all."""
    ratio: Mean | None
    """Its time over the winner's, on those of the common cases that it solved."""
    shared: int
    """How many those are."""
    width: float | None


class Ranking(NamedTuple):
    """The backends of one objective, best first."""

    objective: str
    cases: int
    common: int
    """How many cases were solved by every backend that solved the most."""
    standings: list[Standing]


def rankings(contest: Contest, clock: str = "whole") -> list[Ranking]:
    ordered = [row for own in contest.backends.values() for row in own]
    objectives = grouped(ordered, lambda row: row["objective"])
    return [_ranking(name, rows, contest.cases, clock) for name, rows in objectives.items()]


def time_of(row: Row, clock: str) -> float:
    return float(max(row[CLOCKS[clock]] or 0.0, _SHORTEST_TIME))


def common_cases(solved_by_each: Collection[Collection[str]]) -> set[str]:
    """Only the leaders have a say, so a weak backend cannot change the figures of the others."""
    most = max(map(len, solved_by_each))
    leaders = [set(cases) for cases in solved_by_each if len(cases) == most]
    return set.intersection(*leaders)


def _ranking(objective: str, rows: list[Row], cases: list[str], clock: str) -> Ranking:
    backends = by_backend(rows)
    done = {backend: solved(own) for backend, own in backends.items()}
    common = common_cases(done.values())

    def standing(backend: str, winner: str) -> Standing:
        own = backends[backend]
        shared = [row for case, row in done[backend].items() if case in common]
        judged = {r["case"] for r in own if r["phase"] not in EXCUSED and r["status"] != OUTDATED}
        complete = shared if len(shared) == len(common) else []
        ratios = [(r, time_of(r, clock) / time_of(done[winner][r["case"]], clock)) for r in shared]
        return Standing(
            backend,
            own,
            len(done[backend]),
            len(set(cases) - judged),
            {name: mean_over_seeds((r, time_of(r, name)) for r in complete) for name in CLOCKS},
            None if objective == BASELINE else mean_over_seeds(ratios),
            len(shared),
            math.inf if over(shared, "unbounded_entries", any) else over(shared, "width", median),
        )

    def order(each: Standing) -> tuple[float, ...]:
        width = (each.width or math.inf) if objective == "enclosure" else 0
        return -each.solved, width, each.ratio.value if each.ratio else math.inf

    # Any leader will do as the reference for finding the winner, as all share the common cases.
    leader = max(done, key=lambda backend: len(done[backend]))
    winner = min((standing(backend, leader) for backend in backends), key=order).backend
    standings = sorted((standing(backend, winner) for backend in backends), key=order)
    return Ranking(objective, len(cases), len(common), standings)
