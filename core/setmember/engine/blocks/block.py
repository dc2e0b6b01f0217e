"""The interface of a block: unknowns that must be solved for together, and their samples.

A sample's *gauge* at some Θ is the factor on W that its residual needs, so a member has no gauge
above one. A block makes constraints only for the samples asked for.
"""

from abc import ABC, abstractmethod
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, largest, read_only
from setmember.engine.allowance import AllowanceRates
from setmember.engine.blocks.coordinates import Coordinates
from setmember.engine.constraints import Candidate, Constraints
from setmember.engine.samples import Choice
from setmember.engine.tolerances import Tolerances
from setmember.engine.variant import Variant
from setmember.geometry.cones import Cones

Quadratic = tuple[Array, Array]
"""P and q of the loss z'Pz/2 + q'z."""


class Terms(NamedTuple):
    """What all the blocks of a problem agree on."""

    allowance: AllowanceRates
    tolerances: Tolerances
    variant: Variant

    @property
    def screening_rate(self) -> float:
        return self.allowance.screening(self.variant.widened)


class Enclosure(NamedTuple):
    """A box round the set: |z − middle| <= radii."""

    middle: Array
    radii: Array


class Check(NamedTuple):
    """How a candidate fared on all of a block's samples."""

    cuts: Constraints | None
    """Some of the constraints that it breaks, if it breaks any."""
    theta: Array
    worst: float
    """The largest gauge at `theta`."""


class Block(ABC):
    coordinates: Coordinates
    terms: Terms
    count: int
    """Of samples."""
    faces = 1
    """A constraint's key is sample · faces + face."""
    curved = False
    """Whether face 0 is a curved surface, for which tangent planes stand in."""

    @abstractmethod
    def gauges(self, theta: Array, rate: float) -> Array:
        """Of every sample at the block's rows of Θ, after an allowance at `rate`."""

    @abstractmethod
    def margins(self, samples: Choice) -> Array:
        """The largest allowance of each of `samples`, in half-widths."""

    @abstractmethod
    def binding(
        self, samples: Array, z: Array | None = None, floor: float = -np.inf
    ) -> Constraints:
        """For each of `samples`, the constraint that binds most at z, or else at the origin.
        Given a `floor` near one, also its others whose gauges are above that."""

    @abstractmethod
    def keyed(self, keys: Array) -> Constraints:
        """The linear constraints with these keys, which are in order."""

    @abstractmethod
    def flat_keys(self, samples: Array) -> Array:
        """The keys of all the linear constraints of `samples`."""

    @abstractmethod
    def touching(self, box: Enclosure, scale: float) -> Array:
        """The keys, in order, of the constraints that fail somewhere in `box`, for `scale`·W."""

    @abstractmethod
    def halfspaces(self, keys: Array, sides: Array, scale: float) -> tuple[Array, Array]:
        """These constraints as G @ theta.ravel() <= g: the upper limit where `sides` has 1, and
        the lower where it has −1."""

    def cones(self, samples: Array) -> Cones:
        """The curved constraints of `samples`, which are in order."""
        raise NotImplementedError("Only a curved block has cones.")

    def loss(self) -> Quadratic:
        """The sum of squared residuals, each row of Θ being weighted by its half-width."""
        identity, zeros = unit_loss(self.coordinates.unknowns)
        least = self.coordinates.least_squares()
        return identity, zeros if least is None else -least

    def check(self, candidate: Candidate, most: int) -> Check:
        """Tries the candidate on every sample, and gives about the worst `most` cuts."""
        points, cuts = np.atleast_2d(candidate.x), []
        for z, theta in zip(points, self.coordinates.theta(points), strict=True):
            gauges = self.gauges(theta, self.terms.screening_rate)
            samples = self.worst_samples(gauges, self.ceiling(candidate), most)
            if len(samples):
                cuts.append(self.binding(samples, z))
        if not cuts:
            return Check(None, theta, float(gauges.max()))
        joined = Constraints.join(*cuts)
        distinct = joined.take(np.unique(joined.keys, return_index=True)[1])
        return Check(distinct, theta, float(gauges.max()))

    def ceiling(self, candidate: Candidate) -> float:
        """The largest gauge that leaves the candidate unbroken."""
        return candidate.scale * (1 + self.terms.tolerances.negligible)

    def worst_samples(self, gauges: Array, floor: float, most: int) -> Array:
        """Up to `most` samples with gauges above `floor`, ranked within their own widened W."""
        if not self.terms.allowance.swamped:
            return largest(gauges, floor, most)
        samples = np.flatnonzero(gauges > floor)
        ranks = (gauges[samples] - max(floor, 1.0)) / (1 + self.margins(samples))
        return samples[largest(ranks, -np.inf, most)]

    def is_tangent(self, constraints: Constraints) -> Array:
        """Flags the constraints that stand in for a curved surface."""
        flags: Array = self.curved & ~constraints.fixed & (constraints.keys % self.faces == 0)
        return flags

    def tangents(self, samples: Array, cones: Cones, z: Array) -> Constraints:
        """The planes that touch the `cones` of `samples` and face z."""
        G, upper = cones.tangents(z)
        return Constraints(G, np.full(len(G), -np.inf), upper, cones.growth, samples * self.faces)


@lru_cache(maxsize=8)
def unit_loss(unknowns: int) -> Quadratic:
    """‖z‖²/2."""
    return read_only(np.eye(unknowns)), read_only(np.zeros(unknowns))
