"""Members that the core finds by itself, whatever the backend."""

from collections.abc import Callable

from setmember.arrays import Array
from setmember.engine.least_squares import PRIOR_INSET
from setmember.engine.verdict import require_consistent
from setmember.sets.interior import centre_of_constraints, centroid
from setmember.sets.support import Support


def _minimax(support: Support) -> Array:
    return require_consistent(support.region, support.label, PRIOR_INSET).theta


CORE_POINTS: dict[str, Callable[[Support], Array]] = {
    "centroid": centroid,
    "analytic-center": centre_of_constraints,
    "minimax": _minimax,
}
POINTS = ("least-squares", *CORE_POINTS)
