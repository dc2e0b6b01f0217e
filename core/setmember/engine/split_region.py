"""Box noise: each output is a problem of its own, and one pass over the data checks them all."""

from typing import Self

import numpy as np

from setmember.arrays import Array
from setmember.engine.coordinates.frames import Allowance
from setmember.engine.region import ALL, CHUNK_ENTRIES, Pass, Region
from setmember.engine.rows import Rows, Trial, largest
from setmember.model.box import Box

_FEW_ENTRIES = 1 << 17
_ONES = np.broadcast_to(1.0, _FEW_ENTRIES)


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

    def stacked_theta(self, trials: dict[int, Trial]) -> Array:
        if not self._share_axes() or len(trials) < len(self.frames):
            return super().stacked_theta(trials)
        theta: Array = np.array([trial.x for trial in trials.values()]).dot(self.axes[0].T)
        theta *= self.half[:, None]
        theta += self.origin
        return theta

    def loads(self, theta: Array, rate: float) -> Array:
        return self._loads(theta, ALL, rate)

    def rows(
        self, part: int, samples: Array, z: Array | None, widened: bool, floor: float = -np.inf
    ) -> Rows:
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
            reach = np.ones(len(y))
        middle /= self.half[part]
        return Rows(X.T.dot(self._seen_axes[part]), middle - 1, middle + 1, reach, samples)

    def most_loaded_rows(
        self, near: Array | None, floor: float, most: int, widened: bool
    ) -> dict[int, Rows]:
        """With few samples, Python's overhead is most of the cost, so all parts go at once."""
        size = len(self.frames) * self.count
        if widened or size > _FEW_ENTRIES or not self._share_axes():
            return super().most_loaded_rows(near, floor, most, widened)
        residuals = self.residuals(self.origin, ALL, ALL)
        loads = np.abs(residuals if near is None else self.residuals(near, ALL, ALL))
        ranked = floor == -np.inf and self.count > most
        cutoff = np.partition(loads, -most - 1)[:, -most - 1, None] if ranked else floor
        chosen = (loads > cutoff).ravel().nonzero()[0]
        ends = chosen.searchsorted(range(0, size + 1, self.count)).tolist()
        samples, middle = chosen % self.count, residuals.take(chosen)
        G, lower, upper = self.X.take(samples, 1).T.dot(self.axes[0]), middle - 1, middle + 1
        reach, working = _ONES[: len(chosen)], {}
        for part, own in enumerate(map(slice, ends, ends[1:])):
            if 0 < own.stop - own.start <= most:
                working[part] = Rows(G[own], lower[own], upper[own], reach[own], samples[own])
            else:
                some = largest(loads[part], -1.0, most if own.stop > own.start else 1)
                working[part] = self.rows(part, some, None, False)
        return working

    def every_row(self, part: int, samples: Array) -> Rows:
        return self.rows(part, samples, None, True)

    def keyed_rows(self, part: int, keys: Array) -> Rows:
        return self.every_row(part, keys)

    def normals(self, keys: Array) -> Array:
        return np.full((len(keys), 1), -1.0)

    def touching(self, part: int, middle: Array, reach: Array, scale: float) -> Array:
        loads = self._loads(self.theta(part, middle), slice(part, part + 1), self.certain_rate)[0]
        axes = (self._seen_axes[part] * reach).T
        for chunk in self.chunks(len(self.X)):
            loads[chunk] += np.abs(axes @ self.X[:, chunk]).sum(axis=0)
        return np.flatnonzero(~(loads < scale - self.negligible))

    def cuts(self, trials: dict[int, Trial], widened: bool, most: int) -> dict[int, Rows]:
        rate = self.screening_rate(widened)
        whole = len(trials) == len(self.frames)
        if next(iter(trials.values())).x.ndim == 1:
            theta = self.stacked_theta(trials)
            loads = self._loads(theta, ALL if whole else np.array(list(trials)), rate)
        else:
            each = [(self.theta(k, trial.x)[:, 0], slice(k, k + 1)) for k, trial in trials.items()]
            loads, whole = np.concatenate([self._loads(*pair, rate) for pair in each]), False
            # Many distinct points are the sign of many faces, which would take many rounds.
            most += min(len(each[0][0]) // 2, 6 * most)
        found, worst = {}, np.maximum.reduce(loads, 1).tolist()
        if whole:
            # The sum is there to pass a NaN on.
            self._last_pass = Pass(trials, theta, rate, max(worst) + 0 * sum(worst))
        for position, (part, trial) in enumerate(trials.items()):
            if worst[position] > (ceiling := trial.scale * self.ceiling):
                samples = self.most_loaded(part, loads[position], ceiling, most)
                found[part] = self.rows(part, samples, None, widened)
        return found

    def subset(self, part: int, samples: Array) -> Self:
        return self._output(part, samples)

    def row(self, output: int) -> Self:
        """The region of one row of Θ."""
        return self._output(output, None)

    def _share_axes(self) -> bool:
        return self.prior is None and self.frames[0] is self.frames[-1]

    def _output(self, output: int, samples: Array | None) -> Self:
        own = slice(output, output + 1)
        data = self.data.of_outputs(own)
        fixed = samples is not None or self.effective(self.allowance_rate)
        region = type(self)(
            data if samples is None else data.take(samples),
            Box(lower=self.noise.lower[own], upper=self.noise.upper[own]),
            self.tolerance,
            None if self.stretch is None else self.stretch[own],
            Allowance(self.allowance_rate, self.magnitude[own]) if fixed else None,
        )
        return region.with_faint_axes() if self.has_faint_axes else region

    def _loads(self, theta: Array, outputs: slice | Array, rate: float) -> Array:
        """A row for each output; several rows of `theta` for one output give their worst."""
        if len(theta) * self.count <= CHUNK_ENTRIES:
            return self._chunk_loads(theta, outputs, rate, ALL, None)
        loads = np.empty((len(self.half[outputs]), self.count))
        for chunk in self.chunks(len(theta)):
            self._chunk_loads(theta, outputs, rate, chunk, loads[:, chunk])
        return loads

    def _chunk_loads(
        self, theta: Array, outputs: slice | Array, rate: float, chunk: slice, out: Array | None
    ) -> Array:
        loads: Array
        if outputs is ALL or len(theta) == len(self.half[outputs]):
            loads = np.abs(self.residuals(theta, outputs, chunk), out)
        else:
            predicted, y = theta @ self.X[:, chunk], self.Y[outputs, chunk]
            if self.centre is not None:
                y = y - self.centre[outputs]
            loads = np.maximum(predicted.max(axis=0) - y, y - predicted.min(axis=0), out=out)
            loads /= self.half[outputs]
        if rate:
            loads -= self.margins(rate, outputs, chunk)
        return loads
