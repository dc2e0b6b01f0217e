"""What `forecast` returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from setmember.arrays import Array
from setmember.estimation.display import Block, Paragraph, Shown, Table
from setmember.estimation.mode_estimate import Guarantee
from setmember.forecasting import claims
from setmember.model.text import counted, listed

if TYPE_CHECKING:
    import pandas as pd

USEFUL_SHARE = 0.75
"""A band wider than this share of the data's range says little that the range does not."""
_PARTS = ["lower", "middle", "upper"]


@dataclass(frozen=True, eq=False, repr=False)
class Band(Shown):
    """Limits on the next states. Each array is steps×d, and its row 0 is one step ahead."""

    lower: Array
    middle: Array
    upper: Array
    guarantee: Guarantee
    """What the band rests on: "given-noise", "estimated-noise", or "none"."""
    names: list[str]
    data_range: Array
    """Per output, the largest less the smallest of the fitted values."""
    scarcity: str | None
    """Says so if the fitted record was short for so many steps."""

    def to_frame(self) -> "pd.DataFrame":
        """A row for each step ahead, from 1; lower, middle and upper under each state's name."""
        import pandas as pd

        return pd.DataFrame(
            self._values(),
            index=pd.RangeIndex(1, len(self.middle) + 1, name="step"),
            columns=pd.MultiIndex.from_product([self.names, _PARTS]),
        )

    def _blocks(self) -> Iterator[Block]:
        yield Paragraph("title", f"Forecast of {counted(len(self.middle), 'step')}")
        claim = f"The band: {claims.BAND[self.guarantee]}."
        yield Paragraph("caution" if self.guarantee == "none" else "fact", claim)
        widths = self.upper - self.lower
        if (unbounded := np.isinf(widths).any(axis=1)).any():
            yield Paragraph(
                "caution",
                f"The band is infinite at step {unbounded.argmax() + 1}: the record says nothing "
                "of inputs or states like these.",
            )
        elif (wide := too_wide(widths[-1], self.data_range)).any():
            names = listed([self.names[j] for j in np.flatnonzero(wide)])
            yield Paragraph(
                "caution",
                f"By the last step the band of {names} is too wide to be of use: it spans most of "
                "the recorded range, or more.",
            )
        if self.scarcity:
            yield Paragraph("caution", self.scarcity)
        columns = [f"{name} {part}" for name in self.names for part in _PARTS]
        steps = [f"step {step + 1}" for step in range(len(widths))]
        yield Table(self._values(), steps, columns)

    def _values(self) -> Array:
        return np.stack([self.lower, self.middle, self.upper], axis=2).reshape(len(self.lower), -1)


def too_wide(width: Array, data_range: Array) -> Array:
    """Flags the outputs whose band is of no use."""
    return ~(width <= USEFUL_SHARE * data_range)
