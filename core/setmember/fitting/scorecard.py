"""What `validate` returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from setmember.arrays import Array
from setmember.estimation.display import Block, Paragraph, Shown, Table
from setmember.estimation.mode_estimate import Guarantee
from setmember.forecasting import claims
from setmember.forecasting.band import too_wide
from setmember.model.errors import Label
from setmember.model.text import counted, listed

LEAST_COVERAGE = 0.95
"""An estimated band that holds less of the fresh data than this has failed."""


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Shown):
    """With a `horizon`, a sample is a forecast so many steps ahead, judged at its last step."""

    samples: int
    violating_rows: list[int]
    """The rows of the other problem whose y lies outside the band."""
    survives: bool
    """Whether some Θ explains both the old samples and the new, within the fit's W. If none
    does, the mode is refuted from then on."""
    rmse: Array
    """Per output, of the fit's Θ; with a horizon, of the band's middle."""
    ols_rmse: Array
    """The same for ordinary least squares on the old samples."""
    width: Array
    """Per output, the band's mean width. Where the samples are many, it is taken on some."""
    data_range: Array
    """Per output, the largest less the smallest value, old or new."""
    names: list[str]
    guarantee: Guarantee
    """What the band rests on."""
    horizon: int | None = None
    scarcity: str | None = None
    """Says so if the fitted record was short for this horizon."""
    modes: "dict[Label, Validation]" = field(default_factory=dict)
    allows_outliers: bool = False
    """Whether the other problem says that some of its rows may be wrong."""

    @property
    def coverage(self) -> float:
        """The share of samples inside the band."""
        return 1 - len(self.violating_rows) / self.samples

    @property
    def too_wide(self) -> Array:
        """Flags the outputs whose band spans so much of the data's range that it is of no use."""
        return too_wide(self.width, self.data_range)

    @property
    def failed(self) -> bool:
        """Whether the band held less than it claims: all if W was given, else 95%."""
        if self.guarantee == "estimated-noise":
            return self.coverage < LEAST_COVERAGE
        return self.coverage < 1 and not self._excused

    @property
    def _excused(self) -> bool:
        """A member that explains all but the outliers keeps the other rows in a proved band."""
        return self.allows_outliers and self.survives and self.guarantee == "given-noise"

    @property
    def inside(self) -> int:
        return self.samples - len(self.violating_rows)

    @property
    def percent(self) -> float:
        """The coverage rounded down, so that one miss in thousands does not read as 100%."""
        return 1000 * self.inside // self.samples / 10

    def tally(self) -> str:
        """The coverage in words."""
        return f"{self.inside:,} of {self.samples:,} inside the band ({self.percent:g}%)"

    def band_claim(self) -> str:
        """What is left of the band's claim after this test."""
        if self.failed and self.guarantee != "none":
            return "NO GUARANTEE, as it failed on the fresh data"
        return claims.BAND[self.guarantee]

    def cautions(self) -> Iterator[str]:
        """What the coverage alone would hide."""
        if self.failed and self.horizon is not None:
            cause = "the model or W is wrong"
            if self.guarantee == "estimated-noise":
                cause = "the fresh data are not like the record"
            yield f"The band FAILED: it held only {self.percent:g}%, so {cause}. Do not rely on it."
        if self.violating_rows and self._excused:
            yield "The wrong rows that are allowed for can explain what lies outside the band."
        if self.too_wide.any():
            names = listed([self.names[j] for j in np.flatnonzero(self.too_wide)])
            yield (
                f"The band of {names} is too wide to be of use: it spans most of the data's range, "
                "or more, so its coverage says little."
            )
        if self.scarcity:
            yield self.scarcity

    def table(self) -> Table:
        """The widths and the errors, with a row for each output."""
        values = np.column_stack([self.width, self.data_range, self.rmse, self.ols_rmse])
        return Table(
            values, self.names, ["band's width", "data's range", "RMSE", "least squares' RMSE"]
        )

    def _blocks(self) -> Iterator[Block]:
        ahead = counted(self.horizon or 1, "step")
        yield Paragraph("title", f"Validation {ahead} ahead: {self.tally()}")
        yield from (Paragraph("caution", text) for text in self.cautions())
        if self.horizon is not None:
            yield Paragraph("fact", f"The band: {self.band_claim()}.")
        if self.survives:
            yield Paragraph("fact", "The set of Θ survives the fresh data.")
        else:
            yield Paragraph("caution", "The set of Θ does NOT survive them, so its intervals fall.")
        yield self.table()
