"""Where two backends gave the same answer, measured in half-widths of W."""

import math
from typing import NamedTuple

from setmember.bench.judging.judge import allowed_distance
from setmember.bench.reporting.contests import Contest
from setmember.bench.results import Row


class Agreement(NamedTuple):
    compared: int
    differing: list[str]
    """The cases on which they differ."""


def agreement(contest: Contest) -> dict[str, dict[str, Agreement]]:
    """For each two least-squares backends, as no others are meant to agree."""
    answers = {
        backend: {row["case"]: row for row in own if row["status"] in ("solved", "wrong")}
        for backend, own in contest.backends.items()
        if own[0]["objective"] == "least-squares"
    }
    limit = allowed_distance(contest.tolerance)

    def between(ours: dict[str, Row], theirs: dict[str, Row]) -> Agreement:
        gaps = {case: _gap(row, theirs[case]) for case, row in ours.items() if case in theirs}
        known = {case: gap for case, gap in gaps.items() if gap is not None}
        return Agreement(len(known), [case for case, gap in known.items() if gap > limit])

    return {a: {b: between(answers[a], answers[b]) for b in answers if b != a} for a in answers}


def _gap(one: Row, other: Row) -> float | None:
    """‖X(Θ₁ − Θ₂)ᵀ‖ in the worst mode; None where no optimum was proved to measure from."""
    if one["inconsistent"] and other["inconsistent"]:
        return 0.0
    if one["theta"] is None or other["theta"] is None:
        # An answer that the data refute is not kept, and agrees with nothing.
        return math.inf
    if one["deviation"] and other["deviation"]:
        return max(math.dist(own, other["deviation"][m]) for m, own in one["deviation"].items())
    if one["theta"] == other["theta"]:
        return 0.0
    if one["distance"] is None or other["distance"] is None:
        return None
    # Format 1 holds only each distance to the optimum, whose sum bounds the gap.
    return float(one["distance"] + other["distance"])
