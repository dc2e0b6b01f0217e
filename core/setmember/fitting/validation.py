"""How a fit does on data that it has not seen."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from setmember.arrays import Array, norms
from setmember.engine.points.least_squares import unconstrained
from setmember.engine.prepare import prepare
from setmember.estimation.fit_mode import UNCHECKED
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.estimation.outliers.gross import gross_rows
from setmember.estimation.parameters.fit import parameters_of
from setmember.fitting.modes import fit_modes
from setmember.fitting.scorecard import Validation
from setmember.forecasting.claims import weakest
from setmember.forecasting.runs import thinned
from setmember.model.box import Box
from setmember.model.errors import InconsistentData, InputError, Label
from setmember.model.mode_data import ModeData
from setmember.model.problem import Problem
from setmember.model.timeline import require_one_period
from setmember.sets.feasible_set import FeasibleSet

_NO_SURVIVOR = (
    "No Θ explains both the fitted and the validation samples: likely too small a noise bound, an "
    "outlier, or a change in the system."
)
# The band's width costs two linear programs a sample, and differs little between samples.
# A large Θ gets fewer, down to two.
_WIDTH_SAMPLES, _WIDTH_ENTRIES = 16, 400


@np.errstate(all="ignore")
def validate(fit: Mapping[Label, ModeEstimate], fitted: Problem, other: Problem) -> Validation:
    """`fitted` is the problem that `fit` came from, and `other` holds the fresh data."""
    require_one_period([(fitted.period, "the fitted data"), (other.period, "the other problem")])
    fresh = other.by_mode()
    for label in fresh:
        if label not in fit:
            raise InputError(f"The other data have a mode {label!r}, but the fit has {list(fit)}.")
        fit[label].layout.require_same(other.layout, "The other problem")
    if fitted.outliers or other.outliers or parameters_of(fitted):
        survivors = dict.fromkeys(fresh, _all_survive(fit, fitted, other))
    else:
        survivors = {label: fit[label].survives(data) for label, data in fresh.items()}
    modes = {label: _validate_mode(fit[label], fresh[label], survivors[label]) for label in fresh}
    if other.outliers:
        modes = {label: replace(mode, allows_outliers=True) for label, mode in modes.items()}
    each = list(modes.values())
    shares = np.sqrt([[mode.samples / len(other)] for mode in each])
    return Validation(
        len(other),
        sorted(row for mode in each for row in mode.violating_rows),
        all(mode.survives for mode in each),
        norms(shares * [mode.rmse for mode in each], axis=0),
        norms(shares * [mode.ols_rmse for mode in each], axis=0),
        (shares**2 * [mode.width for mode in each]).sum(axis=0),
        _range([other.Y.T, *(mode.data.Y for mode in fit.values())]),
        each[0].names,
        weakest(mode.guarantee for mode in each),
        modes=modes,
        allows_outliers=bool(other.outliers),
    )


def _all_survive(fit: Mapping[Label, ModeEstimate], fitted: Problem, other: Problem) -> bool:
    """For modes that share a budget of outliers, or parameters.

    Each record keeps its own budget. Under "auto", that is to lose its gross rows.
    """
    sensors = [mode.sensor_noise for mode in fit.values() if mode.sensor_noise is not None]
    parts = []
    for part in fitted, other:
        if part.outliers == "auto":
            part = replace(part.without(gross_rows(part)), outliers=0)
        known: dict[str, Any] = {
            "noise": {label: fit[label].noise for label in part.noise},
            "prior": {label: fitted.prior[label] for label in part.noise},
            "sensor_noise": np.max(sensors, axis=0) if sensors else None,
        }
        parts.append(replace(part, **known))
    try:
        fit_modes(Problem.concat(parts), UNCHECKED)
    except InconsistentData:
        return False
    return True


def _validate_mode(mode: ModeEstimate, new: ModeData, survives: bool) -> Validation:
    noise, count = mode.noise, new.X.shape[1]
    residuals = new.Y - mode.theta @ new.X
    # What a member explains is inside the band, so only the rest need linear programs.
    error = mode.set.members.reading_error()
    scale = np.ones((count, 1)) if new.scale is None else new.scale.T
    least, most = scale * noise.lower - error, scale * noise.upper + error
    unexplained = ((least > residuals.T) | (most < residuals.T)).T
    doubtful = np.flatnonzero(np.any(unexplained, axis=0) | (not mode.is_member))
    feasible = FeasibleSet(mode.set.members, mode.layout, noise)
    lower, upper = feasible.predict(new.X[:, doubtful].T, scale=scale[doubtful])
    y, room = new.Y[:, doubtful].T, mode.tolerance * (most - least)[doubtful]
    outside = doubtful[((y < lower - room) | (y > upper + room)).any(axis=1)]
    some = thinned(np.arange(count), min(_WIDTH_SAMPLES, 2 + _WIDTH_ENTRIES // mode.theta.size))
    lower, upper = feasible.predict(new.X[:, some].T, scale=scale[some])
    if not survives:
        mode.check.contradiction = _NO_SURVIVOR
    ols = unconstrained(
        prepare(mode.data._replace(prior=None, scale=None), Box(mode.noise_size), mode.tolerance)
    )
    rmse, ols_rmse = norms(np.array([residuals, new.Y - ols @ new.X])) / np.sqrt(count)
    return Validation(
        count,
        new.user_rows(outside),
        survives,
        rmse,
        ols_rmse,
        (upper - lower).mean(axis=0),
        _range([mode.data.Y, new.Y]),
        mode.layout.row_labels,
        mode.guarantee,
    )


def _range(outputs: list[Array]) -> Array:
    extremes = np.hstack([np.column_stack([Y.min(axis=1), Y.max(axis=1)]) for Y in outputs])
    spans: Array = np.ptp(extremes, axis=1)
    return spans
