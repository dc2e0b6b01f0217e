"""One mode through one backend, by whichever path the backend offers."""

from collections.abc import Callable
from contextlib import suppress

from setmember.arrays import Array, read_only
from setmember.backends.interface import Group, Solution
from setmember.engine.points.least_squares import least_squares
from setmember.engine.points.minimality import require_minimiser
from setmember.engine.points.retries import verified_point
from setmember.engine.points.thin_sets import finish_thin_set
from setmember.engine.points.whole_problem import solve_whole
from setmember.engine.prepared import Prepared
from setmember.engine.smallest_scale import feasible_point
from setmember.engine.solving.backend_solver import BackendSolver
from setmember.engine.verdict import require_consistent
from setmember.engine.verify import verified
from setmember.model.errors import BackendError, Label, Unsupported

Minimise = Callable[[Prepared, BackendSolver], Array]


def backend_point(
    prepared: Prepared,
    label: Label,
    solver: BackendSolver,
    presolve: bool = True,
    minimise: Minimise = least_squares,
) -> Solution:
    """The backend's answer, verified if it promises a member. If it fails and the core can prove
    that no Θ fits, InconsistentData is raised in place of its error.

    Args:
        prepared: The mode's problem.
        label: The mode's name, for errors.
        solver: The backend, with the user's settings.
        presolve: Whether a QP backend gets the working set, rather than the whole problem.
        minimise: Runs a least-squares QP backend on the working set.
    """
    backend = solver.backend
    source, minimises = f"Backend {backend.name!r}", backend.objective == "least-squares"
    try:
        if not presolve or backend.solve_qp is None:
            found = _all_at_once(prepared, label, solver, source)
        else:
            find: Minimise = minimise if minimises else feasible_point
            theta = verified_point(prepared, label, lambda p: find(p, solver), source, minimises)
            found = Solution(theta, None, None, solver.info)
        if minimises and minimise is least_squares and may_fall_short(solver, presolve):
            require_minimiser(prepared, label, found.theta, source)
        return found
    except BackendError as error:
        error.program = solver.last_program
        aided = presolve and backend.solve_qp and backend.rescue and not solver.options
        if aided and minimise is least_squares and not isinstance(error, Unsupported):
            with suppress(BackendError):
                if (last := finish_thin_set(prepared, label, minimises, solver.info)) is not None:
                    return Solution(last, None, None, solver.info)
        raise


def may_fall_short(solver: BackendSolver, presolve: bool) -> bool:
    """False for the very solver that the core would check with, and for a backend that is being
    measured, which its judge checks outside the timing."""
    as_the_core = solver.backend.name == "daqp" and presolve and not solver.options
    return solver.backend.rescue and not as_the_core


def _all_at_once(prepared: Prepared, label: Label, solver: BackendSolver, source: str) -> Solution:
    try:
        if solver.backend.solve_qp is None:
            found = _whole_group(prepared, solver)
        else:
            found = Solution(solve_whole(*prepared.plain(), solver), info=solver.info)
        if solver.backend.promises_membership:
            return found._replace(theta=verified(prepared, found.theta, source))
        return found
    except Unsupported:
        raise
    except BackendError as error:
        failure = error
    require_consistent(prepared, label)
    raise failure


def _whole_group(prepared: Prepared, solver: BackendSolver) -> Solution:
    data, noise = prepared.plain()
    X, Y = read_only(data.X.T), read_only(data.Y.T)
    group = Group(X, Y, noise, data.prior, solver.tolerance, solver.options, data.precision)
    answer = solver.call(solver.backend.solve, group)
    found = answer if isinstance(answer, Solution) else Solution(answer)
    shape = prepared.origin.shape

    def limit(values: Array | None, name: str) -> Array | None:
        return None if values is None else solver.array(values, shape, name, finite=False)

    theta = solver.array(found.theta, shape, "Θ")
    return Solution(theta, limit(found.lower, "lower"), limit(found.upper, "upper"), found.info)
