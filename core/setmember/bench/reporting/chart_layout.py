"""How a chart is laid out, so that the page and the figure files look alike."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_COLOURS = (
    *("#2f7ed8", "#e8710a", "#1e9e57", "#d93b4a", "#9561d6", "#a2704a"),
    *("#e05fb4", "#7f8791", "#a5a017", "#12a5b8", "#6470e8", "#6fae3a"),
)
"""Each shows on white and on near-black."""
_MARKERS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "pentagon", "star")
"""Their number shares no factor with that of the colours, so 84 backends all look different."""

# These are shares of an axis.
_MARGIN = 0.05
_LABEL_ROOM = {"x": 0.16, "y": 0.09}
"""What a tick's label needs on a phone."""
_COINCIDING = 0.008
_APART, _WIDEST_FAN, _WIDEST_FAN_OF_PROFILES = 0.014, 0.09, 0.04
_FAULT_ROW, _WIDEST_FAULT_BAND = 0.05, 0.3


class Look(NamedTuple):
    colour: str
    marker: str
    dashed: bool


class Point(NamedTuple):
    x: float
    y: float | None
    """None if no trial there was solved."""
    factor: float | None = None
    """Of the confidence interval."""
    fault: str | None = None
    note: str | None = None
    drawn_at: float = 0.0
    """Its height: y, or a little off it if lines coincide, or above the data if it has no y."""


class Line(NamedTuple):
    name: str
    backends: list[str]
    points: list[Point]
    slope: float | None = None


class Axis(NamedTuple):
    title: str
    log: bool = True
    ticks: Sequence[float] = ()
    labels: Sequence[str] = ()
    limits: tuple[float, float] = (0.0, 1.0)


class Chart(NamedTuple):
    title: str
    x: Axis
    y: Axis
    lines: list[Line]
    steps: bool = False
    coinciding: Sequence[list[str]] = ()
    """Groups of lines that are drawn slightly apart."""
    fault_band: float | None = None
    """Above this height stand the marks for sizes that were not solved."""


def looks(names: Iterable[str]) -> dict[str, Look]:
    """A backend looks the same in every chart, and `:plain` is its dashed twin."""
    solvers = {name: name.replace(":plain", "") for name in names}
    places = {solver: k for k, solver in enumerate(dict.fromkeys(solvers.values()))}
    return {
        name: Look(
            _COLOURS[places[solver] % len(_COLOURS)],
            _MARKERS[places[solver] % len(_MARKERS)],
            name != solver,
        )
        for name, solver in solvers.items()
    }


def laid_out(chart: Chart) -> Chart:
    """With limits, ticks whose labels do not touch, and a height for every point."""
    lines = [line for line in chart.lines if line.points]
    points = [point for line in lines for point in line.points]
    across = _Scale([point.x for point in points], log=True)
    heights = [point.y for point in points if point.y is not None]
    up = _Scale(heights if chart.y.log else [0, 1], chart.y.log)
    groups = _coinciding(lines, up)
    # All profiles run together once they have reached the same share.
    fans = [[line.name for line in lines]] if chart.steps else groups
    widest = _WIDEST_FAN_OF_PROFILES if chart.steps else _WIDEST_FAN
    shifts = {
        name: (k - (len(fan) - 1) / 2) * min(_APART, widest / len(fan))
        for fan in fans
        for k, name in enumerate(fan)
    }
    failing = [line.name for line in lines if any(point.y is None for point in line.points)]
    row = min(_FAULT_ROW, _WIDEST_FAULT_BAND / max(len(failing), 1))
    band = 1 + 2 * _MARGIN

    def placed(line: Line, point: Point) -> Point:
        if point.y is None:
            return point._replace(
                drawn_at=up.value(band + _MARGIN + row * failing.index(line.name))
            )
        return point._replace(drawn_at=up.value(up.share(point.y) + shifts.get(line.name, 0)))

    top = band + 2 * _MARGIN + row * (len(failing) - 1) if failing else band
    return chart._replace(
        x=across.axis(chart.x, -_MARGIN, 1 + _MARGIN, _LABEL_ROOM["x"]),
        y=up.axis(chart.y, -2 * _MARGIN, top, _LABEL_ROOM["y"]),
        lines=[line._replace(points=[placed(line, p) for p in line.points]) for line in lines],
        coinciding=groups,
        fault_band=up.value(band) if failing else None,
    )


class _Scale:
    """Between values and shares of the span of the data."""

    def __init__(self, values: Sequence[float], log: bool) -> None:
        self._log, self._low, self._high = log, min(values), max(values)
        if log and self._high < 2 * self._low:
            middle = math.sqrt(self._low * self._high)
            self._low, self._high = middle / math.sqrt(2), middle * math.sqrt(2)

    def share(self, value: float) -> float:
        return math.log(value / self._low, self._high / self._low) if self._log else value

    def value(self, share: float) -> float:
        return float(self._low * (self._high / self._low) ** share) if self._log else share

    def axis(self, axis: Axis, start: float, end: float, room: float) -> Axis:
        ticks: list[float] = []
        for tick in axis.ticks or self._round_values(room):
            if not ticks or self.share(tick) - self.share(ticks[-1]) >= room:
                ticks.append(tick)
        labels = [_short(tick) if self._log else f"{tick:.0%}" for tick in ticks]
        limits = self.value(start), self.value(end)
        return axis._replace(ticks=ticks, labels=labels, limits=limits)

    def _round_values(self, room: float) -> list[float]:
        if not self._log:
            return [0, 0.25, 0.5, 0.75, 1]
        decades = math.log10(self._high / self._low)
        digits = (1,) if decades * room > 0.3 else (1, 2, 5) if decades > 0.9 else range(1, 10)
        powers = range(math.floor(math.log10(self._low)), math.ceil(math.log10(self._high)) + 1)
        values = [float(f"{digit}e{power}") for power in powers for digit in digits]
        return [value for value in values if -_MARGIN <= self.share(value) <= 1 + _MARGIN]


def _coinciding(lines: list[Line], up: _Scale) -> list[list[str]]:
    groups: list[list[Line]] = []
    for line in lines:
        own = {point.x: up.share(point.y) for point in line.points if point.y is not None}
        for group in groups:
            shared = [(own[p.x], p.y) for p in group[0].points if p.y is not None and p.x in own]
            same = all(abs(height - up.share(y)) < _COINCIDING for height, y in shared)
            if same and own and len(shared) == len(own):
                group.append(line)
                break
        else:
            groups.append([line])
    return [[line.name for line in group] for group in groups if len(group) > 1]


def _short(value: float) -> str:
    for scale, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k"), (1, "")):
        if value >= scale:
            return f"{value / scale:.4g}{suffix}"
    digits, exponent = f"{value:.0e}".split("e")
    return f"{value:g}" if value >= 1e-3 else f"{digits}e{int(exponent)}"
