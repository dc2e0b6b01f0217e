"""What `fit` and `identify` do once they have a problem: fit it, test it, and report."""

import json
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import click

from setmember.cli import Failure
from setmember.cli.account import account, warning_lines
from setmember.cli.conflict import explain_conflict
from setmember.cli.document import document
from setmember.cli.findings import Choice, Findings, examine, hold_out
from setmember.exit_codes import INCONSISTENT
from setmember.files import Recordings, read_problem
from setmember.fitting.estimate import estimate
from setmember.model.errors import InconsistentData, InputError, RefutedModelWarning
from setmember.model.text import printable
from setmember.writing import whole_file

_PICTURES = (".png", ".pdf", ".svg", ".eps", ".jpg", ".jpeg")

# Beyond so many unknowns in a part, bounds take from seconds to hours and must be asked for.
_QUICK_BOUNDS = 30


class Request(NamedTuple):
    """The options that say what to find out, and where it goes."""

    horizon: int | None
    bounds: bool
    validate: str | None
    as_json: bool
    plot: str | None
    bode: str | None
    step: str | None
    save: str | None

    @classmethod
    def take_from(cls, options: dict[str, Any], *inputs: str) -> "Request":
        """Removes them from a command's options, and checks them before any work is done.

        `inputs` are the arguments that may name a file to read.
        """
        request = cls(*map(options.pop, cls._fields))
        for option, path in request.pictures.items():
            _check_picture(option, path)
            _require_unused(option, path, [*inputs, request.validate])
        if len({Path(path).resolve() for path in request.pictures.values()}) < len(
            request.pictures
        ):
            raise InputError("Each picture needs a file of its own.")
        if request.save is not None:
            _check_save(request.save, [*inputs, request.validate, *request.pictures.values()])
        if request.share is not None and not 0 < request.share < 1:
            raise InputError(
                f"--validate takes a file, or a share between 0 and 1, not {request.validate}."
            )
        return request

    @property
    def pictures(self) -> dict[str, str]:
        """The file of each picture that is asked for, by its option."""
        paths = {"--plot": self.plot, "--bode": self.bode, "--step": self.step}
        return {option: path for option, path in paths.items() if path is not None}

    @property
    def share(self) -> float | None:
        """The share to hold out; None if --validate names a file, or is not given."""
        try:
            return float(self.validate or "")
        except ValueError:
            return None


def fit_and_report(
    data: Recordings,
    noise: Any,
    reading: dict[str, Any],
    request: Request,
    choice: Choice | None = None,
    **settings: Any,
) -> None:
    """`noise` and `reading` say how to read a validation file; `settings` go to `estimate`."""
    problem, fresh = data.problem, None
    if (request.bode or request.step) and not problem.layout.inputs:
        raise InputError("--bode and --step draw responses to inputs; name some with --inputs.")
    if request.share is not None:
        problem, fresh = hold_out(data, request.share)
    elif request.validate is not None:
        fresh = read_problem(request.validate, noise, like=data, **reading)
        fresh = fresh.with_problem(replace(fresh.problem, outliers=problem.outliers))

    # The account says itself, and first, that a model is refuted.
    with warnings.catch_warnings(action="ignore", category=RefutedModelWarning):
        try:
            result = estimate(problem, **settings)
            quick = all(mode.prepared.unknowns <= _QUICK_BOUNDS for mode in result.values())
            bounds = request.bounds or (request.as_json and quick)
            findings = examine(
                result, data, fresh, request.horizon, bounds=bounds, stability=request.bounds
            )._replace(choice=choice)
        except InconsistentData as conflict:
            raise Failure(explain_conflict(conflict, problem, data), INCONSISTENT) from None
        if request.save is not None:
            from setmember.storage.saving import save

            save(replace(result, candidates=choice.candidates) if choice else result, request.save)
        if request.as_json:
            for line in warning_lines(findings):
                click.echo(printable(line), err=True)
            click.echo(json.dumps(document(findings), allow_nan=False))
        else:
            click.echo("\n".join(map(printable, account(findings))))
        for option, path in request.pictures.items():
            _draw(findings, request.horizon, option, path)


def _draw(findings: Findings, horizon: int | None, option: str, path: str) -> None:
    from setmember.plots import plot_bode, plot_fit, plot_forecast, plot_step

    if option == "--bode":
        figure = plot_bode(findings.fit)
    elif option == "--step":
        figure = plot_step(findings.fit)
    elif horizon is None:
        figure = plot_fit(findings.fit)
    else:
        fresh = None if findings.fresh is None else findings.fresh.problem
        figure = plot_forecast(findings.fit, fresh, horizon=horizon)
    with whole_file(path) as draft:
        figure.savefig(draft, dpi=130)


def _check_picture(option: str, path: str) -> None:
    if Path(path).suffix.lower() not in _PICTURES:
        raise InputError(
            f"{option} takes a file that ends in {', '.join(_PICTURES)}, not {path!r}."
        )
    _require_folder(option, path)


def _check_save(path: str, others: list[str | None]) -> None:
    _require_folder("--save", path)
    if Path(path).is_dir():
        raise InputError(f"--save takes a file, and {path!r} is a folder.")
    _require_unused("--save", path, others)


def _require_unused(option: str, path: str, others: list[str | None]) -> None:
    if Path(path).resolve() in {Path(other).resolve() for other in others if other}:
        raise InputError(f"{option} would replace {path}, which this command also uses.")


def _require_folder(option: str, path: str) -> None:
    if not Path(path).parent.is_dir():
        raise InputError(f"{option}: there is no folder {Path(path).parent}.")
