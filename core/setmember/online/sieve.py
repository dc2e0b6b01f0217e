"""The cheap test: a sample that holds all over a box around the set can never bound it."""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, norms
from setmember.engine.region import Region
from setmember.model.box import Box
from setmember.model.ellipsoid import Ellipsoid
from setmember.model.noise import NoiseSet
from setmember.model.polytope import Polytope

# How far free directions count as reaching: enough to catch all but rounding, or, for a regressor
# that has always been zero, anything.
_FREE_REACH, _UNREAD_REACH = 1e10, 1e100
_LIMIT = 1 - 1e-9


class Sieve(NamedTuple):
    """For a sample s = (x, y), its loads on W's facets are at most
    linear @ s + constant + swing @ |axes @ x|, where a box takes the size of the first two terms,
    and an ellipsoid their norm."""

    linear: Array
    constant: Array
    axes: Array
    swing: Array
    noise: NoiseSet

    @classmethod
    def around(cls, region: Region, boxes: list[tuple[Array, Array]]) -> "Sieve":
        """`boxes` has the middle and the reach in z of each part."""
        noise, outputs = region.noise, len(region.frames)
        middle = np.concatenate([region.theta(k, box[0]) for k, box in enumerate(boxes)])
        reaches = [box[1][span] for k, box in enumerate(boxes) for span in region.spans(k)]
        axes: list[Array] = []
        swing = np.zeros((outputs, 0))
        for j, (frame, reach) in enumerate(zip(region.frames, reaches, strict=True)):
            if not j or frame.basis is not region.frames[j - 1].basis:
                axes.append(np.hstack([frame.basis, frame.null]).T)
                swing = np.hstack([swing, np.zeros((outputs, len(axes[-1])))])
            free = np.where(np.count_nonzero(frame.null, axis=0) == 1, _UNREAD_REACH, _FREE_REACH)
            own = np.concatenate([reach[: frame.basis.shape[1]], free])
            swing[j, swing.shape[1] - len(own) :] = own
        if isinstance(noise, Ellipsoid):
            facets, bounds = noise.rounder, norms(noise.rounder, axis=0)[None]
        elif isinstance(noise, Polytope):
            facets = noise.normals * noise.half_width
            bounds = np.abs(facets)
        else:
            facets = bounds = np.eye(outputs)
        facets = facets / noise.half_width
        return cls(
            facets @ np.hstack([-middle, np.eye(outputs)]),
            facets @ -noise.centre,
            np.vstack(axes),
            bounds @ swing,
            noise,
        )

    def passes(self, samples: Array) -> Array:
        """Flags the samples that cut nothing, for one sample or for a column each."""
        loads = self.linear.dot(samples)
        loads += self.constant if samples.ndim == 1 else self.constant[:, None]
        if isinstance(self.noise, Box):
            np.abs(loads, loads)
        elif isinstance(self.noise, Ellipsoid):
            loads = np.sqrt((loads * loads).sum(axis=0, keepdims=True))
        along = self.axes.dot(samples[: self.axes.shape[1]])
        loads += self.swing.dot(np.abs(along, along))
        flags: Array = np.maximum.reduce(loads) < _LIMIT
        return flags
