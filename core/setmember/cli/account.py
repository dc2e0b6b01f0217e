"""The text that `fit` prints."""

from collections.abc import Iterator

import numpy as np

from setmember.arrays import Array, nonzero_or_one
from setmember.cli import places, wording
from setmember.cli.cautions import data_cautions, mode_cautions, refutations
from setmember.cli.dynamics import dynamics_lines
from setmember.cli.findings import Findings, ModeFindings
from setmember.cli.forecast_account import choice_section, forecast_section
from setmember.cli.sensor_noise import both_noises
from setmember.cli.wording import paragraph
from setmember.estimation.cautions import room
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.estimation.sensor.result import SensorEstimate
from setmember.files import Recordings
from setmember.model.layout import Layout
from setmember.model.text import counted, listed, rounded_up

# With more lags than this, one table is easier to read than a matrix for each.
_MOST_BLOCKS = 3
_INTERVALS = {
    "given-noise": "Intervals, guaranteed if the model has this form and the noise stays in W:",
    "estimated-noise": "Intervals, conditional on the estimated noise bound:",
    "none": "Intervals, NO GUARANTEE as the data refute the model (the truth may lie outside):",
}
_VERDICTS = {
    "stable": "stable, proved for every model that fits the data",
    "unstable": "unstable, proved for every model that fits the data",
    "undecided": "undecided, as neither could be proved for every model that fits the data",
}


def account(findings: Findings) -> Iterator[str]:
    for text in refutations(findings):
        yield from [*paragraph(text), ""]
    yield from _overview(findings)
    for found in findings.modes:
        yield ""
        yield from _mode(found, findings)
    if findings.forecast is not None:
        yield from ["", *forecast_section(findings, findings.forecast)]
    if findings.choice is not None:
        yield from ["", *choice_section(findings.choice)]


def warning_lines(findings: Findings) -> Iterator[str]:
    """What the reader of the JSON must not miss, for stderr."""
    yield from refutations(findings)
    for found in findings.modes:
        prefix = f"Mode {found.estimate.label}: " * findings.data.switched
        yield from (prefix + text for text in mode_cautions(found, findings.data))
    if findings.forecast is not None:
        yield from findings.forecast.cautions()


def _overview(findings: Findings) -> Iterator[str]:
    data, fit = findings.data, findings.fit
    rows = []
    for source in data.sources:
        period = f", time step {source.period:.4g}" if source.period else ""
        span = f"{source.unit}s {source.lines[0]}-{source.lines[-1]}"
        rows.append(("File", f"{source.path}, {span}{period}"))
    layout = fit.problem.layout
    in_model = {"state": layout.row_labels, "input": layout.input_labels}
    for role, title in zip(
        ("time", "mode", "state", "input", "unused"),
        ("Time", "Mode", "States", "Inputs", "Not used"),
        strict=True,
    ):
        in_file = [column.name for column in data.columns if column.role == role]
        if names := in_model.get(role, in_file):
            rows.append((title, listed(names, 200)))
    readings = ", read as x + v" * (fit.problem.sensor_noise is not None)
    rows.append(("Model", _equation(layout) + readings))
    rows.append(("Estimate", f"{fit.point}, backend {fit.backend}"))
    rows.append(("Samples", _samples(findings)))
    for title, text in rows:
        first, *rest = paragraph(text, 8)
        yield from [f"{title:<10}{first.lstrip()}", *rest]
    for text in data_cautions(findings):
        yield from paragraph(f"Note: {text}")


def _equation(layout: Layout) -> str:
    def terms(matrix: str, variable: str, delay: str | int, count: int) -> list[str]:
        def when(lag: int) -> str:
            if isinstance(delay, str):
                return f"t-{delay}{f'-{lag}' if lag else ''}"
            return f"t{-delay - lag:+d}" if delay + lag else "t"

        return [f"{matrix}{k + 1 if count > 1 else ''} {variable}[{when(k)}]" for k in range(count)]

    shared = layout.shared_delay
    inputs = terms("B", "u", "delay" if shared is None else shared, layout.input_lags)
    parts = [*terms("A", "x", 0, layout.lags), *inputs, *["c"] * layout.offset, "w"]
    if shared is None:
        each = zip(layout.delays, layout.input_labels, strict=True)
        parts[-1] += ", with the delay " + listed([f"{k} for {name}" for k, name in each], 200)
    return "x[t+1] = " + " + ".join(parts)


def _samples(findings: Findings) -> str:
    data = findings.data
    reasons = {
        "left out for missing values": data.problem.missing,
        "left out for gaps in time": data.across_gaps,
        "left out by --drop": data.dropped,
        "held out for validation": findings.held_out,
    }
    others = [f"{count:,} {reason}" for reason, count in reasons.items() if count]
    return "; ".join([f"{counted(len(findings.fit.problem), 'pair')} fitted", *others])


def _mode(found: ModeFindings, findings: Findings) -> Iterator[str]:
    mode = found.estimate
    title = f"Mode {mode.label}" if findings.data.switched else "Fit"
    yield f"{title}: {counted(mode.samples, 'sample')}, spectral radius {mode.spectral_radius:.5g}"
    yield from _noise(mode, findings.data)
    yield from paragraph(room(mode.room, mode.check.enabled, mode.sensor_noise is not None), 2)
    for text in mode_cautions(found, findings.data):
        yield from paragraph(text, 2)
    yield from _matrices(mode)
    if mode.shared is not None:
        yield from ["", *_parameters(mode)]
    if mode.lower is not None and mode.upper is not None:
        yield from ["", f"  The enclosure of backend {findings.fit.backend}, which holds the set:"]
        yield from _intervals(mode, mode.lower, mode.upper)
    if found.bounds is not None:
        title = _interval_title(mode)
        yield from ["", *paragraph(title, 2), *_intervals(mode, *found.bounds)]
    if found.dynamics is not None:
        yield from ["", *dynamics_lines(found.dynamics, mode)]
    if found.stability is not None:
        verdict = _VERDICTS[found.stability]
        if mode.guarantee == "estimated-noise" and found.stability != "undecided":
            verdict += ", conditional on the estimated noise bound"
        if mode.guarantee == "none":
            verdict = "no verdict, as the data refute the model"
        yield from ["", *paragraph(f"Stability: {verdict}.", 2)]
    if findings.fresh is not None:
        yield from ["", *_validation(found, findings.fresh)]


