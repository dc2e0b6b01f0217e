"""Box noise: each output is a problem of its own, and one pass over the data checks them all."""

from typing import Self

import numpy as np

from setmember.arrays import Array
from setmember.engine.region import ALL, CHUNK_ENTRIES, Region
from setmember.engine.rows import Rows, Trial
from setmember.model.box import Box


class SplitRegion(Region):
    @property
    def parts(self) -> range:
        return range(len(self.frames))

    def outputs(self, part: int) -> range:
        return range(part, part + 1)

    def unknowns(self, part: int) -> int:
        return int(self.axes[part].shape[1])

    def theta(self, part: int, z: Array) -> Array:
        row: Array = z.dot(self.axes[part].T)
        row *= self.half[part]
        row += self.origin[part]
        return row[..., None, :]

    def loads(self, theta: Array, rate: float) -> Array:
        return self._loads(theta, ALL, rate)

    def rows(self, part: int, samples: Array, z: Array | None, widened: bool) -> Rows:
        X, y = self.X.take(samples, 1), self.Y[part].take(samples)
        middle = y - self.origin[part].dot(X)
        if self.centre is not None:
            middle -= self.centre[part]
        if widened:
            own = slice(part, part + 1)
            reach = 1 / (1 + self.margins(self.allowance_rate, own, samples)[0])
            X *= reach
            middle *= reach
        else:
            reach = np.empty(len(y))
            reach.fill(1.0)
        middle /= self.half[part]
        return Rows(X.T.dot(self._seen_axes[part]), middle - 1, middle + 1, reach, samples)

    def every_row(self, part: int, samples: Array) -> Rows:
        return self.rows(part, samples, None, True)

    def keyed_rows(self, part: int, keys: Array) -> Rows:
        return self.every_row(part, keys)

    def normals(self, keys: Array) -> Array:
        return np.full((len(keys), 1), -1.0)

    def touching(self, part: int, middle: Array, reach: Array, scale: float) -> Array:
        rate = self.effective(self.allowance_rate)
        loads = self._loads(self.theta(part, middle), slice(part, part + 1), rate)[0]
        axes = (self._seen_axes[part] * reach).T
        for chunk in self.chunks(len(self.X)):
            loads[chunk] += np.abs(axes @ self.X[:, chunk]).sum(axis=0)
        return np.flatnonzero(~(loads < scale - self.negligible))

    def cuts(self, trials: dict[int, Trial], widened: bool, most: int) -> dict[int, Rows]:
        rate = self.screening_rate(widened)
        thetas = [self.theta(part, trial.x) for part, trial in trials.items()]
        if thetas[0].ndim == 2:
            outputs = ALL if len(trials) == len(self.frames) else np.array(list(trials))
            loads = self._loads(np.concatenate(thetas), outputs, rate)
        else:
            loads = np.concatenate(
                [
                    self._loads(theta[:, 0], slice(part, part + 1), rate)
                    for part, theta in zip(trials, thetas, strict=True)
                ]
            )
        found = {}
        worst = np.maximum.reduce(loads, 1).tolist()
        for position, (part, trial) in enumerate(trials.items()):
            if worst[position] > (ceiling := self.ceiling(trial.scale)):
                samples = self.most_loaded(part, loads[position], ceiling, most)
                found[part] = self.rows(part, samples, None, widened)
        return found

    def subset(self, part: int, samples: Array) -> Self:
        return self._output(part, samples)

    def row(self, output: int) -> Self:
        """The region of one row of Θ."""
        return self._output(output, None)

    def _output(self, output: int, samples: Array | None) -> Self:
        own = slice(output, output + 1)
        data = self.data.of_outputs(own)
        return type(self)(
            data if samples is None else data.take(samples),
            Box(lower=self.noise.lower[own], upper=self.noise.upper[own]),
            self.tolerance,
            None if self.stretch is None else self.stretch[own],
            None if samples is None else self.magnitude[own],
        )

    def _loads(self, theta: Array, outputs: slice | Array, rate: float) -> Array:
        """A row for each output; several rows of `theta` for one output give their worst."""
        if len(theta) * self.count <= CHUNK_ENTRIES:
            return self._chunk_loads(theta, outputs, rate, ALL)
        loads = np.empty((len(self.half[outputs]), self.count))
        for chunk in self.chunks(len(theta)):
            loads[:, chunk] = self._chunk_loads(theta, outputs, rate, chunk)
        return loads

    def _chunk_loads(
        self, theta: Array, outputs: slice | Array, rate: float, chunk: slice
    ) -> Array:
        if len(theta) == len(self.half[outputs]):
            loads = self.residuals(theta, outputs, chunk)
            np.abs(loads, out=loads)
        else:
            predicted, y = theta @ self.X[:, chunk], self.Y[outputs, chunk]
            if self.centre is not None:
                y = y - self.centre[outputs]
            loads = np.maximum(predicted.max(axis=0) - y, y - predicted.min(axis=0))
            loads /= self.half[outputs]
        if rate:
            loads -= self.margins(rate, outputs, chunk)
        return loads
