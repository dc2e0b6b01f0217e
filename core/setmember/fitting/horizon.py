"""Validation of the forecasts several steps ahead."""

from dataclasses import replace

import numpy as np

from setmember.arrays import Array, norms
from setmember.fitting.scorecard import Validation
from setmember.forecasting.backtest import as_read, backtest
from setmember.forecasting.bands import Bands
from setmember.forecasting.claims import scarcity
from setmember.model.problem import Problem


@np.errstate(all="ignore")
def validate_ahead(one_step: Validation, bands: Bands, fresh: Problem, horizon: int) -> Validation:
    """`one_step` with the figures of forecasts. Each counts for the mode of its last step."""
    fresh = as_read(bands, fresh)
    test = backtest(bands, fresh, horizon)
    rows, last_modes = fresh.rows[test.ends], fresh.modes[test.ends]

    def judged(validation: Validation, own: Array) -> Validation:
        errors = np.array([test.errors[:, own], test.ols_errors[:, own]])
        # A model that diverges overflows to NaN.
        rmse, ols_rmse = np.nan_to_num(
            norms(errors) / np.sqrt(own.sum()), nan=np.inf, posinf=np.inf
        )
        measured = ~np.isnan(test.widths[0])
        measured = measured & own if (measured & own).any() else measured
        return replace(
            validation,
            samples=int(own.sum()),
            violating_rows=rows[own & test.outside.any(axis=0)].tolist(),
            rmse=rmse,
            ols_rmse=ols_rmse,
            width=test.widths[:, measured].mean(axis=1),
            guarantee=bands.guarantee,
            horizon=int(horizon),
            scarcity=scarcity(bands, horizon),
        )

    modes = {
        label: judged(validation, own)
        for label, validation in one_step.modes.items()
        if (own := last_modes == label).any()
    }
    return replace(judged(one_step, np.ones(len(rows), dtype=bool)), modes=modes)
