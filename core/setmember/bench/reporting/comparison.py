"""Two runs, trial by trial: what changed its status, and what became slower beyond doubt."""

from pathlib import Path
from typing import NamedTuple

from setmember.bench.reporting.contests import EXCUSED, grouped
from setmember.bench.reporting.intervals import Mean, mean_of_draws
from setmember.bench.reporting.ranking import CLOCKS, time_of
from setmember.bench.reporting.tables import Cell, Table
from setmember.bench.reporting.text import figure, with_interval
from setmember.bench.results import Row, latest, read_results, trial_key
from setmember.model.errors import InputError
from setmember.model.text import counted

SLOWER = 1.15
"""Midway between no change and a slowdown of 30%, which must be caught."""
SLOWER_ON_ONE_CASE = 3.0
"""One trial alone can take twice its usual time on a busy machine."""
WIDER = 1.05
"""Widths hold no noise, so this only leaves room for a change of method."""
_CONFIDENCE = 0.99
_NEAR_THE_LIMIT = 0.5
"""A solve that took this share of the time limit may cross it by chance."""
_MEASURES = {"whole": "time", "solver": "solver's time"}

Pair = tuple[Row, Row]


class Comparison(NamedTuple):
    table: Table
    """For each backend, the second run's times over the first's."""
    worse: list[str]
    """Each way in which the second run is worse."""
    remarks: list[str]
    """Every other change."""


def compare(first: str | Path, second: str | Path) -> Comparison:
    """Pairs the trials in two folders of results by task, tolerance, backend and case."""
    before, after = ({trial_key(r): r for r in read_results(each)} for each in (first, second))
    if not before.keys() & after.keys():
        raise InputError(f"{first} and {second} have no trial in common.")
    heads = ["backend", "solved", "paired", *(f"× {name}" for name in _MEASURES.values())]
    found = Comparison(Table("the second run over the first", heads, []), [], [])
    if remaining := latest(after.values())["remaining"]:
        found.worse.append(f"The second run is unfinished: {counted(remaining, 'trial')} to come.")
    entrants = grouped(before.values(), _entrant)
    several = len({key[1:] for key in entrants}) > 1
    for (backend, task, tolerance), rows in entrants.items():
        name = f"{backend} ({task}, {tolerance:g})" if several else backend
        pairs = [(row, after[trial_key(row)]) for row in rows if trial_key(row) in after]
        if not pairs:
            found.remarks.append(f"{name} is only in the first run.")
            continue
        if lost := [r["case"] for r in rows if trial_key(r) not in after and _solved(r)]:
            found.worse.append(f"{name} solved {', '.join(lost)}, which the second run lacks.")
        _compare_outcomes(name, pairs, found)
        _compare_times(name, pairs, found)
    if new := len(after.keys() - before.keys()):
        found.remarks.append(f"Only in the second run: {counted(new, 'trial')}.")
    return found


def _compare_outcomes(name: str, pairs: list[Pair], found: Comparison) -> None:
    # Larger cases are skipped after a timeout, which is judged by itself.
    excusable = ("skipped",) if any(map(_timed_out_by_chance, pairs)) else ()
    for old, new in pairs:
        if old["status"] != new["status"]:
            excused = _timed_out_by_chance((old, new)) or new["status"] in excusable
            worse = (_solved(old) or new["status"] == "wrong") and not excused
            where = f" outside the solve ({new['phase']})" if new["phase"] in EXCUSED else ""
            change = f"{name} on {old['case']}: {old['status']}, now {new['status']}{where}."
            (found.worse if worse else found.remarks).append(change)
        elif _solved(old) and (new["unbounded_entries"] or 0) > (old["unbounded_entries"] or 0):
            found.worse.append(f"{name} on {old['case']} leaves more entries unbounded.")
        elif _solved(old) and old["width"] and (new["width"] or 0) > WIDER * old["width"]:
            ratio = figure(new["width"] / old["width"])
            found.worse.append(f"{name} on {old['case']} is {ratio} times as wide.")


def _compare_times(name: str, pairs: list[Pair], found: Comparison) -> None:
    both = [(old, new) for old, new in pairs if _solved(old) and _solved(new)]
    timed = [(old, new) for old, new in both if _hardware(old) == _hardware(new)]
    if len(timed) < len(both):
        found.remarks.append(f"{name} ran on other hardware or threads; those times are left out.")
    counts = [sum(map(_solved, rows)) for rows in zip(*pairs, strict=True)]
    line = [Cell(name), Cell(f"{counts[0]}, now {counts[1]}"), Cell(str(len(timed)))]
    for clock, measure in _MEASURES.items():
        ratios = {old["case"]: _ratio(old, new, clock) for old, new in timed}
        mean: Mean | None = mean_of_draws([*ratios.values()], _CONFIDENCE) if ratios else None
        line.append(Cell(with_interval(mean), mean.value if mean else None))
        if mean and mean.factor and mean.low > 1 and mean.value > SLOWER:
            found.worse.append(f"{name} is slower: {with_interval(mean)} times the {measure}.")
        elif clock == "whole":
            found.worse.extend(
                f"{name} on {case} takes {figure(ratio)} times as long."
                for case, ratio in ratios.items()
                if ratio > SLOWER_ON_ONE_CASE
            )
    found.table.lines.append(line)


def _ratio(old: Row, new: Row, clock: str) -> float:
    """Corrected for the processor's pace, and for what other programs took from each run."""
    ratio = time_of(new, clock) / time_of(old, clock)
    if old["yardstick"] and new["yardstick"]:
        before, after = (r["yardstick"] * r["disturbance"][CLOCKS[clock]] for r in (old, new))
        ratio *= before / after
    return ratio


def _timed_out_by_chance(pair: Pair) -> bool:
    old, new = pair
    near = _solved(old) and old["seconds"] > _NEAR_THE_LIMIT * new["timeout"]
    return bool(near and new["status"] == "timeout")


def _solved(row: Row) -> bool:
    return row["status"] == "solved" and not row["finished_by_core"]


def _entrant(row: Row) -> tuple[str, str, float]:
    return row["backend"], row["task"], row["tolerance"]


def _hardware(row: Row) -> tuple[str, int]:
    """Not the host's name, which in CI is new for every run."""
    return row["machine"]["cpu"], row["threads"]
