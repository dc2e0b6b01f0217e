"""Problems built backwards from their minimiser, so that no solver supplies the right answer.

With residuals R, outward normals N of W and multipliers λ >= 0 on the residuals that touch its
boundary, Θ is optimal exactly when (R + λN)'X is zero; or, under a prior, is positive only where
Θ is at its upper limit and negative only at its lower. So R and λ are drawn first, and X is made
to fit them.
"""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.model.noise import NoiseSet
from setmember.model.prior import Prior
from setmember.model.problem import Problem


class Planted(NamedTuple):
    X: Array
    Y: Array
    noise: NoiseSet
    theta: Array
    """Least squares within the set; of least norm, where there are many."""
    prior: Prior | None = None

    def problem(self) -> Problem:
        return Problem.from_pairs(self.X, self.Y, self.noise, prior=self.prior)

    def mixed(self, mixing: Array) -> "Planted":
        """The same fit from the regressors X @ mixing, which may be rescaled or dependent."""
        return self._replace(X=self.X @ mixing, theta=self.theta @ np.linalg.pinv(mixing, 0.0).T)


def plant(noise: NoiseSet, samples: int, regressors: int, *, prior: bool = False) -> Planted:
    """`noise` has its dimension. Plain least squares lies outside the set, which is not thin."""
    rng, outputs = np.random.default_rng(0), len(noise.centre)
    centred = 0.9 * (noise.sample(samples, rng) - noise.centre)
    touching = rng.choice(samples, regressors - 1, replace=False)
    centred[touching] /= noise.gauge(noise.centre + centred[touching])[:, None]
    pull = noise.centre + centred
    multipliers = rng.uniform(1, 3, (len(touching), 1)) * noise.half_width.max()
    pull[touching] += multipliers * _outward(noise, centred[touching])

    theta = rng.normal(size=(outputs, regressors))
    pressure, limits = np.zeros_like(theta), None
    if prior:
        lower, upper = theta - np.inf, theta + 0.5
        lower[0, 0], upper[0, 0], pressure[0, 0] = theta[0, 0], theta[0, 0], 3.0
        lower[0, 1], upper[0, 1], pressure[0, 1] = theta[0, 1], np.inf, -2.0
        upper[-1, -1], pressure[-1, -1] = theta[-1, -1], 2.0
        limits = Prior(lower, upper)
    X = rng.normal(size=(samples, regressors))
    X += np.linalg.lstsq(pull.T, pressure - pull.T @ X)[0]
    return Planted(X, X @ theta.T + noise.centre + centred, noise, theta, limits)


def _outward(noise: NoiseSet, centred: Array) -> Array:
    """Unit normals of W at points of its boundary."""
    u, geometry = centred / noise.half_width, noise.geometry
    normals = geometry.outward(u, geometry.face_gauges(u.T).argmax(axis=0)) / noise.half_width
    unit: Array = normals / np.linalg.norm(normals, axis=1, keepdims=True)
    return unit
