"""What every noise set offers, and the request to estimate one."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from setmember.arrays import Array
from setmember.model.checks import positive_number, real_array
from setmember.model.errors import InputError
from setmember.model.labels import Names, applies, ordering
from setmember.model.layout import Layout
from setmember.model.limits import require_room
from setmember.model.noise_geometry import Geometry
from setmember.model.storable import Storable

DEFAULT_MARGIN = 1.75
"""That of `Auto`. A given W is checked against it too."""


class NoiseSet(Storable, ABC):
    """A compact convex set W with an interior. A new kind sets the attributes below and supplies
    the abstract methods; the engine reads its shape from `geometry` alone."""

    centre: Array
    """The point about which W is scaled."""
    lower: Array
    upper: Array
    """The corners of the smallest box around W."""
    half_width: Array
    """How far W reaches from its centre, per output."""
    width: float = 2.0
    """The least width of W, where the distance from the centre to the boundary counts as one."""
    independent_outputs = False
    """True if W is the box from `lower` to `upper`, so that each output is a problem of its own."""
    labels: Names | None = None
    """The names of the outputs, if W was given as a labelled table."""

    def arranged(self, layout: Layout) -> Self:
        """This set for a model's outputs, matched by name where both have names."""
        sized = self.sized(layout.outputs)
        named = layout.output_names is not None
        if not (self.labels and applies(self.labels, layout.row_labels, named)):
            return sized
        order = ordering(self.labels, layout.row_labels, "The noise set")
        return self._reordered(order)

    def sized(self, outputs: int) -> Self:
        """This set for a model with so many outputs."""
        if len(self.centre) != outputs:
            raise InputError(
                f"noise has dimension {len(self.centre)}, but the data have {outputs} outputs."
            )
        return self

    def _labelled(self, other: Self) -> Self:
        other.labels = self.labels
        return other

    def gauge(self, w: Any) -> Array:
        """For each row of `w`, the smallest factor on W, about its centre, that holds it."""
        points = np.atleast_1d(real_array(w, "w"))
        return self.sized(points.shape[-1])._gauge(points - self.centre)

    @property
    @abstractmethod
    def geometry(self) -> Geometry:
        """W's facets and its curved surface."""

    def inequalities(self) -> tuple[Array, Array, Array]:
        """H, lower and upper of W's facets, lower <= H w <= upper, in the user's units."""
        H = self.geometry.facets / self.half_width
        return H, np.full(len(H), -np.inf), 1 + H @ self.centre

    @abstractmethod
    def scaled(self, factor: float) -> Self:
        """W grown by `factor` about its centre."""

    @abstractmethod
    def reach(self, directions: Array) -> Array:
        """The largest c @ (w − centre), for each c along the last axis of `directions`."""

    def sample(self, count: int, rng: "np.random.Generator") -> Array:
        """`count` rows drawn uniformly from W."""
        require_room(count * self.centre.size, f"{count:,} draws", "draw fewer")
        return self._sample(count, rng)

    @abstractmethod
    def _sample(self, count: int, rng: "np.random.Generator") -> Array: ...

    def _reordered(self, order: Array) -> Self:
        """The set of w[order]. Only a kind that takes `labels` needs it."""
        raise NotImplementedError

    def _gauge(self, centred: Array) -> Array:
        points = (centred / self.half_width).reshape(-1, len(self.centre))
        gauges: Array = self.geometry.face_gauges(points.T).max(axis=0)
        return gauges.reshape(centred.shape[:-1])[()]

    @abstractmethod
    def definition(self) -> dict[str, Array]:
        """The arguments that make this set again, by name."""

    def __repr__(self) -> str:
        parts = (
            f"{name}={np.array2string(value, separator=', ', threshold=40)}"
            for name, value in self.definition().items()
        )
        return f"{type(self).__name__}({', '.join(parts)})"

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, NoiseSet)
            and type(other) is type(self)
            and all(map(np.array_equal, self.definition().values(), other.definition().values()))
        )

    def __hash__(self) -> int:
        return hash((type(self), self.half_width.tobytes()))


@dataclass(frozen=True)
class Auto(Storable):
    """Estimate a symmetric box from the data; a larger `margin` is more cautious."""

    margin: float = DEFAULT_MARGIN

    def __post_init__(self) -> None:
        positive_number(self.margin, "margin")


def noise_set(noise: Any, layout: Layout) -> NoiseSet:
    if not isinstance(noise, NoiseSet):
        raise InputError(
            f"noise must be a Box, Polytope or Ellipsoid, such as sm.Box(0.5), not {noise!r}."
        )
    return noise.arranged(layout)


def noise_or_auto(noise: Any, layout: Layout) -> NoiseSet | Auto:
    if isinstance(noise, str) and noise == "auto":
        return Auto()
    return noise if isinstance(noise, Auto) else noise_set(noise, layout)
