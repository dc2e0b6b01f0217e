"""The entry points: `estimate` and `noise_scale`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from setmember.arrays import read_only
from setmember.backends.interface import Backend
from setmember.backends.registry import registry
from setmember.engine.calls import Solver
from setmember.engine.prepare import prepare
from setmember.engine.smallest_scale import smallest_scale
from setmember.estimation.backend_point import backend_point
from setmember.estimation.results import Estimate, ModeEstimate
from setmember.model.checks import positive_number
from setmember.model.errors import InconsistentData, InputError
from setmember.model.noise import NoiseSet
from setmember.model.problem import Problem

TOLERANCE = 1e-8


@np.errstate(all="ignore")
def estimate(
    problem: Problem,
    *,
    backend: str | Backend = "daqp",
    point: str = "least-squares",
    presolve: bool = True,
    tolerance: float = TOLERANCE,
    options: Mapping[str, Any] | None = None,
) -> Estimate:
    """For each mode, minimise Σ‖y − Θx‖² subject to y − Θx ∈ W for every sample.

    The answer is verified on the data, to `tolerance` times W's width. Raises InconsistentData if
    no Θ fits, and BackendError if the backend fails or its answer does not verify.
    """
    _require_problem(problem)
    tolerance = positive_number(tolerance, "tolerance", below=1)
    method, options = registry.backend(backend), dict(options or {})
    modes, conflicts = {}, []
    for label, data in problem.by_mode().items():
        noise = problem.noise[label]
        assert isinstance(noise, NoiseSet)
        region = prepare(data, noise, tolerance)
        try:
            found = backend_point(region, label, Solver(method, tolerance, options, {}), presolve)
        except InconsistentData as conflict:
            conflicts.append(conflict)
            continue
        modes[label] = ModeEstimate(
            label, read_only(found.theta), problem.layout, region, *found[1:]
        )
    if conflicts:
        # The worst mode's scale is the one that would fit them all.
        raise max(conflicts, key=lambda conflict: conflict.scale) from None
    return Estimate(problem, method.name, point, modes)


@np.errstate(all="ignore")
def noise_scale(problem: Problem) -> float:
    """The smallest factor on W, about its centre, that explains the data of every mode."""
    _require_problem(problem)
    scales = []
    for label, data in problem.by_mode().items():
        noise = problem.noise[label]
        if not isinstance(noise, NoiseSet):
            raise InputError('noise_scale needs a given noise set to scale, not "auto".')
        scales += smallest_scale(prepare(data, noise, TOLERANCE)).scales
    return max(scales)


def _require_problem(problem: Any) -> None:
    if not isinstance(problem, Problem):
        raise InputError(
            f"problem must be a sm.Problem, not {type(problem).__name__}; "
            "build one with Problem.from_pairs or Problem.from_trajectory."
        )
