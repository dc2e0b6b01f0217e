"""The data inside the one-step prediction band, and the residuals against W."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from setmember.arrays import Array
from setmember.fitting.result import Estimate
from setmember.model.checks import whole_number
from setmember.model.errors import InputError
from setmember.plots.canvas import (
    DATA,
    GUIDE,
    LIMIT,
    REFUTED,
    SET,
    Picture,
    literal,
    shown_outputs,
)

_BINS = 2_000


def plot_fit(
    fit: Estimate, *, outputs: Iterable[int | str] | None = None, last: int | None = None
) -> Figure:
    """A row of two panels for each of `outputs`, by default the first eight.

    The band costs two linear programs a point, so it covers the `last` samples: by default 600
    for a box, else 100. The residuals cover all. If W is no box, a further panel shows how much of
    it each residual uses.
    """
    if not isinstance(fit, Estimate):
        raise InputError(f"plot_fit needs the result of sm.estimate, not {type(fit).__name__}.")
    problem, names = fit.problem, fit.problem.layout.row_labels
    shown = shown_outputs(outputs, names)
    noisy = problem.sensor_noise is not None
    boxed = noisy or all(mode.noise.independent_outputs for mode in fit.values())
    last = (600 if boxed else 100) if last is None else last
    first = max(len(problem) - whole_number(last, "last", 1), 0)
    rows, labels = problem.rows, problem.modes
    residuals = np.empty(problem.Y.shape)
    band, limits = np.empty((2, len(problem) - first, len(names))), np.empty((2, *residuals.shape))
    usage = np.empty(len(problem))
    for label, data in problem.by_mode().items():
        mode, own = fit[label], labels == label
        scale = np.ones((own.sum(), len(names))) * (1.0 if data.scale is None else data.scale.T)
        residuals[own] = problem.Y[own] - problem.X[own] @ mode.theta.T
        misread = mode.set.members.reading_error()
        limits[:, own] = scale * mode.noise.lower - misread, scale * mode.noise.upper + misread
        with np.errstate(over="ignore"):
            usage[own] = mode.noise.gauge(residuals[own] / scale)
        recent = problem.X[first:][own[first:]]
        scale = scale[len(scale) - len(recent) :]
        if len(recent) and boxed and len(mode.set.members.factors()) == len(names) and not noisy:
            for j in shown:
                predicted = mode.set.row(j).predict(recent, scale=scale[:, j])
                band[:, own[first:], j] = np.squeeze(predicted, axis=-1)
        elif len(recent):
            band[:, own[first:]] = mode.set.predict(recent, scale=scale)

    count = len(shown) + (not boxed)
    figure = Picture(12, 1.3 + 1.9 * count)
    axes = figure.subplots(count, 2, sharex="col", squeeze=False)
    rounded = any(mode.allowance_used for mode in fit.values())
    for (left, right), j in zip(axes, shown, strict=False):
        _band(left, rows[first:], problem.Y[first:, j], band[:, :, j])
        _residuals(right, rows, residuals[:, j], limits[:, :, j], rounded)
        left.set_ylabel(literal(names[j]))
    if not boxed:
        axes[-1, 0].remove()
        axes[-2, 0].tick_params(labelbottom=True)
        edge = np.array([np.zeros(len(rows)), np.ones(len(rows))])
        _residuals(axes[-1, 1], rows, usage, edge, rounded)
        axes[-1, 1].set_ylabel("share of W used")
    window = f", last {len(problem) - first:,} of {len(problem):,} samples" * bool(first)
    axes[0, 0].set_title(f"Data and one-step prediction band{window}")
    allowed = "the most that both noises add" if noisy else "W" if boxed else "the box around W"
    axes[0, 1].set_title(f"Residuals and {allowed}")
    for bottom in (axes[len(shown) - 1, 0], axes[-1, 1]):
        bottom.set_xlabel("step" if problem.layout.lags else "sample")
    figure.suptitle(_title(fit, len(shown), len(names)))
    return figure


def _title(fit: Estimate, shown: int, outputs: int) -> str:
    title = "Fit with the given noise set"
    if any(mode.noise_source == "estimated" for mode in fit.values()):
        title = "Fit, conditional on the estimated noise bound"
    if any(mode.refuted for mode in fit.values()):
        title = REFUTED
    return title + f" ({shown} of {outputs} outputs)" * (shown < outputs)


def _band(axes: Axes, rows: Array, values: Array, band: Array) -> None:
    # Each sample owns a bar, so that no band is drawn across a gap.
    edges = (rows[:, None] + [-0.5, 0.5, np.nan]).ravel()
    lower, upper = np.repeat(band, 3, axis=1)
    axes.fill_between(edges, lower, upper, color=SET, alpha=0.4, linewidth=0.4, label="band")
    axes.plot(rows, values, ".", color=DATA, markersize=2.5, label="data")
    width = float(np.min(band[1] - band[0]))
    if 0 < 1e5 * width < np.abs(values).max() > 1e5 * np.abs(values).min():
        decades = np.log10(np.abs(values).max()) - np.log10(width)
        axes.set_yscale("symlog", linthresh=width, linscale=decades / 6)
        locator: Any = axes.yaxis.get_major_locator()
        locator.set_params(numticks=6)


def _residuals(axes: Axes, rows: Array, values: Array, limits: Array, rounded: bool) -> None:
    drawn = _extremes(values)
    changes = np.flatnonzero((limits[:, 1:] != limits[:, :-1]).any(axis=0))
    corners = np.unique([0, *changes[:: len(changes) // _BINS + 1], len(rows) - 1])
    corners = np.union1d(corners, np.minimum(corners + 1, len(rows) - 1))
    for limit in limits:
        axes.plot(rows[corners], limit[corners], color=LIMIT, drawstyle="steps-mid", label="W")
    axes.plot(rows[drawn], values[drawn], ".", color=DATA, markersize=2.5, label="residuals")
    low, high = limits[0].min(), limits[1].max()
    view = low - (high - low) / 4, high + (high - low) / 4
    remarks = [f"the extremes of every {len(values) // _BINS + 1}"] * (len(drawn) < len(values))
    if rounded and (beyond := np.count_nonzero((values < view[0]) | (values > view[1]))):
        axes.set_ylim(*view)
        remarks.append(f"{beyond:,} off the scale, where the data's rounding exceeds W")
    if remarks:
        axes.margins(y=0.12)
        axes.text(0.01, 0.01, "; ".join(remarks), color=GUIDE, size=8, transform=axes.transAxes)


def _extremes(values: Array) -> Array:
    """The positions of a long record's least and largest values in each short stretch."""
    if len(values) <= 4 * _BINS:
        return np.arange(len(values))
    size = len(values) // _BINS + 1
    bins = np.pad(values, (0, -len(values) % size), mode="edge").reshape(-1, size)
    starts = size * np.arange(len(bins))
    return np.union1d(starts + bins.argmin(axis=1), starts + bins.argmax(axis=1))
