"""What `fit` must say plainly, because it limits what the result means."""

from collections.abc import Iterator

import numpy as np

from setmember.cli import places
from setmember.cli.findings import Findings, ModeFindings
from setmember.estimation.cautions import refuted
from setmember.files import Recordings
from setmember.model.text import counted, listed

_HELD = 0.8
"""A column that stays as it is on this share of the steps behaves like an input."""


def refutations(findings: Findings) -> Iterator[str]:
    for found in findings.modes:
        if found.estimate.refutation:
            mode = f"Mode {found.estimate.label}: " * findings.data.switched
            yield mode + refuted(found.estimate.refutation)


def data_cautions(findings: Findings) -> Iterator[str]:
    data, problem = findings.data, findings.fit.problem
    yield from data.notes
    for source in data.sources:
        if source.gaps:
            after = listed([f"{source.unit} {line}" for line in source.gaps])
            yield f"{source.path} has {counted(len(source.gaps), 'gap')} in time, after {after}."
    layout = problem.layout
    some = slice(None, None, len(problem) // 10_000 + 1)
    held = np.equal(problem.Y[some], problem.X[some, : layout.outputs]).mean(axis=0) >= _HELD
    if held.any() and not layout.inputs:
        names = listed([layout.row_labels[j] for j in np.flatnonzero(held)])
        yield f"{names} seldom change{'s' * int(held.sum() == 1)}; name inputs with --inputs."


def mode_cautions(found: ModeFindings, data: Recordings) -> Iterator[str]:
    return found.estimate.cautions(
        lambda rows: (places.lines(data, rows), places.drop_option(data, rows))
    )
