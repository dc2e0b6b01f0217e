"""Fits all the modes of a problem, each in the way that the problem calls for."""

from functools import partial

from setmember.estimation.fit_mode import Settings, fit_mode
from setmember.estimation.many_modes import fit_plain_modes
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.estimation.outliers.fit import fit_with_outliers
from setmember.estimation.parameters.fit import fit_with_parameters, parameters_of
from setmember.estimation.sensor.fit import fit_readings
from setmember.fitting.recommendation import recommended_scale
from setmember.model.errors import InconsistentData, Label
from setmember.model.mode_data import ModeData
from setmember.model.problem import Problem


def fit_modes(problem: Problem, settings: Settings) -> dict[Label, ModeEstimate]:
    """Raises InconsistentData if no Θ fits some mode."""
    if parameters_of(problem):
        return fit_with_parameters(problem, settings, partial(_fit_apart, problem))
    return _fit_apart(problem, settings)


def _fit_apart(problem: Problem, settings: Settings) -> dict[Label, ModeEstimate]:
    if problem.outliers:
        return fit_with_outliers(problem, partial(_fit_sound, problem, settings))
    return _fit_sound(problem, settings, problem.by_mode())


def _fit_sound(
    problem: Problem, settings: Settings, samples: dict[Label, ModeData]
) -> dict[Label, ModeEstimate]:
    """`samples` are those of the problem that are taken to be sound."""
    modes, conflicts, plain = {}, [], fit_plain_modes(problem, samples, settings)
    for label, data in samples.items():
        if label in plain:
            modes[label] = plain[label]
            continue
        noise, context = problem.noise[label], (problem.layout, label, settings, problem.left_out)
        try:
            if problem.sensor_noise is None:
                modes[label] = fit_mode(data, noise, *context)
            else:
                modes[label] = fit_readings(data, noise, problem.sensor_noise, *context)
        except InconsistentData as conflict:
            conflicts.append(conflict)
    if not conflicts:
        return modes
    # The worst mode's scale is the one that would fit them all.
    worst = max(conflicts, key=lambda conflict: conflict.scale)
    if problem.sensor_noise is not None:
        worst.recommended = max(conflict.recommended or 1.0 for conflict in conflicts)
        raise worst from None
    recommended = recommended_scale(problem) if settings.check and not problem.outliers else None
    raise InconsistentData(worst.mode, worst.samples, worst.scale, recommended=recommended)
