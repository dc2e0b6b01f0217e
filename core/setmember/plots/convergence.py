"""The bounds on Θ against the number of samples."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from setmember.arrays import Array
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.estimation.sensor.fit import fit_readings
from setmember.fitting.estimate import estimate
from setmember.model.checks import shaped_array, whole_number
from setmember.model.errors import InputError, Label
from setmember.model.problem import Problem, require_problem
from setmember.plots import canvas
from setmember.plots.canvas import DATA, GUIDE, REFUTED, SET, Entry, Picture
from setmember.sets.exact import set_of_samples
from setmember.sets.feasible_set import FeasibleSet
from setmember.sets.theta_set import ThetaSet

_MOST_ENTRIES = 16


def plot_bounds(
    problem: Problem,
    *,
    mode: Label | None = None,
    entries: Iterable[Entry] | None = None,
    truth: Any = None,
    points: int = 24,
) -> Figure:
    """Each entry's interval from the first n samples, for `points` values of n, and its width.

    `entries` defaults to the first sixteen. An estimated bound is that of the whole record.
    """
    layout, labels = require_problem(problem).layout, list(problem.noise)
    label = labels[0] if mode is None and len(labels) == 1 else mode
    if label not in labels:
        raise InputError(f"mode must be one of {labels}, not {mode!r}.")
    shape = layout.outputs, layout.regressors
    wanted = list(np.ndindex(shape))[:_MOST_ENTRIES] if entries is None else entries
    if not (shown := [canvas.locate(entry, layout) for entry in wanted]):
        raise InputError("entries is empty.")
    true = None if truth is None else shaped_array(truth, "truth", shape)
    own = problem.select(problem.modes == label)
    whole = estimate(own)[label]
    most = len(own) if _has_budget(own) else whole.samples
    fewest = min(2 * layout.regressors, most)
    counts = np.geomspace(most, fewest, whole_number(points, "points", 2))
    counts = np.unique(counts.round().astype(int))
    C = np.zeros((len(shown), *shape))
    C[np.arange(len(shown)), *np.transpose(shown)] = 1
    lower, upper = np.empty((2, len(shown), len(counts)))
    for k, count in enumerate(counts):
        feasible = FeasibleSet(_of_first_samples(own, whole, count), layout, whole.noise)
        lower[:, k], upper[:, k] = -feasible.support(-C), feasible.support(C)

    across = math.ceil(math.sqrt(len(shown)))
    down = math.ceil(len(shown) / across)
    figure = Picture(2.7 * across + 4, max(1.9 * down, 3) + 0.8)
    panels, summary = figure.subfigures(1, 2, width_ratios=[2.7 * across, 4], squeeze=False)[0]
    for k, entry in enumerate(shown):
        axes = panels.add_subplot(down, across, k + 1, xscale="log")
        axes.fill_between(counts, lower[k], upper[k], color=SET, alpha=0.5, step="post")
        axes.set_title(canvas.entry_name(entry, layout), size=9)
        axes.tick_params(labelsize=8)
        axes.tick_params(which="minor", labelbottom=False)
        if true is not None:
            axes.axhline(true[entry], color=DATA, linewidth=0.8)
        if np.isinf(upper[k, -1] - lower[k, -1]):
            axes.text(0.5, 0.5, "unbounded", ha="center", transform=axes.transAxes)
    panels.supxlabel("samples", size=10)
    _widths(summary.subplots(), counts, upper - lower)
    title = "Bounds" + ", conditional on the estimated noise bound" * (
        whole.noise_source == "estimated"
    )
    title = REFUTED if whole.refuted else title
    part = f" ({len(shown)} of {math.prod(shape)} entries)" * (len(shown) < math.prod(shape))
    figure.suptitle(canvas.literal(f"Mode {label}: ") * (len(labels) > 1) + title + part)
    return figure


def _widths(axes: Axes, counts: Array, widths: Array) -> None:
    axes.set(xscale="log", xlabel="samples", title="Widths")
    widths = np.where((widths > 0) & (widths < np.inf), widths, np.nan)
    if np.isnan(widths[:, -1]).all():
        return
    axes.set_yscale("log")
    axes.plot(counts, widths.T, color=SET, linewidth=0.8)
    slope = np.nanmedian(widths[:, -1]) * counts[-1] / counts
    axes.plot(counts, slope, "--", color=GUIDE, label="1/n")
    axes.legend()


def _has_budget(problem: Problem) -> bool:
    return problem.outliers not in (0, "auto")


def _of_first_samples(problem: Problem, mode: ModeEstimate, count: int) -> ThetaSet:
    if _has_budget(problem):
        # Any of the rows may be the wrong ones, and not just those that the whole fit set aside.
        early = problem.select(np.arange(len(problem)) < count)
        early = replace(early, noise={mode.label: mode.noise}, sensor_noise=mode.sensor_noise)
        return estimate(early, check=False)[mode.label].set.members
    first = mode.data.take(np.arange(count))
    if mode.sensor_noise is None:
        return set_of_samples(first, mode.noise, mode.label)
    return fit_readings(first, mode.noise, mode.sensor_noise, mode.layout, mode.label).set.members
