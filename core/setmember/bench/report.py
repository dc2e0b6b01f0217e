"""The files that are made from results.jsonl."""

import re
from collections.abc import Iterator
from pathlib import Path

from setmember.bench.reporting import charts
from setmember.bench.reporting.chart_layout import Chart, looks
from setmember.bench.reporting.contests import Contest, contests
from setmember.bench.reporting.page import page
from setmember.bench.reporting.ranking import CLOCKS
from setmember.bench.reporting.sentences import unfinished_note, who_won
from setmember.bench.reporting.tables import Table, case_table, ranking_tables
from setmember.bench.reporting.typeset import latex, markdown, markdown_text, write_csv
from setmember.bench.results import FIELDS_OF_FORMAT_1, read_results
from setmember.model.errors import InputError
from setmember.writing import require_replaceable, whole_files

PAGE, CSV, LATEX, MARKDOWN = "report.html", "results.csv", "tables.tex", "tables.md"
_FIGURE_FORMATS = (".pdf", ".svg")
_LONGEST_FIGURE_NAME = 100


def write_report(
    folder: str | Path,
    tolerance: float | None = None,
    *,
    rank_by: str = "whole",
    for_papers: bool = True,
) -> Path:
    """Writes the report of the results in `folder`, and returns the path of its page.

    `tolerance` leaves out the results at any other. `rank_by` is "whole" for the time of the whole
    verified solve, or "solver" for the part spent in the backend. `for_papers` adds the tables as
    LaTeX and Markdown and the figures as PDF and SVG. A file in their place that setmember did not
    write is a FileExistsError.
    """
    if rank_by not in CLOCKS:
        raise InputError(f"rank_by must be {' or '.join(map(repr, CLOCKS))}, not {rank_by!r}.")
    folder, rows = Path(folder), read_results(folder, tolerance)
    found = contests(rows)
    backends = [own[0] for contest in found for own in contest.backends.values()]
    styles = looks(row[name] for name in ("backend", "series") for row in backends)
    figures = dict(_figures(found, rank_by)) if for_papers else {}
    names = [PAGE, CSV, *([LATEX, MARKDOWN] if for_papers else [])]
    names += [name + suffix for name in figures for suffix in _FIGURE_FORMATS]
    if for_papers:
        (folder / "figures").mkdir(exist_ok=True)
    with whole_files(folder, names, _written_by_the_first_release) as drafts:
        texts = {PAGE: page(rows, found, styles, rank_by)}
        if for_papers:
            from setmember.bench.reporting.figures import draw

            for name, chart in figures.items():
                draw(chart, styles, [drafts[name + suffix] for suffix in _FIGURE_FORMATS])
            tables = list(_tables(found, rank_by))
            opening = [unfinished_note(rows), *(who_won(each, rank_by) for each in found[:1])]
            paragraphs = [f"{markdown_text(each)}\n" for each in opening if each]
            texts[MARKDOWN] = "\n".join([*paragraphs, *map(markdown, tables)])
            texts[LATEX] = "\n".join(["% Needs \\usepackage{booktabs}.", *map(latex, tables)])
        for name, text in texts.items():
            drafts[name].write_text(text, encoding="utf-8", errors="backslashreplace")
        write_csv(rows, drafts[CSV])
    return folder / PAGE


def require_room_for_report(folder: Path) -> None:
    """Refuses before a run, not after it, a folder where the report would replace a user's file."""
    require_replaceable(folder, [PAGE, CSV], _written_by_the_first_release)


def _written_by_the_first_release(path: Path) -> bool:
    """Version 0.1.0 kept no receipt, so its two files are known by how they begin."""
    with path.open("rb") as file:
        start = file.read(1000)
    if path.name == CSV:
        return start.startswith(",".join(FIELDS_OF_FORMAT_1[:-1]).encode() + b"\r\n")
    return b"style-src 'unsafe-inline'\">\n<title>setmember benchmark: " in start


def _tables(found: list[Contest], clock: str) -> Iterator[Table]:
    for contest in found:
        for table in (*ranking_tables(contest, clock), case_table(contest, clock)):
            notes = table.title, contest.title, "unfinished run" * contest.unfinished
            yield table._replace(title="; ".join(filter(None, notes)))


def _figures(found: list[Contest], clock: str) -> Iterator[tuple[str, Chart]]:
    """Each chart once, under a file name made from its title."""
    named: dict[str, Chart] = {}
    for contest in found:
        own = [*charts.profiles(contest, clock), *charts.sweeps(contest, clock)]
        if contest.title:
            own = [chart._replace(title=f"{chart.title}; {contest.title}") for chart in own]
        for chart in (*own, *charts.work_precision(contest, found, clock)):
            if chart in named.values():
                continue
            title = chart.title.replace("Θ", "theta").replace(",", "").lower()
            name = "-".join(re.findall(r"[a-z0-9]+", title))[:_LONGEST_FIGURE_NAME]
            name += f"_{len(named)}" if name in named else ""
            named[name] = chart
            yield f"figures/{name}", chart
