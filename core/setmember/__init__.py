"""Set-membership estimation: from y = Θx + w with w in a known set, Θ and every Θ that fits."""

import importlib
from typing import TYPE_CHECKING

# The names in public.py load at the first use of one. So the command starts at once, and is ready
# for Ctrl-C before numpy is imported.
if TYPE_CHECKING:
    from setmember.public import *  # noqa: F403
else:

    def __getattr__(name):
        public = importlib.import_module("setmember.public")
        globals().update({each: getattr(public, each) for each in ["__all__", *public.__all__]})
        if name not in globals():
            raise AttributeError(f"module 'setmember' has no attribute {name!r}")
        return globals()[name]

    def __dir__():
        return sorted({*__getattr__("__all__"), *globals()})
