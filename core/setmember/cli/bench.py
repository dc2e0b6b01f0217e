"""`setmember bench` and `setmember report`."""

import json
from pathlib import Path
from typing import Any

import click

from setmember.backends.registry import registry
from setmember.engine.prepare import TOLERANCE
from setmember.model.errors import InputError


@click.command(context_settings={"show_default": True})
@click.option(
    "--suite",
    required=True,
    metavar="NAME|FILE.toml",
    help="smoke, scale-n, scale-d, hard, a plugin's suite, or your own file.",
)
@click.option(
    "--backends",
    metavar="A,B",
    help="Backends, such as daqp,osqp:plain, or labels of variants.  [default: all]",
)
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the results. A rerun there does only what is missing or changed.",
)
@click.option("--plain", is_flag=True, help="Also run each QP backend without the core's help.")
@click.option(
    "--variant",
    "variants",
    nargs=3,
    multiple=True,
    metavar="LABEL BACKEND JSON",
    help="""A backend with options: --variant short osqp '{"max_iter": 50}'.""",
)
@click.option("--case", "cases", multiple=True, metavar="NAME", help="Run only this case.")
@click.option("--tolerance", default=TOLERANCE, help="For every backend, as a share of W's width.")
@click.option("--timeout", default=10.0, metavar="SECONDS", help="The limit on one solve.")
@click.option("--memory", default="4GB", metavar="SIZE", help="The limit on one worker process.")
@click.option("--threads", default=1, help="Threads that numerical libraries may use in a trial.")
@click.option("--repeats", type=int, help="Timed solves.  [default: 3 to 50, fewer if slow]")
@click.option("--jobs", default=1, help="Trials at a time on this machine.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this dask.distributed cluster.")
@click.option("--retry", is_flag=True, help="Run again the trials that did not succeed.")
def bench(
    suite: str,
    out: Path,
    backends: str | None,
    variants: tuple[tuple[str, str, str], ...],
    **settings: Any,
) -> None:
    """Compare backends on a suite of problems, and write a report."""
    from setmember.bench import Variant, run
    from setmember.cli.backends import name_broken_plugins

    name_broken_plugins()
    labelled = [Variant(label, name, _options(label, text)) for label, name, text in variants]
    names = None if backends is None else _names(backends, [variant.label for variant in labelled])
    run(suite, out, backends=names, variants=labelled, progress=True, **settings)
    _publish(out, settings["tolerance"])


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def report(folder: Path) -> None:
    """Write report.html and results.csv from DIR/results.jsonl, even while a run adds to it."""
    _publish(folder, None)


def _publish(folder: Path, tolerance: float | None) -> None:
    from setmember.bench import read_results
    from setmember.bench.report import write_report
    from setmember.bench.reporting.tables import summary

    page = write_report(folder, tolerance)
    click.echo(summary(read_results(folder, tolerance)))
    click.echo(f"Report: {page}")


def _options(label: str, text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise InputError(f"The options of variant {label!r} are not JSON: {error}.") from None


def _names(text: str, labels: list[str]) -> list[str]:
    """The variants given on the command line always run."""
    whole = text in labels or text.removesuffix(":plain") in registry.backends()
    return [*([text] if whole else filter(None, map(str.strip, text.split(",")))), *labels]
