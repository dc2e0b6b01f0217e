"""What `estimate` returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from setmember.estimation.cautions import refuted
from setmember.estimation.display import Block, Matrix, Paragraph, Shown, lost_pairs
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.fitting.validation import Validation, validate
from setmember.model.errors import Label
from setmember.model.problem import Problem, require_problem
from setmember.model.text import counted

if TYPE_CHECKING:
    import pandas as pd

_MOST_MATRICES = 6
"""A prompt shows Θ for this many modes."""


@dataclass(eq=False, repr=False)
class Estimate(Shown, Mapping[Label, ModeEstimate]):
    """A mapping from each mode's label to its estimate; without modes the label is 0."""

    problem: Problem
    backend: str
    point: str
    _modes: dict[Label, ModeEstimate]

    def validate(self, other: Problem) -> Validation:
        """Tries the fit, with its own noise sets, on fresh data."""
        return validate(self, require_problem(other))

    def to_frame(self, *, bounds: bool = False) -> "pd.DataFrame":
        """The modes' frames stacked, with the mode as the first level of the index."""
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
        for index, mode in enumerate(self.values()):
            yield from mode.summary()
            if index < _MOST_MATRICES:
                yield Matrix(mode.theta, mode.layout)
        if len(self) > _MOST_MATRICES:
            yield Paragraph(
                "fact", f"Θ is shown for the first {_MOST_MATRICES} modes; to_frame() has them all."
            )

    def __getitem__(self, label: Label) -> ModeEstimate:
        try:
            return self._modes[label]
        except KeyError:
            raise KeyError(f"{label!r} is not a mode; the modes are {list(self)}") from None

    def __iter__(self) -> Iterator[Label]:
        return iter(self._modes)

    def __len__(self) -> int:
        return len(self._modes)
