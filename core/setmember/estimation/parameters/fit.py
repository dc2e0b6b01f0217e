"""Ties the modes' fits together by their parameters.

Each mode is first fitted by itself, within the limits that the parameters put on its entries. That
finds its noise bound and its outliers, and checks its model. Then θ is fitted to all of them.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from setmember.arrays import Array, read_only
from setmember.backends.interface import Solution
from setmember.engine.prepare import prepare
from setmember.engine.prepared import Prepared
from setmember.engine.shared_parameters import SharingMode, prepare_shared
from setmember.engine.verdict import require_consistent
from setmember.estimation.fit_mode import Settings, find_point
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.estimation.model_check import CLEARANCE
from setmember.estimation.parameters import equations
from setmember.estimation.parameters.shared import SharedFit, shared_edge
from setmember.model.errors import InconsistentData, Label, Unsupported
from setmember.model.noise import DEFAULT_MARGIN, Auto, NoiseSet
from setmember.model.parameters import Parameters
from setmember.model.problem import Problem
from setmember.sets.image import Image

Fits = dict[Label, ModeEstimate]


def parameters_of(problem: Problem) -> dict[Label, Parameters]:
    return {label: own for label, own in problem.prior.items() if isinstance(own, Parameters)}


def fit_with_parameters(
    problem: Problem, settings: Settings, fit_apart: Callable[[Settings], Fits]
) -> Fits:
    """`fit_apart` fits each mode as if its entries were not tied."""
    if settings.loss is not None:
        raise Unsupported("A loss of your own is not taken with Parameters.")
    all_shared = len(parameters_of(problem)) == len(problem.prior)
    own = Settings(tolerance=settings.tolerance, check=settings.check) if all_shared else settings
    try:
        fits = fit_apart(own)
    except InconsistentData:
        # A scale that fits a mode by itself need not fit the parameters, so theirs is quoted.
        if (prepared := prepare_jointly(problem)) is not None:
            try:
                require_consistent(prepared, next(iter(problem.prior)))
            except InconsistentData as conflict:
                raise _located(problem, conflict, prepared) from None
        raise
    return tie(problem, _with_bounds_that_fit(problem, fits), settings)


def tie(problem: Problem, fits: Fits, settings: Settings, theta: Array | None = None) -> Fits:
    """`fits`, narrowed to their shared parameters. `theta` is their estimate, if that is known."""
    priors = parameters_of(problem)
    names, limits = equations.names_and_limits(list(priors.values()))
    mappings = {label: equations.linear_map(prior, names) for label, prior in priors.items()}
    exact = all(fits[label].members is None for label in priors)
    modes = [
        equations.of_samples(fits[label], mapping)
        if exact
        else equations.of_enclosure(fits[label].set.members, mapping)
        for label, mapping in mappings.items()
    ]
    prepared, first = prepare_shared(modes, limits, settings.tolerance), next(iter(priors))
    solver = settings.solver()
    try:
        found = find_point(prepared, first, solver, settings) if theta is None else Solution(theta)
    except InconsistentData as conflict:
        raise _located(problem, conflict, prepared if exact else None) from None
    checks = {label: fits[label].check for label in priors}
    shared = SharedFit(first, names, found.theta, modes, prepared, checks, exact)
    for (label, mapping), mode in zip(mappings.items(), modes, strict=True):
        own, prior = fits[label], priors[label]
        own.check.objections = partial(shared.objections, label)
        fits[label] = replace(
            own,
            theta=read_only(mapping.theta(found.theta).clip(prior.lower, prior.upper)),
            members=Image(shared.members, mapping, own.set.members, partial(shared.reaches, mode)),
            shared=shared,
        )
        if theta is None:
            fits[label].info, fits[label].effort = found.info or {}, solver.effort
    return fits


def _with_bounds_that_fit(problem: Problem, fits: Fits) -> Fits:
    """An estimated bound was found with every entry free, and the parameters may need more."""
    priors = parameters_of(problem)
    autos = [noise for label in priors if isinstance(noise := problem.noise[label], Auto)]
    if len(autos) < len(priors) or any(fits[label].members for label in priors):
        return fits
    names, limits = equations.names_and_limits(list(priors.values()))
    modes = [equations.of_samples(fits[k], equations.linear_map(priors[k], names)) for k in priors]
    factor = float(shared_edge(prepare_shared(modes, limits)).with_margin(autos[0].margin)[0])
    for label in priors if factor > 1 else ():
        mode = fits[label]
        assert mode.noise_estimate is not None
        prepared = prepare(mode.data, mode.noise.scaled(factor), mode.tolerance)
        fits[label] = replace(
            mode,
            prepared=prepared,
            check=replace(mode.check, prepared=prepared),
            noise_estimate=mode.noise_estimate.widened(factor),
        )
    return fits


def prepare_jointly(problem: Problem) -> Prepared | None:
    """The samples of the modes with Parameters; None unless all are exact and W is given."""
    priors, data = parameters_of(problem), problem.by_mode()
    names, limits = equations.names_and_limits(list(priors.values()))
    modes = [
        SharingMode(data[label], noise, equations.linear_map(prior, names))
        for label, prior in priors.items()
        if isinstance(noise := problem.noise[label], NoiseSet)
    ]
    plain = problem.sensor_noise is None and not problem.outliers
    return prepare_shared(modes, limits) if plain and 0 < len(modes) == len(priors) else None


def _located(
    problem: Problem, conflict: InconsistentData, prepared: Prepared | None
) -> InconsistentData:
    """With its samples' mode and a scale to recommend. `prepared` is None for an enclosure."""
    if prepared is None:
        return InconsistentData(
            conflict.mode, problem.rows.tolist(), 1.0, scale_is_lower_bound=True
        )
    at = np.searchsorted(problem.rows, conflict.samples[-1:])
    label = next(iter(problem.modes[at].tolist()), conflict.mode)
    recommended = CLEARANCE * float(shared_edge(prepared).with_margin(DEFAULT_MARGIN)[0])
    samples = sorted(conflict.samples)
    return InconsistentData(label, samples, conflict.scale, recommended=recommended)
