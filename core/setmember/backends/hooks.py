"""The hooks that a plugin may implement."""

from collections.abc import Sequence
from typing import Any

import pluggy

from setmember.backends.interface import Backend

PROJECT = "setmember"
hookimpl = pluggy.HookimplMarker(PROJECT)
_hookspec = pluggy.HookspecMarker(PROJECT)


@_hookspec
def setmember_backends() -> Sequence[Backend]:
    """Return the plugin's backends. Import their libraries only when they solve."""
    raise NotImplementedError


@_hookspec
def setmember_suites() -> Sequence[Any]:
    """Return the plugin's benchmark suites."""
    raise NotImplementedError
