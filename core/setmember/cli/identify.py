"""`setmember identify`: from columns alone to a model and its forecasts."""

import shlex
import sys
from dataclasses import replace
from typing import Any

import click
import numpy as np

from setmember.arrays import Array
from setmember.cli.findings import Choice, hold_out
from setmember.cli.options import output_options, recording_options
from setmember.cli.outcome import Request, fit_and_report
from setmember.files import Recordings, read_problem
from setmember.fitting.forecaster import DEFAULT_HORIZON
from setmember.fitting.identify import identify_records
from setmember.model.record import Record
from setmember.structure.candidate import Candidate
from setmember.structure.problems import problem_of
from setmember.structure.window import excerpt

# These only say where the result goes, so the command that repeats it leaves them out.
_NOT_REPEATED = ("files", "horizon", "as_json", "plot", "bode", "step", "save")


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@recording_options
@click.option(
    "--horizon",
    type=click.IntRange(1),
    default=DEFAULT_HORIZON,
    show_default=True,
    metavar="H",
    help="How many steps ahead the model should forecast well.",
)
@output_options
@click.pass_context
def identify(
    context: click.Context, /, files: tuple[str, ...], drop: tuple[str, ...], **options: Any
) -> None:
    """Choose the lags, the delays and the offset that forecast best, and fit that model.

    The noise bound is estimated. What --validate holds out plays no part in the choice. FILE and
    COLUMNS are as for fit.
    """
    request, reading = Request.take_from(options, *files), options
    assert request.horizon is not None
    reading["progress"] = sys.stderr.isatty()
    data = read_problem(files, "auto", drop=drop, **reading)
    hidden = _held_out_rows(data, request.share)
    while True:
        visible = _hiding(data.records, hidden)
        candidates = identify_records(visible, request.horizon, reading["progress"]).candidates
        model = candidates[0].keywords()
        data = data.with_problem(problem_of(data.records, **model))
        # Missing values cost each structure other pairs, so its held-out part may begin earlier.
        seen = _held_out_rows(data, request.share) & ~hidden
        if not seen.any():
            break
        hidden |= seen
    used = _used_files(data)
    data.notes.extend(
        f"{path} has no step that this model can use." for path in files if path not in used
    )
    choice = Choice(list(candidates), _fit_command(context, used, candidates[0]))
    reading |= {name: value for name, value in model.items() if name not in ("noise", "outliers")}
    fit_and_report(data, "auto", reading, request, choice=choice)


def _used_files(data: Recordings) -> list[str]:
    pairs_so_far = np.searchsorted(data.problem.rows, np.cumsum(data.problem.lengths))
    counts = np.diff(pairs_so_far, prepend=0)
    return [source.path for source, count in zip(data.sources, counts, strict=True) if count]


def _held_out_rows(data: Recordings, share: float | None) -> Array:
    """Flags the rows, through all the files, that a held-out pair steps to."""
    flags = np.zeros(sum(data.problem.lengths), dtype=bool)
    if share is not None:
        flags[hold_out(data, share)[1].problem.rows + 1] = True
    return flags


def _hiding(records: list[Record], hidden: Array) -> list[Record]:
    """The records with these rows dropped, less those of which nothing is left."""
    visible = []
    for record, own in zip(
        records, np.split(hidden, np.cumsum(list(map(len, records)))[:-1]), strict=True
    ):
        dropped = own if record.dropped is None else own | record.dropped
        if not (dropped[1:] | dropped[:-1]).all():
            # The length of what follows must not count either.
            rows = slice(0, len(own) - int(dropped[::-1].argmin()))
            visible.append(excerpt(replace(record, dropped=dropped), rows))
    return visible


def _fit_command(context: click.Context, files: list[str], best: Candidate) -> str:
    """Safe to paste into a shell."""
    given = context.params
    words = ["setmember", "fit", *(f"./{path}" if path[:1] == "-" else path for path in files)]
    for parameter in context.command.params:
        flag, value = parameter.opts[0], given[str(parameter.name)]
        if parameter.name in _NOT_REPEATED or value is None or value is False:
            continue
        for each in value if isinstance(value, tuple) else [value]:
            words += [flag] if each is True else [flag, str(each)]
    words += ["--noise", "auto", "--lags", str(best.lags)]
    if best.delays:
        words += ["--input-lags", str(best.input_lags), "--delay", ",".join(map(str, best.delays))]
    words += ["--offset"] * best.offset + ["--sensor-noise", "auto"] * best.sensor_noise
    words += ["--outliers", "auto"] * best.outliers + ["--horizon", str(given["horizon"])]
    return shlex.join(words)