def _noise(mode: ModeEstimate, data: Recordings) -> Iterator[str]:
    noise, names, estimated = mode.noise, mode.layout.row_labels, mode.noise_estimate
    if isinstance(mode, SensorEstimate):
        yield from both_noises(mode)
    elif estimated is not None:
        yield "  Noise, estimated as the smallest bound that fits plus a margin:"
        rows = [
            [name, rounded_up(bound), rounded_up(max(smallest, 0))]
            for name, bound, smallest in zip(
                names, estimated.bound, estimated.smallest, strict=True
            )
        ]
        setters = [places.steps(data, rows) if rows else "" for rows in estimated.setters]
        cells = wording.table([["", "|w| <=", "smallest"], *rows], 4)
        for line, place in zip(cells, ["set by the steps on", *setters], strict=True):
            first, *rest = paragraph(place or "-", len(line) + 2)
            yield from [line + first[len(line) :], *rest]
    elif noise.independent_outputs:
        limits = [
            f"|w| <= {high:.10g}" if low == -high else f"{low:.10g} <= w <= {high:.10g}"
            for low, high in zip(noise.lower, noise.upper, strict=True)
        ]
        each = [f"{limit} for {name}" for limit, name in zip(limits, names, strict=True)]
        given = limits[0] if len(set(limits)) == 1 else listed(each)
        yield from paragraph(f"Noise, as given: {given}", 2)
    else:
        yield f"  Noise, as given: w in the {type(noise).__name__.lower()} W"


def _parameters(mode: ModeEstimate) -> list[str]:
    title = paragraph(_interval_title(mode).replace("Intervals", "Parameters", 1), 2)
    rows = [[name, *wording.interval(*interval)] for name, interval in mode.parameters.items()]
    return title + wording.table([["", "lower", "estimate", "upper"], *rows], 4)


def _interval_title(mode: ModeEstimate) -> str:
    title = _INTERVALS[mode.guarantee]
    if mode.sensor_noise is not None:
        title = title.replace("noise stays in W", "noises stay within their bounds")
    if (budget := mode.outlier_budget) and not mode.refuted:
        excused = "the rows set aside" if isinstance(budget, str) else counted(budget, "row")
        title = f"{title[:-1]}, in all but {excused}:"
    return title


def _matrices(mode: ModeEstimate) -> Iterator[str]:
    layout, start = mode.layout, 0
    # Each printed entry moves a prediction by under a hundredth of the noise bound.
    sizes = nonzero_or_one(np.abs(mode.data.X).max(axis=1))
    units = mode.noise_size.min() / 100 / sizes
    if max(layout.lags, layout.input_lags) > _MOST_BLOCKS:
        labels = layout.column_labels, layout.row_labels
        yield from wording.matrix("Θ, transposed", mode.theta.T, *labels, units.min())
        return
    blocks = [("A", layout.lags, layout.outputs), ("B", layout.input_lags, layout.inputs)]
    for letter, count, width in [*blocks, ("c", int(layout.offset), 1)]:
        for index in range(count):
            part = slice(start, start := start + width)
            title = f"{letter}{index + 1 if count > 1 else ''}"
            labels = layout.row_labels, layout.column_labels[part]
            yield from wording.matrix(title, mode.theta[:, part], *labels, units[part].min())


def _intervals(mode: ModeEstimate, lower: Array, upper: Array) -> list[str]:
    rows, columns = mode.layout.row_labels, mode.layout.column_labels
    entries = [
        [row, column, *wording.interval(lower[i, j], mode.theta[i, j], upper[i, j])]
        for i, row in enumerate(rows)
        for j, column in enumerate(columns)
    ]
    return wording.table([["next", "per", "lower", "estimate", "upper"], *entries], 4, left=2)


def _validation(found: ModeFindings, fresh: Recordings) -> Iterator[str]:
    if (result := found.validation) is None:
        yield "  Validation: there are no samples of this mode to test on."
        return
    yield from paragraph(
        f"Validation on {counted(result.samples, 'fresh sample')}: {result.inside:,} inside the "
        f"prediction band ({result.percent:g}%); the set "
        f"{'survives' if result.survives else 'does NOT survive'} them.",
        2,
    )
    if result.violating_rows:
        where = places.steps(fresh, result.violating_rows, name_file=True)
        yield from paragraph(f"Outside the band: {where}.", 4)
    errors = zip(found.estimate.layout.row_labels, result.rmse, result.ols_rmse, strict=True)
    rows = [[name, f"{own:.4g}", f"{ols:.4g}"] for name, own, ols in errors]
    yield from wording.table([["one-step RMSE", "this fit", "least squares"], *rows], 4)
    widths = zip(result.names, result.width, result.data_range, strict=True)
    rows = [[name, f"{width:.4g}", f"{span:.4g}"] for name, width, span in widths]
    yield from wording.table([["one-step band", "width", "data's range"], *rows], 4)
    for text in result.cautions():
        yield from paragraph(text, 4)
