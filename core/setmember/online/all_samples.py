"""The memory for a Θ that never changes: every sample counts, though few need to be held."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from setmember.arrays import Array
from setmember.estimation.stream_check import StreamCheck
from setmember.model.layout import Layout
from setmember.model.noise import NoiseSet
from setmember.model.prior import Prior
from setmember.online.factor import LossFactor
from setmember.online.latest import LatestSamples
from setmember.online.memory import Memory
from setmember.online.pruner import Pruner, first_limit
from setmember.online.unconstrained import Unconstrained
from setmember.sets.held import HeldSamples
from setmember.sets.sieve import Sieve

# With the samples that arrive during the first pruning, under a thousand are ever held.
_FIRST_PRUNING = 900
# Once rounding swamps W the factor is of no use, and the samples themselves must carry the loss.
_FIRST_PRUNING_WHEN_SWAMPED = 20_000
# After so many new samples a fit is quicker than moving the witness, and gives a more central one.
_MANY = 64


class AllSamples(Memory):
    """It holds the samples that may bound the set, and a factor of the loss of them all."""

    def __init__(
        self, layout: Layout, noise: NoiseSet, prior: Prior | None, precision: float
    ) -> None:
        super().__init__(layout, noise, prior, precision)
        self._factor = LossFactor(layout.regressors, layout.outputs)
        self._latest = LatestSamples(layout.regressors + layout.outputs)
        self._pruner = Pruner(
            first_limit(layout, noise, _FIRST_PRUNING), _FIRST_PRUNING_WHEN_SWAMPED
        )
        self._sieve: Sieve | None = None
        self._unconstrained = Unconstrained(noise, prior)

    def add_plain_row(self, row: Array) -> bool:
        if not (self._sieve and self._sieve.passes(row)):
            if not self._explains(row):
                return False
            self._hold(self.store.with_row(row, self.count))
        self._factor.add_row(row)
        self._latest.add_row(row, self.count)
        self.count += 1
        self._theta = None
        self._prune(at_once=False)
        return True

    def add(self, columns: Array, precision: float) -> None:
        super().add(columns, precision)
        # A lone sample that came this way has taken its share of time already.
        if columns.shape[1] > 1 or self._pruner.overdue(self.store):
            self._prune(at_once=True)

    def state(self) -> dict[str, Any]:
        return super().state() | {
            "loss_rows": self._factor.used_rows().copy(),
            "latest": self._latest.before(self.count).columns.T.copy(),
            "magnitude": None if self._magnitude is None else self._magnitude.copy(),
            "pruning_limit": self._pruner.limit,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        self._pruner.limit = int(state["pruning_limit"])
        self._factor.restore(state["loss_rows"])
        self._latest.restore(state["latest"], self.count)
        self._magnitude = None if state["magnitude"] is None else np.array(state["magnitude"])

    def _add(self, columns: Array) -> None:
        count = columns.shape[1]
        kept = np.flatnonzero(~self._sieve.passes(columns)) if self._sieve else np.arange(count)
        if len(kept):
            cutting = columns if len(kept) == count else columns.take(kept, 1)
            self._hold(self.store.appended(cutting, kept + self.count))
            if self._unexplained(cutting).any():
                self._renew_witness(afresh=len(kept) > _MANY)
        self._factor.add_columns(columns)
        self._latest.add_columns(columns, self.count)
        self.count += count
        self._theta = None

    def _prune(self, at_once: bool) -> None:
        if not self._pruner.has_work(self.store):
            return
        if done := self._pruner.work(self.store, self._held_samples, self.witness, at_once):
            store, pruned = done
            self._sieve = pruned.sieve or self._sieve
            self._magnitude = self._magnitude if pruned.magnitude is None else pruned.magnitude
            self._hold(store)

    def _minimiser(self) -> Array:
        loss = self._factor.rows(self.noise.half_width)
        if (
            loss
            and (theta := self._unconstrained.member(*loss, self.store, self.precision)) is not None
        ):
            return theta
        # Once there is a sieve, the minimiser moves little between samples.
        near = self.witness if self._sieve else None
        return self._held_samples().minimiser(loss, near)

    def _check(self, held: HeldSamples) -> StreamCheck:
        if self.store.size == self.count:
            return super()._check(held)
        latest = self._data(self._latest.before(self.count))
        return StreamCheck(held, self.layout, self.count, latest)
