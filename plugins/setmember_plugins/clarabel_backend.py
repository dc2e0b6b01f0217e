"""Clarabel, an interior-point method, through its own interface."""

import numpy as np

import setmember as sm


def tolerances(qp: sm.QP) -> dict[str, float]:
    """The gap is finer, because x is only as accurate as its square root."""
    feasibility, gap = qp.tolerance / 100, qp.tolerance / 1e5
    full = {"tol_feas": feasibility, "tol_gap_abs": gap, "tol_gap_rel": gap}
    return full | {f"reduced_{name}": 100 * value for name, value in full.items()}


def solve_qp(qp: sm.QP) -> sm.QPResult | None:
    import clarabel
    from scipy.sparse import csc_matrix, triu

    settings = clarabel.DefaultSettings()
    for name, value in {"verbose": False, **tolerances(qp), **qp.options}.items():
        setattr(settings, name, value)
    A, b = qp.one_sided()
    P = csc_matrix(np.triu(qp.P) if isinstance(qp.P, np.ndarray) else triu(qp.P))
    cones = [clarabel.NonnegativeConeT(len(b))]
    result = clarabel.DefaultSolver(P, qp.q, csc_matrix(A), b, cones, settings).solve()
    status = str(result.status)
    if status == "PrimalInfeasible":
        return None
    if status not in ("Solved", "AlmostSolved"):
        raise sm.Stalled(f"Clarabel stopped with status {status}.", result.x)
    return sm.QPResult(np.array(result.x), qp.two_sided(result.z), result.iterations)


@sm.hookimpl
def setmember_backends() -> list[sm.Backend]:
    about = "interior point, through Clarabel's own interface"
    return [
        sm.Backend.from_qp(
            "clarabel", solve_qp, description=about, libraries=("clarabel",), sparse=True
        )
    ]
