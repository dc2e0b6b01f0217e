"""What forecasts, their validation and the monitor need of either kind of band."""

from typing import NamedTuple, Protocol

from setmember.arrays import Array
from setmember.estimation.mode_estimate import Guarantee
from setmember.forecasting.runs import Runs
from setmember.model.errors import Label
from setmember.model.layout import Layout
from setmember.model.problem import Problem


class Limits(NamedTuple):
    """Each is steps×d×runs."""

    lower: Array
    middle: Array
    upper: Array


class Bands(Protocol):
    fitted: Problem
    """The pairs that the bands rest on, with the lags and delays that they read."""
    layout: Layout
    labels: list[Label]
    thetas: Array
    """modes×d×p: the central models."""
    affordable: int
    """How many runs `limits` takes in about a second."""

    @property
    def guarantee(self) -> Guarantee:
        """What the bands rest on. It can differ from what the intervals on Θ rest on."""

    def middle(self, runs: Runs) -> Array:
        """The middle of the band along each run, steps×d×runs, which is far cheaper."""

    def limits(self, runs: Runs, first: int = 0) -> Limits:
        """The band along each run, from the step `first` on."""

    def inner(self, codes: Array) -> tuple[Array, Array]:
        """Errors of the central models that are surely inside the band, which is far cheaper.

        `codes` is steps×runs. Entry h of the least and of the largest error, each steps×d×runs or
        less to broadcast, is for the forecast of the last step that was made h + 1 steps before.
        """
