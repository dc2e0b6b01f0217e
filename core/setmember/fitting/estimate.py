"""The entry points: `estimate` and `noise_scale`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from setmember.backends.interface import Backend
from setmember.backends.registry import registry
from setmember.engine.points.custom_loss import Loss
from setmember.engine.prepare import prepare
from setmember.engine.smallest_scale import fitting_scale
from setmember.engine.tolerances import TOLERANCE
from setmember.estimation.core_points import CORE_POINTS, POINTS
from setmember.estimation.fit_mode import Settings
from setmember.estimation.parameters.fit import parameters_of, prepare_jointly
from setmember.estimation.sensor.bounds import estimate_bounds
from setmember.estimation.sensor.conflict import refuted_scale
from setmember.estimation.sensor.equations import filtered_equations
from setmember.fitting.modes import fit_modes
from setmember.fitting.result import Estimate
from setmember.model.checks import flag, positive_number
from setmember.model.errors import InputError, Unsupported
from setmember.model.noise import Auto
from setmember.model.problem import Problem, require_fittable


@np.errstate(all="ignore")
def estimate(
    problem: Problem,
    *,
    backend: str | Backend = "daqp",
    point: str = "least-squares",
    presolve: bool = True,
    tolerance: float = TOLERANCE,
    options: Mapping[str, Any] | None = None,
    loss: Loss | None = None,
    check: bool = True,
) -> Estimate:
    """For each mode, minimise Σ‖y − Θx‖² subject to y − Θx ∈ W for every sample.

    Raises InconsistentData if no Θ fits, and BackendError if the backend fails or its answer does
    not verify on the data.

    Args:
        problem: The samples, their noise sets and any prior.
        backend: A backend or its name.
        point: Which member of the set to return.
        presolve: Whether a QP backend gets only the constraints that matter, or else all of them.
        tolerance: How far a residual may leave W, as a share of W's width.
        options: The backend's own settings.
        loss: Another convex loss for backend="cvxpy": `loss(residuals, theta)` gives its
            expression.
        check: Whether the model and W are checked against the data, when the set is first queried
            or the result shown; see `ModeEstimate.refuted`. With False you vouch for both.
    """
    require_fittable(problem)
    tolerance = positive_number(tolerance, "tolerance", below=1)
    method = registry.backend(backend)
    if point != "least-squares" or loss is not None:
        _check_choice(method, point, presolve, loss)
    method.check_options(options)
    if options and point in CORE_POINTS:
        raise InputError(f"The {point} point takes no options, but got {dict(options)}.")
    presolve, check = flag(presolve, "presolve"), flag(check, "check")
    settings = Settings(method, point, presolve, tolerance, options, loss, check)
    return Estimate(problem, method.name, point, fit_modes(problem, settings))


@np.errstate(all="ignore")
def noise_scale(problem: Problem) -> float:
    """The smallest factor on W, about its centre, that explains the data of every mode.

    With sensor noise it applies to both bounds, and is a proved lower limit.
    """
    if require_fittable(problem).outliers:
        raise InputError(
            "noise_scale takes no outliers; leave them out with problem.without(rows)."
        )
    joint = prepare_jointly(problem) if parameters_of(problem) else None
    scales = [] if joint is None else [fitting_scale(joint)]
    for label, data in problem.by_mode().items():
        noise, sensor = problem.noise[label], problem.sensor_noise
        if isinstance(noise, Auto) or isinstance(sensor, Auto):
            raise InputError('noise_scale needs a given noise set to scale, not "auto".')
        if sensor is None:
            scales.append(fitting_scale(prepare(data, noise, TOLERANCE)))
        else:
            equations = filtered_equations(data, problem.layout.lags, noise, sensor)
            scales.append(refuted_scale(equations, estimate_bounds(equations, noise, sensor)))
    return max(scales)


def _check_choice(backend: Backend, point: Any, presolve: bool, loss: Any) -> None:
    if point not in POINTS:
        raise InputError(f"There is no point {point!r}: choose from {', '.join(POINTS)}.")
    if loss is None:
        if not backend.promises_membership:
            raise InputError(
                f"Backend {backend.name!r} returns no member, so it has no {point} point."
            )
    elif not callable(loss) or point != "least-squares" or not presolve:
        raise InputError(
            "loss must be a function of the residuals and Θ, with point and presolve left alone."
        )
    elif backend.solve_loss is None:
        raise Unsupported(f"Backend {backend.name!r} takes no loss of your own; use 'cvxpy'.")
