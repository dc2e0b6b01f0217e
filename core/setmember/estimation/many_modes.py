"""Fits the plain ones among many small modes as one stack."""

from collections.abc import Mapping

from setmember.backends.registry import registry
from setmember.engine.one_pass import DeferredBox
from setmember.engine.points.stack import stackable, stacked_least_squares
from setmember.engine.solving.backend_solver import BackendSolver
from setmember.engine.tolerances import tolerances_for
from setmember.estimation.backend_point import may_fall_short
from setmember.estimation.fit_mode import Settings
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.estimation.model_check import ModelCheck
from setmember.model.errors import Label
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet
from setmember.model.problem import Problem

# A stack has an overhead of its own, of about this many ordinary fits.
_FEWEST_MODES = 3


def fit_plain_modes(
    problem: Problem, samples: Mapping[Label, ModeData], settings: Settings
) -> dict[Label, ModeEstimate]:
    """What `fit_mode` would give, for those of the modes in `samples` that a stack can serve."""
    if len(samples) < _FEWEST_MODES or not _serves(problem, settings):
        return {}
    backend, options = registry.backend(settings.backend), dict(settings.options or ())
    labels, modes = [], []
    for label, data in samples.items():
        if isinstance(noise := problem.noise[label], NoiseSet) and stackable(data, noise):
            labels.append(label)
            modes.append((data, noise, BackendSolver(backend, settings.tolerance, options)))
    if len(modes) < _FEWEST_MODES:
        return {}
    tolerances, layout, fits = tolerances_for(settings.tolerance), problem.layout, {}
    for index, theta in stacked_least_squares(modes, tolerances):
        label, (data, noise, solver) = labels[index], modes[index]
        prepared = DeferredBox(data, noise, tolerances)
        check = ModelCheck(prepared, layout, theta, None, settings.check)
        fits[label] = ModeEstimate(
            label,
            theta,
            layout,
            prepared,
            check,
            info=solver.info,
            left_out=problem.left_out,
            effort=solver.effort,
        )
    return fits


def _serves(problem: Problem, settings: Settings) -> bool:
    """True for least squares by a QP backend whose minimiser needs no second opinion."""
    solver = settings.solver()
    backend = solver.backend
    usual = settings.point == "least-squares" and settings.loss is None and settings.presolve
    by_qp = backend.solve_qp is not None and backend.objective == "least-squares"
    return usual and by_qp and problem.sensor_noise is None and not may_fall_short(solver, True)
