"""A fitted recursion as a python-control system."""

from collections import Counter
from typing import Any

import numpy as np

from setmember.arrays import Array
from setmember.model.checks import positive_number
from setmember.model.errors import InputError
from setmember.model.layout import Layout
from setmember.model.realisation import realise, state_labels


def statespace(theta: Array, layout: Layout, dt: Any) -> Any:
    if not layout.order:
        raise InputError(
            f"A state-space system needs a state matrix, and Θ is {layout.outputs}×"
            f"{layout.regressors}; build the problem with from_trajectory."
        )
    # python-control reads dt = 0 as continuous time, and True as a period left unstated.
    period = True if dt is True else positive_number(dt, "dt")
    try:
        import control
    except ModuleNotFoundError as error:
        raise ImportError(
            "to_statespace needs python-control: pip install 'setmember[control]'."
        ) from error
    A, B, C, D = realise(theta, layout)
    if layout.offset:
        B = np.column_stack([B, C.T @ theta[:, -1]])
    elif not layout.inputs:
        B = C.T
    D = np.pad(D, [(0, 0), (0, B.shape[1] - D.shape[1])])
    return control.ss(A, B, C, D, period, remove_useless_states=False, **_names(layout))


def _names(layout: Layout) -> dict[str, list[str]]:
    outputs, inputs = layout.row_labels, layout.input_labels + ["offset"] * layout.offset
    signals = {
        "states": state_labels(layout),
        "inputs": inputs or [f"w_{name}" for name in outputs],
        "outputs": outputs,
    }
    # python-control keeps the dot for system.signal, and silently merges equal names.
    names = {kind: [name.replace(".", "_") for name in own] for kind, own in signals.items()}
    for kind, own in names.items():
        name, count = Counter(own).most_common(1)[0]
        if count > 1:
            raise InputError(f"The system would have {count} {kind} named {name!r}; rename them.")
    return names
