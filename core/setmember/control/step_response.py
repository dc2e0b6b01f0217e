"""The response to a unit step on each input, for every member of a set."""

from typing import Any

import numpy as np

from setmember.control.arguments import set_with_inputs
from setmember.forecasting.plant import Plant
from setmember.forecasting.tube import Tube, tube
from setmember.model.checks import whole_number
from setmember.model.limits import require_room


def step_response(mode: Any, steps: int = 100) -> Tube:
    """How far the outputs move from rest when one input rises by 1 at step 0, noise apart.

    Args:
        mode: one mode of a fit, as in `fit[0]`.
        steps: the last step wanted.

    Returns `lower`, `middle` and `upper`, each (steps + 1)×d×inputs and starting at step 0. The
    limits hold for every member, and `middle` is the response of the estimate.
    """
    members, steps = set_with_inputs(mode, "A step response"), whole_number(steps, "steps", 1)
    layout = members.layout
    size = steps * layout.outputs**2 * layout.regressors
    require_room(size, f"steps={steps}", "ask for fewer")
    members.warn_if_refuted()
    plants = [Plant(members.members, mode.theta, None, layout.order)] * (steps + 1)
    # The step that leads to row 0 is taken too: an input of delay −1 acts in it.
    times, bands = np.arange(-1, steps), []
    for stepped in range(layout.inputs):
        regressors = np.zeros((len(times), layout.regressors))
        for column, (age, index) in enumerate(layout.input_terms, layout.order):
            regressors[:, column] = (index == stepped) & (times >= age)
        bands.append(tube(plants, regressors))
    return Tube(*np.moveaxis(np.array(bands), 0, -1))
