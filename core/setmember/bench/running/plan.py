"""The trials of a run: what each is, whether an earlier result settles it, how to repeat it."""

import json
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from setmember.bench.cases import Case
from setmember.bench.results import Row
from setmember.bench.running.entrants import Entrant, pickled
from setmember.bench.running.fingerprint import digest
from setmember.bench.running.trial import Settings, Trial

EXHAUSTED = ("timeout", "out-of-memory")


@dataclass(eq=False)
class Task:
    case: Case
    trial: Trial
    header: Row
    """The fields of the result that are known beforehand."""
    smaller: list["Task"]
    """The same backend on smaller cases of the family, which run first."""
    result: Row | None = None

    @property
    def ready(self) -> bool:
        return all(task.result for task in self.smaller)

    def reason_to_skip(self) -> Row | None:
        for task in self.smaller:
            if task.result and task.result["status"] in EXHAUSTED:
                ending = task.result["status"]
                return {
                    "status": "skipped",
                    "message": f"The smaller case {task.case.name} ended in {ending}.",
                    **{name: task.result[name] for name in ("phase", "machine", "versions")},
                }
        return None

    def settled_by(self, row: Row, retry: bool) -> bool:
        """Whether an earlier result makes it needless to run."""
        same = ("case_digest", "backend_digest", "tolerance", "threads")
        if any(row[name] != self.header[name] for name in same):
            return False
        if row["status"] in ("solved", "unsupported"):
            return (row["repeats"] or sys.maxsize) >= (self.trial.settings.repeats or 0)
        if row["status"] == "skipped":
            return self.reason_to_skip() is not None
        # A fault outside the solve says nothing of the backend, and may have passed.
        if retry or row["phase"] != "solve":
            return False
        limit = {"timeout": "timeout", "out-of-memory": "memory"}.get(row["status"])
        return limit is None or bool(row[limit] >= self.header[limit])


def plan(
    suite: str,
    source: str | None,
    cases: Sequence[Case],
    entrants: Sequence[Entrant],
    settings: Settings,
) -> list[Task]:
    """Backend by backend, small cases first. `source` is how the command line names the suite."""
    ordered = sorted(cases, key=lambda case: (case.n, case.d))
    parcels = {
        case.name: pickled(case.build, f"Case {case.name!r}", _module_of(case.build))
        for case in ordered
    }
    digests = {case.name: digest(case.build) for case in ordered}
    tasks = []
    for entrant in entrants:
        variant, own = entrant.variant, list[Task]()
        for case in ordered:
            header = {
                **settings._asdict(),
                "repeats": None,
                "suite": suite,
                "case": case.name,
                "family": case.family,
                "n": case.n,
                "d": case.d,
                "backend": variant.label,
                "solver": variant.backend,
                "objective": entrant.backend.objective,
                "options": dict(variant.options),
                "command": _command(source, case, entrant, settings),
                "case_digest": digests[case.name],
                "backend_digest": entrant.digest,
            }
            trial = Trial(
                parcels[case.name],
                entrant.parcel,
                entrant.presolve,
                dict(variant.options),
                entrant.distributions,
                settings,
            )
            own.append(Task(case, trial, header, [t for t in own if case.outgrows(t.case)]))
        tasks += own
    return tasks


def _module_of(build: Any) -> Any:
    return sys.modules.get(getattr(getattr(build, "func", build), "__module__", ""))


def _command(source: str | None, case: Case, entrant: Entrant, settings: Settings) -> str:
    """A shell command, or a Python call if the suite or backend exists only in a program."""
    variant = entrant.variant
    labelled = variant.label != variant.backend
    limits = {name: value for name, value in settings._asdict().items() if value is not None}
    if source is None or not isinstance(entrant.parcel, str):
        keywords = {"cases": [case.name], "backends": [variant.label], **limits, "retry": True}
        keywords |= {"variants": [variant]} if labelled else {}
        arguments = ", ".join(f"{name}={value!r}" for name, value in keywords.items())
        return f"run({repr(source) if source else 'suite'}, 'repeat', {arguments})"
    words = ["--suite", source, "--case", case.name, "--backends", variant.label]
    if labelled:
        words += ["--variant", variant.label, variant.backend, json.dumps(dict(variant.options))]
    words += [word for name, value in limits.items() for word in (f"--{name}", str(value))]
    return shlex.join(["setmember", "bench", *words, "--out", "repeat", "--retry"])
