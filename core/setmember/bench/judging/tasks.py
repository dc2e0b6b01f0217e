"""The kinds of work that a benchmark can time, and what becomes of an error in one."""

from typing import Any

from setmember.bench.judging.bounds_task import BoundsTask
from setmember.bench.judging.estimate_task import EstimateTask
from setmember.bench.judging.online_task import OnlineTask
from setmember.model.errors import SetMemberError, Unsupported, WrongAnswer

TASKS: dict[str, type[EstimateTask]] = {
    "estimate": EstimateTask,
    "bounds": BoundsTask,
    "online": OnlineTask,
}


def outcome_of(error: SetMemberError) -> dict[str, Any]:
    """The fields of the result of a trial that ended in this error."""
    if isinstance(error, WrongAnswer):
        return {"status": "wrong", "message": str(error), "violation": error.violation}
    status = "unsupported" if isinstance(error, Unsupported) else "failed"
    return {"status": status, "message": str(error)}
