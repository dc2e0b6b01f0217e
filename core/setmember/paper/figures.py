"""The paper's figures: the first run on the left, and all the runs on the right."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from setmember.arrays import Array
from setmember.paper.experiments import CHECKPOINTS, STEPS, Comparison, Switching
from setmember.plots.canvas import DATA, LIMIT, SET, Picture

_MODE_NAMES = ("$A_1$ (stable)", "$A_2$", "$A_3$", "$A_4$")
_MODE_COLOURS = (SET, LIMIT, "#e0a020", "#6b4c9a")
_STEPS = np.arange(1, STEPS + 1)


def figure_1(runs: Sequence[Comparison]) -> Figure:
    figure = Picture(10, 3.8)
    figure.suptitle("Figure 1: estimation error on one trajectory of $A_2$")
    one, many = figure.subplots(1, 2, sharex=True, sharey=True)
    _curves(one, many, CHECKPOINTS, [run.ols for run in runs], "ordinary least squares", LIMIT)
    _curves(one, many, CHECKPOINTS, [run.set_membership for run in runs], "estimator (4)", SET)
    one.set(title="One run", xlabel="step", ylabel=r"$\|\hat A - A_2\|_2$", xlim=(0, STEPS))
    many.set(title=_band_title(len(runs)), xlabel="step")
    many.legend()
    return figure


def figure_2(runs: Sequence[Switching]) -> Figure:
    figure = Picture(10, 8.5)
    figure.suptitle("Figure 2: Algorithm 1 on the four modes")
    errors, choices, sizes = figure.subplots(3, 2, sharex=True)
    band = _band_title(len(runs))

    for mode, (name, colour) in enumerate(zip(_MODE_NAMES, _MODE_COLOURS, strict=True)):
        _curves(errors[0], errors[1], _STEPS, [run.errors[:, mode] for run in runs], name, colour)
    errors[0].set(title="(a) Estimation error, one run", ylabel=r"$\|\hat A_p - A_p\|_2$")
    errors[1].set_title(band)

    modes = np.array([run.modes for run in runs])
    choices[0].scatter(_STEPS, modes[0], s=9, c=[_MODE_COLOURS[mode] for mode in modes[0]])
    choices[0].set_yticks(range(len(_MODE_NAMES)), _MODE_NAMES)
    choices[0].set(title="(b) Mode chosen, one run", ylim=(-0.5, len(_MODE_NAMES) - 0.5))
    shares = [(modes == mode).mean(axis=0) for mode in range(len(_MODE_NAMES))]
    choices[1].stackplot(_STEPS, shares, colors=_MODE_COLOURS, labels=_MODE_NAMES, step="mid")
    choices[1].set(title="Share of the runs that choose each mode", ylim=(0, 1))
    choices[1].legend(loc="center right")

    _curves(sizes[0], sizes[1], _STEPS, [run.norms for run in runs], "state", DATA)
    sizes[0].set(title="(c) Norm of the state, one run", xlabel="step", ylabel=r"$\|x\|_2$")
    sizes[1].set(title=band, xlabel="step", xlim=(0, STEPS))
    return figure


def _curves(
    one: Axes, many: Axes, steps: Array, runs: Sequence[Array], name: str, colour: str
) -> None:
    one.plot(steps, runs[0], color=colour, linewidth=1.2)
    low, median, high = np.quantile(runs, [0.1, 0.5, 0.9], axis=0)
    many.fill_between(steps, low, high, color=colour, alpha=0.2, linewidth=0)
    many.plot(steps, median, color=colour, linewidth=1.2, label=name)
    many.sharey(one)
    one.set_yscale("log")


def _band_title(runs: int) -> str:
    return f"Median and 10–90% band of {runs} run" + "s" * (runs > 1)
