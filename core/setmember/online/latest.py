"""The last few samples in a row, which the tests of the model need and the set does not."""

import numpy as np

from setmember.arrays import Array
from setmember.online.store import Store

# Enough to show a missing lag or a wrong delay nearly always.
_LATEST = 500


class LatestSamples:
    """A ring: each sample is written over the oldest."""

    def __init__(self, variables: int) -> None:
        self._rows = np.zeros((_LATEST, variables))
        self._first_place = 0
        """No earlier sample is here."""

    def add_row(self, row: Array, place: int) -> None:
        self._rows[place % _LATEST] = row

    def add_columns(self, columns: Array, first_place: int) -> None:
        end = first_place + columns.shape[1]
        places = np.arange(max(first_place, end - _LATEST), end)
        self._rows[places % _LATEST] = columns.T[places - first_place]

    def restore(self, rows: Array, end: int) -> None:
        self._first_place = end - len(rows)
        self.add_columns(rows.T, self._first_place)

    def before(self, end: int) -> Store:
        """A copy of them in order, once `end` samples have been taken."""
        places = np.arange(max(self._first_place, end - _LATEST), end)
        return Store(self._rows[places % _LATEST].T, places, 0, len(places))
