"""`estimate` with each built-in backend, over the project's history."""

from setmember.bench.asv import benchmarks

BACKENDS = ["daqp", "osqp", "clarabel", "cvxpy", "highs", "recursive", "obe", "ols", "textbook"]
"""asv files results by position, so new ones go at the end."""
LARGEST_N = {"textbook": 100, "recursive": 3000, "obe": 3000}


def too_slow(backend, case):
    return case.n > LARGEST_N.get(backend, case.n)


Cost, Accuracy = benchmarks(BACKENDS, skip=too_slow)
