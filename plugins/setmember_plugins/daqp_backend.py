"""DAQP, a dual active-set method: exact, and the quickest on the core's small dense QPs."""

import setmember as sm

_INFEASIBLE, _CYCLING = -1, -2
# The defaults accept a violation of 1e-6, drop short rows, and stop short in a linear program.
_SETTINGS = {
    "primal_tol": 1e-11,
    "zero_tol": 1e-30,
    "iter_limit": 100_000,
    "fval_bound": 1e300,
    "eta_prox": 1e-10,
}


def solve_qp(qp: sm.QP) -> sm.QPResult | None:
    import daqp

    P, q, G, lower, upper, _, options = qp
    settings = {**_SETTINGS, **options} if options else _SETTINGS
    if qp.start is not None and qp.start.duals is not None:
        x, _, flag, info = daqp.solve(P, q, G, upper, lower, dual_start=qp.start.duals, **settings)
        if flag > 0:
            return sm.QPResult(x, info["lam"], info["iterations"])
    x, _, flag, info = daqp.solve(P, q, G, upper, lower, **settings)
    if flag in (_INFEASIBLE, _CYCLING):
        # It may have taken nearly parallel rows for dependent ones.
        x, _, flag, info = daqp.solve(P, q, G, upper, lower, **{"sing_tol": 1e-16, **settings})
    if flag == _INFEASIBLE:
        return None
    if flag < 0:
        raise sm.BackendError(f"DAQP stopped with exit flag {flag}.")
    return sm.QPResult(x, info["lam"], info["iterations"])


@sm.hookimpl
def setmember_backends() -> list[sm.Backend]:
    about = "dual active set: exact and quickest"
    return [sm.Backend.from_qp("daqp", solve_qp, description=about, libraries=("daqp",))]
