"""A model with lags and delays as an ordinary state-space system."""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.model.layout import Layout, aged


class Realisation(NamedTuple):
    """s[t+1] = A s[t] + B u[t] + C'(offset + w[t]), and x[t] = C s[t] + D u[t].

    The state s is x[t] − D u[t], then x[t−1], …, then the past inputs that are yet to act.
    D is zero unless an input has the delay −1.
    """

    A: Array
    B: Array
    C: Array
    D: Array


def stored_inputs(layout: Layout) -> list[tuple[int, int]]:
    """The age and the index of each past input in the state, newest first."""
    oldest = [delay + layout.input_lags - 1 for delay in layout.delays]
    ages = range(1, max(oldest, default=0) + 1)
    return [(age, i) for age in ages for i in range(layout.inputs) if age <= oldest[i]]


def realise(theta: Array, layout: Layout) -> Realisation:
    outputs, order, stored = layout.outputs, layout.order, stored_inputs(layout)
    size = order + len(stored)
    # The columns of [A B] that hold each input, by its age.
    held = [*stored, *((0, i) for i in range(layout.inputs))]
    column = {term: order + position for position, term in enumerate(held)}
    step, D = np.zeros((size, size + layout.inputs)), np.zeros((outputs, layout.inputs))
    step[:order, :order] = layout.state_matrix(theta)
    for position, (age, i) in enumerate(layout.input_terms, order):
        if age < 0:
            D[:, i] = theta[:, position]
        else:
            step[:outputs, column[age, i]] = theta[:, position]
    for age, i in stored:
        step[column[age, i], column[age - 1, i]] = 1.0
    A, B = step[:, :size], step[:, size:]
    return Realisation(A, B + A[:, :outputs] @ D, np.eye(outputs, size), D)


def state_labels(layout: Layout) -> list[str]:
    lags = range(max(layout.lags, 1))
    return [
        *(aged(name, age) for age in lags for name in layout.row_labels),
        *(aged(layout.input_labels[i], age) for age, i in stored_inputs(layout)),
    ]
