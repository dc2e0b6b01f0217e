"""The trials of a run: what each is, whether an earlier result settles it, how to repeat it."""

import json
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from setmember.bench.cases import Case, Variant
from setmember.bench.results import Row
from setmember.bench.running.entrants import Entrant, pickled
from setmember.bench.running.fingerprint import digest, judge_digest
from setmember.bench.running.trial import Settings, Trial

EXHAUSTED = ("timeout", "out-of-memory")


@dataclass(eq=False)
class PlannedTrial:
    case: Case
    trial: Trial
    header: Row
    """The fields of the result that are known beforehand."""
    smaller: list["PlannedTrial"]
    """The same backend on smaller cases of the family with the same seed, which run first."""
    result: Row | None = None

    @property
    def ready(self) -> bool:
        return all(planned.result for planned in self.smaller)

    def reason_to_skip(self) -> Row | None:
        for planned in self.smaller:
            if planned.result and planned.result["status"] in EXHAUSTED:
                ending = planned.result["status"]
                return {
                    "status": "skipped",
                    "message": f"The smaller case {planned.case.name} ended in {ending}.",
                    **{name: planned.result[name] for name in ("phase", "machine", "versions")},
                }
        return None

    def settled_by(self, row: Row, retry: bool) -> bool:
        """Whether an earlier result makes it needless to run."""
        same = ("case_digest", "backend_digest", "judge_digest", "threads")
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
    each_settings: Sequence[Settings],
) -> list[PlannedTrial]:
    """Backend by backend, small cases first. `source` is how the command line names the suite."""
    ordered = sorted(cases, key=lambda case: (case.n, case.d))
    parcels = {
        case.name: pickled(case.build, f"Case {case.name!r}", _module_of(case.build))
        for case in ordered
    }
    digests, judge = {case.name: digest(case.build) for case in ordered}, judge_digest()
    trials = []
    for entrant, settings in product(entrants, each_settings):
        own: list[PlannedTrial] = []
        for case in ordered:
            header = {
                **settings._asdict(),
                "repeats": None,
                "suite": suite,
                "case": case.name,
                "family": case.family,
                "n": case.n,
                "d": case.d,
                "seed": case.seed or 0,
                "backend": entrant.label,
                "series": entrant.series,
                "solver": entrant.solver,
                "objective": entrant.objective,
                "options": entrant.options,
                "command": _command(source, case, entrant, settings),
                "case_digest": digests[case.name],
                "backend_digest": entrant.digest,
                "judge_digest": judge,
            }
            trial = Trial(
                parcels[case.name],
                entrant.parcel,
                entrant.presolve,
                entrant.options,
                entrant.distributions,
                settings,
            )
            smaller = [t for t in own if case.outgrows(t.case) and case.seed == t.case.seed]
            own.append(PlannedTrial(case, trial, header, smaller))
        trials += own
    return trials


def _module_of(build: Any) -> Any:
    return sys.modules.get(getattr(getattr(build, "func", build), "__module__", ""))


def _command(source: str | None, case: Case, entrant: Entrant, settings: Settings) -> str:
    """A shell command, or a Python call if the suite or backend exists only in a program."""
    variant = Variant(entrant.label, entrant.solver, entrant.options)
    labelled = variant.label != variant.backend
    limits = {name: value for name, value in settings._asdict().items() if value is not None}
    if source is None or not isinstance(entrant.parcel, str):
        keywords = {"cases": [case.name], "backends": [variant.label], **limits}
        keywords |= {"variants": [variant]} if labelled else {}
        arguments = ", ".join(f"{name}={value!r}" for name, value in keywords.items())
        return f"run({repr(source) if source else 'suite'}, None, {arguments})"
    words = ["--suite", source, "--case", case.name, "--backends", variant.label]
    if labelled:
        words += ["--variant", variant.label, variant.backend, json.dumps(variant.options)]
    words += [word for name, value in limits.items() for word in (f"--{name}", str(value))]
    return shlex.join(["setmember", "bench", *words, "--no-save"])
