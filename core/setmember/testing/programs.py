"""Tiny programs handed straight to `solve_qp`, which show where a translation is at fault."""

import copy
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy import inf

from setmember.backends.interface import QP, Backend, QPResult
from setmember.engine.tolerances import TOLERANCE
from setmember.testing.check import Broken, Check
from setmember.testing.promises import ACCURACY


class _Program(NamedTuple):
    name: str
    rule: str
    rows: list[tuple[tuple[float, float], float, float]]
    """Each is (row of G, lower, upper)."""
    quadratic: tuple[float, float] | None
    """The minimiser of x'Px/2 + q'x with the P and q below."""
    linear: tuple[float, float] | None
    """The minimiser of q'x."""


# Without constraints the quadratic is least at (2, 1).
_P, _Q = [[2.0, 1.0], [1.0, 2.0]], [-5.0, -4.0]
_PROGRAMS = (
    _Program(
        "qp-two-sided",
        "Honours both limits of each row, and the entries of P off its diagonal.",
        [((1, 0), -1, 1), ((0, -1), -3, 2)],
        (1, 1.5),
        (1, 3),
    ),
    _Program(
        "qp-infinite-limits",
        "Reads an infinite limit as no limit.",
        [((-1, 0), -1, inf), ((0, 1), -inf, 0.5), ((1, 1), -inf, inf)],
        (1, 0.5),
        (1, 0.5),
    ),
    _Program(
        "qp-negative",
        "Puts no limits of its own on x.",
        [((1, 0), -inf, -2), ((0, 1), -inf, -3)],
        (-2, -3),
        (-2, -3),
    ),
    _Program(
        "qp-degenerate",
        "Accepts equal limits, repeated rows and rows of zeros.",
        [((1, -1), 0, 0), ((1, 1), -inf, 2), ((1, 1), -inf, 2), ((0, 0), -1, 1)],
        (1, 1),
        (1, 1),
    ),
    _Program(
        "qp-infeasible",
        "Returns None when no x satisfies the constraints.",
        [((1, 0), -1, 1), ((0, 1), -1, 1), ((1, 1), 3, inf)],
        None,
        None,
    ),
)
_UNCONSTRAINED = _Program("qp-no-rows", "Accepts a G with no rows.", [], (2, 1), None)


def program_checks(backend: Backend) -> list[Check]:
    if backend.solve_qp is None:
        return []
    programs = [*_PROGRAMS, *([_UNCONSTRAINED] if backend.objective == "least-squares" else [])]
    checks = [Check(each.name, each.rule, partial(_solves, each)) for each in programs]
    if backend.sparse:
        rule = "Accepts P and G as sparse matrices, as it declares."
        checks.append(Check("qp-sparse", rule, partial(_solves, _PROGRAMS[0], sparse=True)))
    return checks


def _solves(program: _Program, backend: Backend, sparse: bool = False) -> None:
    from scipy.sparse import csc_matrix

    assert backend.solve_qp is not None
    quadratic = backend.objective == "least-squares"
    expected = program.quadratic if quadratic else program.linear
    G, lower, upper = (np.array([row[k] for row in program.rows], float) for k in range(3))
    qp = QP(np.array(_P) * quadratic, np.array(_Q), G.reshape(-1, 2), lower, upper, TOLERANCE, {})
    given = qp._replace(P=csc_matrix(qp.P), G=csc_matrix(qp.G)) if sparse else qp
    answer: Any = backend.solve_qp(copy.deepcopy(given))
    x = answer.x if isinstance(answer, QPResult) else answer
    if x is None and expected is None:
        return
    comparable = expected is not None and np.shape(x) == (2,)
    if not (comparable and np.allclose(x, np.array(expected), rtol=0, atol=ACCURACY)):
        raise Broken(f"solve_qp returned {x}, where the answer is {expected}.")
    if isinstance(answer, QPResult) and answer.duals is not None:
        _require_stationary(qp, answer)


def _require_stationary(qp: QP, answer: QPResult) -> None:
    duals = np.asarray(answer.duals, dtype=float)
    if duals.shape != qp.upper.shape or not np.allclose(
        qp.P @ answer.x + qp.q + duals @ qp.G, 0, atol=10 * ACCURACY
    ):
        raise Broken(f"solve_qp returned the duals {duals}, which break P x + q + G' duals = 0.")
