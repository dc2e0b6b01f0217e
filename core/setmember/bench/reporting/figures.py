"""A chart as a figure for a paper."""

import textwrap
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from setmember.bench.reporting.chart_layout import Chart, Line, Look
from setmember.model.text import printable

_MARKERS = {
    **{"circle": "o", "square": "s", "diamond": "D", "triangle-up": "^"},
    **{"triangle-down": "v", "pentagon": "p", "star": "*"},
}
_FONTS_FOR_CHINESE = ("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "WenQuanYi Zen Hei")
_STYLE = {
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "legend.fontsize": 8,
    "svg.hashsalt": "setmember",
    # Text stays text, in the reader's own fonts.
    "svg.fonttype": "none",
}
_UNDATED = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
_LEGEND_WIDTH, _INCHES_A_LEGEND_LINE = 28, 0.18


def draw(chart: Chart, looks: Mapping[str, Look], paths: Iterable[Path]) -> None:
    """Saves the chart to each path, in the format of its suffix."""
    installed = fontManager.get_font_names()
    fonts = ["DejaVu Sans", *(name for name in _FONTS_FOR_CHINESE if name in installed)]
    style: Any = _STYLE | {"font.family": fonts}
    with mpl.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        labels = [_label(line) for line in chart.lines]
        height = _INCHES_A_LEGEND_LINE * (2 + sum(label.count("\n") + 1 for label in labels))
        figure = Figure(figsize=(4.8, max(3.4, height)))
        axes = figure.add_subplot(xscale="log", yscale="log" if chart.y.log else "linear")
        handles = [_draw_line(axes, line, looks[line.name], chart.steps) for line in chart.lines]
        _draw_frame(axes, chart)
        axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(1, 1))
        for path in paths:
            figure.savefig(path, bbox_inches="tight", metadata=_UNDATED[path.suffix])


def _draw_line(axes: Axes, line: Line, look: Look, steps: bool) -> Any:
    known = [point for point in line.points if point.y is not None]
    [handle] = axes.plot(
        [point.x for point in known],
        [point.drawn_at for point in known],
        color=look.colour,
        marker=_MARKERS[look.marker],
        markersize=5,
        markerfacecolor="none",
        markevery=[len(known) // 2] if steps else None,
        linestyle="--" if look.dashed else "-",
        drawstyle="steps-post" if steps else "default",
    )
    for x, _, factor, fault, _, y in line.points:
        if factor:
            axes.plot([x, x], [y / factor, y * factor], color=look.colour, linewidth=0.8)
        if fault:
            axes.plot(x, y, "x", color=look.colour, markersize=7, markeredgewidth=1.8)
    return handle


def _draw_frame(axes: Axes, chart: Chart) -> None:
    notes = []
    if any(point.fault for line in chart.lines for point in line.points):
        notes.append("× marks trials that were not solved.")
    if chart.coinciding or chart.steps:
        notes.append("Lines that coincide are drawn slightly apart.")
    axes.set_title(textwrap.fill(printable(chart.title), 60), fontsize=9)
    axes.set(xlabel="\n".join([chart.x.title, *notes]), ylabel=chart.y.title)
    axes.minorticks_off()
    axes.set_xticks(chart.x.ticks, chart.x.labels)
    axes.set_yticks(chart.y.ticks, chart.y.labels)
    axes.set(xlim=chart.x.limits, ylim=chart.y.limits)
    if chart.fault_band:
        axes.axhspan(chart.fault_band, chart.y.limits[1], color="#f1f1f1", zorder=0)


def _label(line: Line) -> str:
    slope = "" if line.slope is None else f" (slope {line.slope:+.2f})"
    return textwrap.fill(printable(line.name) + slope, _LEGEND_WIDTH)
