"""(4) or (5) as one unscaled program, to measure a solver without the core's preparation."""

import numpy as np

from setmember.arrays import Array
from setmember.backends.interface import QP
from setmember.engine.calls import Solver, interruptibly
from setmember.engine.rows import Rows, fixed_rows
from setmember.model.box import Box
from setmember.model.errors import Unsupported
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet
from setmember.model.polytope import Polytope

_MOST_ENTRIES = 250_000_000


def solve_whole(data: ModeData, noise: NoiseSet, solver: Solver) -> Array:
    X, Y = data.X, data.Y
    rows = _all_rows(data, noise)
    if solver.backend.objective == "least-squares":
        P, q = np.kron(np.eye(len(Y)), X @ X.T), -(Y @ X.T).ravel()
    else:
        rows = rows.one_sided()
        q = np.eye(1, rows.G.shape[1] + 1, rows.G.shape[1])[0]
        P = np.zeros((len(q), len(q)))
        rows = rows._replace(
            G=np.column_stack([rows.G, -rows.reach]), upper=rows.upper - rows.reach
        )
    qp = QP(P, q, *rows[:3], solver.tolerance, solver.options)
    x = interruptibly(lambda: solver.on_qp(qp))
    return x[: len(Y) * len(X)].reshape(len(Y), len(X))


def _all_rows(data: ModeData, noise: NoiseSet) -> Rows:
    X, Y = data.X, data.Y
    if isinstance(noise, Box):
        H, least, most = np.eye(len(Y)), noise.lower, noise.upper
    elif isinstance(noise, Polytope):
        H, least, most = noise.H, np.full(len(noise.h), -np.inf), noise.h
    else:
        raise Unsupported("An ellipsoid is not a QP's constraint, so it needs presolve=True.")
    entries = H.size * X.size
    if entries > _MOST_ENTRIES:
        raise Unsupported(
            f"The whole problem is a dense matrix of {entries * 8e-9:.1f} GB, and the limit is "
            f"{_MOST_ENTRIES * 8e-9:.0f} GB; use presolve=True."
        )
    seen = H @ Y
    reach = np.repeat(most - H @ noise.centre, X.shape[1])
    lower, upper = (seen - most[:, None]).ravel(), (seen - least[:, None]).ravel()
    rows = Rows(np.kron(H, X.T), lower, upper, reach, np.arange(len(reach)))
    if data.prior is None:
        return rows
    lower, upper = data.prior.lower.ravel(), data.prior.upper.ravel()
    limited = np.isfinite(lower) | np.isfinite(upper)
    return rows.join(fixed_rows(np.eye(len(lower)), lower, upper).take(limited))
