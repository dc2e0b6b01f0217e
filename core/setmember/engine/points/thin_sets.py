"""The core's last resort when a backend fails on a set that is a point, or hardly more.

Such a set has no interior, so its multipliers may be unbounded, and no solver is to blame.
"""

from contextlib import suppress
from typing import Any

from setmember.arrays import Array
from setmember.engine.points.least_squares import least_squares
from setmember.engine.points.retries import verified_point
from setmember.engine.prepared import Prepared
from setmember.engine.solving.solver import CORE_SOLVER
from setmember.engine.verdict import reachable_scales, require_consistent
from setmember.engine.verify import verified
from setmember.model.errors import BackendError, Label

_SOURCE = "The core's own solver"
_DEEPEST = (
    "The set is so thin that no solver could minimise over it. Θ is the member that needs the "
    "least of W, which is the minimiser only if the set is one point, as it usually is."
)


def finish_thin_set(
    prepared: Prepared, label: Label, minimises: bool, info: dict[str, Any]
) -> Array | None:
    """A verified Θ, or None if the set is not thin. What was done is noted in `info`.

    `minimises` asks for least squares, rather than for the member that needs the least of W.
    """
    smallest = require_consistent(prepared, label)
    if max(reachable_scales(smallest)) == 1:
        return None
    info["finished_by_core"] = info.get("finished_by_core", 0) + 1
    if minimises:
        with suppress(BackendError):
            return verified_point(prepared, label, lambda p: least_squares(p, CORE_SOLVER), _SOURCE)
        info["reduced_accuracy"] = _DEEPEST
    return verified(prepared, smallest.theta, _SOURCE)
