"""The state of a fit: its problem, and each mode's answer. No backend of the user's is needed."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np

from setmember.arrays import Array, read_only
from setmember.backends.interface import Effort
from setmember.engine.prepare import prepare
from setmember.estimation.fit_mode import Settings
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.estimation.model_check import ModelCheck
from setmember.estimation.noise_bound import Bound, smallest_bounds
from setmember.estimation.noise_estimate import NoiseEstimate
from setmember.estimation.outliers.fit import fit_with_outliers
from setmember.estimation.parameters.fit import tie
from setmember.estimation.sensor.bounds import Bounds
from setmember.estimation.sensor.fit import fit_readings
from setmember.fitting.result import Estimate
from setmember.model.errors import InputError, Label
from setmember.model.mode_data import ModeData
from setmember.model.noise import Auto, NoiseSet
from setmember.model.problem import Problem
from setmember.structure.candidate import Candidate

Answers = Mapping[Label, dict[str, Any]]

# Where a ModelCheck caches its verdict.
_VERDICT = "_reasons"


class Answer(NamedTuple):
    """What fitting a mode found and chose. A later version might find or choose otherwise."""

    theta: Array
    noise: NoiseSet
    """The W in use, given or estimated; likewise `sensor_noise`."""
    tolerance: float
    sensor_noise: Array | None = None
    smallest: Array | None = None
    """Under an estimated bound, the smallest that fits."""
    outliers: Sequence[int] = ()
    parameters: Array | None = None
    samples: int | None = None
    """How many were fitted, once the outliers were set aside."""
    lower: Array | None = None
    upper: Array | None = None
    info: Mapping[str, Any] | None = None
    effort: Mapping[str, Any] | None = None
    check: bool = True
    reasons: list[str] | None = None
    """Why the checks refute the mode, if they do; None if nobody has asked for them yet."""
    contradiction: str | None = None


def fit_state(fit: Estimate) -> dict[str, Any]:
    return {
        "problem": fit.problem,
        "answers": _answers(fit),
        "backend": fit.backend,
        "point": fit.point,
        "candidates": [candidate._asdict() for candidate in fit.candidates],
    }


def fit(
    problem: Problem, answers: Answers, candidates: Sequence[dict[str, Any]] = (), **others: Any
) -> Estimate:
    tried = [Candidate(**candidate) for candidate in candidates] or ()
    return Estimate(problem, _modes=_modes(problem, answers), candidates=tried, **others)


def mode_state(mode: ModeEstimate) -> dict[str, Any]:
    if mode.origin is None:
        raise InputError("Only a mode of what `estimate` or `identify` returned can be stored.")
    problem, fitted_with = mode.origin
    modes = {**fitted_with, mode.label: mode}
    if len(modes) < len(problem.noise):
        problem = problem.select(problem.modes == mode.label)
    return {"problem": problem, "answers": _answers(modes), "label": mode.label}


def mode(problem: Problem, answers: Answers, label: Label) -> ModeEstimate:
    return fit(problem, answers, backend="", point="")[label]


def _answers(modes: Mapping[Label, ModeEstimate]) -> Answers:
    return {label: _answer(mode)._asdict() for label, mode in modes.items()}


def _answer(mode: ModeEstimate) -> Answer:
    return Answer(
        theta=mode.theta,
        noise=mode.noise,
        tolerance=mode.tolerance,
        sensor_noise=mode.sensor_noise,
        smallest=mode.noise_estimate.smallest if mode.noise_estimate else None,
        outliers=mode.outliers,
        parameters=mode.shared.theta if mode.shared else None,
        samples=mode.samples,
        lower=mode.lower,
        upper=mode.upper,
        info=dict(mode.info or {}),
        effort=asdict(mode.effort),
        check=mode.check.enabled,
        reasons=vars(mode.check).get(_VERDICT),
        contradiction=mode.check.contradiction,
    )


def _modes(problem: Problem, stored: Answers) -> dict[Label, ModeEstimate]:
    answers = {label: Answer(**answer) for label, answer in stored.items()}

    def answered(samples: dict[Label, ModeData]) -> dict[Label, ModeEstimate]:
        return {label: _mode(problem, label, own, answers[label]) for label, own in samples.items()}

    if problem.outliers:
        set_aside = sorted({row for answer in answers.values() for row in answer.outliers})
        modes = fit_with_outliers(problem, answered, set_aside)
        if any(modes[label].samples != answer.samples for label, answer in answers.items()):
            # Under sensor noise, the last resort fits a group of samples that only a search finds.
            modes = fit_with_outliers(problem, answered)
    else:
        modes = answered(problem.by_mode())
    if shared := [answer for answer in answers.values() if answer.parameters is not None]:
        modes = tie(problem, modes, Settings(tolerance=shared[0].tolerance), shared[0].parameters)
    for label, answer in answers.items():
        check = modes[label].check
        check.contradiction = answer.contradiction
        if answer.reasons is not None:
            vars(check)[_VERDICT] = answer.reasons
    return modes


def _mode(problem: Problem, label: Label, data: ModeData, answer: Answer) -> ModeEstimate:
    """As `fit_mode` or `fit_readings` left it."""
    layout, asked, theta = problem.layout, problem.noise[label], read_only(answer.theta)
    reported: dict[str, Any] = {
        "theta": theta,
        "lower": answer.lower,
        "upper": answer.upper,
        "info": answer.info or {},
        "effort": Effort(**answer.effort or {}),
        "left_out": problem.left_out,
    }
    if (sensor := problem.sensor_noise) is not None:
        settings = Settings(tolerance=answer.tolerance, check=answer.check)
        bounds = Bounds(answer.noise, np.asarray(answer.sensor_noise))
        enclosed = fit_readings(data, asked, sensor, layout, label, settings, bounds=bounds)
        return replace(enclosed, check=replace(enclosed.check, theta=theta), **reported)
    prepared, auto = prepare(data, answer.noise, answer.tolerance), None
    if isinstance(asked, Auto):
        bound = Bound(np.asarray(answer.smallest), answer.noise.upper, smallest_bounds(data))
        auto, reported["noise_estimate"] = asked, NoiseEstimate(bound, prepared, layout)
    check = ModelCheck(prepared, layout, theta, auto, answer.check)
    return ModeEstimate(label=label, layout=layout, prepared=prepared, check=check, **reported)
