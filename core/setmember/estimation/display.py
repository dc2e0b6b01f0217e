"""Estimates as a prompt and a notebook show them: the same blocks, as text or as HTML."""

import html
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from setmember.arrays import Array
from setmember.model.layout import Layout
from setmember.model.pairs import LeftOut
from setmember.model.text import counted, for_console, printable

if TYPE_CHECKING:
    import pandas as pd

_WIDTH = 100
_MOST_ROWS, _MOST_COLUMNS = 20, 12
_NUMBER = "{:.6g}".format
_STYLES = {
    "title": "font-weight: bold",
    "fact": "",
    "caution": "border-left: 4px solid #c8442c; padding-left: 0.5em",
}


class Paragraph(NamedTuple):
    kind: Literal["title", "fact", "caution"]
    text: str


class Matrix(NamedTuple):
    theta: Array
    layout: Layout


class Table(NamedTuple):
    values: Array
    rows: list[str]
    columns: list[str]


Block = Paragraph | Matrix | Table


class Shown:
    """A result that shows its blocks at a prompt and in a notebook."""

    def _blocks(self) -> Iterator[Block]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return for_console("\n".join(map(_text, self._blocks())))

    def _repr_html_(self) -> str:
        # These classes keep a notebook from reading dollar signs in a label as mathematics.
        body = "".join(map(_html, self._blocks()))
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def lost_pairs(left_out: LeftOut) -> Iterator[Paragraph]:
    for cause, count in ("Missing values", left_out.missing), ("Gaps in time", left_out.gaps):
        if count:
            yield Paragraph("fact", f"{cause} left {counted(count, 'pair')} out of the problem.")


def _table(block: Matrix | Table) -> "pd.DataFrame":
    import pandas as pd

    if isinstance(block, Matrix):
        block = Table(block.theta, block.layout.row_labels, block.layout.column_labels)
    rows, columns = (list(map(printable, labels)) for labels in (block.rows, block.columns))
    return pd.DataFrame(block.values, index=rows, columns=columns)


def _text(block: Block) -> str:
    if not isinstance(block, Paragraph):
        table = _table(block).to_string(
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
    if not isinstance(block, Paragraph):
        return _table(block).to_html(
            float_format=_NUMBER, max_rows=_MOST_ROWS, max_cols=_MOST_COLUMNS
        )
    return f'<p style="{_STYLES[block.kind]}">{html.escape(printable(block.text))}</p>'
