"""What a reader is told first: who won and on what, and what the programs were like."""

from statistics import median

from setmember.bench.reporting.contests import BASELINE, Contest, grouped
from setmember.bench.reporting.ranking import Ranking, rankings
from setmember.bench.reporting.text import figure
from setmember.bench.results import Row, latest
from setmember.model.text import counted

_WORK = {"estimate": "estimating Θ", "bounds": "bounding Θ", "online": "online estimation"}


def who_won(contest: Contest, clock: str) -> str:
    """Speaks of the first objective, which is least squares wherever that was run."""
    ranking = rankings(contest, clock)[0]
    suites = " and ".join(sorted({row["suite"] for row in contest.rows}))
    where = f"at {_WORK[contest.task]} on the suite {suites}"
    kind = "QP backend" if contest.task == "bounds" else f"{ranking.objective} backend"
    first, *others = ranking.standings
    if ranking.objective == BASELINE:
        return f"Nobody won {where}: only baselines ran, and they are not checked."
    if not first.solved:
        return f"Nobody won {where}: no {kind} solved a case."
    tally = f"solved {first.solved} of {counted(ranking.cases, 'case')}"
    if not others:
        return f"{first.backend}, the only {kind} {where}, {tally}."
    unfinished = any(each.missing for each in ranking.standings) or contest.unfinished
    verb = "so far leads" if unfinished else "won"
    return (
        f"{first.backend} {verb} {where}, among {counted(len(ranking.standings), kind)}: "
        f"it {tally}, {_margin(ranking, clock)}."
    )


def _margin(ranking: Ranking, clock: str) -> str:
    first, second = ranking.standings[:2]
    if second.solved < first.solved:
        return f"where the next, {second.backend}, solved {second.solved}"
    if second.ratio is None:
        return f"as did {second.backend}, but they share no case to compare times on"
    if ranking.objective == "enclosure" and first.width != second.width:
        widths = f"{figure(first.width)} times the exact ones, against {figure(second.width)}"
        return f"with intervals {widths} for {second.backend}"
    measure = " in the solver's own time" * (clock == "solver")
    doubt = ", which is within the spread between seeds" if second.ratio.low <= 1 else ""
    speed = f"{figure(second.ratio.value)} times as quick as the next, {second.backend}"
    return f"and{measure} was {speed}{doubt}"


def unfinished_note(rows: list[Row]) -> str | None:
    if not (remaining := latest(rows)["remaining"]):
        return None
    return (
        f"This run is unfinished, with {counted(remaining, 'trial')} still to come. "
        "The same command goes on with it."
    )


def about_the_programs(contest: Contest) -> list[str]:
    """A sentence for each kind of program that the backends were handed."""
    described = (row for row in contest.rows if row["programs"] and row["status"] == "solved")
    kinds = grouped(described, lambda row: (row["solver"].endswith(":plain"), row["objective"]))
    sentences = []
    for (plain, objective), rows in sorted(kinds.items()):
        each = [row["programs"] for row in rows]

        def typical(name: str, each: list[Row] = each) -> str:
            values = [census[name] for census in each]
            return f"{figure(median(values))} (at most {max(values):,})"

        identity = sum(c["identity"] for c in each) / sum(c["count"] for c in each)
        cost = f"{identity:.0%} have P = I" if objective == "least-squares" else "All are linear"
        sentences.append(
            f"On the {'plain' if plain else 'prepared'} path for {objective}, the programs of a "
            f"solve typically number {typical('count')}, with {typical('unknowns')} unknowns and "
            f"{typical('constraints')} constraints. {cost}, and G is typically "
            f"{median(census['density'] for census in each):.0%} full."
        )
    return sentences
