"""`setmember paper`."""

import sys
from pathlib import Path

import click

_MOST_SEEDS = 10_000
"""Every step of every run is kept for the bands."""


@click.command(context_settings={"show_default": True})
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the pictures and their data.",
)
@click.option(
    "--seeds", default=40, type=click.IntRange(1, _MOST_SEEDS), help="Runs behind each band."
)
@click.option("--seed", default=0, type=click.IntRange(min=0), help="The seed of the first run.")
def paper(out: Path, seeds: int, seed: int) -> None:
    """Reproduce Figures 1 and 2 of Hespanhol and Aswani, as pictures and as CSV files.

    Each picture has the first run on the left, and bands over all the runs on the right.
    """
    from setmember.paper.output import reproduce

    click.echo(reproduce(out, range(seed, seed + seeds), progress=sys.stderr.isatty()))
    click.echo(f"Pictures and data: {out}")
