"""Some of a block's constraints as a body with an inside, for barriers and random walks."""

from functools import partial
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.engine.blocks.block import Block, Enclosure
from setmember.engine.constraints import Constraints
from setmember.geometry.centre import Barrier, analytic_centre, linear_barrier, sum_of_barriers
from setmember.geometry.cones import Cones
from setmember.geometry.walk import Walk

# A prior's limit yields only this share of what a sample's may, as Θ is clipped to it afterwards.
_PRIOR_YIELDS = 3e-4
# A constraint that clears a box by this many half-widths clears it despite the box's own error.
_CLEAR = 1e-8
# In standard deviations of a cloud that may not have spread fully yet.
_FAR = 8.0


class Solid(NamedTuple):
    """G z <= limits and some cones, moved just enough to have a given point inside."""

    G: Array
    limits: Array
    cones: Cones | None = None
    cone_limits: Array = np.empty(0)

    @classmethod
    def around(
        cls, inside: Array, block: Block, constraints: Constraints, samples: Array | None = None
    ) -> "Solid":
        """`samples` are those whose cones count; by default, those whose tangents are given."""
        cones, cone_limits, negligible = None, np.empty(0), block.terms.tolerances.negligible
        if block.curved:
            tangent = block.is_tangent(constraints)
            if samples is None:
                samples = np.sort(constraints.keys[tangent]) // block.faces
            cones, constraints = block.cones(samples), constraints.take(~tangent)
            cone_limits = np.maximum(1.0, cones.at(inside)[1] + negligible)
        flat = constraints.one_sided()
        room = negligible * np.where(flat.fixed, _PRIOR_YIELDS, 1.0)
        return cls(flat.G, np.maximum(flat.upper, flat.G @ inside + room), cones, cone_limits)

    def near(self, box: Enclosure) -> "Solid":
        """Without the flat constraints that hold all over a box around the solid."""
        kept = ~(self.G @ box.middle + np.abs(self.G) @ box.radii < self.limits - _CLEAR)
        return self._replace(G=self.G[kept], limits=self.limits[kept])

    def met_by(self, points: Array) -> "Solid":
        """Without the flat constraints that are far from a cloud of points, for its spread."""
        values = points @ self.G.T
        kept = self.limits - values.mean(axis=0) < _FAR * values.std(axis=0)
        return self._replace(G=self.G[kept], limits=self.limits[kept])

    def barriers(self) -> list[Barrier]:
        curved = [] if self.cones is None else [partial(self.cones.barrier, self.cone_limits)]
        return [linear_barrier(self.G, self.limits), *curved]

    def rounded(self, inside: Array) -> tuple[Array, Array]:
        """A centre, and axes along which the solid is about as wide in every direction."""
        return analytic_centre(sum_of_barriers(self.barriers), inside)

    def walk(self, centre: Array, axes: Array, points: Array) -> Walk:
        """On u, where z = centre + axes @ u."""
        narrow = self.cones and partial(self.cones.moved(centre, axes).chord, self.cone_limits)
        return Walk(self.G @ axes, self.limits - self.G @ centre, points, narrow)
