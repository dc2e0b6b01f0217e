"""Decides when to drop needless samples, and spreads that work over the updates that follow."""

from collections.abc import Callable

import numpy as np
import numpy.ma  # np.unique would load it during some update, which takes 15 ms.

from setmember.arrays import Array
from setmember.model.errors import BackendError
from setmember.model.layout import Layout
from setmember.model.noise import NoiseSet
from setmember.online.store import Store
from setmember.sets.held import HeldSamples, NearlyDependent
from setmember.sets.needless import Steps
from setmember.sets.pruning import Pruned, prune

# Dearer tests run until no more than this share of the samples remains.
_ENOUGH = 0.6
# The store may then grow by this factor, or by the second if more samples than that remained.
_GROWTH, _GROWTH_IF_FUTILE = 2.0, 3.0
# A pruning that has let the store outgrow its limit by this factor is finished at once.
_OVERDUE = 1.25
# Up to this many unknowns in a block, an early pruning is quick and leaves few samples.
_FEW_UNKNOWNS = 16

Outcome = tuple[Store, Pruned] | None
"""The samples that remain and what was learnt, if a pruning has just ended with a result."""


def first_limit(layout: Layout, noise: NoiseSet, when_few: int) -> int:
    """How many samples to hold before the first pruning."""
    d, p = layout[:2]
    blocks, unknowns = (d, p) if noise.independent_outputs else (1, d * p)
    # With many unknowns, so many samples bound the set that an earlier search would drop none.
    return when_few if unknowns <= _FEW_UNKNOWNS else 3 * blocks * unknowns**2


class Pruner:
    """A pruning works on the samples held when it began. Those that arrive meanwhile only shrink
    the set, so what it finds needless stays so."""

    def __init__(self, limit: int, limit_when_swamped: int = 0) -> None:
        """Pruning starts above `limit` samples, or above `limit_when_swamped` if rounding
        error exceeds W."""
        self._least_limit = self.limit = limit
        """Pruning is due once more samples are held."""
        self._limit_when_swamped = limit_when_swamped
        self._under_way: tuple[int, Steps[Pruned | None]] | None = None
        """How many samples the present pruning began with, and its remaining steps."""

    def has_work(self, store: Store) -> bool:
        return store.size > self.limit

    def overdue(self, store: Store) -> bool:
        return store.size > _OVERDUE * self.limit

    def work(
        self, store: Store, held: Callable[[], HeldSamples], witness: Array, at_once: bool
    ) -> Outcome:
        """Takes one short step, or all that remain.

        Args:
            store: The samples held now.
            held: Prepares them.
            witness: A member of their set.
            at_once: Whether to finish.
        """
        if at_once or not self._under_way:
            self._under_way = store.size, self._steps(held, witness, store.size, not at_once)
        # It is put back only after a step that went well, so an interrupt abandons it.
        (size, steps), self._under_way = self._under_way, None
        with np.errstate(all="ignore"):
            try:
                next(steps)
                while at_once or self.overdue(store):
                    next(steps)
            except StopIteration as end:
                return self._finish(store, size, end.value)
        self._under_way = size, steps
        return None

    def _steps(
        self, held: Callable[[], HeldSamples], witness: Array, size: int, gently: bool
    ) -> Steps[Pruned | None]:
        try:
            samples = held()
            if samples.swamped and size < self._limit_when_swamped:
                self.limit = self._limit_when_swamped
                return None
            yield
            enough = int(_ENOUGH * self.limit)
            return (yield from prune(samples.prepared, witness, enough, gently))
        except (BackendError, NearlyDependent):
            # Keeping every sample is always right, and the next attempt has other data.
            self.limit = int(_GROWTH_IF_FUTILE * size)
            return None

    def _finish(self, store: Store, size: int, pruned: Pruned | None) -> Outcome:
        if pruned is None:
            return None
        growth = _GROWTH_IF_FUTILE if len(pruned.kept) > _ENOUGH * size else _GROWTH
        store = store.only(np.append(pruned.kept, np.arange(size, store.size)))
        self.limit = max(self._least_limit, int(growth * len(pruned.kept)))
        return store, pruned
