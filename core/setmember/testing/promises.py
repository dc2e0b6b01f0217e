"""Holds a backend's answers to its objective.

`estimate` itself refuses a non-member, and an enclosure that cuts `mode.set.bounds()`. What it
cannot see is a member that is not the minimiser, or a verdict that the backend left to the core.
"""

from functools import partial

import numpy as np

from setmember.arrays import nonzero_or_one
from setmember.backends.interface import Backend, Group
from setmember.engine.tolerances import TOLERANCE
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.fitting.estimate import estimate
from setmember.model.box import Box
from setmember.model.errors import InconsistentData, Unsupported
from setmember.model.problem import Problem
from setmember.testing.cases import CASES, ORDINARY, Case
from setmember.testing.check import Broken, Check
from setmember.testing.planted import Planted

ACCURACY = TOLERANCE**0.5
"""In half-widths of W. A loss that is right to the tolerance fixes Θ only to its square root."""

_PROMISES = {
    "least-squares": "Returns the member of least squared error, and then of least norm",
    "feasibility": "Returns a member of the feasible set",
    "enclosure": "Returns limits that contain the whole feasible set",
    "unconstrained": "Returns a finite Θ of the right shape",
}


def promise_checks(backend: Backend) -> list[Check]:
    promise = _PROMISES[backend.objective]
    checks = [
        Check("solves-something", "Accepts at least one ordinary problem.", _solves_something),
        *(Check(c.name, f"{promise}, {c.situation}.", partial(keeps_promise, c)) for c in CASES),
    ]
    if backend.solve is not None and backend.promises_membership:
        rule = "Returns None, or raises InconsistentData, when no Θ fits."
        checks.append(Check("inconsistent", rule, _says_inconsistent))
    return checks


def keeps_promise(case: Case, backend: Backend) -> str | None:
    built = case.build()
    problem = built.problem() if isinstance(built, Planted) else built
    mode = estimate(problem, backend=backend, check=False)[0]
    if backend.objective == "least-squares" and isinstance(built, Planted):
        _require_minimiser(mode, built)
    if helped := (mode.info or {}).get("finished_by_core"):
        return f"The solver stalled, and the core finished {helped} of its QPs."
    return None


def accepted_cases(backend: Backend) -> list[Case]:
    """The ordinary cases that the backend does not decline."""
    outcomes = [Check(c.name, "", partial(keeps_promise, c)).run(backend) for c in ORDINARY]
    cases = [
        c for c, outcome in zip(ORDINARY, outcomes, strict=True) if outcome.status != "skipped"
    ]
    if not cases:
        raise Unsupported("It declines every ordinary problem.")
    return cases


def _solves_something(backend: Backend) -> None:
    try:
        accepted_cases(backend)
    except Unsupported as declined:
        raise Broken(str(declined)) from None


def _require_minimiser(mode: ModeEstimate, planted: Planted) -> None:
    """An entry's error counts by how far it can move a residual, so units do not matter."""
    reach = nonzero_or_one(np.abs(planted.X).max(axis=0)) / planted.noise.half_width[:, None]
    errors = np.abs(mode.theta - planted.theta) * reach
    if errors.max() > ACCURACY:
        entry = tuple(map(int, np.unravel_index(errors.argmax(), errors.shape)))
        raise Broken(
            f"Θ is a member but not the minimiser: entry {entry} is {mode.theta[entry]:.9g}, not "
            f"{planted.theta[entry]:.9g}. The error is worth {errors.max():.2g} half-widths "
            f"of W, and {ACCURACY:g} is allowed."
        )


def _says_inconsistent(backend: Backend) -> None:
    """The backend is called directly, since `estimate` would put its own proof in place."""
    assert backend.solve is not None
    problem = Problem.from_pairs([1, 1, 2], [0, 3, 3], Box([1]))
    group = Group(problem.X, problem.Y, Box([1]), None, TOLERANCE, {}, problem.precision)
    try:
        answer = backend.solve(group)
    except InconsistentData:
        return
    if answer is not None:
        raise Broken("It returned an answer to |0 − θ| <= 1 and |3 − θ| <= 1.")
