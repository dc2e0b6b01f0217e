"""What the functions of this folder ask of the mode that they are given."""

from typing import Any

from setmember.model.errors import InputError
from setmember.sets.feasible_set import FeasibleSet


def set_with_inputs(mode: Any, wanted: str) -> FeasibleSet:
    members = getattr(mode, "set", None)
    if not isinstance(members, FeasibleSet):
        raise InputError(
            f"{wanted} needs one mode of a fit, as in fit[0], not {type(mode).__name__}."
        )
    if not members.layout.inputs:
        raise InputError(f"{wanted} needs inputs, and the model has none; see from_trajectory.")
    return members
