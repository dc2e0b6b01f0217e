"""A mode as one unscaled program, to measure a solver without the core's preparation."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.backends.interface import QP
from setmember.engine.solving.backend_solver import BackendSolver
from setmember.model.errors import Unsupported
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet

_MOST_BYTES = 2e9
_BYTES_AN_ENTRY = {"dense": 8, "sparse": 12}


class _Matrices(NamedTuple):
    """How to build matrices of the kind that a backend takes."""

    kind: str
    matrix: Callable[..., Any]
    kron: Callable[..., Any]
    hstack: Callable[..., Any]
    vstack: Callable[..., Any]


def solve_whole(data: ModeData, noise: NoiseSet, solver: BackendSolver) -> Array:
    X, Y, build = data.X, data.Y, _matrices(solver.backend.sparse)
    G, lower, upper, growth = _all_constraints(data, noise, build)
    P, q = build.kron(np.eye(len(Y)), X @ X.T), -(Y @ X.T).ravel()
    qp = QP(P, q, G, lower, upper, solver.tolerance, solver.options)
    if solver.backend.objective != "least-squares":
        qp = _smallest_scale(qp, growth, build)
    x = _interruptibly(lambda: solver.solve_as_given(qp))
    return x[: len(Y) * len(X)].reshape(len(Y), len(X))


def _matrices(sparse: bool) -> _Matrices:
    if not sparse:
        return _Matrices("dense", np.asarray, np.kron, np.hstack, np.vstack)
    from scipy import sparse as scipy

    joins = (partial(join, format="csc") for join in (scipy.kron, scipy.hstack, scipy.vstack))
    return _Matrices("sparse", scipy.csc_matrix, *joins)


def _all_constraints(
    data: ModeData, noise: NoiseSet, build: _Matrices
) -> tuple[Any, Array, Array, Array]:
    """G, its limits, and how far each limit moves when W doubles."""
    X, Y = data.X, data.Y
    if noise.geometry.curved:
        raise Unsupported("An ellipsoid is not a QP's constraint, so it needs presolve=True.")
    H, least, most = noise.inequalities()
    entries = X.size * (H.size if build.kind == "dense" else np.count_nonzero(H))
    if (size := entries * _BYTES_AN_ENTRY[build.kind]) > _MOST_BYTES:
        raise Unsupported(
            f"The whole problem is a {build.kind} matrix of {size / 1e9:.1f} GB, and the limit is "
            f"{_MOST_BYTES / 1e9:.0f} GB; use presolve=True."
        )
    G, seen = build.kron(H, X.T), H @ Y
    growth = np.repeat(most - H @ noise.centre, X.shape[1])
    lower, upper = (seen - most[:, None]).ravel(), (seen - least[:, None]).ravel()
    if data.prior is None:
        return G, lower, upper, growth
    low, high = data.prior.lower.ravel(), data.prior.upper.ravel()
    limited = np.isfinite(low) | np.isfinite(high)
    return (
        build.vstack([G, build.matrix(np.eye(len(low))[limited])]),
        np.append(lower, low[limited]),
        np.append(upper, high[limited]),
        np.append(growth, np.zeros(np.count_nonzero(limited))),
    )


def _smallest_scale(qp: QP, growth: Array, build: _Matrices) -> QP:
    """The linear program on the same constraints whose last unknown is the scale of W."""
    A, b = qp.one_sided()
    growth = np.append(growth[qp.upper < np.inf], growth[qp.lower > -np.inf])
    size = len(qp.q) + 1
    P, q = build.matrix(np.zeros((size, size))), np.eye(1, size, size - 1)[0]
    G = build.hstack([A, build.matrix(-growth[:, None])])
    return QP(P, q, G, np.full(len(b), -np.inf), b - growth, qp.tolerance, qp.options)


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
