"""The thresholds that several algorithms must agree on. Those of one algorithm are named in its
own file. Unless said otherwise they are in half-widths of W, the unit of every constraint."""

from functools import lru_cache
from typing import NamedTuple

TOLERANCE = 1e-8
"""The user's default, as a share of W's width."""
BROKEN = 1e-10
"""A constraint counts as broken by more than this: ten times the error of the core's solver."""
PRIOR_INSET = 3e-10
"""Keeps a solver's error inside the prior, where clipping Θ afterwards would move residuals."""
FREE_REACH = 1e3
"""How far a free coordinate is followed. One moves Θ by about M, so this is far beyond what the
guarantee covers."""


class Tolerances(NamedTuple):
    """The thresholds that follow from the user's tolerance, from the loosest to the finest."""

    member: float
    """The user's own: a Θ verifies if no residual leaves W by more than this share of its width."""
    opening: float
    """A thin set is solved with W grown by this beyond its smallest scale, to give it an inside."""
    empty: float
    """A set that is empty by less counts as thin, since solvers disagree about such sets."""
    negligible: float
    """Gauges that differ by less than this count as equal."""


@lru_cache(maxsize=8)
def tolerances_for(tolerance: float) -> Tolerances:
    """A looser `tolerance` than the default relaxes verification alone, and never the set."""
    negligible = min(tolerance, TOLERANCE) / 10
    return Tolerances(tolerance, 3 * negligible, 2 * negligible, negligible)
