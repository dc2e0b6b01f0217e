"""`setmember simulate`: a trajectory to try `fit` on."""

import csv
from itertools import cycle, islice
from pathlib import Path

import click
import numpy as np

from setmember.arrays import Array
from setmember.files.descriptions import by_label, read_json, read_noise
from setmember.files.formats import BINARY_SUFFIXES
from setmember.model import paper, simulation
from setmember.model.errors import InputError, Label
from setmember.model.noise import Auto
from setmember.model.text import counted, listed
from setmember.writing import whole_file

# The stable mode holds long enough to undo the growth of the three unstable ones.
_PAPER_SEQUENCE = "0:25,1:5,0:25,2:5,0:25,3:5"
_DWELL = 10
_ROWS_AT_ONCE = 10_000
"""Rows become Python numbers, at four times the memory, only so many at a time."""


@click.command()
@click.option("--out", default="-", metavar="FILE", help="The CSV file. Default: standard output.")
@click.option(
    "--matrices",
    metavar="ROWS|FILE",
    help='One matrix, as in "0.9,0.1;0,0.8", or a JSON file with one, a list or a map of them. '
    "Default: the paper's four modes.",
)
@click.option("--noise", default="1", show_default=True, metavar="W", help="As for fit.")
@click.option(
    "--steps",
    type=click.IntRange(1),
    default=3600,
    show_default=True,
    metavar="T",
    help="The file gets T + 1 rows.",
)
@click.option(
    "--modes",
    metavar="SEQUENCE",
    help="Labels to cycle through; 0:25,1 is 25 steps of mode 0, then one of mode 1.",
)
@click.option("--initial", metavar="X", help="The first state, as in 1,0. Default: zero.")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Default: 0.")
def simulate(
    out: str,
    matrices: str | None,
    noise: str,
    steps: int,
    modes: str | None,
    initial: str | None,
    seed: int,
) -> None:
    """Simulate x[t+1] = A x[t] + B u[t] + w, with w uniform on W, and write it as CSV.

    A matrix with more columns than rows is [A B], and its inputs are uniform on [-1, 1].
    """
    if Path(out).suffix.lower() in BINARY_SUFFIXES:
        raise InputError(f"simulate writes CSV, so {out} would be misnamed; end it in .csv.")
    W = read_noise(noise)
    if W is None or isinstance(W, Auto):
        raise InputError(f"simulate needs a noise set to draw from, not {noise}.")
    thetas = dict[Label, Array](enumerate(paper.MODES)) if matrices is None else _thetas(matrices)
    simulation.require_steps(steps, thetas)
    if modes is None and matrices is None:
        modes = _PAPER_SEQUENCE
    switching = list(islice(cycle(_sequence(modes, list(thetas), steps)), steps + 1))
    size, regressors = next(iter(thetas.values())).shape
    # A stream of their own keeps the noise that of sm.simulate with the same seed.
    inputs = np.random.default_rng([seed, 1]).uniform(-1, 1, (steps + 1, max(regressors - size, 0)))
    states = simulation.simulate(
        thetas,
        W,
        steps,
        modes=switching,
        inputs=inputs if inputs.size else None,
        seed=seed,
        initial=None if initial is None else _typed(initial, "--initial").ravel(),
    )
    columns: dict[str, Array] = {f"x{k + 1}": values for k, values in enumerate(states.T)}
    columns |= {f"u{k + 1}": values for k, values in enumerate(inputs.T)}
    if len(thetas) > 1:
        columns["mode"] = np.array(switching, dtype=object)
    if out == "-":
        _write_csv(out, columns)
        return
    with whole_file(out) as draft:
        _write_csv(str(draft), columns)
    origin = " Modes 0 to 3 are the paper's A1 to A4." * (matrices is None)
    click.echo(f"Wrote {counted(steps, 'step')} to {out}: {listed(list(columns))}.{origin}")


def _write_csv(path: str, columns: dict[str, Array]) -> None:
    with click.open_file(path, "w", encoding="utf-8") as file:
        # csv writes a float as its repr, which reads back to the same bits.
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        for start in range(0, len(columns["x1"]), _ROWS_AT_ONCE):
            parts = (values[start : start + _ROWS_AT_ONCE].tolist() for values in columns.values())
            writer.writerows(zip(*parts, strict=True))
        file.flush()


def _thetas(text: str) -> dict[Label, Array]:
    if not text.lower().endswith(".json"):
        return {0: _typed(text, "--matrices")}
    described = read_json(text)
    entries = by_label(described) if isinstance(described, dict) else described
    thetas = simulation.matrices_by_mode(entries, text)
    if any(theta.ndim > 2 or not theta.size for theta in thetas.values()):
        raise InputError(
            f"{text} must hold a matrix, a list of them, or a map from labels to them."
        )
    for label in thetas:
        # A spreadsheet would run a label such as =1+1 as a formula.
        if isinstance(label, str) and not label[:1].isalnum():
            raise InputError(f"{text}: the label {label!r} must start with a letter or a digit.")
    return thetas


def _typed(text: str, option: str) -> Array:
    try:
        rows = [row.replace(",", " ").split() for row in text.strip("[] ").split(";")]
        values = np.array([[float(entry) for entry in row] for row in rows])
    except ValueError:
        values = np.empty(0)
    if not values.size:
        raise InputError(
            f'{option} takes equally long rows of numbers, as in "0.9,0.1;0,0.8", not {text!r}.'
        )
    return values


def _sequence(text: str | None, labels: list[Label], steps: int) -> list[Label]:
    if text is None:
        return [label for label in labels for _ in range(_DWELL)]
    known = {str(label): label for label in labels}
    sequence = []
    for item in map(str.strip, text.split(",")):
        name, _, count = (item, "", "1") if item in known else item.rpartition(":")
        if name not in known or not count.isdecimal() or not int(count):
            raise InputError(
                f"--modes: {item!r} is not LABEL or LABEL:STEPS; the labels are {labels}."
            )
        sequence += [known[name]] * min(int(count), steps + 1)
    return sequence
