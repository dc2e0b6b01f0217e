"""Finds a member and verifies it. On a failure, finds out whose fault that was.

If the core can prove the set empty, that is the answer. If the set is only thin, the solver gets
another try with a hair of room. Otherwise the failure is the solver's.
"""

from collections.abc import Callable

from setmember.arrays import Array
from setmember.engine.prepared import Prepared
from setmember.engine.variant import STRICT, Variant
from setmember.engine.verdict import reachable_scales, require_consistent
from setmember.engine.verify import verified
from setmember.model.errors import BackendError, Label, Unsupported

Find = Callable[[Prepared], Array]
"""Gives a Θ for some variant of the problem."""


def first_variant(prepared: Prepared) -> Prepared:
    """A minimiser is sought within W itself, unless rounding has swamped some sample."""
    return prepared if prepared.allowance.swamped else prepared.varied(STRICT)


def verified_point(
    prepared: Prepared, label: Label, find: Find, source: str, minimises: bool = True
) -> Array:
    """The Θ that `find` gives, or InconsistentData, or the solver's BackendError.

    Args:
        prepared: The problem.
        label: The mode's name, for InconsistentData.
        find: Is tried on up to three variants.
        source: Who is to blame for a wrong Θ.
        minimises: False if `find` chooses the scale of W itself, so that room is of no use to it.
    """
    first = first_variant(prepared) if minimises else prepared
    try:
        return verified(prepared, find(first), source)
    except Unsupported:
        raise
    except BackendError as error:
        failure = error
    scales = reachable_scales(require_consistent(prepared, label))
    more_room = max(scales) > 1 or (not first.variant.widened and prepared.allowance.widening)
    retries = [Variant(scales=scales)] if minimises and more_room else []
    if prepared.prior is not None:
        retries.append(Variant(scales=scales, inset=False))
    for variant in retries:
        try:
            return verified(prepared, find(prepared.varied(variant)), source)
        except BackendError as error:
            failure = error
    raise failure
