"""What a pickle holds: the name of `restore`, the format's version, a kind and its state."""

from typing import Any

from setmember.storage.kinds import KIND_OF, VERSION, State, build, require_known_version


def restore(version: int, kind: str, state: State) -> Any:
    """Every pickle names this function, so it must keep its name and its module for good."""
    require_known_version(version)
    return build(kind, state)


def reduced(thing: Any) -> tuple[Any, ...] | None:
    """The value of `__reduce__`; None for a class that has no kind, such as a user's subclass."""
    kind = KIND_OF.get(type(thing))
    return kind and (restore, (VERSION, kind.name, kind.state(thing)))


def refuse_empty(cls: type) -> None:
    if cls in KIND_OF:
        raise TypeError(
            f"{cls.__name__} needs its arguments. If you are opening a pickle of setmember 0.1.0, "
            "use sm.load(path)."
        )
