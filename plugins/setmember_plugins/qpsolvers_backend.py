"""Any solver that the qpsolvers package wraps: options={"solver": "proxqp"}."""

import warnings
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from typing import Any

import setmember as sm
from setmember_plugins import clarabel_backend, osqp_backend

_DEFAULT_SOLVER = "clarabel"
_STATUS = ("status", "infostring", "exit_status", "converged")
_ITERATIONS = ("iter", "iterations", "iter_num", "num_iterations")
"""Each solver's names for these, in what qpsolvers passes on."""
_ON_JAX = ("jaxopt_osqp", "qpax")


def solve_qp(qp: sm.QP) -> sm.QPResult | None:
    settings = dict(qp.options)
    solver = settings.pop("solver", _DEFAULT_SOLVER)
    with osqp_backend.SIGNAL_LOCK, warnings.catch_warnings(), _double_precision(solver):
        # qpsolvers warns of every status but success, and the core judges the accuracy itself.
        warnings.simplefilter("ignore")
        import qpsolvers

        if solver not in qpsolvers.available_solvers:
            choices = ", ".join(qpsolvers.available_solvers)
            raise sm.InputError(f"qpsolvers has no solver {solver!r}; choose from {choices}.")
        solution = qpsolvers.solve_problem(
            _problem(qp, solver), solver, **{**_tolerances(solver, qp), **settings}
        )
    if solution.found:
        duals = None if solution.z is None else qp.two_sided(solution.z)
        iterations = _reported(solution, _ITERATIONS)
        # quadprog counts additions and removals apart.
        count = int(iterations.sum()) if hasattr(iterations, "sum") else iterations
        return sm.QPResult(solution.x, duals, count)
    status = _reported(solution, _STATUS)
    if "interrupt" in str(status).lower():
        raise KeyboardInterrupt
    # For some solvers qpsolvers says only that there is no solution.
    if status is None or "infeasible" in str(status).lower():
        return None
    raise sm.Stalled(f"{solver} stopped with status {status}.", solution.x)


def _problem(qp: sm.QP, solver: str) -> Any:
    """Sparse for a solver that needs it, or that takes it and was handed a sparse program."""
    import qpsolvers
    from scipy.sparse import csc_matrix, issparse

    A: Any
    P: Any = qp.P
    A, b = qp.one_sided()
    if solver not in qpsolvers.dense_solvers or (
        issparse(A) and solver in qpsolvers.sparse_solvers
    ):
        P, A = csc_matrix(P), csc_matrix(A)
    elif issparse(A):
        P, A = P.toarray(), A.toarray()
    return qpsolvers.Problem(P, qp.q, *((A, b) if len(b) else ()))


def _tolerances(solver: str, qp: sm.QP) -> dict[str, Any]:
    """Each solver's names for the accuracy that verification needs."""
    fine, gap = qp.tolerance / 100, qp.tolerance / 1e4
    absolute = {"eps_abs": fine, "eps_rel": 1e-14}
    conic = {"feastol": fine, "abstol": fine, "reltol": fine}
    by_solver: dict[str, dict[str, Any]] = {
        "clarabel": clarabel_backend.tolerances(qp),
        "cvxopt": conic,
        "daqp": {"primal_tol": fine},
        "ecos": conic,
        "gurobi": {"FeasibilityTol": max(fine, 1e-9), "BarConvTol": gap},
        "highs": {"primal_feasibility_tolerance": max(fine, 1e-10), "qp_iteration_limit": 100_000},
        "jaxopt_osqp": {"tol": fine},
        "kvxopt": conic,
        "osqp": {**osqp_backend.tolerances(qp), "raise_error": False},
        "piqp": {**absolute, "eps_duality_gap_abs": gap, "eps_duality_gap_rel": 1e-14},
        "proxqp": absolute,
        "qpalm": absolute,
        "qpax": {"solver_tol": fine},
        "qtqp": {"tol_feas": fine, "tol_gap_abs": gap, "tol_gap_rel": gap},
        "scs": absolute,
        "sip": absolute,
    }
    return by_solver.get(solver, {})


def _reported(solution: Any, names: tuple[str, ...]) -> Any:
    """The first of these in the solver's extras, or in the record that they hold."""
    extras = solution.extras
    for record in (extras, extras.get("info"), extras.get("sip_output")):
        for name in names:
            value = record.get(name) if isinstance(record, Mapping) else getattr(record, name, None)
            if value is not None:
                return value
    return None


def _double_precision(solver: str) -> AbstractContextManager[Any]:
    """JAX computes in single precision unless told otherwise."""
    if solver not in _ON_JAX or not find_spec("jax"):
        return nullcontext()
    import jax

    context: AbstractContextManager[Any] = jax.enable_x64(True)
    return context


@sm.hookimpl
def setmember_backends() -> list[sm.Backend]:
    if not find_spec("qpsolvers"):
        return []
    about = "through qpsolvers, with Clarabel or another of its solvers"
    libraries = ("qpsolvers", "clarabel")
    return [
        sm.Backend.from_qp(
            "qpsolvers", solve_qp, description=about, libraries=libraries, sparse=True
        )
    ]
