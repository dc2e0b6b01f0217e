"""The core's QPs through cvxpy, with any of its solvers: options={"solver": "SCS"}."""

import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import setmember as sm
from setmember_plugins import clarabel_backend, highs_backend, osqp_backend
from setmember_plugins.cvxpy_loss import normalised

LIBRARIES = ("cvxpy", "clarabel", "osqp")
_SCS_INTERRUPTED = -5


def solve_qp(qp: sm.QP) -> Any:
    import cvxpy as cp

    x = cp.Variable(len(qp.q))
    return _minimise(cp.quad_form(x, cp.psd_wrap(qp.P)) / 2 + qp.q @ x, x, qp)


def solve_loss(qp: sm.QP, loss: Callable[[Any], Any]) -> Any:
    import cvxpy as cp

    x = cp.Variable(len(qp.q))
    cost = normalised(loss(x), x)
    with suppress(cp.SolverError, sm.Stalled):
        return _minimise(cost, x, qp)
    # On cones a solver can break down short of the accuracy that it reaches on a QP.
    with suppress(cp.SolverError, sm.Stalled):
        return _less_accurately(cost, x, qp, 100)
    return _less_accurately(cost, x, qp, 10_000)


def _less_accurately(cost: Any, x: Any, qp: sm.QP, easing: int) -> sm.QPResult | None:
    if _minimise(cost, x, qp._replace(tolerance=easing * qp.tolerance)) is None:
        return None
    note = f"The solver broke down, so the loss was minimised {easing:,} times less accurately."
    return sm.QPResult(x.value, info={"reduced_accuracy": note})


def _minimise(cost: Any, x: Any, qp: sm.QP) -> sm.QPResult | None:
    import cvxpy as cp

    A, b = qp.one_sided()
    solver = str(qp.options.get("solver", "CLARABEL")).upper()
    if solver not in cp.settings.SOLVERS or ("solver" in qp.options and solver not in _installed()):
        raise sm.InputError(
            f"cvxpy has no solver {solver!r}; choose from {', '.join(_installed())}."
        )
    options = {**_tolerances(solver, qp), **qp.options, "solver": solver}
    problem = cp.Problem(cp.Minimize(cost), [A @ x <= b] if len(b) else [])
    if run(problem, x, options) is None:
        return None
    duals = problem.constraints[0].dual_value if len(b) else []
    iterations = problem.solver_stats.num_iters
    return sm.QPResult(x.value, None if duals is None else qp.two_sided(duals), iterations)


def run(problem: Any, unknown: Any, options: Mapping[str, Any]) -> Any:
    """`problem.solve`, in steps, so that Ctrl-C in OSQP or SCS can be told from a failure."""
    import cvxpy as cp

    settings = dict(options)
    solver, verbose = settings.pop("solver", None), settings.pop("verbose", False)
    with osqp_backend.SIGNAL_LOCK, warnings.catch_warnings():
        # The core judges the accuracy itself.
        warnings.simplefilter("ignore", UserWarning)
        data, chain, inverse = problem.get_problem_data(solver, solver_opts=settings)
        if chain.solver.name() == cp.HIGHS:
            highs_backend.allow_threads(settings)
        raw = chain.solve_via_data(problem, data, verbose=verbose, solver_opts=settings)
        if chain.solver.name() == cp.OSQP:
            osqp_backend.stop_if_interrupted(raw)
        if chain.solver.name() == cp.SCS and raw["info"]["status_val"] == _SCS_INTERRUPTED:
            raise KeyboardInterrupt
        problem.unpack_results(raw, chain, inverse)
    if problem.status in (cp.INFEASIBLE, cp.INFEASIBLE_INACCURATE):
        return None
    if problem.status not in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE):
        raise sm.Stalled(f"cvxpy stopped with status {problem.status!r}.", unknown.value)
    return unknown.value


def _installed() -> list[str]:
    from cvxpy.reductions.solvers.defines import INSTALLED_SOLVERS

    return list(INSTALLED_SOLVERS)


def _tolerances(solver: str, qp: sm.QP) -> dict[str, Any]:
    """Each solver's names for the accuracy that verification needs."""
    fine = qp.tolerance / 100
    by_solver: dict[str, dict[str, Any]] = {
        "CLARABEL": clarabel_backend.tolerances(qp),
        "OSQP": {**osqp_backend.tolerances(qp), "polishing": False},
        "SCS": {"eps_abs": fine, "eps_rel": 1e-14},
        "DAQP": {"primal_tol": fine},
        "PIQP": {"eps_abs": fine, "eps_rel": 0.0},
        "HIGHS": {"primal_feasibility_tolerance": max(fine, 1e-10), "qp_iteration_limit": 100_000},
    }
    return by_solver.get(solver, {})


@sm.hookimpl
def setmember_backends() -> list[sm.Backend]:
    about = "through cvxpy, with Clarabel or another of its solvers"
    return [
        sm.Backend.from_qp(
            "cvxpy", solve_qp, description=about, libraries=LIBRARIES, solve_loss=solve_loss
        )
    ]
