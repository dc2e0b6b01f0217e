"""The memories for a Θ that changes: a window forgets old samples, and drift widens them."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from setmember.arrays import Array
from setmember.estimation.stream_check import StreamCheck
from setmember.model.layout import Layout
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet
from setmember.model.prior import Prior
from setmember.online.memory import Memory
from setmember.online.pruner import Pruner, first_limit
from setmember.online.store import Store
from setmember.sets.held import HeldSamples

# A block is tried on the witness so many samples at a time.
_STRETCH = 256
# Old samples soon stop counting under drift, so pruning starts early.
_FIRST_PRUNING = 250


class FadingMemory(Memory):
    """As the past fades, a block must be consistent at each of its samples in turn."""

    def __init__(
        self,
        layout: Layout,
        noise: NoiseSet,
        prior: Prior | None,
        precision: float,
        drift: Array | None,
    ) -> None:
        super().__init__(layout, noise, prior, precision)
        self._drift = drift

    @abstractmethod
    def _take(self, store: Store, count: int) -> None:
        """Moves on to `store`, which ends with `count` new samples."""

    def add_plain_row(self, row: Array) -> bool:
        if explained := self._explains(row):
            self._take(self.store.with_row(row, self.count), 1)
        return explained

    def _add(self, columns: Array) -> None:
        while columns.size:
            unexplained = np.flatnonzero(self._unexplained(columns[:, :_STRETCH]))
            count = int(unexplained[0]) + 1 if len(unexplained) else min(len(columns.T), _STRETCH)
            places = self.count + np.arange(count)
            self._take(self.store.appended(columns[:, :count], places), count)
            columns = columns[:, count:]
            if len(unexplained):
                self._renew_witness()
            self._settled(more_to_come=bool(columns.size))

    def _settled(self, more_to_come: bool) -> None:
        """Called whenever the witness explains all that has been taken of a block."""

    def _data(self, store: Store) -> ModeData:
        data = super()._data(store)
        if self._drift is None:
            return data
        ages = self.count - 1 - store.places
        return data._replace(widening=self._drift @ np.abs(data.X) * ages)


class Window(FadingMemory):
    """Exactly the last `length` samples."""

    def __init__(
        self,
        layout: Layout,
        noise: NoiseSet,
        prior: Prior | None,
        precision: float,
        drift: Array | None,
        length: int,
    ) -> None:
        super().__init__(layout, noise, prior, precision, drift)
        self._length = length

    def _take(self, store: Store, count: int) -> None:
        self.count += count
        self._hold(store.last(self._length))

    def _check(self, held: HeldSamples) -> StreamCheck:
        return StreamCheck(held, self.layout, self.store.size)


class Drift(FadingMemory):
    """Every sample, each widened by as much as Θ may have moved since."""

    def __init__(
        self, layout: Layout, noise: NoiseSet, prior: Prior | None, precision: float, drift: Array
    ) -> None:
        super().__init__(layout, noise, prior, precision, drift)
        self._pruner = Pruner(first_limit(layout, noise, _FIRST_PRUNING))

    def add_plain_row(self, row: Array) -> bool:
        if taken := super().add_plain_row(row):
            self._prune(at_once=False)
        return taken

    def state(self) -> dict[str, Any]:
        return super().state() | {"pruning_limit": self._pruner.limit}

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        self._pruner.limit = int(state["pruning_limit"])

    def _take(self, store: Store, count: int) -> None:
        self.count += count
        self._hold(store)

    def _settled(self, more_to_come: bool) -> None:
        if more_to_come or self._pruner.overdue(self.store):
            self._prune(at_once=True)

    def _prune(self, at_once: bool) -> None:
        if not self._pruner.has_work(self.store):
            return
        if done := self._pruner.work(self.store, self._held_samples, self.witness, at_once):
            self._hold(done[0])
