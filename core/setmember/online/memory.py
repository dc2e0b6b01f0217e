"""What the three kinds of memory share: the samples held, a witness, and the answers from them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from setmember.arrays import Array, read_only
from setmember.estimation.stream_check import StreamCheck
from setmember.model.layout import Layout
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet
from setmember.model.pairs import surely_finite
from setmember.model.prior import Prior
from setmember.online.store import Store
from setmember.sets.feasible_set import FeasibleSet
from setmember.sets.held import HeldSamples, NearlyDependent
from setmember.sets.witness import moved_witness, unexplained

# A few samples can be nearly dependent by chance, so this many for each regressor are waited for.
_PATIENCE = 20


class Memory(ABC):
    """A sample is x followed by y: a *row* if it comes alone, or one of a block's *columns*."""

    # Each is worked out when it is first needed, and stands until the samples change.
    _held: HeldSamples | None
    _theta: Array | None
    _set: FeasibleSet | None

    def __init__(
        self, layout: Layout, noise: NoiseSet, prior: Prior | None, precision: float
    ) -> None:
        self.layout, self.noise, self.prior, self.precision = layout, noise, prior, precision
        self._geometry, self.count = noise.geometry, 0
        self.witness = np.zeros(layout[:2])
        """Some member. Only a sample that it fails to explain can empty the set."""
        if prior is not None:
            self.witness = self.witness.clip(prior.lower, prior.upper)
        self._magnitude: Array | None = None
        """A bound on |Θ| that is known from samples since dropped."""
        self._hold(Store.empty(layout.regressors + layout.outputs))

    @abstractmethod
    def add_plain_row(self, row: Array) -> bool:
        """Takes a finite sample if that needs no program, and tells whether it did."""

    @abstractmethod
    def _add(self, columns: Array) -> None:
        """Takes finite samples. Until it is sure to succeed, it only rebinds attributes."""

    def add(self, columns: Array, precision: float) -> None:
        """Takes all of these samples, or raises InconsistentData and takes none."""
        before = dict(vars(self))
        try:
            if precision > self.precision:
                self.precision = precision
                self._hold(self.store)
            with np.errstate(all="ignore"):
                self._add(columns)
        except BaseException:
            vars(self).update(before)
            raise

    def theta(self) -> Array:
        if self._theta is None:
            with np.errstate(all="ignore"):
                self._theta = self.witness = self._minimiser()
        return self._theta

    def feasible_set(self, check: bool) -> FeasibleSet:
        if self._set is None:
            with np.errstate(all="ignore"):
                held = self._held_samples()
                members = held.members(self.witness)
            doubt = self._check(held).refutation if check and self.count else None
            self._set = FeasibleSet(members, self.layout, self.noise, doubt)
        return self._set

    def state(self) -> dict[str, Any]:
        """Arrays and numbers, from which `restore` rebuilds the rest."""
        return {
            "count": self.count,
            "samples": self.store.columns.T.copy(),
            "places": self.store.places.copy(),
            "witness": self.witness.copy(),
            "theta": self._theta,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        self.count, self.witness = int(state["count"]), np.array(state["witness"], dtype=float)
        self._hold(self.store.appended(state["samples"].T, state["places"]))
        self._theta = None if state["theta"] is None else read_only(np.array(state["theta"]))

    def _hold(self, store: Store) -> None:
        self.store = store
        self._held = self._theta = self._set = None

    def _data(self, store: Store) -> ModeData:
        p, columns = self.layout.regressors, store.columns
        huge = not surely_finite(columns)
        return ModeData(columns[:p], columns[p:], self.prior, self.precision, store.places, huge)

    def _held_samples(self) -> HeldSamples:
        self._held = self._held or HeldSamples(self._data(self.store), self.noise, self._magnitude)
        return self._held

    def _minimiser(self) -> Array:
        return self._held_samples().minimiser(None, None)

    def _check(self, held: HeldSamples) -> StreamCheck:
        return StreamCheck(held, self.layout, self.count)

    def _explains(self, row: Array) -> bool:
        """Whether the witness puts this sample's residual within W, with no allowance."""
        p, noise = self.layout.regressors, self.noise
        residual = (row[p:] - self.witness.dot(row[:p]) - noise.centre) / noise.half_width
        return bool(np.maximum.reduce(self._geometry.face_gauges(residual[:, None]), None) <= 1)

    def _unexplained(self, columns: Array) -> Array:
        p = self.layout.regressors
        return unexplained(self.witness, columns[:p], columns[p:], self.noise, self.precision)

    def _renew_witness(self, afresh: bool = False) -> None:
        """Finds a Θ that explains the samples held, or raises InconsistentData.

        It starts from the old one, unless told to fit `afresh`.
        """
        moved = None if afresh else moved_witness(self.witness, self._data(self.store), self.noise)
        try:
            self.witness = self._held_samples().minimiser(None, None) if moved is None else moved
        except NearlyDependent:
            if self.store.size > _PATIENCE * self.layout.regressors:
                raise
