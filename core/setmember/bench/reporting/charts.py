"""The report's pictures."""

import base64
import io
import math
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from setmember.bench.reporting.analysis import Sweep, profiles
from setmember.bench.results import Row
from setmember.model.text import printable

Styles = Mapping[str, Mapping[str, Any]]
STYLE: Any = {
    "text.parse_math": False,
    "font.size": 9.5,
    "axes.titlesize": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "svg.hashsalt": "setmember",
}
_MOST_TICKS = 8
_MARKERS = "osD^vP<>Xh*"
_QUANTITIES = {"seconds": "time (s)", "error": "relative error of Θ", "peak_memory": "peak memory"}
_SIZES = {"n": "samples n", "d": "outputs d"}


def styles(backends: Iterable[str]) -> Styles:
    """A backend looks the same in every picture, and `:plain` is its dashed twin."""
    solvers = {name: name.removesuffix(":plain") for name in backends}
    order = list(dict.fromkeys(solvers.values()))
    return {
        name: {
            "color": f"C{order.index(solver) % 10}",
            "marker": _MARKERS[order.index(solver) % len(_MARKERS)],
            "linestyle": "-" if name == solver else "--",
            "markersize": 5,
            "markerfacecolor": "none",
        }
        for name, solver in solvers.items()
    }


def draw_sweep(axes: Axes, sweep: Sweep, field: str, looks: Styles) -> None:
    lines = {}
    for backend, curve in sweep.curves(field).items():
        slope = "" if curve.slope is None else f"  {curve.slope:+.2f}".replace("-", "−")
        lines[_label(backend) + slope] = axes.loglog(curve.sizes, curve.values, **looks[backend])[0]
    axes.set(xlabel=_SIZES[sweep.size], ylabel=_QUANTITIES[field])
    _finish(axes, lines, "slope")
    if len(sizes := sorted({row[sweep.size] for row in sweep.rows})) <= _MOST_TICKS:
        axes.set_xticks(sizes)


def _draw_profile(axes: Axes, rows: list[Row], field: str, looks: Styles) -> None:
    ratios, lines = profiles(rows, field), {}
    end = 2 * max([r for own in ratios.values() for r in own if r < math.inf], default=1.0)
    for backend, own in ratios.items():
        steps = sorted({1.0, end, *(ratio for ratio in own if ratio < math.inf)})
        shares = [sum(ratio <= step for ratio in own) / len(own) for step in steps]
        look = {**looks[backend], "markevery": [len(steps) // 2]}
        lines[_label(backend)] = axes.step(steps, shares, where="post", **look)[0]
    axes.set(xscale="log", xlim=(1, end), ylim=(-0.02, 1.02), ylabel="cases solved")
    axes.set_xlabel(f"within this factor of the least {_QUANTITIES[field].removesuffix(' (s)')}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    _finish(axes, lines, None)


def _finish(axes: Axes, lines: Mapping[str, Any], title: str | None) -> None:
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "log":
            low, high = axis.get_view_interval()
            ticks = (1,) if high > 100 * low else (1, 2, 5) if high > 4 * low else range(1, 10)
            axis.set_major_locator(LogLocator(subs=tuple(ticks)))
            axis.set_major_formatter(FuncFormatter(_tick))
            axis.set_minor_formatter(NullFormatter())
    if lines:
        place: Any = {"loc": "upper left", "bbox_to_anchor": (1, 1), "alignment": "right"}
        axes.legend(list(lines.values()), list(lines), title=title, **place)


def _tick(value: float, _: Any) -> str:
    if 1e-3 <= value < 1e4:
        return f"{value:g}"
    digits, exponent = f"{value:.2e}".split("e")
    return f"{float(digits):g}e{int(exponent)}"


def _label(name: str) -> str:
    text = printable(name)
    return text if len(text) <= 24 else f"{text[:12]}…{text[-11:]}"


def sweep_picture(sweep: Sweep, looks: Styles) -> str:
    with mpl.rc_context(STYLE):
        figure, panels = _figure(len(looks))
        for axes, field in zip(panels, ("seconds", "error"), strict=True):
            draw_sweep(axes, sweep, field, looks)
            axes.set_visible(bool(axes.lines))
        return _data_address(figure)


def profile_picture(rows: list[Row], looks: Styles) -> str:
    with mpl.rc_context(STYLE):
        figure, panels = _figure(len(looks))
        for axes, field in zip(panels, ("seconds", "peak_memory"), strict=True):
            _draw_profile(axes, rows, field, looks)
            axes.set_visible(bool(axes.lines))
        return _data_address(figure)


def _figure(backends: int) -> tuple[Figure, Any]:
    figure = Figure(figsize=(11.5, max(3.6, 0.9 + 0.2 * backends)), layout="constrained")
    return figure, figure.subplots(1, 2)


def _data_address(figure: Figure) -> str:
    picture = io.BytesIO()
    with warnings.catch_warnings():
        # The tables show a name in full, in the reader's own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(picture, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()
