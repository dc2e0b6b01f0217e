"""Numbers, made fit to print."""

from collections.abc import Callable

from setmember.bench.reporting.intervals import Mean

NOTHING = "–"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return NOTHING
    seconds = float(f"{seconds:.3g}")
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{figure(seconds * scale)} {unit}"


def figure(value: float | None) -> str:
    """Three significant digits, or two and an exponent."""
    if value is None:
        return NOTHING
    if value and not 1e-3 <= abs(value) < 1e6:
        return f"{value:.1e}"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def with_interval(mean: Mean | None, spell: Callable[[float | None], str] = figure) -> str:
    if mean is None:
        return NOTHING
    if mean.factor in (None, 1):
        return spell(mean.value)
    low, high = spell(mean.low), spell(mean.high)
    unit = high.partition(" ")[2]
    return f"{spell(mean.value)} ({low.removesuffix(f' {unit}')}–{high})"


def size(count: float | None) -> str:
    if count is None:
        return NOTHING
    return f"{count / 1e6:,.1f} MB" if count >= 1e6 else f"{count / 1e3:.0f} kB"
