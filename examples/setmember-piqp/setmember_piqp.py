"""PIQP, a proximal interior-point method, as a backend of setmember."""

import setmember as sm


def solve_qp(qp):
    import piqp

    solver = piqp.DenseSolver()
    accuracy = {"eps_abs": qp.tolerance / 100, "eps_duality_gap_abs": qp.tolerance / 1e4}
    for name, value in {"eps_rel": 0, "eps_duality_gap_rel": 0, **accuracy, **qp.options}.items():
        setattr(solver.settings, name, value)
    A, b = qp.one_sided()
    solver.setup(qp.P, qp.q, G=A, h_u=b)
    status = solver.solve()
    if status == piqp.PIQP_PRIMAL_INFEASIBLE:
        return None
    if status != piqp.PIQP_SOLVED:
        raise sm.Stalled(f"PIQP stopped with status {status.name}.", solver.result.x.copy())
    result = solver.result
    return sm.QPResult(result.x.copy(), qp.two_sided(result.z_u), result.info.iter)


@sm.hookimpl
def setmember_backends():
    about = "proximal interior point"
    return [sm.Backend.from_qp("piqp", solve_qp, description=about, libraries=("piqp",))]
