"""One mode through one backend: solve, verify, and on failure find out whose fault it was."""

from collections.abc import Callable

from setmember.arrays import Array, read_only
from setmember.backends.interface import Group, Solution
from setmember.engine.calls import Solver
from setmember.engine.region import Region
from setmember.engine.smallest_scale import feasible_point
from setmember.engine.verdict import reachable_scales, require_consistent
from setmember.engine.verify import verified
from setmember.engine.whole_problem import solve_whole
from setmember.model.errors import BackendError, Label, Unsupported


def backend_point(
    region: Region, label: Label, solver: Solver, presolve: bool, minimise: Callable[..., Array]
) -> Solution:
    """`minimise` runs a least-squares QP backend on the working set, as `least_squares` does."""
    try:
        return _solve(region, label, solver, presolve, minimise)
    except BackendError as error:
        error.program = solver.last_program
        raise


def _solve(
    region: Region, label: Label, solver: Solver, presolve: bool, minimise: Callable[..., Array]
) -> Solution:
    backend = solver.backend
    source = f"Backend {backend.name!r}"
    prepared = presolve and backend.solve_qp is not None
    # The minimiser is sought within W itself unless rounding has swamped some sample.
    widened = region.needs_widening
    minimises = prepared and backend.objective == "least-squares"
    try:
        if minimises:
            found = Solution(minimise(region, solver, widened=widened), info=solver.info)
        elif prepared:
            found = Solution(feasible_point(region, solver), info=solver.info)
        elif backend.solve_qp is not None:
            found = Solution(solve_whole(region.data, region.noise, solver), info=solver.info)
        else:
            found = _whole_group(region, solver)
        if backend.promises_membership:
            theta = verified(region, found.theta, source)
            return found if theta is found.theta else found._replace(theta=theta)
        return found
    except Unsupported:
        raise
    except BackendError as error:
        failure = error
    scales = reachable_scales(require_consistent(region, label))
    differs = max(scales) > 1 or (not widened and region.effective(region.allowance_rate))
    retries = [region] if minimises and differs else []
    if prepared and region.prior is not None:
        retries.append(region.without_inset())
    for eased in retries:
        try:
            if minimises:
                theta = minimise(eased, solver, widened=True, scales=scales)
            else:
                theta = feasible_point(eased, solver)
            return Solution(verified(eased, theta, source), info=solver.info)
        except BackendError as error:
            failure = error
    raise failure


def _whole_group(region: Region, solver: Solver) -> Solution:
    data = region.data
    X, Y = read_only(data.X.T), read_only(data.Y.T)
    group = Group(X, Y, region.noise, data.prior, solver.tolerance, solver.options, data.precision)
    answer = solver.call(solver.backend.solve, group)
    found = answer if isinstance(answer, Solution) else Solution(answer)
    shape = region.origin.shape

    def limit(values: Array | None, name: str) -> Array | None:
        return None if values is None else solver.array(values, shape, name, finite=False)

    theta = solver.array(found.theta, shape, "Θ")
    return Solution(theta, limit(found.lower, "lower"), limit(found.upper, "upper"), found.info)
