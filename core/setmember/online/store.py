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
        buffer, positions, start, end = self._with_room(len(places))
        new = slice(end, end + len(places))
        buffer[:, new], positions[new] = columns, places
        return Store(buffer, positions, start, new.stop)

    def with_row(self, row: Array, place: int) -> "Store":
        buffer, positions, start, end = self._with_room(1)
        buffer[:, end], positions[end] = row, place
        return Store(buffer, positions, start, end + 1)

    def last(self, count: int) -> "Store":
        return Store(self.buffer, self.positions, max(self.start, self.end - count), self.end)

    def only(self, samples: Array) -> "Store":
        return Store(self.columns.take(samples, 1), self.places[samples], 0, len(samples))

    def _with_room(self, count: int) -> "Store":
        if self.end + count <= len(self.positions):
            return self
        length = self.size + count + self.size // 2 + 32
        buffer, positions = np.zeros((len(self.buffer), length)), np.zeros(length, dtype=int)
        buffer[:, : self.size], positions[: self.size] = self.columns, self.places
        return Store(buffer, positions, 0, self.size)
