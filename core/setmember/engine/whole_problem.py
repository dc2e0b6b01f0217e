"""A mode as one unscaled program, to measure a solver without the core's preparation."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np

from setmember.arrays import Array
from setmember.backends.interface import QP
from setmember.engine.constraints import Constraints, fixed_constraints
from setmember.engine.solving.backend_solver import BackendSolver
from setmember.model.errors import Unsupported
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet

_MOST_ENTRIES = 250_000_000


def solve_whole(data: ModeData, noise: NoiseSet, solver: BackendSolver) -> Array:
    X, Y = data.X, data.Y
    constraints = _all_constraints(data, noise)
    if solver.backend.objective == "least-squares":
        P, q = np.kron(np.eye(len(Y)), X @ X.T), -(Y @ X.T).ravel()
    else:
        constraints = constraints.one_sided()
        q = np.eye(1, constraints.G.shape[1] + 1, constraints.G.shape[1])[0]
        P = np.zeros((len(q), len(q)))
        constraints = constraints._replace(
            G=np.column_stack([constraints.G, -constraints.growth]),
            upper=constraints.upper - constraints.growth,
        )
    qp = QP(P, q, *constraints[:3], solver.tolerance, solver.options)
    x = _interruptibly(lambda: solver.solve_as_given(qp))
    return x[: len(Y) * len(X)].reshape(len(Y), len(X))


def _all_constraints(data: ModeData, noise: NoiseSet) -> Constraints:
    X, Y = data.X, data.Y
    if noise.geometry.curved:
        raise Unsupported("An ellipsoid is not a QP's constraint, so it needs presolve=True.")
    H, least, most = noise.inequalities()
    entries = H.size * X.size
    if entries > _MOST_ENTRIES:
        raise Unsupported(
            f"The whole problem is a dense matrix of {entries * 8e-9:.1f} GB, and the limit is "
            f"{_MOST_ENTRIES * 8e-9:.0f} GB; use presolve=True."
        )
    seen = H @ Y
    growth = np.repeat(most - H @ noise.centre, X.shape[1])
    lower, upper = (seen - most[:, None]).ravel(), (seen - least[:, None]).ravel()
    constraints = Constraints(np.kron(H, X.T), lower, upper, growth, np.arange(len(growth)))
    if data.prior is None:
        return constraints
    lower, upper = data.prior.lower.ravel(), data.prior.upper.ravel()
    limited = np.isfinite(lower) | np.isfinite(upper)
    return constraints.join(fixed_constraints(np.eye(len(lower)), lower, upper).take(limited))


def _interruptibly(work: Callable[[], Array]) -> Array:
    """Waits for `work` on another thread, since Ctrl-C cannot reach a solver's C code."""
    outcome: Future[Array] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result()
