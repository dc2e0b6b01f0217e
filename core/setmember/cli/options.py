"""The options of every command that reads recordings."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

_COLUMNS = (
    click.option("--states", metavar="COLUMNS", help="Default: each numeric column with no role."),
    click.option("--inputs", metavar="COLUMNS", help="They act on the step to the next row."),
    click.option("--mode", metavar="COLUMN", help="Labels that say which model acts on each step."),
    click.option("--time", metavar="COLUMN", help="Default: a plain time column; or none."),
)
_READING = (
    click.option("--missing", multiple=True, metavar="V", help="A value that means no value."),
    click.option("--drop", multiple=True, metavar="LINES", help="As in 12,40-45 or run2.csv:12."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if in doubt."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook with several tables."),
    click.option("--header", type=click.IntRange(0), metavar="LINE", help="Of the names; 0: none."),
    click.option("--encoding", metavar="NAME", help="If not Unicode or Windows-1252."),
    click.option("--date-format", metavar="FORMAT", help="As in '%d/%m/%y %H:%M', if in doubt."),
)
_OUTPUT = (
    click.option("--bounds", is_flag=True, help="Bound entries and gains, and judge stability."),
    click.option(
        "--validate",
        metavar="FILE|FRACTION",
        help="Test the fit on another file, or on this last share of the samples, held out.",
    ),
    click.option("--json", "as_json", is_flag=True, help="Print JSON, with the intervals."),
    click.option(
        "--plot",
        metavar="FILE",
        help="Draw the forecasts; without a horizon, the one-step band and the residuals.",
    ),
    click.option("--bode", metavar="FILE", help="Draw the frequency response, with its band."),
    click.option("--step", metavar="FILE", help="Draw the step response, with its band."),
    click.option("--save", metavar="FILE", help="Keep the fit for sm.load; as .mat, for MATLAB."),
)


def recording_options(command: Command) -> Command:
    """Adds the options that choose columns and say how to read: keywords of `read_problem`."""
    for option in reversed(_COLUMNS + _READING):
        command = option(command)
    return command


def output_options(command: Command) -> Command:
    """Adds the options that, with --horizon, make a `Request`."""
    for option in reversed(_OUTPUT):
        command = option(command)
    return command
