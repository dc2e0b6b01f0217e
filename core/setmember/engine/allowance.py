"""How much rounding each kind of check forgives. A sample's margin is a rate times its size."""

from typing import NamedTuple

# This much of the slack keeps rounding from posing as a broken constraint.
_SCREENING_SHARE = 1 / 16
_TINY = 1e-300


class AllowanceRates(NamedTuple):
    rate: float
    """W is widened at this rate: docs/model.md derives it."""
    slack: float
    """A further rate, for storing Θ in floats and computing its residuals."""
    least_felt: float
    """At a lower rate, no sample's margin is more than negligible."""
    swamped: bool
    """True if W must be widened even for a first try: rounding error exceeds it for some sample,
    or Θ drifts."""

    def felt(self, rate: float) -> float:
        """`rate`, or zero if no sample would feel it, which spares a pass over the data."""
        return rate if rate > self.least_felt else 0.0

    @property
    def widening(self) -> float:
        """The rate for measuring residuals against the widened W."""
        return self.felt(self.rate)

    @property
    def verifying(self) -> float:
        """The rate that a Θ is verified at."""
        return self.felt(self.rate + self.slack)

    @property
    def certain(self) -> float:
        """The rate that a sample is sure to have left, however its residual was rounded."""
        return self.felt(max(self.rate - self.slack, _TINY))

    def screening(self, widened: bool) -> float:
        """The rate for finding broken constraints, of the widened W or of W itself."""
        return self.felt(self.slack * _SCREENING_SHARE + (self.rate if widened else 0.0))
