"""A fitted recursion as a python-control system."""

from collections import Counter
from typing import Any

import numpy as np

from setmember.arrays import Array
from setmember.model.checks import positive_number
from setmember.model.errors import InputError
from setmember.model.layout import Layout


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
    A, B = _matrices(theta, layout)
    C = np.eye(layout.outputs, len(A))
    return control.ss(A, B, C, 0, period, remove_useless_states=False, **_names(layout))


def _memory(layout: Layout) -> int:
    """How many past values of each input the state must hold."""
    return max(layout.delay + layout.input_lags - 1, 0)


def _matrices(theta: Array, layout: Layout) -> tuple[Array, Array]:
    order, inputs = layout.order, layout.inputs
    stored = inputs * _memory(layout)
    # The next state, from u[t], u[t−1], …: Θ's own terms, and a shift of the stored inputs.
    by_input = np.zeros((order + stored, inputs + stored))
    by_input[:order, inputs * layout.delay :] = layout.input_matrix(theta)
    by_input[order:, :stored] = np.eye(stored)
    A = np.zeros((order + stored, order + stored))
    A[:order, :order] = layout.state_matrix(theta)
    A[:, order:] = by_input[:, inputs:]
    B = by_input[:, :inputs]
    into_newest = np.eye(len(A), layout.outputs)
    if layout.offset:
        B = np.column_stack([B, into_newest @ theta[:, -1]])
    return A, B if B.size else into_newest


def _names(layout: Layout) -> dict[str, list[str]]:
    outputs, inputs = layout.row_labels, layout.input_labels + ["offset"] * layout.offset
    # The state is the regressor of a model whose inputs start one step back.
    held = layout._replace(
        lags=max(layout.lags, 1), delay=1, input_lags=_memory(layout), offset=False
    )
    signals = {
        "states": held._replace(output_names=tuple(outputs)).column_labels,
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
