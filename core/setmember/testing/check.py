"""A rule, and what came of holding a backend to it."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from setmember.backends.interface import Backend
from setmember.model.errors import SetMemberError, Unsupported


class Broken(Exception):
    """The backend breaks a check's rule."""


class Outcome(NamedTuple):
    name: str
    rule: str
    status: Literal["passed", "failed", "skipped"]
    detail: str = ""
    """Why it failed or was skipped, or a remark on a pass."""
    error: BaseException | None = None
    """What was raised, for its traceback."""


class Check(NamedTuple):
    name: str
    rule: str
    test: Callable[[Backend], str | None]
    """Raises if the rule is broken; may return a remark."""

    def run(self, backend: Backend) -> Outcome:
        try:
            return Outcome(self.name, self.rule, "passed", self.test(backend) or "")
        except Unsupported as declined:
            return Outcome(self.name, self.rule, "skipped", str(declined), declined)
        except (Broken, SetMemberError) as error:
            return Outcome(self.name, self.rule, "failed", str(error), error)
        except (Exception, SystemExit) as error:
            detail = f"It raised {type(error).__name__}: {error}"
            return Outcome(self.name, self.rule, "failed", detail, error)
