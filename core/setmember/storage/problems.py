"""The states of problems, noise sets and priors."""

from dataclasses import fields
from typing import Any

from setmember.arrays import read_only
from setmember.model.labels import Names
from setmember.model.layout import Layout
from setmember.model.noise import NoiseSet
from setmember.model.pairs import LeftOut
from setmember.model.parameters import Parameters
from setmember.model.prior import Prior
from setmember.model.problem import Problem

# Each field of a problem is stored, under its name less the underscore.
_PROBLEM_FIELDS = {field.name.lstrip("_"): field.name for field in fields(Problem)}


def problem_state(problem: Problem) -> dict[str, Any]:
    state = {key: getattr(problem, name) for key, name in _PROBLEM_FIELDS.items()}
    return state | {"layout": problem.layout._asdict(), "left_out": problem.left_out._asdict()}


def problem(layout: dict[str, Any], left_out: dict[str, int], **state: Any) -> Problem:
    read_only(state["data"])
    named = {_PROBLEM_FIELDS[key]: value for key, value in state.items()}
    return Problem(layout=Layout(**layout), left_out=LeftOut(**left_out), **named)


def noise_state(noise: NoiseSet) -> dict[str, Any]:
    return noise.definition() | {"labels": noise.labels}


def noise(cls: type[NoiseSet], labels: Names | None = None, **definition: Any) -> NoiseSet:
    built = cls(**definition)
    built.labels = labels
    return built


def prior_state(prior: Prior) -> dict[str, Any]:
    labels = {"rows": prior._rows, "columns": prior._columns}
    return {"lower": prior.lower, "upper": prior.upper} | labels


def prior(lower: Any, upper: Any, rows: Names | None = None, columns: Names | None = None) -> Prior:
    built = Prior(lower, upper)
    built._rows, built._columns = rows, columns
    return built


def parameters_state(parameters: Parameters) -> dict[str, Any]:
    fields = "base", "matrices", "least", "most", "lower", "upper"
    return {name: getattr(parameters, name) for name in fields}


def parameters(**state: Any) -> Parameters:
    built = Parameters.__new__(Parameters)
    vars(built).update(state)
    return built
