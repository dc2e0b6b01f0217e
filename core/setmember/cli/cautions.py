"""What `fit` must say plainly, because it limits what the result means."""

from collections.abc import Iterator

import numpy as np

from setmember.cli import places
from setmember.cli.findings import Findings, ModeFindings
from setmember.cli.wording import counted, listed
from setmember.model.errors import rounded_up

_HELD = 0.8
"""A column that stays as it is on this share of the steps behaves like an input."""


def refutations(findings: Findings) -> Iterator[str]:
    for found in findings.modes:
        if found.refutation:
            mode = f"Mode {found.estimate.label}: " * findings.data.switched
            yield f"{mode}{found.refutation} Nothing said of this model is guaranteed."


def data_cautions(findings: Findings) -> Iterator[str]:
    data, problem = findings.data, findings.fit.problem
    yield from data.notes
    for source in data.sources:
        if source.gaps:
            after = listed([f"{source.unit} {line}" for line in source.gaps])
            yield f"{source.path} has {counted(len(source.gaps), 'gap')} in time, after {after}."
    layout = problem.layout
    held = np.equal(problem.Y, problem.X[:, : layout.outputs]).mean(axis=0) >= _HELD
    if held.any() and not layout.inputs:
        names = listed([layout.row_labels[j] for j in np.flatnonzero(held)])
        yield f"{names} seldom change{'s' * int(held.sum() == 1)}; name inputs with --inputs."


def mode_cautions(found: ModeFindings, findings: Findings) -> Iterator[str]:
    mode, data = found.estimate, findings.data
    if not mode.determined:
        yield (
            f"The data do not determine Θ: their rank is {mode.rank}, and each row has "
            f"{mode.layout.regressors} unknowns. Very different matrices fit as well as these; "
            "record more varied data, or leave out constant or repeated columns."
        )
    if not found.member:
        yield (
            f"This Θ is outside the feasible set: backend {findings.fit.backend} does not promise "
            f"a member, and a residual leaves W by {mode.violation:.3g} of its width."
        )
    if mode.allowance_used or mode.down_weighted:
        less = f", and {counted(mode.down_weighted, 'sample')} count less in the loss"
        yield (
            "The data's own rounding matters beside W: a rounding allowance widened W by up to "
            f"{mode.allowance:.2g} times its width{less * bool(mode.down_weighted)}."
        )
    if (estimated := mode.noise_estimate) is not None:
        for output, rows, smallest in estimated.outliers:
            yield (
                f"The bound of {mode.layout.row_labels[output]} rests on "
                f"{places.lines(data, rows)}: with {places.drop_option(data, rows)} the smallest "
                f"falls from {rounded_up(estimated.smallest[output])} to {rounded_up(smallest)}. "
                "An outlier can shift the intervals, so check the file there."
            )
