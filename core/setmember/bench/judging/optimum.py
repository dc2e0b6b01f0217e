"""A reference for least squares within the set, proved on the data by its KKT conditions.

Nothing here uses the engine's whitening or working set, and no solver is trusted: any multipliers
give a valid duality gap. Distances are ‖X(Θ − Θ*)'‖, the change in all fitted values, in
half-widths of W. That is blind to the units of X and to the directions that the data leave free.
"""

from typing import Any, NamedTuple

import numpy as np

from setmember.arrays import EPSILON, Array, nonzero_or_one, norms
from setmember.engine.rounding import allowance, allowance_rate
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.estimation.sensor.result import SensorEstimate
from setmember.model.box import interval
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet
from setmember.model.prior import Prior

_LOOSEST_PROOF = 0.03
"""On small cases, other members lie about ten times this far from the minimiser."""
_TOUCHING = (1e-11, 1e-9, 1e-7, 1e-5)
_CHUNK = 1 << 16


class Optimum(NamedTuple):
    theta: Array
    doubt: float
    """The true minimiser is within this distance of `theta`, rounding included."""
    units: Array
    """Per output, the half-width in which distances are measured."""
    triangle: Array
    """R in X = QR."""
    moments: Array
    """d×p: the residuals, in `units`, times X."""

    def deviation(self, theta: Array) -> Array:
        """Θ − Θ* as a vector whose length is the distance."""
        return (self._step(theta) @ self.triangle.T).ravel()

    def distance(self, theta: Array) -> float:
        return float(np.linalg.norm(self.deviation(theta)))

    def excess_loss(self, theta: Array) -> float:
        return self.distance(theta) ** 2 - 2 * float(np.vdot(self._step(theta), self.moments))

    def _step(self, theta: Array) -> Array:
        """With a single unit for several rows of Θ, they are laid end to end."""
        step: Array = (theta - self.theta).reshape(len(self.units), -1) / self.units[:, None]
        return step


class _Limits(NamedTuple):
    """Constraints that are nearly tight: moving Θ by S uses up normals[i] @ S @ regressors[i]."""

    normals: Array
    regressors: Array
    slack: Array


@np.errstate(all="ignore")
def prove_optimum(data: ModeData, candidate: ModeEstimate) -> Optimum | None:
    """None if the candidate is not the minimiser, or if rounding leaves that open."""
    if isinstance(candidate, SensorEstimate):
        return _prove_nearest(candidate)
    if candidate.shared is not None:
        return _prove_shared(candidate)
    if candidate.outlier_budget:
        data = candidate.data
    if data.scale is not None and len(data.scale) > 1:
        return None
    data = data.unscaled()
    X, Y, theta, noise = data.X, data.Y, candidate.theta, candidate.noise
    # A box splits by outputs, so weighting them does not move its minimiser.
    split = noise.independent_outputs
    units = noise.half_width if split else np.full(len(Y), noise.half_width.max())
    margins = allowance(allowance_rate(len(X), data.precision), np.abs(theta), X, Y)
    rounding = float(np.linalg.norm(norms(margins) / noise.half_width))
    blur = float((margins.max(axis=1) / noise.half_width).max())
    del margins
    if not rounding < _LOOSEST_PROOF:
        return None
    triangle, basis = _whitening(X)
    if basis.shape[1] != (candidate.rank if data.prior is None else len(X)):
        return None
    residuals = Y - theta @ X
    moments = residuals @ X.T / units[:, None]
    gap = 0.0
    for part in [slice(j, j + 1) for j in range(len(Y))] if split else [slice(None)]:
        own = interval(noise, part.start) if split else noise
        limits = _noise_limits(own, residuals[part], X, _TOUCHING[-1] + 10 * blur)
        if data.prior is not None:
            limits = _with_prior(limits, data.prior, part, theta, units, basis)
        if limits.slack.min(initial=0.0) < -(1e-7 + 100 * blur):
            return None
        rows = (limits.normals * units[part])[:, :, None] * (limits.regressors @ basis)[:, None, :]
        descent = (moments[part] @ basis).ravel()
        gap += _squared_distance_bound(
            descent, rows.reshape(len(rows), len(descent)), np.abs(limits.slack), blur
        )
    doubt = gap**0.5 + rounding
    return Optimum(theta, doubt, units, triangle, moments) if doubt < _LOOSEST_PROOF else None


def _prove_nearest(candidate: SensorEstimate) -> Optimum | None:
    """Under sensor noise the loss is the distance from a pilot, in its standard errors."""
    group, *others = candidate.check.groups
    data, (root, pilot), units = group.fit.data, group.loss, np.ones(1)
    if others or group.sums is None or len(root) < len(pilot):
        return None
    theta, basis = candidate.theta.reshape(1, -1), np.linalg.inv(root)
    limits = _noise_limits(group.fit.noise, data.Y - theta @ data.X, data.X, _TOUCHING[-1])
    if data.prior is not None:
        limits = _with_prior(limits, data.prior, slice(None), theta, units, basis)
    if limits.slack.min(initial=0.0) < -1e-7:
        return None
    descent, rows = root @ (pilot - theta[0]), limits.normals * (limits.regressors @ basis)
    doubt = _squared_distance_bound(descent, rows, np.abs(limits.slack), 0.0) ** 0.5
    optimum = Optimum(candidate.theta, doubt, units, root, descent[None] @ root)
    return optimum if doubt < _LOOSEST_PROOF else None


