"""Version 0.1.0 had its fits here, so `pickle.load` of one of them ends with this advice."""

from typing import NoReturn

from setmember.model.errors import InputError


def __getattr__(name: str) -> NoReturn:
    if name in ("Estimate", "ModeEstimate"):
        raise InputError("This is a pickle of setmember 0.1.0; open it with sm.load(path).")
    raise AttributeError(name)
