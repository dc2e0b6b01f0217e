"""One output whose noise lies in an interval: each sample confines its row of Θ to a strip."""

import numpy as np

from setmember.arrays import Array
from setmember.engine.blocks.block import Block, Check, Enclosure, Terms
from setmember.engine.blocks.coordinates import Coordinates
from setmember.engine.constraints import Candidate, Constraints
from setmember.engine.samples import ALL, Choice, Samples
from setmember.engine.whitened import Whitened

# Picking samples out costs more than a pass over all, beyond this share of them.
_FEW_ABOVE = 0.1


class StripBlock(Block):
    def __init__(self, source: Whitened, output: int, terms: Terms) -> None:
        self._samples, self.output, self._own = source.samples, output, slice(output, output + 1)
        self.coordinates = Coordinates(source, self._own, terms.variant)
        self.terms, self.count = terms, source.samples.count

    def gauges(self, theta: Array, rate: float) -> Array:
        """Several rows of `theta` give their worst."""
        gauges: Array = strip_gauges(self._samples, theta, self._own, rate)[0]
        return gauges

    def margins(self, samples: Choice) -> Array:
        margins: Array = self._samples.margins(self.terms.allowance.rate, self._own, samples)[0]
        return margins

    def binding(
        self, samples: Array, z: Array | None = None, floor: float = -np.inf
    ) -> Constraints:
        return self.keyed(samples)

    def keyed(self, keys: Array) -> Constraints:
        samples, output = self._samples, self.output
        X = samples.X.take(keys, 1)
        middle = samples.Y[output].take(keys) - self.coordinates.origin[0].dot(X)
        if samples.centre is not None:
            middle -= samples.centre[output]
        if self.terms.variant.widened:
            growth = 1 / (1 + self.margins(keys))
            X *= growth
            middle *= growth
        else:
            growth = np.ones(len(keys))
        middle /= samples.half[output]
        G = X.T.dot(self.coordinates.seen_axes[0])
        return Constraints(G, middle - 1, middle + 1, growth, keys)

    def flat_keys(self, samples: Array) -> Array:
        return samples

    def touching(self, box: Enclosure, scale: float) -> Array:
        X, coordinates = self._samples.X, self.coordinates
        gauges = self.gauges(coordinates.theta(box.middle), self.terms.allowance.certain)
        axes = (coordinates.seen_axes[0] * box.radii).T
        for chunk in self._samples.chunks(len(X)):
            gauges[chunk] += np.abs(axes @ X[:, chunk]).sum(axis=0)
        return np.flatnonzero(~(gauges < scale - self.terms.tolerances.negligible))

    def halfspaces(self, keys: Array, sides: Array, scale: float) -> tuple[Array, Array]:
        # An upper limit on the prediction is a lower one on the residual.
        rate = self.terms.allowance.rate
        return self._samples.halfspaces(self._own, keys, -sides[:, None], rate, scale)

    def check(self, candidate: Candidate, most: int) -> Check:
        """One pass checks all of the candidate's points."""
        rows = self.coordinates.theta(np.atleast_2d(candidate.x))[:, 0]
        gauges = self.gauges(rows, self.terms.screening_rate)
        # Many distinct points are the sign of many faces, which would take many rounds.
        most += min(len(rows) // 2, 6 * most)
        samples = self.worst_samples(gauges, self.ceiling(candidate), most)
        return Check(self.keyed(samples) if len(samples) else None, rows, float(gauges.max()))


def strip_gauges(
    samples: Samples, theta: Array, outputs: Choice, rate: float, floor: float = -np.inf
) -> Array:
    """A row for each of `outputs`; several rows of `theta` for one output give their worst.

    A sample whose gauges are below `floor` anyway may keep them without the allowance at `rate`.
    """
    chunks = samples.chunks(len(theta))
    if len(chunks) == 1:
        gauges = _plain_gauges(samples, theta, outputs, ALL, None)
    else:
        gauges = np.empty((len(samples.half[outputs]), samples.count))
        for chunk in chunks:
            _plain_gauges(samples, theta, outputs, chunk, gauges[:, chunk])
    if not rate:
        return gauges
    above = np.flatnonzero(~(gauges < floor).all(axis=0)) if floor > 0 else None
    if above is not None and len(above) < _FEW_ABOVE * samples.count:
        gauges[:, above] -= samples.margins(rate, outputs, above)
    else:
        for chunk in chunks:
            gauges[:, chunk] -= samples.margins(rate, outputs, chunk)
    return gauges


def _plain_gauges(
    samples: Samples, theta: Array, outputs: Choice, chunk: slice, out: Array | None
) -> Array:
    gauges: Array
    if outputs is ALL or len(theta) == len(samples.half[outputs]):
        residuals = samples.residuals(theta, outputs, chunk)
        gauges = np.abs(residuals, residuals if out is None else out)
    else:
        predicted, y = theta @ samples.X[:, chunk], samples.Y[outputs, chunk]
        if samples.centre is not None:
            y = y - samples.centre[outputs]
        gauges = np.maximum(predicted.max(axis=0) - y, y - predicted.min(axis=0), out=out)
        gauges /= samples.half[outputs]
    return gauges
