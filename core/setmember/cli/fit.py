"""`setmember fit`: from files to a model."""

import json
import sys
import warnings
from pathlib import Path
from typing import Any

import click

from setmember.cli import Failure
from setmember.cli.account import account, warning_lines
from setmember.cli.conflict import explain_conflict
from setmember.cli.document import document
from setmember.cli.findings import examine, hold_out
from setmember.cli.options import recording_options
from setmember.estimation.core_points import POINTS
from setmember.exit_codes import INCONSISTENT
from setmember.files import read_noise, read_problem
from setmember.fitting.estimate import estimate
from setmember.model.errors import InconsistentData, InputError, RefutedModelWarning
from setmember.model.text import printable
from setmember.writing import whole_file

_PICTURES = (".png", ".pdf", ".svg", ".eps", ".jpg", ".jpeg")

# Beyond so many unknowns in a part, bounds take from seconds to hours and must be asked for.
_QUICK_BOUNDS = 30


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--noise",
    required=True,
    metavar="W",
    help="The bound on the noise: 0.5, one for each state (0.5,0.6), auto, or a file W.json.",
)
@recording_options
@click.option("--offset", is_flag=True, help="Add a constant term.")
@click.option("--lags", type=click.IntRange(1), default=1, metavar="K", help="Past states used.")
@click.option("--input-lags", type=click.IntRange(1), metavar="K", help="Default: as --lags.")
@click.option("--delay", type=click.IntRange(0), default=0, metavar="K", help="Of the inputs.")
@click.option("--backend", default="daqp", show_default=True, metavar="NAME", help="The solver.")
@click.option(
    "--point",
    type=click.Choice(POINTS),
    default=POINTS[0],
    show_default=True,
    help="Which member of the feasible set to give.",
)
@click.option("--bounds", is_flag=True, help="Give each entry's interval, and judge stability.")
@click.option(
    "--validate",
    metavar="FILE|FRACTION",
    help="Test the fit on another file, or on this last share of the samples, held out.",
)
@click.option("--no-check", is_flag=True, help="Vouch for the model and W: skip their checks.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with the intervals.")
@click.option("--plot", metavar="FILE", help="Draw the prediction band and the residuals.")
def fit(
    files: tuple[str, ...],
    noise: str,
    backend: str,
    point: str,
    bounds: bool,
    validate: str | None,
    no_check: bool,
    as_json: bool,
    plot: str | None,
    drop: tuple[str, ...],
    **reading: Any,
) -> None:
    """Estimate x[t+1] = A x[t] + B u[t] + c + w, with w in W, from recorded data.

    Each FILE is one recording with a row per time step: delimited text, a workbook, .mat, .npy,
    .npz or .parquet. COLUMNS go by name or by position from 1, as in "a,b" or 2-4.
    """
    if plot is not None:
        _check_picture(plot)
    share = None if validate is None else _share(validate)
    W = read_noise(noise)
    reading["progress"] = sys.stderr.isatty()
    data = read_problem(files, W, drop=drop, **reading)
    problem, fresh = data.problem, None
    if share is not None:
        problem, fresh = hold_out(data, share)
    elif validate is not None:
        fresh = read_problem(validate, W, like=data, **reading)

    # The account says itself, and first, that a model is refuted.
    with warnings.catch_warnings(action="ignore", category=RefutedModelWarning):
        try:
            result = estimate(problem, backend=backend, point=point, check=not no_check)
            quick = all(mode.region.unknowns(0) <= _QUICK_BOUNDS for mode in result.values())
            findings = examine(
                result, data, fresh, bounds=bounds or (as_json and quick), stability=bounds
            )
        except InconsistentData as conflict:
            raise Failure(explain_conflict(conflict, problem, data), INCONSISTENT) from None
        if as_json:
            for line in warning_lines(findings):
                click.echo(printable(line), err=True)
            click.echo(json.dumps(document(findings), allow_nan=False))
        else:
            click.echo("\n".join(map(printable, account(findings))))
        if plot is not None:
            from setmember.plots import plot_fit

            with whole_file(plot) as draft:
                plot_fit(result).savefig(draft, dpi=130)


def _share(text: str) -> float | None:
    """The share to hold out, or None if `text` names a file."""
    try:
        share = float(text)
    except ValueError:
        return None
    if not 0 < share < 1:
        raise InputError(f"--validate takes a file, or a share between 0 and 1, not {text}.")
    return share


def _check_picture(path: str) -> None:
    if Path(path).suffix.lower() not in _PICTURES:
        raise InputError(f"--plot takes a file that ends in {', '.join(_PICTURES)}, not {path!r}.")
    if not Path(path).parent.is_dir():
        raise InputError(f"--plot: there is no folder {Path(path).parent}.")
