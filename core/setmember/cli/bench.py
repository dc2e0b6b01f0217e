"""`setmember bench`, and the commands round it: `report`, `compare` and `export`."""

import json
from pathlib import Path
from typing import Any

import click

from setmember.engine.tolerances import TOLERANCE
from setmember.model.errors import InputError
from setmember.model.text import counted, printable

WORSE = 1
"""The exit code of `compare` when the second run is worse."""
_FOLDER = click.Path(file_okay=False, path_type=Path)

_suite = click.option(
    "--suite",
    required=True,
    metavar="NAME|FILE.toml",
    help="A built-in suite, such as smoke or hard; a plugin's; or your own file.",
)
_cases = click.option("--case", "cases", multiple=True, metavar="NAME", help="Only this case.")
_seeds = click.option("--seeds", default=1, help="Draw each generated case so many times.")
_task = click.option(
    "--task",
    type=click.Choice(["estimate", "bounds", "online"]),
    default="estimate",
    help="The estimate, the set's linear programs, or one sample at a time.",
)
_rank_by = click.option(
    "--rank-by",
    type=click.Choice(["whole", "solver"]),
    default="whole",
    help="The time of the whole verified solve, or the part spent in the backend.",
)


@click.command(context_settings={"show_default": True})
@_suite
@click.option(
    "--out",
    type=_FOLDER,
    help="The folder for the results. A rerun there does only what is missing or changed.",
)
@click.option("--no-save", is_flag=True, help="In place of --out: print each trial's outcome.")
@_task
@click.option(
    "--backends",
    multiple=True,
    metavar="A,B",
    help="Backends, such as daqp,osqp:plain, or labels of variants.  [default: all]",
)
@click.option("--qpsolvers", is_flag=True, help="Also run every solver installed for qpsolvers.")
@click.option("--plain", is_flag=True, help="Also run each QP backend without the core's help.")
@click.option(
    "--variant",
    "variants",
    nargs=3,
    multiple=True,
    metavar="LABEL BACKEND JSON",
    help="""A backend with options, or a list of them: --variant short osqp '{"max_iter": 50}'.""",
)
@_cases
@_seeds
@click.option(
    "--tolerance",
    default=str(TOLERANCE),
    metavar="T,T",
    help="One or more, for every backend, as a share of W's width.",
)
@click.option("--timeout", default=10.0, metavar="SECONDS", help="The limit on one solve.")
@click.option("--memory", default="4GB", metavar="SIZE", help="The limit on one worker process.")
@click.option("--threads", default=1, help="Threads that numerical libraries may use in a trial.")
@click.option("--repeats", type=int, help="Timed solves.  [default: 3 to 50, fewer if slow]")
@click.option("--jobs", default=1, help="Trials at a time on this machine.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this dask.distributed cluster.")
@click.option("--retry", is_flag=True, help="Run again the trials that did not succeed.")
@_rank_by
def bench(
    suite: str,
    out: Path | None,
    no_save: bool,
    backends: tuple[str, ...],
    variants: tuple[tuple[str, str, str], ...],
    tolerance: str,
    rank_by: str,
    **settings: Any,
) -> None:
    """Compare backends on a suite of problems, and write a report."""
    from setmember.bench import Variant, run
    from setmember.bench.reporting.terminal import outcome
    from setmember.cli.backends import name_broken_plugins

    if no_save == (out is not None):
        raise click.UsageError("Give either --out DIR or --no-save.")
    if out:
        from setmember.bench.report import require_room_for_report

        require_room_for_report(out)
    name_broken_plugins()
    labelled = [
        Variant(label, name, _json(text, f"The options of variant {label!r}"))
        for label, name, text in variants
    ]
    # The variants given on the command line always run.
    names = [*backends, *(variant.label for variant in labelled)] if backends else None
    choices: Any = {"backends": names, "variants": labelled, "tolerance": _numbers(tolerance)}
    rows = run(suite, out, progress=True, **choices, **settings)
    if no_save or len(rows) == 1:
        click.echo("\n".join(map(outcome, rows)))
    if out:
        from setmember.bench.report import LATEX

        # Tables and figures that were asked for once must not fall behind the results.
        _publish(out, rank_by, for_papers=(out / LATEX).exists() and (out / "figures").is_dir())


@click.command(context_settings={"show_default": True})
@click.argument("folder", metavar="DIR", type=_FOLDER)
@_rank_by
def report(folder: Path, rank_by: str) -> None:
    """Write the report of DIR/results.jsonl, even while a run adds to it.

    That is report.html and results.csv, the tables as LaTeX and Markdown, and the figures as PDF
    and SVG.
    """
    _publish(folder, rank_by, for_papers=True)


@click.command()
@click.argument("first", metavar="DIR", type=_FOLDER)
@click.argument("second", metavar="DIR", type=_FOLDER)
def compare(first: Path, second: Path) -> None:
    """Compare two runs trial by trial, and exit 1 if the second is worse."""
    from setmember import bench
    from setmember.bench.reporting.typeset import plain_text

    table, worse, remarks = bench.compare(first, second)
    verdict = f"The second run is {'worse' if worse else 'no worse'}."
    lines = [*remarks, *(f"WORSE: {each}" for each in worse), verdict]
    click.echo("\n".join([plain_text(table), "", *map(printable, lines)]))
    if worse:
        raise click.exceptions.Exit(WORSE)


@click.command(context_settings={"show_default": True})
@_suite
@click.option("--format", type=click.Choice(["npz", "mat", "mps"]), default="npz")
@click.option("--out", required=True, type=_FOLDER, help="The folder for the files.")
@click.option(
    "--backend",
    default="daqp",
    metavar="NAME",
    help="Whose programs: highs gets linear ones, and NAME:plain the whole problem.",
)
@click.option("--options", default="{}", metavar="JSON", help="The backend's options.")
@_task
@_cases
@_seeds
@click.option("--tolerance", default=TOLERANCE, help="As a share of W's width.")
def export(suite: str, out: Path, options: str, **settings: Any) -> None:
    """Write a file for each program that a QP backend is handed."""
    from setmember import bench

    exported = bench.export(suite, out, options=_json(options, "The options"), **settings)
    for case, files, fault in exported:
        last = f", of which the last is {files[-1].name}" if files and fault else ""
        ending = f"; {fault}" if fault else ""
        click.echo(printable(f"{case}: {counted(len(files), 'program')}{last}{ending}"))


def _publish(folder: Path, rank_by: str, for_papers: bool) -> None:
    from setmember.bench import read_results
    from setmember.bench.report import write_report
    from setmember.bench.reporting.terminal import summary

    page = write_report(folder, rank_by=rank_by, for_papers=for_papers)
    click.echo(summary(read_results(folder), rank_by))
    click.echo(f"\nReport: {page}")


def _json(text: str, what: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise InputError(f"{what} are not JSON: {error}.") from None


def _numbers(text: str) -> list[float]:
    try:
        return [float(word) for word in text.split(",")]
    except ValueError:
        raise InputError(f"tolerance must be numbers such as 1e-8,1e-5, not {text!r}.") from None
