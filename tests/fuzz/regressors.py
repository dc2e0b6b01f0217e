"""Random regressors, from well-conditioned ones to those that rounding barely tells apart."""

from typing import NamedTuple

import numpy as np

from fuzz.noises import pick


class Design(NamedTuple):
    kind: str
    X: np.ndarray
    """In extended precision, so that storing it rounds it."""
    truths: np.ndarray
    """p×p: random rows of Θ are this matrix times a normal vector."""
    outlives_rounding: bool
    """False if storing X erases what tells its columns apart. No method could then recover a Θ
    that rests on the lost digits, so the outputs are made from the stored X."""


ORDINARY = {"normal": 5, "binary": 1, "level": 1, "repeated": 1, "collinear": 1, "zero": 0.5}
EXTREME = {"powers": 2, "close": 2, "high": 2, "proportional": 2, "spread": 1, "normal": 1}
ILL_CONDITIONED = {"powers", "close", "high", "spread", "exploding"}


def draw_design(rng, count, size, extreme, choices):
    kind = pick(rng, **(EXTREME if extreme else ORDINARY))
    X, truths = rng.normal(size=(count, size)).astype(np.longdouble), np.eye(size)
    single, outlives = choices["dtype"] == "float32", count > size
    if kind == "binary":
        X = np.sign(X)
    elif kind in ("level", "high"):
        # Any higher, and float32 would store a constant, with no trace of what was lost.
        highest = 6.7 if single else 12
        level = 10 ** (rng.uniform(1, 3) if kind == "level" else rng.uniform(3, highest))
        X += level
        X[:, -1], truths[-1, :-1] = 1.0, -level * rng.integers(2)
    elif kind == "repeated":
        X[:, -1] = X[:, 0]
    elif kind == "collinear" and size > 2:
        X[:, -1] = X[:, :2] @ rng.normal(size=2)
    elif kind == "proportional" and size > 1:
        X[:, -1] = 1.1 * X[:, -2]
    elif kind == "zero":
        X[:, 0] = 0.0
    elif kind == "close" and size > 1:
        gap = 10 ** rng.uniform(-11, -3)
        X[:, -1] = X[:, 0] + gap * X[:, -1]
        truths[[0, -1], -1] = np.array([-1, 1]) / gap ** rng.choice([0, 0.7, 1])
        outlives &= not single or gap > 1e-5
    elif kind == "spread":
        X *= 10 ** rng.uniform(-8, 8, (count, 1))
    elif kind == "powers":
        X, truths = _powers(rng, count, size)
    return Design(kind, X, truths, outlives)


def _powers(rng, count, size):
    """Raw powers of a variable far from zero, and curves that are of order one over its range."""
    middle = 10 ** rng.uniform(1, 4)
    ends = [middle - 10, middle + 10]
    x = rng.uniform(*ends, count).astype(np.longdouble)
    truths = np.zeros((size, size))
    for degree in range(size):
        truths[: degree + 1, degree] = np.polynomial.Polynomial.basis(degree, ends).convert().coef
    return x[:, None] ** np.arange(size), truths
