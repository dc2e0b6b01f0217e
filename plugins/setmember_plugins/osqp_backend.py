"""OSQP, an ADMM method, through its own interface."""

import threading
from typing import Any

import setmember as sm

_SOLVED, _INFEASIBLE, _INTERRUPTED = 1, 3, 10
# OSQP swaps the process's SIGINT handler while it solves; two at once would never restore it.
SIGNAL_LOCK = threading.Lock()


def tolerances(qp: sm.QP) -> dict[str, Any]:
    return {
        "eps_abs": qp.tolerance / 100,
        "eps_rel": 1e-14,
        "eps_prim_inf": 1e-9,
        "eps_dual_inf": 1e-14,
        "max_iter": 20_000,
    }


def stop_if_interrupted(result: Any) -> None:
    """OSQP swallows Ctrl-C and reports it as a status."""
    if result.info.status_val == _INTERRUPTED:
        raise KeyboardInterrupt


def solve_qp(qp: sm.QP) -> sm.QPResult | None:
    import osqp
    from scipy.sparse import csc_matrix

    settings = {"verbose": False, **tolerances(qp), **qp.options}
    solver = osqp.OSQP()
    solver.setup(csc_matrix(qp.P), qp.q, csc_matrix(qp.G), qp.lower, qp.upper, **settings)
    if qp.start is not None:
        solver.warm_start(x=qp.start.x, y=qp.start.duals)
    with SIGNAL_LOCK:
        result = solver.solve(raise_error=False)
    stop_if_interrupted(result)
    status = result.info.status_val
    if status == _INFEASIBLE:
        return None
    if status != _SOLVED:
        raise sm.Stalled(f"OSQP stopped with status {result.info.status!r}.", result.x)
    return sm.QPResult(result.x, result.y, result.info.iter)


@sm.hookimpl
def setmember_backends() -> list[sm.Backend]:
    about = "ADMM, through OSQP's own interface"
    return [
        sm.Backend.from_qp("osqp", solve_qp, description=about, libraries=("osqp",), sparse=True)
    ]
