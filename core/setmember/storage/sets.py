"""The state of a feasible set: the mode or the set that it came from, or else its samples."""

from typing import Any

from setmember.arrays import Array
from setmember.engine.prepare import prepare_together
from setmember.estimation.mode_estimate import ModeEstimate
from setmember.model.errors import InputError
from setmember.model.layout import Layout
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet
from setmember.sets.exact import ExactSet, exact_set
from setmember.sets.feasible_set import FeasibleSet


def set_state(feasible: FeasibleSet) -> dict[str, Any]:
    if feasible.origin is not None:
        return dict(zip(("origin", "row"), feasible.origin, strict=True))
    if not isinstance(feasible.members, ExactSet):
        raise InputError("Only the set of a fit or of an online estimator can be stored.")
    sessions = feasible.members._sessions
    return {
        "samples": sessions.prepared.data._asdict(),
        "layout": feasible.layout._asdict(),
        "noise": feasible.noise,
        "tolerance": sessions.prepared.tolerance,
        "magnitude": sessions.prepared.magnitude,
        "member": sessions.member,
        "refutation": feasible.refutation,
        "is_row": feasible._is_row,
    }


def feasible_set(
    origin: ModeEstimate | FeasibleSet | None = None, row: int | None = None, **samples: Any
) -> FeasibleSet:
    whole = origin.set if isinstance(origin, ModeEstimate) else origin or _of_samples(**samples)
    return whole if row is None else whole.row(row)


def _of_samples(
    samples: dict[str, Any],
    layout: dict[str, Any],
    noise: NoiseSet,
    tolerance: float,
    magnitude: Array | None,
    member: Array | None,
    is_row: bool,
    refutation: str | None = None,
    checked_by: ModeEstimate | None = None,
) -> FeasibleSet:
    """The verdict is `refutation`, or that of the mode `checked_by`."""
    prepared = prepare_together(ModeData(**samples), noise, tolerance)
    if magnitude is not None:
        # An online estimator knows it from the samples that it has dropped.
        prepared.limit_magnitude(magnitude)
    members = exact_set(prepared, member=member)
    doubt = checked_by.check.refutation if checked_by else lambda: refutation
    feasible = FeasibleSet(members, Layout(**layout), noise, doubt)
    feasible._is_row = is_row
    return feasible
