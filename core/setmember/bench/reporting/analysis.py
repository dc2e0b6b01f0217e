"""Statistics of results. Whatever compares times takes one group of `by_machine`."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from statistics import fmean, median
from typing import Any, NamedTuple, get_args

import numpy as np

from setmember.backends.interface import Objective
from setmember.bench.results import Row

SHIFT = 1e-3
"""Seconds added to every time in the geometric mean, so that the tiniest cases do not rule it."""
AGREEMENT = 1e-5
EXCUSED = ("case", "check", "cluster")
"""The phases whose faults are not the backend's."""
_FLOORS = {"seconds": 0.0, "peak_memory": 1e6}
_FITTED_SIZES = 3


def grouped(rows: Iterable[Row], key: Callable[[Row], Any]) -> dict[Any, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)


def by_backend(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """In a steady order: by objective, then by name."""
    order = get_args(Objective)
    ordered = sorted(rows, key=lambda row: (order.index(row["objective"]), row["backend"]))
    return grouped(ordered, lambda row: row["backend"])


def by_machine(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """Another number of threads makes another machine, as far as times go."""

    def title(row: Row) -> str:
        machine, threads = row["machine"], row["threads"]
        return (
            f"{machine['host']}: {machine['cpu']}, {machine['cores']} cores, "
            f"{threads} thread{'s' * (threads > 1)} per trial"
        )

    return dict(sorted(grouped((row for row in rows if row["machine"]), title).items()))


def counted(rows: Iterable[Row]) -> list[Row]:
    """The trials that a backend answers for."""
    return [row for row in rows if row["status"] != "unsupported" and row["phase"] not in EXCUSED]


def solved(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row["status"] == "solved"]


def over(rows: Iterable[Row], field: str, statistic: Callable[[list[Any]], Any]) -> Any:
    """A statistic of the solved trials that have the field, or None."""
    values = [row[field] for row in solved(rows) if row[field] is not None]
    return statistic(values) if values else None


def shifted_geometric_mean(times: Iterable[float]) -> float:
    return math.exp(fmean(math.log(time + SHIFT) for time in times)) - SHIFT


class Standing(NamedTuple):
    backend: str
    objective: str
    solved: int
    counted: int
    seconds: float | None
    """The shifted geometric mean, with the time limit for every trial that was not solved."""
    ratio: float | None
    """To the same mean, over the same cases, of each case's quickest time."""
    width: float | None
    rows: list[Row]

    @property
    def success(self) -> float | None:
        return self.solved / self.counted if self.counted else None


def ranking(rows: list[Row]) -> list[Standing]:
    """Within each objective: by success rate, then by width for enclosures, then by time."""
    limit, best = max(row["timeout"] for row in rows), _best(rows, "seconds")
    standings = []
    for backend, own in by_backend(rows).items():
        trials, seconds, ratio = counted(own), None, None
        if trials:
            times = (row["seconds"] if row["status"] == "solved" else limit for row in trials)
            seconds = shifted_geometric_mean(times)
            ratio = seconds / shifted_geometric_mean(best.get(row["case"], limit) for row in trials)
        width = math.inf if over(own, "unbounded_entries", any) else over(own, "width", median)
        tally = len(solved(trials)), len(trials)
        standings.append(Standing(backend, own[0]["objective"], *tally, seconds, ratio, width, own))
    order = get_args(Objective)
    return sorted(
        standings,
        key=lambda s: (
            order.index(s.objective),
            -(s.success or 0),
            s.width or 0,
            s.ratio or np.inf,
        ),
    )


def profiles(rows: list[Row], field: str) -> dict[str, list[float]]:
    """Per backend, its sorted ratios to the best on each case; infinite where it did not solve."""
    best = _best(rows, field)

    def ratio(row: Row) -> float:
        if row["status"] != "solved" or row[field] is None:
            return math.inf
        return float(max(row[field], _FLOORS[field]) / best[row["case"]])

    rivals = by_backend(counted(_rivals(rows)))
    return {backend: sorted(map(ratio, own)) for backend, own in rivals.items()} if best else {}


def _rivals(rows: list[Row]) -> list[Row]:
    """A baseline that ignores W does not set the pace."""
    return [row for row in rows if row["objective"] != "unconstrained"] or rows


def _best(rows: list[Row], field: str) -> dict[str, float]:
    cases = grouped(_rivals(rows), lambda row: row["case"])
    least = {case: over(own, field, min) for case, own in cases.items()}
    return {case: max(value, _FLOORS[field]) for case, value in least.items() if value is not None}


class Curve(NamedTuple):
    sizes: list[int]
    values: list[float]
    slope: float | None
    """On log axes."""


class Sweep(NamedTuple):
    """Cases of one family that differ in one size alone."""

    title: str
    size: str
    rows: list[Row]

    def curves(self, field: str) -> dict[str, Curve]:
        """The median over seeds. Time is fitted on the largest sizes, where overheads fade."""
        found = {}
        for backend, own in by_backend(self.rows).items():
            by_size = sorted(grouped(own, lambda row: row[self.size]).items())
            points = {size: v for size, seeds in by_size if (v := over(seeds, field, median))}
            if points:
                logs = np.log(list(points.items()))[-_FITTED_SIZES if field == "seconds" else 0 :]
                slope = float(np.polyfit(logs[:, 0], logs[:, 1], 1)[0]) if len(logs) > 1 else None
                found[backend] = Curve(list(points), list(points.values()), slope)
        return found


def sweeps(rows: list[Row]) -> list[Sweep]:
    found = []
    for size, fixed in (("n", "d"), ("d", "n")):
        groups = grouped(rows, lambda row, fixed=fixed: (row["family"], row[fixed]))  # type: ignore[misc]
        for (family, value), own in sorted(groups.items()):
            if len({row[size] for row in solved(own) if not row["inconsistent"]}) > 1:
                found.append(Sweep(f"{family}, {fixed} = {value:,}", size, own))
    return found


def agreement(rows: list[Row]) -> dict[str, dict[str, tuple[int, int]]]:
    """For each two backends: on how many cases they gave the same Θ, of those that both solved."""
    answers = {
        backend: {
            row["case"]: np.concatenate([np.ravel(theta) for theta in row["theta"].values()])
            for row in solved(own)
            if row["determined"]
        }
        for backend, own in by_backend(rows).items()
    }

    def tally(ours: dict[str, Any], theirs: dict[str, Any]) -> tuple[int, int]:
        pairs = [np.array([ours[case], theirs[case]]) for case in ours.keys() & theirs.keys()]
        close = (np.ptp(pair, axis=0).max() <= AGREEMENT * np.abs(pair).max() for pair in pairs)
        return sum(map(bool, close)), len(pairs)

    return {a: {b: tally(answers[a], answers[b]) for b in answers} for a in answers}
