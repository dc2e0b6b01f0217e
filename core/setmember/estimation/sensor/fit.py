"""Fits the readings of one mode."""

from dataclasses import fields
from typing import Any, TypeVar

import numpy as np

from setmember.arrays import Array, read_only
from setmember.backends.interface import Backend, Effort
from setmember.backends.registry import registry
from setmember.engine.points.nearest import Distance
from setmember.estimation.core_points import CORE_POINTS
from setmember.estimation.fit_mode import DEFAULTS, UNCHECKED, Settings, fit_mode
from setmember.estimation.noise_bound import require_samples
from setmember.estimation.sensor.bounds import Bounds, estimate_bounds, gauges_at_pilot, margin_of
from setmember.estimation.sensor.check import SensorCheck
from setmember.estimation.sensor.conflict import inconsistent
from setmember.estimation.sensor.constraints import UNIT_NOISE, Constraints
from setmember.estimation.sensor.enclosure import enclose
from setmember.estimation.sensor.equations import FilteredEquations, filtered_equations
from setmember.estimation.sensor.limits import Conflict
from setmember.estimation.sensor.members import EnclosedRows, Group
from setmember.estimation.sensor.result import SensorEstimate
from setmember.model.box import Box
from setmember.model.errors import InconsistentData, Label, Unsupported
from setmember.model.layout import Layout
from setmember.model.mode_data import ModeData
from setmember.model.noise import Auto, NoiseSet
from setmember.model.pairs import NONE_LEFT_OUT, LeftOut
from setmember.sets.product import Product

_Kind = TypeVar("_Kind")


@np.errstate(all="ignore")
def fit_readings(
    data: ModeData,
    noise: NoiseSet | Auto,
    sensor: Array | Auto,
    layout: Layout,
    label: Label = 0,
    settings: Settings = DEFAULTS,
    left_out: LeftOut = NONE_LEFT_OUT,
    bounds: Bounds | None = None,
) -> SensorEstimate:
    """As `fit_mode`, for a trajectory whose states were read with an error within `sensor`.

    The point is the member of the enclosure that is nearest to the pilot, in its standard errors.
    `bounds` are those that an earlier fit settled on, if it is being rebuilt.
    """
    backend = registry.backend(settings.backend)
    _require_supported(backend, settings)
    estimated = isinstance(noise, Auto), isinstance(sensor, Auto)
    if any(estimated):
        require_samples(data.X.shape[1], layout.regressors, label)
    equations = filtered_equations(data, layout.lags, noise, sensor)
    bounds = bounds or estimate_bounds(equations, noise, sensor)
    try:
        groups = [_fit_group(each, bounds, label, settings) for each in equations]
    except Conflict as conflict:
        raise inconsistent(conflict, equations, bounds, label) from None
    fits, shape = [group.fit for group in groups], (layout.outputs, layout.regressors)
    theta = np.reshape([group.theta for group in groups], shape)
    if backend.objective == "unconstrained":
        # The baseline stays what it is: least squares on the readings, with its bias.
        theta = fit_mode(
            data, Box(bounds.sensor.max()).sized(len(theta)), layout, label, settings
        ).theta
    limits: Any = None, None
    if all(fit.lower is not None for fit in fits):
        limits = np.reshape([[fit.lower for fit in fits], [fit.upper for fit in fits]], (2, *shape))
    margin = margin_of(noise, sensor)
    check = _extended(
        fits[0].check,
        SensorCheck,
        layout=layout,
        theta=theta,
        auto=Auto(margin) if any(estimated) else None,
        enabled=settings.check,
        pilot=equations[0].pilot,
        bounds=bounds,
        gauges=gauges_at_pilot(equations, bounds),
        groups=groups,
    )
    members = [group.members for group in groups]
    return _extended(
        fits[0],
        SensorEstimate,
        label=label,
        theta=read_only(theta),
        layout=layout,
        check=check,
        lower=limits[0],
        upper=limits[1],
        left_out=left_out,
        effort=_total([fit.effort for fit in fits]),
        members=members[0] if len(members) == 1 else Product(members),
        given_data=data,
        estimated=estimated,
    )


def _require_supported(backend: Backend, settings: Settings) -> None:
    if settings.loss is not None:
        raise Unsupported("A loss of your own would be biased by sensor noise, so none is taken.")
    minimises = settings.point not in CORE_POINTS and backend.objective == "least-squares"
    if minimises and (backend.solve_qp is None or not settings.presolve):
        raise Unsupported(
            "Under sensor noise the loss is not that of the samples, so it takes a backend that "
            f"solves QPs, with presolve; {backend.name!r} as it is set does not."
        )


def _fit_group(
    equations: FilteredEquations, bounds: Bounds, label: Label, settings: Settings
) -> Group:
    constraints, pilot, rows = enclose(equations, *bounds), equations.pilot, equations.rows
    loss = Distance(equations.root, equations.theta)
    if constraints is None:
        nothing = Constraints.between(0 * equations.theta[None], -np.ones(1), np.ones(1))
        fit = fit_mode(nothing.as_samples(equations.prior), UNIT_NOISE, settings=UNCHECKED)
        theta, sums = equations.theta, None
    else:
        if registry.backend(settings.backend).objective == "unconstrained":
            settings = UNCHECKED
        if settings.point not in CORE_POINTS:
            settings = settings._replace(loss=loss)
        samples = constraints.as_samples(equations.prior)
        try:
            fit = fit_mode(samples, UNIT_NOISE, None, label, settings._replace(check=False))
        except InconsistentData:
            raise Conflict(constraints, equations.prior) from None
        theta, sums = fit.theta[0], samples.take(np.flatnonzero(constraints.first >= 0))
    return Group(rows, theta, loss, EnclosedRows(fit, rows, pilot, bounds), fit, sums)


def _total(efforts: list[Effort]) -> Effort:
    iterations = [each.iterations for each in efforts if each.iterations is not None]
    calls, seconds = sum(each.calls for each in efforts), sum(each.seconds for each in efforts)
    return Effort(calls, seconds, sum(iterations) if iterations else None)


def _extended(base: Any, kind: type[_Kind], **changes: Any) -> _Kind:
    """A dataclass as an instance of its subclass `kind`, with more fields and some changed."""
    return kind(**{field.name: getattr(base, field.name) for field in fields(base)} | changes)
