"""Forecasts and their bands, drawn over what then happened."""

from collections.abc import Iterable

import numpy as np
from matplotlib.figure import Figure

from setmember.arrays import Array
from setmember.fitting.forecaster import DEFAULT_HORIZON
from setmember.fitting.result import Estimate
from setmember.forecasting.backtest import as_read, forecast_starts
from setmember.forecasting.claims import weakest
from setmember.forecasting.runs import Pairs
from setmember.model.errors import InputError
from setmember.model.problem import Problem, require_problem
from setmember.model.text import counted
from setmember.plots.canvas import DATA, LIMIT, SET, Picture, literal, shown_outputs

_MOST_FORECASTS = 20
_BAND = {
    "given-noise": "proved for the given W",
    "estimated-noise": "estimated; it needs the future to be like the record",
    "none": "no guarantee, as the data refute the model",
}
_INTERVALS = {
    "given-noise": "guaranteed for the given W",
    "estimated-noise": "conditional on the estimated noise bound",
    "none": "no guarantee, as the data refute the model",
}


def plot_forecast(
    fit: Estimate,
    other: Problem | None = None,
    *,
    horizon: int = DEFAULT_HORIZON,
    outputs: Iterable[int | str] | None = None,
) -> Figure:
    """A panel for each output, with up to twenty forecasts end to end.

    Args:
        fit: The result of `estimate` or `identify`.
        other: Fresh data; the forecasts cover their end. By default, the fitted data.
        horizon: The length of each forecast.
        outputs: Labels or positions; by default the first eight.
    """
    if not isinstance(fit, Estimate):
        raise InputError(
            f"plot_forecast needs the result of sm.estimate, not {type(fit).__name__}."
        )
    bands = fit.forecaster.bands(horizon, "horizon")
    problem = fit.problem if other is None else require_problem(other)
    names = bands.layout.row_labels
    fit.problem.layout.require_same(problem.layout, "The other problem")
    problem = as_read(bands, problem)
    shown = shown_outputs(outputs, names)
    pairs = Pairs.of(problem, bands.labels)
    starts = _end_to_end(forecast_starts(pairs, horizon), horizon)
    runs = pairs.runs(starts, horizon)
    lower, middle, upper = bands.limits(runs)
    rows = _in_turn(problem.rows[starts] + 1.0 + np.arange(horizon)[:, None])

    figure = Picture(12, 1.4 + 2.4 * len(shown))
    panels = figure.subplots(len(shown), sharex=True, squeeze=False)[:, 0]
    for axes, j in zip(panels, shown, strict=True):
        low, mid, high, data = (
            _in_turn(each[:, j]) for each in (lower, middle, upper, runs.outputs)
        )
        # A band far wider than the data, or an infinite one, runs off the panel.
        span = np.ptp(np.append(fit.problem.Y[:, j], runs.outputs[:, j])) or 1.0
        view = np.nanmin(data) - span, np.nanmax(data) + span
        low, mid, high = (np.clip(each, *view) for each in (low, mid, high))
        axes.margins(y=0 if np.isin(view, [low, high]).any() else 0.05)
        axes.fill_between(rows, low, high, color=SET, alpha=0.3, linewidth=0.6, label="band")
        axes.plot(rows, mid, color=SET, label="forecast")
        axes.plot(rows, data, ".", color=DATA, markersize=3, label="data")
        outside = (data < low) | (data > high)
        axes.plot(rows[outside], data[outside], "x", color=LIMIT, label="outside the band")
        axes.set_ylabel(literal(names[j]))
    panels[-1].set_xlabel("step")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    intervals = weakest(mode.guarantee for mode in fit.values())
    figure.suptitle(
        f"Forecasts of {counted(horizon, 'step')} over the "
        f"{'fitted' if other is None else 'fresh'} data\n"
        f"Band: {_BAND[bands.guarantee]}. Intervals on Θ: {_INTERVALS[intervals]}."
    )
    return figure


def _end_to_end(starts: Array, horizon: int) -> Array:
    """The last starts whose runs do not overlap."""
    chosen = [starts[-1]]
    while len(chosen) < _MOST_FORECASTS and starts[0] <= chosen[-1] - horizon:
        chosen.append(starts[np.searchsorted(starts, chosen[-1] - horizon, side="right") - 1])
    return np.array(chosen[::-1])


def _in_turn(values: Array) -> Array:
    """From steps×runs to one run after another, with a NaN between them to lift the pen."""
    return np.vstack([values, np.full(values.shape[1], np.nan)]).T.ravel()
