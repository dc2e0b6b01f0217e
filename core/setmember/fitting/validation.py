"""How a fit does on data that it has not seen."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from setmember.arrays import Array, norms
from setmember.engine.least_squares import unconstrained
from setmember.engine.prepare import prepare
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.model.box import Box
from setmember.model.errors import InputError, Label
from setmember.model.mode_data import ModeData
from setmember.model.problem import Problem
from setmember.sets.feasible_set import FeasibleSet

_NO_SURVIVOR = (
    "No Θ explains both the fitted and the validation samples: likely too small a noise bound, an "
    "outlier, or a change in the system."
)


@dataclass(frozen=True, eq=False)
class Validation:
    samples: int
    violating_rows: list[int]
    """The rows of the other problem whose y lies outside the prediction band."""
    survives: bool
    """Whether some Θ explains both the old samples and the new, within the fit's W. If none
    does, the mode is refuted from then on."""
    rmse: Array
    """Per output, of the fit's Θ."""
    ols_rmse: Array
    """The same for ordinary least squares on the old samples."""
    modes: "dict[Label, Validation]" = field(default_factory=dict, repr=False)

    @property
    def coverage(self) -> float:
        """The share of samples inside the prediction band."""
        return 1 - len(self.violating_rows) / self.samples


@np.errstate(all="ignore")
def validate(fit: Mapping[Label, ModeEstimate], other: Problem) -> Validation:
    modes = {}
    for label, data in other.by_mode().items():
        if label not in fit:
            raise InputError(f"The other data have a mode {label!r}, but the fit has {list(fit)}.")
        fit[label].layout.require_same(other.layout, "The other problem")
        modes[label] = _validate_mode(fit[label], data)
    each = list(modes.values())
    shares = np.sqrt([[mode.samples / len(other)] for mode in each])
    return Validation(
        len(other),
        sorted(row for mode in each for row in mode.violating_rows),
        all(mode.survives for mode in each),
        norms(shares * [mode.rmse for mode in each], axis=0),
        norms(shares * [mode.ols_rmse for mode in each], axis=0),
        modes,
    )


def _validate_mode(mode: ModeEstimate, new: ModeData) -> Validation:
    noise, count = mode.noise, new.X.shape[1]
    residuals = new.Y - mode.theta @ new.X
    # What a member explains is inside the band, so only the rest need linear programs.
    error = mode.set.members.reading_error()
    unexplained = ((noise.lower - error > residuals.T) | (noise.upper + error < residuals.T)).T
    doubtful = np.flatnonzero(np.any(unexplained, axis=0) | (not mode.is_member))
    feasible = FeasibleSet(mode.set.members, mode.layout, noise)
    lower, upper = feasible.predict(new.X[:, doubtful].T)
    y, room = new.Y[:, doubtful].T, mode.tolerance * (noise.upper - noise.lower)
    outside = doubtful[((y < lower - room) | (y > upper + room)).any(axis=1)]
    if not (survives := mode.survives(new)):
        mode.check.contradiction = _NO_SURVIVOR
    ols = unconstrained(
        prepare(mode.data._replace(prior=None), Box(mode.noise_size), mode.tolerance)
    )
    rmse, ols_rmse = norms(np.array([residuals, new.Y - ols @ new.X])) / np.sqrt(count)
    return Validation(count, new.user_rows(outside), survives, rmse, ols_rmse)
