"""The samples that an online estimator still holds."""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array


class Store(NamedTuple):
    """Columns start:end of a buffer. No method changes a column in use, so an earlier Store stays
    valid: it undoes a refused update, and backs a set that the user still holds."""

    buffer: Array
    positions: Array
    """Each column's place in the stream."""
    start: int = 0
    end: int = 0

    @classmethod
    def empty(cls, variables: int) -> "Store":
        return cls(np.zeros((variables, 0)), np.zeros(0, dtype=int))

    @property
    def size(self) -> int:
        return self.end - self.start

    @property
    def columns(self) -> Array:
        return self.buffer[:, self.start : self.end]

    @property
    def places(self) -> Array:
        return self.positions[self.start : self.end]

    def appended(self, columns: Array, places: Array) -> "Store":
        store = self
        if self.end + len(places) > len(self.positions):
            room = len(places) + self.size // 2 + 32
            buffer = np.zeros((len(self.buffer), self.size + room))
            positions = np.zeros(self.size + room, dtype=int)
            buffer[:, : self.size], positions[: self.size] = self.columns, self.places
            store = Store(buffer, positions, 0, self.size)
        end = store.end + len(places)
        store.buffer[:, store.end : end], store.positions[store.end : end] = columns, places
        return Store(store.buffer, store.positions, store.start, end)

    def since(self, place: int) -> "Store":
        return self._replace(start=self.start + int(self.places.searchsorted(place)))

    def only(self, samples: Array) -> "Store":
        return Store(self.columns.take(samples, 1), self.places[samples], 0, len(samples))
