"""Which version of a problem is being solved."""

from collections.abc import Sequence
from typing import NamedTuple


class Variant(NamedTuple):
    """The default is the feasible set itself, in the coordinates that estimates use."""

    widened: bool = True
    """False for W without its allowance."""
    scales: Sequence[float] | None = None
    """A factor on W for each block, as for a set too thin for a solver to hit."""
    inset: bool = True
    """False for a thin set along a limit of the prior, where any inset leaves nothing."""
    all_axes: bool = False
    """Whether z also spans the directions that neither the data nor a prior limit."""
    faint_axes: bool = False
    """Whether z also spans the directions that only the last digits of the data see."""


STRICT = Variant(widened=False)
