"""Runs a suite: only what is missing, in a pool, writing each result as it comes."""

import os
import re
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from time import sleep

from setmember.bench.cases import Case, Suite, Variant
from setmember.bench.results import ResultLog, Row
from setmember.bench.running.entrants import choose_entrants
from setmember.bench.running.plan import Task, plan
from setmember.bench.running.pools import ClusterPool, LocalPool, Pending
from setmember.bench.running.trial import Settings
from setmember.bench.suites import find_suite
from setmember.engine.prepare import TOLERANCE
from setmember.model.checks import positive_number, whole_number
from setmember.model.errors import InputError
from setmember.model.text import printable

_REFRESH_SECONDS = 1.0
_LEAST_MEMORY = 50_000_000


def run(
    suite: str | Path | Suite,
    out: str | Path,
    *,
    backends: Sequence[str] | None = None,
    variants: Sequence[Variant] = (),
    plain: bool = False,
    cases: Sequence[str] | None = None,
    tolerance: float = TOLERANCE,
    timeout: float = 10.0,
    memory: int | str = "4GB",
    threads: int = 1,
    repeats: int | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    retry: bool = False,
    progress: bool = False,
) -> list[Row]:
    """Appends to `out`/results.jsonl, and returns the result of every trial, new or kept.

    The arguments are those of `setmember bench`.
    """
    if os.name != "posix":
        raise InputError("The benchmark needs Linux or macOS; on Windows, run it in WSL.")
    settings = Settings(
        positive_number(tolerance, "tolerance", below=1),
        positive_number(timeout, "timeout"),
        _bytes(memory),
        whole_number(threads, "threads", 1),
        None if repeats is None else whole_number(repeats, "repeats", 1),
    )
    if whole_number(jobs, "jobs", 1) > 1 and scheduler:
        raise InputError("Give jobs or a scheduler, not both: a cluster's workers are its jobs.")
    found = suite if isinstance(suite, Suite) else find_suite(suite)
    entrants = choose_entrants(backends, [*found.variants, *variants], plain)
    source = None if isinstance(suite, Suite) else str(suite)
    tasks = plan(found.name, source, _chosen(found, cases), entrants, settings)
    with closing(ResultLog(Path(out))) as log:
        _keep_earlier(tasks, log, retry)
        if not all(task.result for task in tasks):
            with closing(ClusterPool(scheduler) if scheduler else LocalPool(jobs)) as pool:
                _work_through(tasks, pool, log, progress)
    return [task.result for task in tasks if task.result]


def _keep_earlier(tasks: list[Task], log: ResultLog, retry: bool) -> None:
    rows = [row for row in log.earlier if row["tolerance"] == tasks[0].header["tolerance"]]
    newest = {(row["case"], row["backend"]): row for row in rows}
    last = {row["case"]: row for row in rows}
    for task in tasks:
        row = newest.get((task.case.name, task.header["backend"]))
        if row and task.settled_by(row, retry):
            # The report takes a case's definition from its last line, which must be today's.
            now = {name: task.header[name] for name in ("case_digest", "family", "n", "d")}
            stale = any(not now.items() <= line.items() for line in (row, last[task.case.name]))
            task.result = log.append(row | now) if stale else row


def _work_through(
    tasks: list[Task], pool: LocalPool | ClusterPool, log: ResultLog, progress: bool
) -> None:
    from tqdm import tqdm

    waiting = [task for task in tasks if not task.result]
    running: dict[Pending, Task] = {}
    done = len(tasks) - len(waiting)
    # `None` leaves the bar out where standard error is not a terminal.
    hidden = None if progress else True
    with tqdm(total=len(tasks), initial=done, unit="trial", disable=hidden, leave=False) as bar:

        def record(task: Task, fields: Row) -> None:
            now = datetime.now(UTC).isoformat(timespec="seconds")
            task.result = log.append(task.header | fields | {"finished": now, "jobs": capacity})
            bar.update()

        while waiting or running:
            capacity = pool.capacity()
            for task in list(waiting):
                if len(running) >= capacity:
                    break
                if not task.ready:
                    continue
                if skipped := task.reason_to_skip():
                    record(task, skipped)
                elif pending := pool.submit(task.trial, task.case.family):
                    running[pending] = task
                else:
                    continue
                waiting.remove(task)
            names = (f"{task.header['backend']} on {task.case.name}" for task in running.values())
            bar.set_postfix_str(printable(", ".join(names)) or "waiting for a worker")
            if waiting and not running:
                sleep(_REFRESH_SECONDS)
            for pending in wait(running, _REFRESH_SECONDS, FIRST_COMPLETED).done:
                record(running.pop(pending), pool.result(pending))


def _chosen(suite: Suite, names: Sequence[str] | None) -> Sequence[Case]:
    known = {case.name: case for case in suite.cases}
    for name in names or ():
        if name not in known:
            raise InputError(
                f"Suite {suite.name!r} has no case {name!r}: choose from {', '.join(known)}."
            )
    return [known[name] for name in dict.fromkeys(names or known)]


def _bytes(size: int | str) -> int:
    parts = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([KMGT])(I?))?B?", str(size).strip().upper())
    if parts:
        power = " KMGT".index(parts[2] or " ")
        count = int(float(parts[1]) * (1024 if parts[3] else 1000) ** power)
        if count >= _LEAST_MEMORY:
            return count
    raise InputError(f"memory must be a size of at least 50MB, such as 4GB, not {size!r}.")
