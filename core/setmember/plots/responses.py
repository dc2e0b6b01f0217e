"""The Bode plot and the step response, each with the band that holds every member."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from setmember.arrays import Array
from setmember.control.arguments import set_with_inputs
from setmember.control.step_response import step_response
from setmember.fitting.result import Estimate
from setmember.model import checks
from setmember.model.errors import InputError
from setmember.model.layout import Layout
from setmember.plots.canvas import DATA, REFUTED, SET, Picture, literal, position
from setmember.sets.dynamics.transfer import Transfer

_MOST_PANELS = 4
"""Of outputs, and of inputs, unless the caller names them."""
_FREQUENCIES = 120
# A step response has settled after so many time constants, or grown enough to show that it won't.
_SETTLED, _DIVERGED = 5, 3
_LEAST_STEPS, _MOST_STEPS = 20, 1000

Keys = Iterable[int | str] | None


class _Subject(NamedTuple):
    """What is to be drawn."""

    modes: dict[str, Any]
    layout: Layout
    outputs: list[int]
    inputs: list[int]
    period: float | None


def plot_bode(
    fit: Any,
    omega: Any = None,
    *,
    period: float | None = None,
    outputs: Keys = None,
    inputs: Keys = None,
) -> Figure:
    """The gain and the phase from each input to each output, with every member inside the band.

    Args:
        fit: a fit, whose modes are drawn together, or one mode.
        omega: increasing frequencies in (0, π], in radians a sample; by default all that matter.
        period: the time of one step, for the axis; by default the fit's own, if it has one.
        outputs, inputs: labels or positions; by default the first four of each.
    """
    subject = _subject(fit, "A Bode plot", period, outputs, inputs)
    omega = _frequencies(subject) if omega is None else checks.finite_array(omega, "omega")
    if omega.ndim != 1 or len(omega) < 2 or (np.diff(omega, prepend=0) <= 0).any():
        raise InputError("omega must list two or more positive frequencies, in increasing order.")
    figure, panels = _figure(subject, "Frequency response", 2)
    along = omega / (subject.period or 1.0)
    for mode, style in _styles(subject):
        centres, radii = mode.set.frequency_response(omega)
        estimates = Transfer(subject.layout, np.exp(1j * omega)).response(mode.theta)
        for (row, column), top in np.ndenumerate(panels[::2]):
            entry = slice(None), subject.outputs[row], subject.inputs[column]
            gains, phases = _polar(estimates[entry], centres[entry], radii[entry])
            top.set(xscale="log", yscale="log")
            _band(top, along, gains, style)
            _band(panels[2 * row + 1, column], along, phases, style)
    for row, output in enumerate(subject.outputs):
        name = literal(subject.layout.row_labels[output])
        panels[2 * row, 0].set_ylabel(f"{name}\ngain")
        panels[2 * row + 1, 0].set_ylabel("phase, degrees")
    return _finish(
        subject,
        figure,
        panels,
        f"frequency, in radians a {'unit of time' if subject.period else 'step'}",
    )


def plot_step(
    fit: Any,
    steps: int | None = None,
    *,
    period: float | None = None,
    outputs: Keys = None,
    inputs: Keys = None,
) -> Figure:
    """The response to a unit step on each input, with every member inside the band.

    `steps` is by default enough for the estimate to settle. The other arguments are `plot_bode`'s.
    """
    subject = _subject(fit, "A step response", period, outputs, inputs)
    steps = _steps_to_settle(subject) if steps is None else steps
    figure, panels = _figure(subject, "Response to a unit step", 1)
    for mode, style in _styles(subject):
        band = np.array(step_response(mode, steps))
        times = np.arange(steps + 1) * (subject.period or 1.0)
        for (row, column), panel in np.ndenumerate(panels):
            _band(panel, times, band[:, :, subject.outputs[row], subject.inputs[column]], style)
    for panel, output in zip(panels[:, 0], subject.outputs, strict=True):
        panel.set_ylabel(literal(subject.layout.row_labels[output]))
    return _finish(subject, figure, panels, "time" if subject.period else "step")


def _subject(fit: Any, wanted: str, period: Any, outputs: Keys, inputs: Keys) -> _Subject:
    modes = {"": fit}
    if isinstance(fit, Estimate):
        modes = {f"mode {label}": mode for label, mode in fit.items()}
        period = fit.problem.period if period is None else period
    layout = set_with_inputs(next(iter(modes.values())), wanted).layout
    shown = []
    for keys, labels, kind in (
        (outputs, layout.row_labels, "row"),
        (inputs, layout.input_labels, "input"),
    ):
        chosen = labels[:_MOST_PANELS] if keys is None else keys
        shown.append([position(key, labels, kind) for key in chosen])
    if not all(shown):
        raise InputError("outputs and inputs must not be empty.")
    period = None if period is None else checks.positive_number(period, "period")
    return _Subject(modes, layout, shown[0], shown[1], period)


def _poles(subject: _Subject) -> Array:
    matrices = [subject.layout.state_matrix(mode.theta) for mode in subject.modes.values()]
    return np.linalg.eigvals(np.array(matrices)).ravel()


def _frequencies(subject: _Subject) -> Array:
    """From a decade below the slowest corner, and through the top of each resonance."""
    poles = _poles(subject)
    lowest = np.clip(np.abs(1 - poles).min() / 10, 1e-5, 0.03)
    peaks = np.angle(poles)
    return np.union1d(np.geomspace(lowest, np.pi, _FREQUENCIES), peaks[peaks > lowest])


def _steps_to_settle(subject: _Subject) -> int:
    with np.errstate(divide="ignore"):
        decay = -np.log(np.abs(_poles(subject)).max())
        steps = (_SETTLED if decay > 0 else _DIVERGED) / np.abs(decay)
    memory = max(subject.layout.delays) + subject.layout.input_lags
    return int(np.clip(steps, _LEAST_STEPS, _MOST_STEPS)) + memory


def _polar(estimates: Array, centres: Array, radii: Array) -> tuple[Array, Array]:
    """The lower, estimated and upper gain and phase. A disc round zero has every phase."""
    sizes, known = np.abs(centres), np.abs(centres) > radii
    gains = np.array([(sizes - radii).clip(0), np.abs(estimates), sizes + radii])
    phase = np.unwrap(np.nan_to_num(np.angle(estimates)))
    middle = phase + np.angle(centres * np.exp(-1j * phase))
    spread = np.full(len(radii), np.inf)
    spread[known] = np.arcsin(radii[known] / sizes[known])
    return gains, np.degrees([middle - spread, phase, middle + spread])


def _band(axes: Axes, along: Array, values: Array, style: dict[str, str]) -> None:
    """Draws lower, middle and upper. A limit that is far off, or none, runs out of the panel."""
    forward, back = (np.log, np.exp) if axes.get_yscale() == "log" else (np.array, np.array)
    with np.errstate(divide="ignore"):
        scaled = forward(values)
    line = scaled[1][np.isfinite(scaled[1])]
    low, high = (line.min(), line.max()) if line.size else (0.0, 0.0)
    room = max(high - low, np.abs(line).max(initial=0.0) / 10) or 1.0
    near = scaled[(scaled >= low - room) & (scaled <= high + room)]
    ends = np.array([near.min(initial=low) - room / 20, near.max(initial=high) + room / 20])
    if axes.lines:
        ends = np.sort([*ends, *forward(axes.get_ylim())])[[0, -1]]
    lower, _, upper = back(
        scaled.clip(ends[0] - 10 * room, ends[1] + 10 * room).clip(*_drawable(axes))
    )
    axes.fill_between(along, lower, upper, color=style["band"], alpha=0.4, linewidth=0)
    axes.plot(along, values[1], color=style["line"], linewidth=1, label=style["label"])
    axes.set(ylim=back(ends), xlim=along[[0, -1]])


def _drawable(axes: Axes) -> tuple[float, float]:
    return (-600.0, 600.0) if axes.get_yscale() == "log" else (-1e300, 1e300)


def _styles(subject: _Subject) -> Iterable[tuple[Any, dict[str, str]]]:
    for index, (label, mode) in enumerate(subject.modes.items()):
        band, line = (f"C{index}",) * 2 if len(subject.modes) > 1 else (SET, DATA)
        yield mode, {"band": band, "line": line, "label": literal(label)}


def _figure(subject: _Subject, title: str, rows_each: int) -> tuple[Figure, Array]:
    rows, columns = rows_each * len(subject.outputs), len(subject.inputs)
    figure = Picture(2.5 + 4.5 * columns, 1.5 + (3 - 0.6 * rows_each) * rows)
    claim = "The band holds every model that fits the data"
    if any(getattr(mode, "noise_source", None) == "estimated" for mode in subject.modes.values()):
        claim += ", given the estimated noise bound"
    if any(mode.set.refutation for mode in subject.modes.values()):
        claim = REFUTED
    figure.suptitle(f"{title}\n{claim}", size=11)
    return figure, figure.subplots(rows, columns, sharex=True, squeeze=False)


def _finish(subject: _Subject, figure: Figure, panels: Array, along: str) -> Figure:
    for column, index in enumerate(subject.inputs):
        panels[0, column].set_title(f"from {literal(subject.layout.input_labels[index])}", size=10)
        panels[-1, column].set_xlabel(along)
    for panel in panels.flat:
        panel.grid(alpha=0.3)
    if len(subject.modes) > 1:
        panels[0, 0].legend()
    return figure