def _prove_shared(candidate: ModeEstimate) -> Optimum | None:
    """With Parameters, for one mode and a box: each output of each sample is an equation in θ."""
    shared, noise = candidate.shared, candidate.noise
    if shared is None or len(shared.modes) > 1 or not (shared.exact and noise.independent_outputs):
        return None
    data, matrices = candidate.data.unscaled(), shared.modes[0].mapping.matrices
    effects, residuals = matrices @ data.X, data.Y - candidate.theta @ data.X
    equations, units = effects.reshape(len(matrices), -1), noise.half_width.max(keepdims=True)
    triangle, basis = _whitening(equations)
    by_output = [
        _noise_limits(interval(noise, j), residuals[j : j + 1], effects[:, j], _TOUCHING[-1])
        for j in range(len(residuals))
    ]
    limits = _Limits(*map(np.concatenate, zip(*by_output, strict=True)))
    if basis.shape[1] < len(matrices) or limits.slack.min(initial=0.0) < -1e-7:
        return None
    if (prior := shared.prepared.prior) is not None:
        limits = _with_prior(limits, prior, slice(None), shared.theta, units, basis)
    moments, rows = (
        equations @ residuals.ravel() / units,
        limits.normals * units * (limits.regressors @ basis),
    )
    doubt = _squared_distance_bound(moments @ basis, rows, np.abs(limits.slack), 0.0) ** 0.5
    from_entries = np.linalg.pinv(matrices.reshape(len(matrices), -1).T)
    optimum = Optimum(
        candidate.theta, doubt, units, triangle @ from_entries, moments[None] @ from_entries
    )
    return optimum if doubt < _LOOSEST_PROOF else None


def _whitening(X: Array) -> tuple[Array, Array]:
    """R in X = QR, and a basis of the directions of a row of Θ that makes X orthonormal."""
    triangle: Any = np.empty((0, len(X)))
    for start in range(0, X.shape[1], _CHUNK):
        triangle = np.linalg.qr(np.vstack([triangle, X[:, start : start + _CHUNK].T]), mode="r")
    lengths = nonzero_or_one(norms(triangle, axis=0))
    _, sizes, axes = np.linalg.svd(triangle / lengths, full_matrices=False)
    kept = sizes > 100 * len(X) * EPSILON
    return triangle, axes[kept].T / sizes[kept] / lengths[:, None]


def _noise_limits(noise: NoiseSet, residuals: Array, X: Array, nearness: float) -> _Limits:
    near = np.concatenate(
        [
            start + np.flatnonzero(noise.gauge(residuals[:, start:][:, :_CHUNK].T) > 1 - nearness)
            for start in range(0, X.shape[1], _CHUNK)
        ]
    )
    u = (residuals[:, near].T - noise.centre) / noise.half_width
    slack = 1 - noise.geometry.face_gauges(u.T).T
    sample, face = np.nonzero(slack < nearness)
    # Tangent planes enclose a curved W, so a bound that they give holds for it too.
    normals = noise.geometry.outward(u[sample], face) / noise.half_width
    return _Limits(-normals, X[:, near[sample]].T, slack[sample, face])


def _with_prior(
    limits: _Limits, prior: Prior, part: slice, theta: Array, units: Array, basis: Array
) -> _Limits:
    reach = units[part, None] * norms(basis)
    groups = [limits]
    for side, limit in ((1, prior.upper), (-1, prior.lower)):
        slack = side * (limit - theta)[part] / reach
        row, column = np.nonzero(slack < _TOUCHING[-1])
        normals = side * np.eye(len(reach))[row] / reach[row, column, None]
        groups.append(_Limits(normals, np.eye(len(basis))[column], slack[row, column]))
    return _Limits(*map(np.concatenate, zip(*groups, strict=True)))


def _squared_distance_bound(descent: Array, rows: Array, slack: Array, blur: float) -> float:
    """Twice the duality gap, which bounds ‖z − z*‖² since the loss's Hessian is the identity."""
    from scipy.optimize import nnls

    bound = float(descent @ descent)
    for count in {np.count_nonzero(slack < touching + 10 * blur) for touching in _TOUCHING} - {0}:
        tight = np.argsort(slack)[:count]
        multipliers, _ = nnls(rows[tight].T, descent, maxiter=100 * count)
        leftover = descent - multipliers @ rows[tight]
        bound = min(bound, float(leftover @ leftover + 2 * multipliers @ slack[tight]))
    return bound
