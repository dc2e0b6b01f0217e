"""Noise in a general polytope."""

from typing import Any, Self

import numpy as np

from setmember.arrays import Array, read_only
from setmember.geometry.polytope import NotABody, measure
from setmember.geometry.walk import uniform_points
from setmember.model.checks import finite_array, positive_number
from setmember.model.errors import InputError
from setmember.model.labels import column_names, in_order_of, row_names
from setmember.model.noise import NoiseSet
from setmember.model.noise_geometry import Geometry

# Keeps a limit outside W despite the solver's rounding.
_PADDING = 1 + 1e-11
_FAULTS = {
    "empty": "no w satisfies H w <= h",
    "unbounded": "H w <= h leaves some direction free",
    "flat": "H w <= h has no interior",
}


class Polytope(NoiseSet):
    """H w <= h: bounded, with an interior. Its centre is the analytic centre."""

    def __init__(self, H: Any, h: Any) -> None:
        self.labels, h = column_names(H), in_order_of(h, row_names(H), "h")
        self.H, self.h = read_only(finite_array(H, "H")), read_only(finite_array(h, "h"))
        if self.H.ndim != 2 or not self.H.size or self.h.shape != self.H.shape[:1]:
            raise InputError(
                "A Polytope needs a matrix H and one entry of h for each of its rows, "
                f"not shapes {self.H.shape} and {self.h.shape}."
            )
        identity = np.eye(self.H.shape[1])
        try:
            self._body = measure(self.H, self.h)
            self.centre = read_only(self._body.centre)
            used = self.H.any(axis=1)
            self.normals = read_only(self.H[used] / (self.h - self.H @ self.centre)[used, None])
            """W is normals @ (w − centre) <= 1."""
            above, below = (self._body.reach(side * identity) * _PADDING for side in (1, -1))
            self.width = 1 + float(self._body.reach(-self.normals).min())
        except NotABody as fault:
            raise InputError(f"The noise polytope is {fault}: {_FAULTS[str(fault)]}.") from None
        self.lower, self.upper = read_only(self.centre - below), read_only(self.centre + above)
        self.half_width = read_only(np.maximum(above, below))

    @property
    def geometry(self) -> Geometry:
        return Geometry(self.normals * self.half_width)

    def inequalities(self) -> tuple[Array, Array, Array]:
        return self.H, np.full(len(self.h), -np.inf), self.h

    def scaled(self, factor: float) -> Self:
        at_centre = self.H @ self.centre
        reach = positive_number(factor, "factor") * (self.h - at_centre)
        return self._labelled(type(self)(self.H, at_centre + reach))

    def reach(self, directions: Array) -> Array:
        stack = directions.reshape(-1, len(self.centre))
        finite, reach = np.isfinite(stack).all(axis=1), np.full(len(stack), np.inf)
        reach[finite] = self._body.reach(stack[finite]) * _PADDING
        return reach.reshape(directions.shape[:-1])

    def _sample(self, count: int, rng: "np.random.Generator") -> Array:
        points: Array = self.centre + uniform_points(self._body, count, rng) @ self._body.axes.T
        return points

    def _reordered(self, order: Array) -> Self:
        return type(self)(self.H[:, order], self.h)

    def definition(self) -> dict[str, Array]:
        return {"H": self.H, "h": self.h}
