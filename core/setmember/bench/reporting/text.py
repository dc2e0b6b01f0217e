"""Numbers, made fit to print."""


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms")
    return f"{figure(seconds * scale)} {unit}"


def figure(value: float | None) -> str:
    """Three significant digits, or two and an exponent."""
    if value is None:
        return "–"
    if value and not 1e-3 <= abs(value) < 1e6:
        return f"{value:.1e}"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def share(value: float | None) -> str:
    return "–" if value is None else f"{value:.0%}"


def megabytes(count: float | None) -> str:
    return "–" if count is None else f"{count / 1e6:,.1f} MB"
