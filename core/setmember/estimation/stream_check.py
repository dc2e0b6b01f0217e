"""The checks of a given W, for an online estimator that no longer has every sample."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from setmember.engine.prepare import prepare
from setmember.estimation.edge import Edge
from setmember.estimation.model_check import ModelCheck
from setmember.estimation.residual_tests import Finding
from setmember.model.layout import Layout
from setmember.model.mode_data import ModeData
from setmember.sets.held import HeldSamples

# Beyond so many samples, the count no longer moves the margin that "auto" would choose.
_MOST_COUNTED = 20_000


class StreamCheck(ModelCheck):
    """The samples held include those nearest W's edge, so they show how much room W has. But they
    were chosen for their residuals, so the model is tested on the latest samples instead."""

    def __init__(
        self, held: HeldSamples, layout: Layout, count: int, latest: ModeData | None = None
    ) -> None:
        """`held` stand for `count` samples. `latest` is an unbroken run, if `held` are not one."""
        prepared = held.prepared
        super().__init__(prepared, layout, prepared.clipped(prepared.origin))
        self._count, self._latest = count, latest

    @cached_property
    def edge(self) -> Edge:
        edge = super().edge
        dropped = min(self._count, _MOST_COUNTED) - self.prepared.count
        if self._count == self.prepared.count:
            return edge
        # Dropped samples lie well inside W. Least squares on the rest says nothing of the edge.
        gauges = np.pad(edge.gauges, ((0, 0), (0, max(dropped, 0))))
        return edge._replace(gauges=gauges, soft=np.zeros_like(edge.soft))

    def _model_findings(self, margin: float) -> Iterator[Finding]:
        if self.prepared.data.widening is not None:
            # The tests look for a Θ that changes, which is allowed here.
            return iter(())
        if self._latest is None:
            return super()._model_findings(margin)
        latest = prepare(self._latest, self.prepared.noise)
        return ModelCheck(latest, self.layout, latest.origin)._model_findings(margin)

    def _pinned_directions(self) -> float:
        """Under drift, too few samples may still count to pin any."""
        return super()._pinned_directions() if self.prepared.data.widening is None else 0.0
