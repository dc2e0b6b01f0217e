"""`setmember fit`: from files to a model."""

import sys
from dataclasses import replace
from typing import Any

import click

from setmember.cli.options import output_options, recording_options
from setmember.cli.outcome import Request, fit_and_report
from setmember.cli.sensor_noise import read_sensor_noise
from setmember.estimation.core_points import POINTS
from setmember.files import read_noise, read_problem
from setmember.files.descriptions import read_parameters
from setmember.model.by_mode import knowledge_by_mode
from setmember.model.errors import InputError
from setmember.model.outlier_budget import outlier_budget


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--noise",
    required=True,
    metavar="W",
    help="The bound on the noise: 0.5, one for each state (0.5,0.6), auto, or a file W.json; "
    "with --sensor-noise also none.",
)
@click.option(
    "--sensor-noise",
    metavar="V",
    help="The bound on the error of each reading: 0.1, one for each state, or auto.",
)
@recording_options
@click.option("--offset", is_flag=True, help="Add a constant term.")
@click.option("--lags", type=click.IntRange(1), default=1, metavar="K", help="Past states used.")
@click.option("--input-lags", type=click.IntRange(1), metavar="K", help="Default: as --lags.")
@click.option(
    "--delay",
    default="0",
    metavar="K",
    help="Of the inputs, or one for each (0,3); -1 lets an input act on its own row.",
)
@click.option(
    "--outliers",
    default="0",
    metavar="K",
    help="At most this many rows are wrong in any way; auto finds gross ones.",
)
@click.option("--parameters", metavar="FILE.json", help="Named constants that Θ is linear in.")
@click.option("--backend", default="daqp", show_default=True, metavar="NAME", help="The solver.")
@click.option(
    "--point",
    type=click.Choice(POINTS),
    default=POINTS[0],
    show_default=True,
    help="Which member of the feasible set to give.",
)
@click.option("--no-check", is_flag=True, help="Vouch for the model and W: skip their checks.")
@click.option("--horizon", type=click.IntRange(1), metavar="H", help="Judge forecasts of H steps.")
@output_options
def fit(
    files: tuple[str, ...],
    noise: str,
    sensor_noise: str | None,
    delay: str,
    outliers: str,
    parameters: str | None,
    backend: str,
    point: str,
    no_check: bool,
    drop: tuple[str, ...],
    **options: Any,
) -> None:
    """Estimate x[t+1] = A x[t] + B u[t] + c + w, with w in W, from recorded data.

    Each FILE is one recording with a row per time step: delimited text, a workbook, .mat, .npy,
    .npz or .parquet. COLUMNS go by name or by position from 1, as in "a,b" or 2-4.
    """
    request, W = Request.take_from(options, *files, noise, parameters or ""), read_noise(noise)
    budget = outlier_budget(int(outliers) if outliers.isdecimal() else outliers.lower())
    reading: dict[str, Any] = options | {"delay": _delays(delay), "progress": sys.stderr.isatty()}
    if W is None and sensor_noise is None:
        raise InputError("--noise none says that only the sensor is noisy; give --sensor-noise.")
    reading["sensor_noise"] = read_sensor_noise(sensor_noise)
    data = read_problem(files, W, drop=drop, **reading)
    problem = replace(data.problem, outliers=budget)
    if parameters is not None:
        labels, given = list(problem.noise), read_parameters(parameters)
        problem.prior = knowledge_by_mode(labels, labels, problem.noise, given, problem.layout)[1]
    data = data.with_problem(problem)
    fit_and_report(data, W, reading, request, backend=backend, point=point, check=not no_check)


def _delays(text: str) -> int | list[int]:
    try:
        delays = [int(item) for item in text.split(",")]
    except ValueError:
        raise InputError(f"--delay takes whole numbers, as in 2 or 0,3, not {text!r}.") from None
    return delays if len(delays) > 1 else delays[0]
