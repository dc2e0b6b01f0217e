"""The samples that an online estimator holds at one moment, and what the engine says of them."""

import numpy as np

from setmember.arrays import Array, read_only
from setmember.engine.coordinates.magnitude import NearlyDependent
from setmember.engine.points.running_fit import RunningFit
from setmember.engine.prepare import prepare_together
from setmember.model.errors import InconsistentData
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet
from setmember.sets.exact import ExactSet, exact_set

__all__ = ["HeldSamples", "NearlyDependent"]


class HeldSamples:
    """Use it with numpy's warnings off."""

    def __init__(self, data: ModeData, noise: NoiseSet, magnitude: Array | None = None) -> None:
        """`magnitude` is a d×p bound on |Θ| that is known from samples since dropped."""
        if not data.X.shape[1]:
            # A sample that says nothing stands in for none.
            X, Y = np.zeros((len(data.X), 1)), noise.centre[:, None].copy()
            data = ModeData(X, Y, data.prior, data.precision)
        self.prepared = prepare_together(data, noise)
        if magnitude is not None:
            # An allowance that grew would let back in what the dropped samples ruled out.
            self.prepared.limit_magnitude(magnitude)
        self._fit = RunningFit(self.prepared)

    @property
    def swamped(self) -> bool:
        """True if rounding error exceeds W for some sample, or Θ drifts."""
        return self.prepared.allowance.swamped

    def members(self, near: Array) -> ExactSet:
        """The exact set; `near` is a Θ in it, which speeds the search up."""
        return exact_set(self.prepared, member=near)

    def minimiser(self, loss: tuple[Array, Array] | None, near: Array | None) -> Array:
        """As `RunningFit.minimiser`. Other samples may need a larger W than a conflict names."""
        try:
            return read_only(self._fit.minimiser(loss, near))
        except InconsistentData as conflict:
            raise InconsistentData(0, conflict.samples, conflict.scale, True) from None
