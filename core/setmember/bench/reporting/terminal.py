"""What `bench` and `report` print."""

from setmember.bench.reporting.contests import contests
from setmember.bench.reporting.sentences import unfinished_note, who_won
from setmember.bench.reporting.tables import ranking_tables
from setmember.bench.reporting.text import duration
from setmember.bench.reporting.typeset import plain_text
from setmember.bench.results import Row
from setmember.model.text import printable

_COLUMNS = ("solved", "answered", "× best", "width", "other outcomes")
_TIMES = ("time", "solver's time", "iterations")
_ONLINE = ("mean update", "99.9% update", "worst update", "memory")


def summary(rows: list[Row], clock: str = "whole") -> str:
    """Who won, and the rankings."""
    blocks = [note] if (note := unfinished_note(rows)) else []
    for contest in contests(rows):
        heading = contest.title or contest.machine
        blocks.append(f"{printable(heading)}\n{printable(who_won(contest, clock))}")
        columns = *_COLUMNS, *(_ONLINE if contest.task == "online" else _TIMES)
        blocks += [plain_text(table.only(*columns)) for table in ranking_tables(contest, clock)]
    return "\n\n".join(blocks)


def outcome(row: Row) -> str:
    """One trial's own result."""
    head = f"{row['backend']} on {row['case']} at tolerance {row['tolerance']:g}: {row['status']}"
    if row["status"] == "solved":
        head += f" in {duration(row['seconds'])}, {duration(row['solver_seconds'])} in the solver"
    return "\n".join(map(printable, [head, *(row["message"] or "").splitlines()]))
