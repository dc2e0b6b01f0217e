"""A linear program in HiGHS: the member that needs the smallest scale of W."""

from collections.abc import Mapping
from typing import Any

import numpy as np

import setmember as sm

_PRIMAL_SIMPLEX = 4


def allow_threads(options: Mapping[str, Any]) -> None:
    """HiGHS keeps the threads of its first run, and refuses to run with another number of them."""
    if "threads" in options:
        import highspy

        highspy.Highs.resetGlobalScheduler(True)


def solve_qp(qp: sm.QP) -> sm.QPResult | None:
    import highspy
    from scipy.sparse import csr_matrix

    def check(status: Any, step: str) -> None:
        # HiGHS reports a refusal by its return value, then solves without the refused part.
        if status == highspy.HighsStatus.kError:
            raise sm.BackendError(f"HiGHS refused {step}.")

    decided = highspy.HighsModelStatus.kOptimal, highspy.HighsModelStatus.kInfeasible
    allow_threads(qp.options)
    highs = highspy.Highs()
    tolerance = max(qp.tolerance / 100, 1e-10)
    settings = {
        "output_flag": False,
        "presolve": "off",
        "primal_feasibility_tolerance": tolerance,
        "dual_feasibility_tolerance": tolerance,
        "small_matrix_value": 1e-12,
        "simplex_iteration_limit": 1_000_000,
        **qp.options,
    }
    for name, value in settings.items():
        check(highs.setOptionValue(name, value), f"the option {name}={value!r}")
    size, G = len(qp.q), csr_matrix(qp.G)
    check(highs.addVars(size, np.full(size, -np.inf), np.full(size, np.inf)), "the unknowns")
    check(highs.changeColsCost(size, np.arange(size), qp.q), "the cost")
    rows = (G.shape[0], qp.lower, qp.upper, G.nnz, G.indptr[:-1], G.indices, G.data)
    check(highs.addRows(*rows), "the constraints")
    ran = highs.run()
    if highs.getModelStatus() not in decided and not qp.options:
        # The dual simplex method can break down on nearly parallel rows, as an ellipsoid's are.
        return solve_qp(qp._replace(options={"simplex_strategy": _PRIMAL_SIMPLEX}))
    check(ran, "to run")
    status = highs.getModelStatus()
    if status == highspy.HighsModelStatus.kInfeasible:
        return None
    solution = highs.getSolution()
    x = np.array(solution.col_value)
    if status != highspy.HighsModelStatus.kOptimal:
        raise sm.Stalled(f"HiGHS stopped with status {highs.modelStatusToString(status)!r}.", x)
    # HiGHS gives an upper limit that binds a negative multiplier.
    return sm.QPResult(x, -np.array(solution.row_dual), highs.getInfo().simplex_iteration_count)


@sm.hookimpl
def setmember_backends() -> list[sm.Backend]:
    return [
        sm.Backend.from_qp(
            "highs",
            solve_qp,
            objective="feasibility",
            description="linear program in HiGHS: the member that needs the smallest W",
            libraries=("highspy",),
            sparse=True,
        )
    ]
