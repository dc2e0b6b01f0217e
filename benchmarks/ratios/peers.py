"""`Problem.from_pairs` plus `estimate` against other ways to solve (4), on one thread.

Usage: python benchmarks/ratios/peers.py [small large polytope queries memory]
"""

import sys
import tracemalloc
from functools import partial

from tables import table
from timing import daqp_by_hand, in_turns, seconds, shown, sixteen_facets, stable_pairs

# isort: split
import cvxpy as cp
import daqp
import highspy
import numpy as np
from scipy.sparse import csr_matrix

import setmember as sm

UNIT = sm.Box(1.0)


def ours(X, Y, noise=UNIT, **choices):
    return sm.estimate(sm.Problem.from_pairs(X, Y, noise), **choices)[0]


def cvxpy_with_clarabel(X, Y):
    theta = cp.Variable((Y.shape[1], X.shape[1]))
    residuals = Y - X @ theta.T
    problem = cp.Problem(cp.Minimize(cp.sum_squares(residuals)), [residuals <= 1, residuals >= -1])
    problem.solve(solver=cp.CLARABEL)
    return theta.value


def daqp_with_every_row(X, Y, H, h):
    P, q = np.kron(np.eye(Y.shape[1]), X.T @ X), -(Y.T @ X).ravel()
    x = daqp.solve(P, q, np.kron(-H, X), (h[:, None] - H @ Y.T).ravel())[0]
    return x.reshape(Y.shape[1], -1)


def highs_bounds(X, Y):
    """One warm-started model per row, over all the samples."""
    p, G = X.shape[1], csr_matrix(X)
    limits = np.empty((2, Y.shape[1], p))
    for j, y in enumerate(Y.T):
        highs = highspy.Highs()
        highs.setOptionValue("output_flag", False)
        highs.addVars(p, np.full(p, -np.inf), np.full(p, np.inf))
        highs.addRows(len(X), y - 1, y + 1, G.nnz, G.indptr[:-1], G.indices, G.data)
        for side, k in np.ndindex(2, p):
            highs.changeColsCost(p, np.arange(p), (1 - 2 * side) * np.eye(p)[k])
            highs.run()
            limits[side, j, k] = highs.getSolution().col_value[k]
    return limits


def compared(own, peer, *others):
    """The time of each, once the first two are seen to agree."""
    answers = {}
    times = in_turns(
        lambda: answers.update(own=own()), lambda: answers.update(peer=peer()), *others
    )
    assert np.allclose(*answers.values(), rtol=0, atol=1e-4), "the answers differ"
    return times


def box_row(d, n, with_cvxpy=False):
    X, Y = stable_pairs(n, d, UNIT)
    others = (partial(solve, X, Y) for solve in (daqp_by_hand, np.linalg.lstsq))
    own, peer, plain = compared(lambda: ours(X, Y).theta, *others)
    literal = f"{seconds(partial(cvxpy_with_clarabel, X, Y)) / own:,.0f}×" if with_cvxpy else ""
    return [d, f"{n:,}", shown(own), f"{peer / own:.2f}×", f"{plain / own:.2f}×", literal]


BOX_HEADER = ["d", "n", "setmember", "DAQP by hand", "`lstsq`", "cvxpy with Clarabel"]


def small():
    cases = [(4, 100, True), (4, 1000, True), (4, 10_000, True), (10, 10_000), (30, 10_000)]
    table(BOX_HEADER, (box_row(*case) for case in cases))


def large():
    table(BOX_HEADER, (box_row(d, n) for n in (100_000, 1_000_000) for d in (4, 10, 50)))


def polytope():
    H, h = sixteen_facets()
    W = sm.Polytope(H, h)
    X, Y = stable_pairs(10_000, 4, W)
    own, peer = compared(lambda: ours(X, Y, W).theta, partial(daqp_with_every_row, X, Y, H, h))
    row = ["16 facets, d = 4, n = 1e4", shown(own), f"{peer / own:.0f}×"]
    table(["case", "setmember", "DAQP given every row"], [row])


def queries():
    def bounds(d):
        X, Y = stable_pairs(10_000, d, UNIT)
        own, peer = compared(lambda: ours(X, Y).set.bounds(), partial(highs_bounds, X, Y))
        return [
            f"fit and `bounds`, d = {d}, n = 1e4",
            shown(own),
            "warm HiGHS",
            f"{peer / own:.0f}×",
        ]

    def centroid(d, n):
        X, Y = stable_pairs(n, d, UNIT)
        own = seconds(partial(ours, X, Y, point="centroid"))
        ratio = f"{seconds(partial(cvxpy_with_clarabel, X, Y)) / own:.1f}×"
        return [f"centroid, d = {d}, n = {n:,}", shown(own), "cvxpy with Clarabel on (4)", ratio]

    rows = [bounds(4), bounds(10), centroid(4, 1000), centroid(10, 2000)]
    table(["case", "setmember", "peer", "peer's time"], rows)


def memory():
    X, Y = stable_pairs(10_000_000, 4, UNIT)
    tracemalloc.start()
    ours(X, Y)
    share = tracemalloc.get_traced_memory()[1] / (X.nbytes + Y.nbytes)
    tracemalloc.stop()
    table(
        ["case", "peak memory on top of the data"], [["d = 4, n = 1e7", f"{share:.2f}× the data"]]
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (small, large, polytope, queries, memory)}
    for name in sys.argv[1:] or parts:
        parts[name]()
