"""One mode as a proved forecast needs it: a central model Θ₀, and how far members stray from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from setmember.arrays import (
    EPSILON,
    Array,
    companion,
    nonzero_or_one,
    norms,
    spectral_radii,
    square_axes,
)
from setmember.geometry.hull import MOST_DIMENSIONS, hull_corners, hull_directions
from setmember.model.noise import NoiseSet
from setmember.sets.theta_set import ThetaSet

# The axes suit the errors of a forecast this long.
_TYPICAL_STEPS = 30


@dataclass(eq=False)
class Plant:
    members: ThetaSet
    theta: Array
    """The estimate."""
    noise: NoiseSet | None
    """None leaves the noise out, as a step response does."""
    order: int
    """How many of the regressors are states. They come first, newest first."""

    @cached_property
    def centre(self) -> Array:
        """Θ₀: the middle of the set along its own axes. Any is sound, and this one is tight."""
        centre = self.theta.copy()
        for row, own in enumerate(centre):
            axes = self.members.row_axes(row)
            units = nonzero_or_one(norms(axes))
            coordinates = np.linalg.pinv(axes / units[:, None]) / units
            limits = self.members.row_support(row, np.vstack([coordinates, -coordinates]))
            above, below = np.split(limits, 2)
            shift = (above - below) / 2 - coordinates @ own
            own += axes @ np.where(np.isfinite(shift), shift, 0.0)
        return centre

    def spread(self, directions: Array) -> Array:
        """How far sum(C * (Θ − Θ₀)) goes below and above zero, for an array of d×p matrices C."""
        stack = directions.reshape(-1, *self.theta.shape)
        finite = np.isfinite(stack).all(axis=(1, 2))
        both_ways = np.concatenate([-stack[finite], stack[finite]])
        central = np.tensordot(both_ways, self.centre, 2)
        spread = np.full((2, len(stack)), np.inf)
        spread[:, finite] = (self.members.support(both_ways) - central).reshape(2, -1)
        return spread.reshape(2, *directions.shape[:-2])

    def row_spread(self, vectors: Array) -> Array:
        """The largest |(Θ − Θ₀) v| in each row. A v that holds only states is padded with zeros."""
        outputs, regressors = self.theta.shape
        directions = np.zeros((*vectors.shape[:-1], outputs, outputs, regressors))
        for row in range(outputs):
            directions[..., row, row, : vectors.shape[-1]] = vectors
        spread: Array = self.spread(directions).max(axis=0)
        return spread

    def feedback(self, states: Array) -> Array:
        """|(A − A₀) e| for an array of states e, with two more axes: the row, and a case.

        For every member, a weighted sum of these over any states is at most that of some case.
        The cases are corners round the set. If that is unbounded there is one, in which each e
        meets its own worst member.
        """
        if self._hulls is None:
            cases = self.row_spread(states)[..., None]
        else:
            corners, sides = (np.abs(np.tensordot(states, each, (-1, -1))) for each in self._hulls)
            cases = corners + sides.sum(axis=-1, keepdims=True)
        # A larger state is also rounded more coarsely.
        regressors = len(self.theta.T)
        unit_states, nothing = np.eye(regressors, self.order), np.zeros((regressors, self.order))
        slope = self.rounding(unit_states.T) - self.rounding(nothing.T)
        feedback: Array = cases + (np.abs(states) @ slope.clip(0))[..., None]
        return feedback

    def rounding(self, regressors: Array) -> Array:
        """How far rounding may move each output, for each row of `regressors`."""
        own = 2 * (regressors.shape[1] + 3) * EPSILON * np.abs(regressors) @ np.abs(self.centre.T)
        rounding: Array = own + np.transpose(self.members.rounding(regressors.T))
        return rounding

    @cached_property
    def _hulls(self) -> tuple[Array, Array] | None:
        """Corners and sides, each d×count×order: a row of A − A₀ is a point in the hull of its
        corners plus at most one of each side, either way.

        The corners span the few directions that matter most, and the sides the others.
        """
        size = min(self.order, MOST_DIMENSIONS)
        in_hull, others = hull_directions(size), np.eye(self.order)[size:]
        wanted = np.vstack([np.pad(in_hull, [(0, 0), (0, len(others))]), others, -others])
        corners, sides = [], []
        for row, centre in enumerate(self.centre):
            axes, coordinates = self._axes(row)
            directions = np.pad(wanted @ coordinates, [(0, 0), (0, len(centre) - self.order)])
            limits = self.members.row_support(row, directions) - directions @ centre
            if not np.isfinite(limits).all():
                return None
            corners.append(hull_corners(limits[: len(in_hull)], size) @ axes.T[:size])
            sides.append(
                limits[len(in_hull) :].reshape(2, len(others), 1).max(axis=0) * axes.T[size:]
            )
        if not all(map(len, corners)):
            return None
        shape = max(map(len, corners)), self.order
        return np.array([np.resize(each, shape) for each in corners]), np.array(sides)

    def _axes(self, row: int) -> tuple[Array, Array]:
        """Axes along which this row of A is about round, and their inverse. The first are those
        that the state's errors meet most."""
        axes, coordinates = square_axes(self.members.row_axes(row)[: self.order])
        outputs = len(self.theta)
        A = companion(self.centre[:, : self.order])
        A /= max(float(spectral_radii(A)), 1.0)
        errors = [
            np.eye(outputs, self.order)
            * (1 if self.noise is None else self.noise.half_width[:, None])
        ]
        for _ in range(_TYPICAL_STEPS):
            errors.append(errors[-1] @ A.T)
        met = np.nan_to_num(np.vstack(errors) @ axes)
        met /= np.sqrt(nonzero_or_one(norms(met)))[:, None]
        turn = np.linalg.eigh(met.T @ met)[1][:, ::-1]
        return axes @ turn, turn.T @ coordinates
