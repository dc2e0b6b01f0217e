"""The band for the next steps, from an online estimator's set."""

from typing import Any

import numpy as np

from setmember.arrays import Array
from setmember.forecasting.plant import Plant
from setmember.forecasting.tube import Tube, tube
from setmember.model import checks
from setmember.model.errors import InputError
from setmember.sets.feasible_set import FeasibleSet


def band_ahead(members: FeasibleSet, theta: Array, state: Any, inputs: Any) -> Tube:
    """The regressors of each step are its state, then that step's row of `inputs`."""
    outputs, regressors = members.shape
    state = np.atleast_1d(checks.finite_array(state, "state"))
    inputs = checks.finite_array(inputs, "inputs")
    if state.ndim > 1 or len(state) % outputs or not 0 < len(state) <= regressors:
        raise InputError(
            f"state must list the {outputs} outputs, newest first, for each lag among the "
            f"{regressors} regressors; it has the shape {state.shape}."
        )
    inputs = inputs[:, None] if inputs.ndim == 1 else inputs
    if inputs.shape[1:] != (regressors - len(state),) or not len(inputs):
        raise InputError(
            f"inputs needs a row for each step, with the other {regressors - len(state)} "
            f"regressors; it has the shape {inputs.shape}."
        )
    plant = Plant(members.members, theta, members.noise, len(state))
    return tube([plant] * len(inputs), np.hstack([np.tile(state, (len(inputs), 1)), inputs]))
