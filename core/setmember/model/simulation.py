"""Simulates a switched linear system."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from setmember.arrays import Array
from setmember.model import checks
from setmember.model.errors import InputError, Label
from setmember.model.layout import Layout
from setmember.model.limits import require_room
from setmember.model.modes import encode_modes
from setmember.model.noise import noise_set


def simulate(
    matrices: Any,
    noise: Any,
    steps: int,
    *,
    modes: Any = None,
    inputs: Any = None,
    seed: Any = 0,
    initial: Any = None,
) -> Array:
    """x[t+1] = Θ (x[t], u[t]) + w, with Θ = matrices[modes[t]] and w uniform on the noise set.

    Returns `steps` + 1 states, a row each.

    Args:
        matrices: One Θ = [A B], or a list or dict of them.
        noise: The noise set, or a dict with one for each mode.
        steps: How many steps to take.
        modes: The label of the mode that acts on each step.
        inputs: A row for each step.
        seed: A number or a numpy Generator.
        initial: The first state; zero by default.
    """
    steps = checks.whole_number(steps, "steps", 1)
    thetas = matrices_by_mode(matrices, "matrices")
    require_steps(steps, thetas)
    if modes is None and len(thetas) > 1:
        raise InputError("With several matrices, modes must say which one acts at each step.")
    lengths = (steps, steps + 1)
    labels, codes = list(thetas), np.zeros(steps, dtype=int)
    if modes is not None:
        labels, codes = encode_modes(modes, lengths)
        codes = codes[:steps]
        if codes.min() < 0:
            raise InputError(f"modes has no label in row {codes.argmin()}.")
    u = np.empty((steps, 0)) if inputs is None else checks.sample_table(inputs, "inputs")
    if len(u) not in lengths:
        raise InputError(f"inputs has {len(u)} rows, but there are {steps} steps.")
    checks.reject_entries(~np.isfinite(u), u, "inputs")
    size = len(next(iter(thetas.values())))
    states = np.zeros((steps + 1, size))
    if initial is not None:
        states[0] = checks.shaped_array(initial, "initial", (size,))

    rng = checks.generator(seed)
    transitions = []
    for code, label in enumerate(labels):
        theta: Array = checks.for_mode(thetas, label, "matrices")
        if theta.shape != (size, size + u.shape[1]):
            raise InputError(
                f"The matrix of mode {label!r} has shape {theta.shape}, but {size} states and "
                f"{u.shape[1]} inputs need {(size, size + u.shape[1])}."
            )
        own = np.flatnonzero(codes == code)
        W = noise_set(checks.for_mode(noise, label, "noise"), Layout(*theta.shape))
        drawn = W.sample(len(own), rng)
        states[own + 1] = drawn + u[own] @ theta[:, size:].T
        transitions.append(np.ascontiguousarray(theta[:, :size]))
    with np.errstate(over="ignore", invalid="ignore"):
        for code, now, following in zip(codes.tolist(), states, states[1:], strict=False):
            following += transitions[code].dot(now)
    if not np.isfinite(states).all():
        step = np.isfinite(states).all(axis=1).argmin()
        raise InputError(f"The state overflows at step {step}; simulate fewer steps.")
    return states


def require_steps(steps: int, thetas: Mapping[Label, Array]) -> None:
    # Each step holds its states and inputs, and its mode.
    width = max(theta.shape[1] for theta in thetas.values()) + 1
    require_room(steps * width, f"{steps:,} steps", "simulate fewer")


def matrices_by_mode(matrices: Any, name: str) -> dict[Label, Array]:
    if not isinstance(matrices, Mapping):
        stack = checks.finite_array(matrices, name)
        matrices = dict(enumerate(stack if stack.ndim > 2 else [stack]))
    if not matrices:
        raise InputError(f"{name} is empty.")
    return {
        label: np.atleast_2d(checks.finite_array(theta, name)) for label, theta in matrices.items()
    }
