"""The uncertain system to be controlled, and the check of a certificate for it."""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.model.realisation import realise, stored_inputs
from setmember.sets.dynamics.plants import ROUNDING, AxesBox, Plants

# The multipliers are tried at these shares above the least size that the check can accept.
_SLACKS = np.geomspace(1e-6, 1e3, 19)


class UncertainSystem(NamedTuple):
    """x⁺ = (nominal + entry @ Δ @ exit) @ (x, u), where each member has its Δ with |Δ| <= reach."""

    nominal: Array
    entry: Array
    exit: Array
    reach: Array

    @classmethod
    def of_box(cls, plants: Plants, box: AxesBox, integral: bool) -> "UncertainSystem":
        A, B, C, _ = realise(box.centre, plants.layout)
        if integral:
            A = np.block([[A, np.zeros(C.T.shape)], [C, np.eye(len(C))]])
            B = np.vstack([B, np.zeros((len(C), B.shape[1]))])
        exit = np.linalg.solve(box.axes, regressors_of(plants, len(A)))
        return cls(np.hstack([A, B]), np.eye(len(A), plants.outputs), exit, box.reach)

    def seen_from(self, K: Array, root: Array) -> "UncertainSystem":
        """The same system for x̃ and ũ, where x = root @ x̃ and u = K x + ũ."""
        change = np.block([[root, np.zeros(K.T.shape)], [K @ root, np.eye(len(K))]])
        nominal = np.linalg.solve(root, self.nominal @ change)
        return self._replace(
            nominal=nominal, entry=np.linalg.solve(root, self.entry), exit=self.exit @ change
        )


def regressors_of(plants: Plants, states: int) -> Array:
    """The matrix that picks Θ's regressors out of (x, u)."""
    layout, stored = plants.layout, stored_inputs(plants.layout)
    inputs = [
        plants.order + stored.index((age, i)) if age else states + i
        for age, i in layout.input_terms
    ]
    return np.eye(states + layout.inputs)[[*range(plants.order), *inputs]]


class Design(NamedTuple):
    """A candidate, from any source. `proved_rate` alone decides what it is worth."""

    K: Array
    P: Array
    exit_weights: Array
    """A positive multiplier for each column of Δ."""
    entry_weights: Array
    """And for each row."""


def proved_rate(system: UncertainSystem, design: Design) -> float:
    """A factor by which √(x'Px) shrinks in each step, for every Δ; inf if none is proved.

    The closed loop is M + EΔZ with |Δ| <= b, where M = A₀ + B₀K and Z depends on K. Choose
    coordinates in which P = I, and diagonal S, T > 0 with b S b' ⪯ T, so that Δ S Δ' ⪯ T for every
    Δ. If Z'S⁻¹Z ≺ I, every closed loop has a squared norm of at most

        rate² = λmax(M (I − Z'S⁻¹Z)⁻¹ M' + E T E').

    For a fixed rate, that is a linear matrix inequality in P⁻¹, KP⁻¹, S and T. No solver takes part
    in evaluating it here.
    """
    K, P, exit_weights, entry_weights = design
    if not all(np.isfinite(part).all() for part in design):
        return np.inf
    if min(np.diag(P).min(), exit_weights.min(), entry_weights.min()) <= 0:
        return np.inf
    sizes = np.sqrt(np.diag(P))
    values, vectors = np.linalg.eigh(P / sizes / sizes[:, None])
    if values[0] <= ROUNDING * len(P) * values[-1]:
        return np.inf
    # In these coordinates P is the identity.
    root = vectors / np.sqrt(values) / sizes[:, None]
    nominal, entry, exit, reach = system.seen_from(K, root)
    closed, exit = nominal[:, : len(P)], exit[:, : len(P)] / np.sqrt(exit_weights)[:, None]
    weighted = reach * np.sqrt(exit_weights) / np.sqrt(entry_weights)[:, None]
    entry = entry * np.sqrt(entry_weights) * np.linalg.norm(weighted, 2)

    gains, directions = np.linalg.eigh(exit.T @ exit)
    least = max(gains[-1], ROUNDING)
    scales = np.append(least * (1 + _SLACKS), max(1.0, least * (1 + _SLACKS[0])))[:, None, None]
    closed = closed @ directions
    squares = (closed / (1 - gains / scales)) @ closed.T + scales * (entry @ entry.T)
    rate = np.sqrt(np.linalg.eigvalsh(squares)[:, -1].min())

    terms = np.abs(system.nominal) @ np.abs(np.vstack([np.eye(len(P)), K]))
    size = np.linalg.norm(sizes[:, None] * terms / sizes, 2)
    condition = values[-1] / values[0]
    return float(rate + ROUNDING * (condition * rate + np.sqrt(condition) * size + 1 / _SLACKS[0]))
