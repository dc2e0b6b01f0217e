"""Runs a suite: only what is missing, in a pool, writing each result as it comes."""

import os
import re
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from time import sleep

from setmember.bench.cases import Suite, Variant
from setmember.bench.judging.tasks import TASKS
from setmember.bench.results import ResultLog, Row, trial_key
from setmember.bench.running.entrants import choose_entrants, qpsolvers_variants
from setmember.bench.running.plan import PlannedTrial, plan
from setmember.bench.running.pools import ClusterPool, LocalPool, Pending
from setmember.bench.running.trial import Settings
from setmember.bench.suites import choose_cases, find_suite
from setmember.engine.tolerances import TOLERANCE
from setmember.model.checks import positive_number, whole_number
from setmember.model.errors import InputError
from setmember.model.text import printable

_REFRESH_SECONDS = 1.0
_LEAST_MEMORY = 50_000_000


def run(
    suite: str | Path | Suite,
    out: str | Path | None,
    *,
    task: str = "estimate",
    backends: str | Sequence[str] | None = None,
    variants: Sequence[Variant] = (),
    qpsolvers: bool = False,
    plain: bool = False,
    cases: Sequence[str] | None = None,
    seeds: int = 1,
    tolerance: float | Sequence[float] = TOLERANCE,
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

    With None for `out`, nothing is saved. The other arguments are those of `setmember bench`.
    """
    if os.name != "posix":
        raise InputError("The benchmark needs Linux or macOS; on Windows, run it in WSL.")
    if task not in TASKS:
        raise InputError(f"There is no task {task!r}: choose from {', '.join(TASKS)}.")
    tolerances = tolerance if isinstance(tolerance, list | tuple) and tolerance else [tolerance]
    each_settings = dict.fromkeys(
        Settings(
            task,
            positive_number(each, "tolerance", below=1),
            positive_number(timeout, "timeout"),
            _bytes(memory),
            whole_number(threads, "threads", 1),
            None if repeats is None else whole_number(repeats, "repeats", 1),
        )
        for each in tolerances
    )
    if whole_number(jobs, "jobs", 1) > 1 and scheduler:
        raise InputError("Give jobs or a scheduler, not both: a cluster's workers are its jobs.")
    found = find_suite(suite)
    always = qpsolvers_variants() if qpsolvers else []
    entrants = choose_entrants(task, backends, [*found.variants, *variants], always, plain)
    chosen = choose_cases(found, cases, seeds)
    trials = plan(found.name, _source(suite), chosen, entrants, list(each_settings))
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory()) if out is None else out
        log = stack.enter_context(closing(ResultLog(Path(folder))))
        _keep_earlier(trials, log, retry)
        if not all(planned.result for planned in trials):
            with closing(ClusterPool(scheduler) if scheduler else LocalPool(jobs)) as pool:
                _work_through(trials, pool, log, progress)
    return [planned.result for planned in trials if planned.result]


def _source(suite: str | Path | Suite) -> str | None:
    """What finds the suite again, from any folder."""
    if isinstance(suite, Suite):
        return None
    return os.path.abspath(suite) if Path(suite).suffix.lower() == ".toml" else str(suite)


def _keep_earlier(trials: list[PlannedTrial], log: ResultLog, retry: bool) -> None:
    newest = {trial_key(row): row for row in log.earlier}
    last_on_case = {trial_key(row)[:3]: row for row in log.earlier}
    for planned in trials:
        row = newest.get(trial_key(planned.header))
        if row and planned.settled_by(row, retry):
            planned.result = row
    remaining = sum(not planned.result for planned in trials)
    for planned in trials:
        if row := planned.result:
            # The report takes a case's definition from its last line, which must be today's.
            now = {name: planned.header[name] for name in ("case_digest", "family", "n", "d")}
            lines = row, last_on_case[trial_key(row)[:3]]
            if any(not now.items() <= line.items() for line in lines):
                planned.result = log.append(row | now | {"remaining": remaining})


def _work_through(
    trials: list[PlannedTrial], pool: LocalPool | ClusterPool, log: ResultLog, progress: bool
) -> None:
    from tqdm import tqdm

    waiting = [planned for planned in trials if not planned.result]
    running: dict[Pending, PlannedTrial] = {}
    done = len(trials) - len(waiting)
    # `None` leaves the bar out where standard error is not a terminal.
    hidden = None if progress else True
    with tqdm(total=len(trials), initial=done, unit="trial", disable=hidden, leave=False) as bar:

        def record(planned: PlannedTrial, fields: Row) -> None:
            circumstances = {
                "finished": datetime.now(UTC).isoformat(timespec="milliseconds"),
                "jobs": capacity,
                "remaining": len(waiting) + len(running),
            }
            planned.result = log.append(planned.header | fields | circumstances)
            bar.update()

        while waiting or running:
            capacity = pool.capacity()
            for planned in list(waiting):
                if len(running) >= capacity:
                    break
                if not planned.ready:
                    continue
                if skipped := planned.reason_to_skip():
                    waiting.remove(planned)
                    record(planned, skipped)
                elif pending := pool.submit(planned.trial, planned.case.family):
                    waiting.remove(planned)
                    running[pending] = planned
            names = (f"{each.header['backend']} on {each.case.name}" for each in running.values())
            bar.set_postfix_str(printable(", ".join(names)) or "waiting for a worker")
            if waiting and not running:
                sleep(_REFRESH_SECONDS)
            for pending in wait(running, _REFRESH_SECONDS, FIRST_COMPLETED).done:
                record(running.pop(pending), pool.result(pending))


def _bytes(size: int | str) -> int:
    parts = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([KMGT])(I?))?B?", str(size).strip().upper())
    if parts:
        power = " KMGT".index(parts[2] or " ")
        count = int(float(parts[1]) * (1024 if parts[3] else 1000) ** power)
        if count >= _LEAST_MEMORY:
            return count
    raise InputError(f"memory must be a size of at least 50MB, such as 4GB, not {size!r}.")
