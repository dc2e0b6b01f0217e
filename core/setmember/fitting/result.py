"""What `estimate` returns."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from setmember.estimation.cautions import refuted
from setmember.estimation.display import Block, Paragraph, Shown, lost_pairs
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.fitting.forecaster import DEFAULT_HORIZON, Forecaster
from setmember.fitting.horizon import validate_ahead
from setmember.fitting.scorecard import Validation
from setmember.fitting.validation import validate
from setmember.forecasting import claims
from setmember.forecasting.band import Band
from setmember.forecasting.future import forecast
from setmember.forecasting.monitor import Monitor
from setmember.model.errors import Label, RefutedModelWarning
from setmember.model.problem import Problem, require_problem
from setmember.model.storable import Storable
from setmember.model.text import counted
from setmember.structure.candidate import Candidate

if TYPE_CHECKING:
    import pandas as pd

_MOST_MATRICES = 6
"""A prompt shows Θ for this many modes."""


@dataclass(eq=False, repr=False)
class Estimate(Shown, Storable, Mapping[Label, ModeEstimate]):
    """A mapping from each mode's label to its estimate; without modes the label is 0."""

    problem: Problem
    backend: str
    point: str
    _modes: dict[Label, ModeEstimate]
    candidates: Sequence[Candidate] = ()
    """The structures that `identify` tried, best first."""

    def __post_init__(self) -> None:
        together = self.problem.outliers or any(mode.shared for mode in self._modes.values())
        origin = self.problem, self._modes if together else {}
        for mode in self._modes.values():
            mode.origin = origin

    @cached_property
    def forecaster(self) -> Forecaster:
        """Keeps the bands; not part of the public interface."""
        return Forecaster(self.problem, self._modes)

    def forecast(
        self, states: Any, inputs: Any = None, modes: Any = None, steps: int = DEFAULT_HORIZON
    ) -> Band:
        """A band for each of the next states: proved under a given W, and else estimated.

        Args:
            states: The record so far, t + 1 rows. Only the last few are read.
            inputs: From the same row as `states`, and on for the steps to come: t + `steps` rows
                or more.
            modes: A label for each row, likewise.
            steps: How far to forecast.
        """
        band = forecast(self.forecaster.bands(steps, "steps"), states, inputs, modes, steps)
        self._warn_if_bands_fall()
        return band

    def validate(self, other: Problem, horizon: int | None = None) -> Validation:
        """Tries the fit, with its own noise sets, on fresh data.

        Args:
            other: The fresh data, with the same lags and delays.
            horizon: Judge the bands of `forecast` so many steps ahead, from every start. Without
                it, judge the one-step band of the feasible set.
        """
        if horizon is None:
            return validate(self, self.problem, require_problem(other))
        bands = self.forecaster.bands(horizon, "horizon")
        return validate_ahead(self.validate(other), bands, other, horizon)

    def monitor(self, horizon: int = DEFAULT_HORIZON) -> Monitor:
        """An alarm for a reading that leaves a band forecast up to `horizon` steps before."""
        monitor = Monitor(self.forecaster.bands(horizon, "horizon"), horizon, self)
        self._warn_if_bands_fall()
        return monitor

    def _warn_if_bands_fall(self) -> None:
        """A proved band is a query of the sets, and warns as they do."""
        if self.forecaster.guarantee == "none":
            doubt = next(mode.refutation for mode in self.values() if mode.refuted)
            warnings.warn(f"This band is no guarantee. {doubt}", RefutedModelWarning, stacklevel=3)

    def to_frame(self, *, bounds: bool = False) -> "pd.DataFrame":
        """The modes' frames stacked, with the mode as the first level of the index.

        `bounds` is as for `ModeEstimate.to_frame`.
        """
        import pandas as pd

        frames = [mode.to_frame(bounds=bounds) for mode in self.values()]
        return pd.concat(frames, keys=list(self), names=["mode"])

    def _blocks(self) -> Iterator[Block]:
        switched = list(self) != [0]
        for label, mode in self.items():
            if mode.refutation:
                yield Paragraph(
                    "caution", f"Mode {label!r}: " * switched + refuted(mode.refutation)
                )
        samples = (
            counted(len(self.problem), "sample") + f" in {counted(len(self), 'mode')}" * switched
        )
        yield Paragraph("title", f"Estimate from {samples}: {self.point}, backend {self.backend}")
        yield from lost_pairs(self.problem.left_out)
        yield from self._claims()
        for index, mode in enumerate(self.values()):
            yield from mode.summary()
            if index < _MOST_MATRICES:
                yield from mode.tables()
        if len(self) > _MOST_MATRICES:
            yield Paragraph(
                "fact", f"Θ is shown for the first {_MOST_MATRICES} modes; to_frame() has them all."
            )

    def _claims(self) -> Iterator[Paragraph]:
        """For a trajectory: how its structure was chosen, and what each kind of answer rests on."""
        if self.candidates:
            chosen = ", ".join(
                f"{name}={value!r}" for name, value in self.candidates[0].keywords().items()
            )
            yield Paragraph(
                "fact", f"Chosen among {counted(len(self.candidates), 'structure')}: {chosen}"
            )
        if self.problem.layout.lags:
            intervals = claims.weakest(mode.guarantee for mode in self.values())
            yield Paragraph("fact", f"Intervals on Θ: {claims.INTERVALS[intervals]}.")
            yield Paragraph("fact", f"A forecast band: {claims.BAND[self.forecaster.guarantee]}.")

    def __getitem__(self, label: Label) -> ModeEstimate:
        try:
            return self._modes[label]
        except KeyError:
            raise KeyError(f"{label!r} is not a mode; the modes are {list(self)}") from None

    def __iter__(self) -> Iterator[Label]:
        return iter(self._modes)

    def __len__(self) -> int:
        return len(self._modes)
