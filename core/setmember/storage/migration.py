"""Builds today's objects from an inert pickle: one of version 0.1.0, or one that holds states."""

import importlib
from typing import Any

from setmember.model.errors import InputError
from setmember.storage.first_release import STATES, Unbuilt
from setmember.storage.inert import Call, numpy_value
from setmember.storage.kinds import FREE_FORM, build
from setmember.storage.pickles import restore


def migrated(pickled: Any) -> Any:
    migration = _Migration()
    thing = migration.new(pickled)
    if not any(call.module.startswith("setmember.") for call in migration.done):
        raise InputError("It is a pickle that holds nothing of setmember's.")
    return thing


class _Migration:
    def __init__(self) -> None:
        self.done: dict[Call, Any] = {}
        """What was one object stays one."""

    def new(self, old: Any, free_form: bool = False) -> Any:
        match old:
            case Unbuilt(kind, state):
                return build(kind, self.new(state))
            case dict():
                return {
                    self.new(key, free_form): self.new(value, free_form or key == FREE_FORM)
                    for key, value in old.items()
                }
            case list() | tuple() | set() | frozenset():
                return type(old)(self.new(item, free_form) for item in old)
            case Call():
                if old not in self.done:
                    self.done[old] = self._object(old)
                if self.done[old] is not None:
                    return self.done[old]
            case type():
                old = old()
            case _:
                return old
        if free_form:
            return repr(old)
        raise InputError(f"It is a pickle that holds {old!r}, which setmember does not store.")

    def _object(self, old: Call) -> Any:
        """None for an object of any other class."""
        match old.module.partition(".")[0], old.name:
            case "numpy", "__generator_ctor":
                state, _ = old.arguments[0].state
                return build("generator", self.new(state))
            case "numpy", _:
                return numpy_value(old)
            case "setmember", "restore":
                return restore(*self.new(old.arguments))
            case "setmember", "SetMembershipRegressor":
                return self._regressor(old.state)
            case "setmember", name if name in STATES:
                kind, state = STATES[name]
                return self.new(Unbuilt(kind, state(old.state)))
        return None

    def _regressor(self, attributes: dict[str, Any]) -> Any:
        """Its attributes are scikit-learn's conventions, which hold from version to version."""
        regressor = importlib.import_module("setmember.sklearn").SetMembershipRegressor()
        vars(regressor).update(self.new(attributes))
        vars(regressor).pop("_sklearn_version", None)
        if "estimate_" in attributes:
            regressor.outliers_ = regressor.estimate_.outliers
        return regressor
