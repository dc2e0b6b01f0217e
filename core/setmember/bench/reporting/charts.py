"""What each chart shows. The page and the figure files draw these, each with its own library."""

import math
from collections.abc import Iterator
from statistics import geometric_mean
from typing import Any

import numpy as np

from setmember.bench.reporting.chart_layout import Axis, Chart, Line, Point, laid_out
from setmember.bench.reporting.contests import BASELINE, Contest, by_backend, grouped, solved
from setmember.bench.reporting.intervals import mean_over_seeds
from setmember.bench.reporting.ranking import common_cases, time_of
from setmember.bench.results import Row
from setmember.model.text import counted

_TIMES = {"whole": "time (s)", "solver": "solver's own time (s)"}
_SIZES = {"n": "samples n", "d": "outputs d"}
_LEAST_MEMORY = 1e6
"""Smaller rises are the allocator's whim."""
_FITTED_SIZES = 3
"""The slope of time is fitted on this many of the largest sizes, where overheads fade."""
_FINEST_PRECISION = 1e-12
"""An exact answer is drawn here, as zero has no place on a log axis."""
_PRECISIONS = {
    "least-squares": ("distance to the optimum", lambda row: row["distance"]),
    "feasibility": ("violation", lambda row: row["violation"]),
    "bounds": ("excess width of the bounds", lambda row: row["width"] and row["width"] - 1),
}


def profiles(contest: Contest, clock: str) -> Iterator[Chart]:
    """Performance profiles of time and memory, for each objective that has rivals."""
    measures: dict[str, Any] = {
        _TIMES[clock].removesuffix(" (s)"): lambda row: time_of(row, clock),
        "peak memory": lambda row: max(row["peak_memory"] or 0, _LEAST_MEMORY),
    }
    for objective, rows in grouped(contest.rows, lambda row: row["objective"]).items():
        done = {backend: solved(own) for backend, own in by_backend(rows).items()}
        if objective == BASELINE or len(done) < 2 or not any(done.values()):
            continue
        for name, measure in measures.items():
            cases = grouped((r for own in done.values() for r in own.values()), _case)
            best = {case: min(map(measure, own)) for case, own in cases.items()}
            ratios = {b: [measure(r) / best[c] for c, r in own.items()] for b, own in done.items()}
            largest = max(ratio for own in ratios.values() for ratio in own)
            if largest > 1 or name != "peak memory":
                lines = [_profile(b, own, 2 * largest, contest) for b, own in ratios.items()]
                x = Axis("within this factor of the best")
                y = Axis("share of the cases", log=False)
                yield laid_out(Chart(f"Profile of {name}: {objective}", x, y, lines, steps=True))


def _profile(backend: str, ratios: list[float], end: float, contest: Contest) -> Line:
    count = len(contest.cases)
    steps = sorted({1.0, end, *ratios})
    points = [Point(step, sum(ratio <= step for ratio in ratios) / count) for step in steps]
    if unsolved := count - len(ratios):
        points[-1] = points[-1]._replace(fault=f"{counted(unsolved, 'case')} not solved")
    return Line(backend, [backend], points)


def sweeps(contest: Contest, clock: str) -> Iterator[Chart]:
    """Time and error on the cases of one family that differ in one size alone."""
    measures: dict[str, Any] = {
        _TIMES[clock]: lambda row: time_of(row, clock),
        "relative error of Θ": lambda row: row["error"],
    }
    for size, fixed in (("n", "d"), ("d", "n")):
        groups = grouped(contest.rows, lambda row, fixed=fixed: (row["family"], row[fixed]))  # type: ignore[misc]
        for (family, value), rows in groups.items():
            for name, measure in measures.items():
                fitted = _FITTED_SIZES if name == _TIMES[clock] else 0
                lines = [_curve(own, size, measure, fitted) for own in by_backend(rows).values()]
                if len({p.x for line in lines for p in line.points if p.y}) > 1:
                    title = f"{name.removesuffix(' (s)')} against {size}: {family}"
                    x = Axis(_SIZES[size], ticks=sorted({row[size] for row in rows}))
                    title = f"{title[0].upper()}{title[1:]}, {fixed} = {value:,}"
                    yield laid_out(Chart(title, x, Axis(name), lines))


def _curve(rows: list[Row], size: str, measure: Any, fitted: int) -> Line:
    points = []
    for x, draws in sorted(grouped(rows, lambda row: row[size]).items()):
        mean = mean_over_seeds((r, y) for r in solved(draws).values() if (y := measure(r)))
        fault = ", ".join(sorted({row["status"] for row in draws} - {"solved"})) or None
        if mean or fault:
            points.append(Point(x, mean and mean.value, mean and mean.factor, fault))
    logs = np.log([(p.x, p.y) for p in points if p.y and not p.fault][-fitted:])
    slope = float(np.polyfit(logs[:, 0], logs[:, 1], 1)[0]) if len(logs) > 1 else None
    return Line(rows[0]["backend"], [rows[0]["backend"]], points, slope)


def work_precision(contest: Contest, everything: list[Contest], clock: str) -> Iterator[Chart]:
    """A line for each backend, through its tolerances and its list of options."""
    alike = [c for c in everything if (c.task, c.machine) == (contest.task, contest.machine)]
    objectives = grouped((row for c in alike for row in c.rows), lambda row: row["objective"])
    for objective, (name, precision) in _PRECISIONS.items():
        rows = objectives.get(objective, [])
        runs = grouped(rows, lambda row: (row["series"], row["backend"], row["tolerance"]))
        series = grouped(rows, lambda row: row["series"])
        if len(runs) == len(series):
            continue
        common = common_cases([solved(own) for own in runs.values()])
        lines = []
        for label, own in series.items():
            found = (
                _work(run, common, precision, clock) for k, run in runs.items() if k[0] == label
            )
            if points := sorted(filter(None, found), key=lambda point: point.x):
                lines.append(Line(label, list(by_backend(own)), points))
        if lines:
            title = f"Work and precision: {objective}, on {counted(len(common), 'common case')}"
            yield laid_out(Chart(title, Axis(name), Axis(_TIMES[clock]), lines))


def _work(rows: list[Row], common: set[str], precision: Any, clock: str) -> Point | None:
    done = [row for case, row in solved(rows).items() if case in common]
    errors = [max(e, _FINEST_PRECISION) for row in done if (e := precision(row)) is not None]
    time = mean_over_seeds((row, time_of(row, clock)) for row in done)
    if not (errors and time and math.isfinite(sum(errors))):
        return None
    unsolved = max(len(rows) - len(solved(rows)), len(common) - len(done))
    fault = f"{counted(unsolved, 'case')} not solved" if unsolved else None
    note = f"{rows[0]['backend']} at tolerance {rows[0]['tolerance']:g}"
    return Point(geometric_mean(errors), *time, fault, note)


def _case(row: Row) -> str:
    return str(row["case"])
