"""Members that the core finds by itself, whatever the backend."""

from collections.abc import Callable

from setmember.arrays import Array
from setmember.engine.prepared import Prepared
from setmember.engine.tolerances import PRIOR_INSET
from setmember.engine.verdict import require_consistent
from setmember.model.errors import Label
from setmember.sets.interior import centre_of_constraints, centroid


def _minimax(prepared: Prepared, label: Label) -> Array:
    return require_consistent(prepared, label, PRIOR_INSET).theta


CORE_POINTS: dict[str, Callable[[Prepared, Label], Array]] = {
    "centroid": centroid,
    "analytic-center": centre_of_constraints,
    "minimax": _minimax,
}
POINTS = ("least-squares", *CORE_POINTS)
