"""The cheap test: a sample that holds all over a box around the set can never bound it."""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.engine.blocks.block import Enclosure
from setmember.engine.prepared import Prepared

# How far free directions count as reaching: enough to catch all but rounding, or, for a regressor
# that has always been zero, anything.
_FREE_REACH, _UNREAD_REACH = 1e10, 1e100
# A gauge below this is below one despite the sieve's own rounding.
_LIMIT = 1 - 1e-9
# Gauges that are closer than this tie, and more of them tell the checks nothing new.
_TIE = 1e-8


class Sieve(NamedTuple):
    """For a sample s = (x, y), the gauges of W's faces are at most their values at the box's
    middle, which come from linear @ s + constant, plus swing @ |axes @ x|."""

    linear: Array
    constant: Array
    axes: Array
    swing: Array
    least_swing: Array
    two_sided: bool
    """Whether each row of `linear` stands for two opposite facets, as a box's do."""
    rounded: int
    """So many of its first rows give the curved face, as their norm."""

    @classmethod
    def around(cls, prepared: Prepared, boxes: list[Enclosure], edge: Array) -> "Sieve":
        """`boxes` has one for each block. So has `edge`: a gauge above it at the box's middle is
        among the largest so far, and the sieve holds that sample back too."""
        noise, frames, outputs = prepared.noise, prepared.frames, len(prepared.frames)
        pairs = [(b.coordinates, box) for b, box in zip(prepared.blocks, boxes, strict=True)]
        middle = np.concatenate([coordinates.theta(box.middle) for coordinates, box in pairs])
        radii = [box.radii[span] for coordinates, box in pairs for span in coordinates.spans]
        axes: list[Array] = []
        swing = np.zeros((outputs, 0))
        for j, frame in enumerate(frames):
            if not j or frame.basis is not frames[j - 1].basis:
                axes.append(np.hstack([frame.basis, frame.null]).T)
                swing = np.hstack([swing, np.zeros((outputs, len(axes[-1])))])
            free = np.where(np.count_nonzero(frame.null, axis=0) == 1, _UNREAD_REACH, _FREE_REACH)
            own = np.concatenate([radii[j][: frame.basis.shape[1]], free])
            swing[j, swing.shape[1] - len(own) :] = own
        rounder = np.empty((0, outputs))
        if noise.independent_outputs:
            facets = normals = np.eye(outputs)
        else:
            facets, normals = noise.geometry.facets, noise.geometry.normals
            rounder = rounder if noise.geometry.rounder is None else noise.geometry.rounder
        rows = np.vstack([rounder, facets]) / noise.half_width
        linear, swing = rows @ np.hstack([-middle, np.eye(outputs)]), np.abs(normals) @ swing
        return cls(
            linear,
            rows @ -noise.centre,
            np.vstack(axes),
            swing,
            np.broadcast_to(1 - edge - _TIE, len(swing)).copy(),
            noise.independent_outputs,
            len(rounder),
        )

    def passes(self, samples: Array) -> Array:
        """Flags the samples that cut nothing, for one sample or for a column each."""
        gauges = self.linear.dot(samples)
        gauges += self.constant if samples.ndim == 1 else self.constant[:, None]
        if self.two_sided:
            np.abs(gauges, gauges)
        elif rounded := self.rounded:
            gauges[rounded - 1] = np.sqrt(np.square(gauges[:rounded]).sum(axis=0))
            gauges = gauges[rounded - 1 :]
        along = self.axes.dot(samples[: self.axes.shape[1]])
        least = self.least_swing if samples.ndim == 1 else self.least_swing[:, None]
        gauges += np.maximum(self.swing.dot(np.abs(along, along)), least)
        flags: Array = np.maximum.reduce(gauges) < _LIMIT
        return flags
