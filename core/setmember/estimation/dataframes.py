"""Estimates as pandas tables."""

from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from setmember.estimation.results import Estimate, ModeEstimate


def mode_frame(mode: "ModeEstimate", bounds: bool) -> pd.DataFrame:
    rows = pd.Index(mode.layout.row_labels, name="output")
    columns = pd.Index(mode.layout.column_labels, name="regressor")
    if not bounds:
        return pd.DataFrame(mode.theta, rows, columns, copy=True)
    lower, upper = mode.set.bounds()
    entries = {"lower": lower.ravel(), "estimate": mode.theta.ravel(), "upper": upper.ravel()}
    return pd.DataFrame(entries, pd.MultiIndex.from_product([rows, columns]), copy=True)


def fit_frame(fit: "Estimate", bounds: bool) -> pd.DataFrame:
    frames = [mode_frame(mode, bounds) for mode in fit.values()]
    return pd.concat(frames, keys=list(fit), names=["mode"])
