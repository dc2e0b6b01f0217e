"""The exact feasible set of some samples: every Θ that explains them all, within the prior."""

import numpy as np

from setmember.arrays import Array
from setmember.engine.prepare import prepare
from setmember.engine.prepared import Prepared
from setmember.engine.solving.solver import Solver
from setmember.model.errors import Label
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet
from setmember.sets.block_set import BlockSet
from setmember.sets.product import Product
from setmember.sets.support import Sessions


class ExactSet(Product):
    """The product of the sets of a problem's blocks."""

    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self._blocks = [BlockSet(sessions, k) for k in range(len(sessions.prepared.blocks))]
        super().__init__(self._blocks)

    def binding(self, directions: Array) -> tuple[Array, list[Array]]:
        """As `BlockSet.binding`."""
        prepared = self._sessions.prepared
        pieces = [piece.swapaxes(0, 1) for piece in prepared.split(directions.swapaxes(0, 1))]
        values, by_block = zip(*map(BlockSet.binding, self._blocks, pieces), strict=True)
        rows = [np.unique(np.concatenate(each)) for each in zip(*by_block, strict=True)]
        return np.sum(values, axis=0), rows

    def using(self, solver: Solver) -> "ExactSet":
        return ExactSet(self._sessions.using(solver))


@np.errstate(all="ignore")
def set_of_samples(
    data: ModeData, noise: NoiseSet, label: Label = 0, member: Array | None = None
) -> ExactSet:
    """The exact set of `data` under `noise`. A query raises InconsistentData if it is empty.

    `label` names the mode in errors, and `member`, a Θ in or near the set, speeds the search up.
    """
    return exact_set(prepare(data, noise), label, member)


def exact_set(prepared: Prepared, label: Label = 0, member: Array | None = None) -> ExactSet:
    """The same for samples that are already prepared."""
    return ExactSet(Sessions(prepared.with_faint_axes(), label, member))
