"""Estimates as a prompt and a notebook show them: the same blocks, as text or as HTML."""

import html
import textwrap
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

import pandas as pd

from setmember.estimation.cautions import cautions, refuted
from setmember.model.text import counted, printable

if TYPE_CHECKING:
    from setmember.estimation.results import Estimate, ModeEstimate

_WIDTH = 100
_MOST_MATRICES, _MOST_ROWS, _MOST_COLUMNS = 6, 20, 12
_NUMBER = "{:.6g}".format
_STYLES = {
    "title": "font-weight: bold",
    "fact": "",
    "caution": "border-left: 4px solid #c8442c; padding-left: 0.5em",
}


class Paragraph(NamedTuple):
    kind: Literal["title", "fact", "caution"]
    text: str


Block = Paragraph | pd.DataFrame


def fit_blocks(fit: "Estimate") -> Iterator[Block]:
    switched = list(fit) != [0]
    for label, mode in fit.items():
        if mode.refutation:
            yield Paragraph("caution", f"Mode {label!r}: " * switched + refuted(mode.refutation))
    modes = f" in {counted(len(fit), 'mode')}" * switched
    samples = counted(len(fit.problem), "sample")
    yield Paragraph("title", f"Estimate from {samples}{modes}: {fit.point}, backend {fit.backend}")
    yield from _missing(fit.problem.missing)
    for index, mode in enumerate(fit.values()):
        yield _title(mode)
        yield from _qualifications(mode)
        if index < _MOST_MATRICES:
            yield _matrix(mode)
    if len(fit) > _MOST_MATRICES:
        yield Paragraph(
            "fact", f"Θ is shown for the first {_MOST_MATRICES} modes; to_frame() has them all."
        )


def mode_blocks(mode: "ModeEstimate") -> Iterator[Block]:
    if mode.refutation:
        yield Paragraph("caution", refuted(mode.refutation))
    yield _title(mode)
    yield from _missing(mode.missing)
    yield from _qualifications(mode)
    yield _matrix(mode)


def as_text(blocks: Iterable[Block]) -> str:
    return "\n".join(map(_text, blocks))


def as_html(blocks: Iterable[Block]) -> str:
    # These classes keep a notebook from reading dollar signs in a label as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_html, blocks))}</div>'


def _title(mode: "ModeEstimate") -> Paragraph:
    rows, columns = mode.theta.shape
    text = f"Mode {mode.label!r}: {counted(mode.samples, 'sample')}, Θ is {rows}×{columns}"
    # Square pairs need not be a dynamical system.
    if mode.layout.lags:
        text += f", spectral radius {mode.spectral_radius:.5g}"
    return Paragraph("title", text)


def _missing(count: int) -> Iterator[Paragraph]:
    if count:
        yield Paragraph("fact", f"Missing values left {counted(count, 'pair')} out of the problem.")


def _qualifications(mode: "ModeEstimate") -> Iterator[Paragraph]:
    noise = " ".join(repr(mode.noise).split())
    if mode.noise_estimate is None:
        yield Paragraph("fact", f"Noise, as given: {noise}")
    else:
        yield Paragraph(
            "fact", f"Noise, estimated from the data, so every guarantee is conditional: {noise}"
        )
    yield from (Paragraph("caution", text) for text in cautions(mode))


def _matrix(mode: "ModeEstimate") -> pd.DataFrame:
    frame = mode.to_frame().rename(index=printable, columns=printable)
    return frame.rename_axis(index=None, columns=None)


def _text(block: Block) -> str:
    if isinstance(block, pd.DataFrame):
        table = block.to_string(
            float_format=_NUMBER, max_rows=_MOST_ROWS, max_cols=_MOST_COLUMNS, line_width=_WIDTH - 2
        )
        return textwrap.indent(table, "  ")
    return textwrap.fill(
        printable(block.text),
        _WIDTH,
        initial_indent={"title": "", "fact": "  ", "caution": "! "}[block.kind],
        subsequent_indent="    ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def _html(block: Block) -> str:
    if isinstance(block, pd.DataFrame):
        return block.to_html(float_format=_NUMBER, max_rows=_MOST_ROWS, max_cols=_MOST_COLUMNS)
    return f'<p style="{_STYLES[block.kind]}">{html.escape(printable(block.text))}</p>'
