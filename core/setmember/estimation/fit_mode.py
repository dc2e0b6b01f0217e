"""Fits the samples of one mode."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from setmember.arrays import read_only
from setmember.backends.interface import Backend, Solution
from setmember.backends.registry import registry
from setmember.engine.points.custom_loss import Loss, minimise_loss
from setmember.engine.points.least_squares import least_squares
from setmember.engine.points.nearest import Distance, nearest_member
from setmember.engine.prepare import prepare
from setmember.engine.prepared import Prepared
from setmember.engine.solving.backend_solver import BackendSolver
from setmember.engine.tolerances import TOLERANCE
from setmember.engine.verify import verified
from setmember.estimation.backend_point import backend_point
from setmember.estimation.core_points import CORE_POINTS
from setmember.estimation.enclosure import check_enclosure
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.estimation.model_check import ModelCheck
from setmember.estimation.noise_bound import estimate_bound
from setmember.estimation.noise_estimate import NoiseEstimate
from setmember.model.box import Box
from setmember.model.errors import Label
from setmember.model.layout import Layout
from setmember.model.mode_data import ModeData
from setmember.model.noise import Auto, NoiseSet
from setmember.model.pairs import NONE_LEFT_OUT, LeftOut


class Settings(NamedTuple):
    """How to fit: the arguments of `estimate`, already checked."""

    backend: str | Backend = "daqp"
    point: str = "least-squares"
    presolve: bool = True
    tolerance: float = TOLERANCE
    options: Mapping[str, Any] | None = None
    loss: Loss | Distance | None = None
    check: bool = True

    def solver(self) -> BackendSolver:
        """A new one each time, since a solver counts its own effort."""
        backend = registry.backend(self.backend)
        return BackendSolver(backend, self.tolerance, dict(self.options or ()))


DEFAULTS = Settings()
UNCHECKED = Settings(check=False)


@np.errstate(all="ignore")
def fit_mode(
    data: ModeData,
    noise: NoiseSet | Auto,
    layout: Layout | None = None,
    label: Label = 0,
    settings: Settings = DEFAULTS,
    left_out: LeftOut = NONE_LEFT_OUT,
) -> ModeEstimate:
    """The verified estimate of Θ in Y = Θ X + w. Raises InconsistentData if no Θ fits.

    Args:
        data: The samples, as columns.
        noise: A set with an entry for each output, or `Auto()` to estimate a bound.
        layout: What the rows and columns of Θ mean; None for plain pairs.
        label: The mode's name, for messages.
        settings: The backend, the point and so on.
        left_out: How many pairs the problem lacks, to be shown with the result.
    """
    if layout is None:
        layout = Layout(len(data.Y), len(data.X))
    solver = settings.solver()
    backend = solver.backend
    noise_estimate = None
    if isinstance(noise, Auto):
        bound = estimate_bound(data, noise, layout, label)
        prepared = prepare(data, Box(bound.bound), settings.tolerance)
        noise_estimate = NoiseEstimate(bound, prepared, layout)
    else:
        prepared = prepare(data, noise, settings.tolerance)
    found = find_point(prepared, label, solver, settings)
    limited = found.lower is not None or found.upper is not None
    if limited or backend.objective == "enclosure":
        check_enclosure(found, prepared, label, backend.name)
    theta, lower, upper, info = found
    auto = noise if isinstance(noise, Auto) else None
    return ModeEstimate(
        label,
        read_only(theta),
        layout,
        prepared,
        ModelCheck(prepared, layout, theta, auto, settings.check),
        lower,
        upper,
        info or {},
        noise_estimate,
        left_out,
        solver.effort,
    )


def find_point(
    prepared: Prepared, label: Label, solver: BackendSolver, settings: Settings
) -> Solution:
    """The verified member that `settings` ask for."""
    if settings.point in CORE_POINTS:
        theta = CORE_POINTS[settings.point](prepared, label)
        return Solution(verified(prepared, theta, f"The search for the {settings.point} point"))
    loss = settings.loss
    method: Any = nearest_member if isinstance(loss, Distance) else minimise_loss
    minimise = least_squares if loss is None else partial(method, loss=loss)
    return backend_point(prepared, label, solver, settings.presolve, minimise)
