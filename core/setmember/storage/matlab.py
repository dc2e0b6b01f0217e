"""A fit as a .mat file, for MATLAB and Octave. It is an export: `load` does not read it."""

import os
from typing import Any

import numpy as np

from setmember.arrays import Array
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.fitting.result import Estimate
from setmember.model.errors import InputError
from setmember.model.noise import NoiseSet
from setmember.model.realisation import realise, state_labels
from setmember.writing import whole_file

# What MATLAB's and Octave's ss() take for a period that is not stated.
_UNKNOWN_PERIOD = -1.0
# Past these, finding the half-spaces takes long, and the list is of little use.
_MOST_REGRESSORS, _MOST_HALFSPACES = 12, 5_000


def save_matlab(fit: Any, path: str | os.PathLike[str]) -> None:
    """Writes the variables that docs/control.md lists. With several modes, `modes(k)` has each's.

    Args:
        fit: a fit, or one of its modes.
        path: the file, which is replaced only once it is complete.
    """
    from scipy.io import savemat

    if not isinstance(fit, Estimate | ModeEstimate):
        raise InputError(f"Only a fit can be saved as .mat, not {type(fit).__name__}.")
    period = fit.problem.period if isinstance(fit, Estimate) else None
    modes = list(fit.values()) if isinstance(fit, Estimate) else [fit]
    described = [_variables(mode, period) for mode in modes]
    variables: dict[str, Any] = described[0]
    if len(modes) > 1:
        fields = [(name, object) for name in variables]
        variables = {"modes": np.array([tuple(own.values()) for own in described], fields)}
    with whole_file(path) as draft, draft.open("wb") as file:
        savemat(file, variables, oned_as="column")


def _variables(mode: ModeEstimate, period: float | None) -> dict[str, Any]:
    layout, (lower, upper) = mode.layout, mode.set.bounds()
    # `mode`, `lower` and `upper` would hide MATLAB's functions of those names.
    variables = {
        "label": _text(mode.label) if isinstance(mode.label, str) else float(mode.label),
        "Theta": mode.theta,
        "Theta_lower": lower,
        "Theta_upper": upper,
        **dict(zip("Gg", _halfspaces(mode), strict=True)),
        "W": _noise(mode.noise),
        "sensor_noise": np.empty((0, 0)) if mode.sensor_noise is None else mode.sensor_noise,
        "guarantee": mode.guarantee,
        "refutation": _text(mode.refutation or ""),
        "period": float(period or _UNKNOWN_PERIOD),
        "outputs": _cells(layout.row_labels),
        "regressors": _cells(layout.column_labels),
    }
    if layout.order:
        system = realise(mode.theta, layout)
        variables |= system._asdict()
        variables["offset"] = system.C.T @ mode.offset
        variables["states"] = _cells(state_labels(layout))
        variables["inputs"] = _cells(layout.input_labels)
    return variables


def _halfspaces(mode: ModeEstimate) -> tuple[Array, Array]:
    """G * Theta(:) <= g; both are 0×0 where there is no short list."""
    none = np.empty((0, 0)), np.empty((0, 0))
    if mode.layout.regressors > _MOST_REGRESSORS:
        return none
    try:
        G, g = mode.set.halfspaces()
    except InputError:  # The set is curved, is no single polytope, or has too many unknowns.
        return none
    # MATLAB lists a matrix column by column, and numpy row by row.
    by_column = np.arange(mode.theta.size).reshape(mode.theta.shape).ravel(order="F")
    return (G[:, by_column], g) if len(g) <= _MOST_HALFSPACES else none


def _noise(noise: NoiseSet) -> dict[str, Array]:
    """The box round W, and W's own description if it is no box."""
    described = {"lower": noise.lower, "upper": noise.upper}
    return described if noise.independent_outputs else described | noise.definition()


def _cells(labels: list[str]) -> Array:
    return np.array(list(map(_text, labels)), dtype=object)


def _text(text: str) -> str:
    """Octave reads as many bytes as there are characters, so without blanks it would cut "T °C"."""
    return text.ljust(len(text.encode()))
