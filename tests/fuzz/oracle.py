"""Independent answers about one mode's set: HiGHS and Clarabel by hand, and exact fractions.

The unknown is z, with Θ = truth + axes @ z. The axes come from a singular value decomposition, so
that the programs are well scaled in any units.
"""

from fractions import Fraction

import clarabel
import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

_DEPENDENT = 1e-14
"""A singular value this small, beside the largest, is the rounding of an exact dependence."""


class Undecided(Exception):
    """The oracle's own solver failed, so the trial says nothing."""


class Oracle:
    def __init__(self, mode):
        self.mode, self.shape = mode, mode.shape
        X = mode.X.astype(np.longdouble)
        lengths = np.abs(X).max(axis=0)
        lengths[lengths == 0] = 1.0
        _, singular, Vt = np.linalg.svd((X / lengths).astype(float))
        self.rank = int(np.count_nonzero(singular > _DEPENDENT * singular[0]))
        singular = np.r_[singular[: self.rank], np.ones(len(Vt) - self.rank)]
        self.row_axes = (Vt.T / singular / lengths[:, None]).astype(float)
        self.axes = np.kron(np.diag(self.shape.units), self.row_axes)
        self._seen = (X @ self.row_axes).astype(float) * (np.arange(len(Vt)) < self.rank)
        self._at_truth = self.residuals(mode.truth)

    def residuals(self, theta):
        """y − Θx about W's centre and in its units, in extended precision."""
        mode = self.mode
        plain = mode.Y - mode.X.astype(np.longdouble) @ theta.T
        return ((plain - self.shape.centre) / self.shape.units).astype(float)

    def theta(self, z):
        return self.mode.truth + (self.axes @ z).reshape(self.mode.truth.shape)

    def exact_scale(self, theta):
        """The factor on W that Θ needs, from residuals that are computed in exact fractions."""
        exact = np.vectorize(lambda value: Fraction(float(value)), otypes=[object])
        # Fractions are slow, so they are kept for the samples that could be the worst.
        needed = self.shape.gauge(self.residuals(theta))
        error = 1e-16 * (np.abs(self.mode.X) @ np.abs(theta).T / self.shape.units).max()
        worst = self.mode.take(needed >= needed.max() - error)
        residuals = exact(worst.Y) - exact(worst.X) @ exact(theta).T
        centred = (residuals - exact(self.shape.centre)) / exact(self.shape.units)
        return self.shape.gauge(centred.astype(float)).max()

    def maximise(self, C, scale=1.0):
        """The largest sum(C * Θ) with W scaled, and a Θ that reaches it, or else (inf, None)."""
        direction = C.ravel() @ self.axes
        length = np.abs(direction).max() or 1.0
        z = self._solve(np.r_[-direction / length, 0.0], scale, scale)
        if z is None:
            return np.inf, None
        return (C * self.mode.truth).sum() + direction @ z[:-1], self.theta(z[:-1])

    def smallest_scale(self):
        return self._solve(np.eye(len(self.axes) + 1)[-1], 0.0, np.inf)[-1]

    def _solve(self, cost, least, most):
        """Minimises cost @ (z, scale), with the scale between these limits."""
        normals, count = self.shape.normals, len(self._seen)
        slopes = -np.einsum("fj,ik->ifjk", normals, self._seen).reshape(count * len(normals), -1)
        values = (self._at_truth @ normals.T).ravel()
        G, lower, upper = self._limits(least, most)
        if self.shape.kind == "ellipsoid":
            return _on_cones(cost, slopes, values, len(normals), G, lower, upper)
        samples = LinearConstraint(np.c_[slopes, -np.ones(len(slopes))], ub=-values)
        constraints = [samples, LinearConstraint(G, lower, upper)]
        found = milp(cost, constraints=constraints, bounds=Bounds(), options={"presolve": False})
        if found.status not in (0, 3):
            raise Undecided(found.message)
        return found.x if found.status == 0 else None

    def _limits(self, least, most):
        """The scale's limits and the prior's, as lower <= G (z, scale) <= upper."""
        G, lower, upper = np.eye(len(self.axes) + 1)[-1:], [least], [most]
        if (prior := self.mode.prior) is None:
            return G, np.array(lower), np.array(upper)
        lengths = np.abs(self.axes).max(axis=1)
        low, high = (
            (end - self.mode.truth).ravel() / lengths for end in (prior.lower, prior.upper)
        )
        rows = np.c_[self.axes / lengths[:, None], np.zeros(len(lengths))]
        return np.vstack([G, rows]), np.r_[lower, low], np.r_[upper, high]


def _on_cones(cost, slopes, values, size, G, lower, upper):
    """As `Oracle._solve`, with ‖values + slopes @ z‖ <= scale for each `size` rows."""
    count, unknowns = len(values) // size, len(cost)
    A, b = np.zeros((count, size + 1, unknowns)), np.zeros((count, size + 1))
    A[:, 0, -1] = -1.0
    A[:, 1:, :-1], b[:, 1:] = -slopes.reshape(count, size, -1), values.reshape(count, size)
    equal = lower == upper
    above, below = ~equal & (upper < np.inf), ~equal & (lower > -np.inf)
    A = np.vstack([G[equal], G[above], -G[below], A.reshape(-1, unknowns)])
    b = np.r_[upper[equal], upper[above], -lower[below], b.ravel()]
    cones = [
        clarabel.ZeroConeT(int(equal.sum())),
        clarabel.NonnegativeConeT(int(above.sum() + below.sum())),
        *[clarabel.SecondOrderConeT(size + 1)] * count,
    ]
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    nothing = sparse.csc_matrix((unknowns, unknowns))
    found = clarabel.DefaultSolver(nothing, cost, sparse.csc_matrix(A), b, cones, settings).solve()
    if str(found.status) == "DualInfeasible":
        return None
    if str(found.status) not in ("Solved", "AlmostSolved"):
        raise Undecided(str(found.status))
    return np.array(found.x)
