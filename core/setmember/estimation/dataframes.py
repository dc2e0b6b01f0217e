"""Estimates as pandas tables. Pandas is slow to load, so that waits until a table is asked for."""

from typing import TYPE_CHECKING

from setmember.arrays import Array
from setmember.model.layout import Layout

if TYPE_CHECKING:
    import pandas as pd


def matrix_frame(theta: Array, layout: Layout) -> "pd.DataFrame":
    """Θ with its labels."""
    import pandas as pd

    rows = pd.Index(layout.row_labels, name="output")
    return pd.DataFrame(theta, rows, pd.Index(layout.column_labels, name="regressor"), copy=True)


def interval_frame(theta: Array, lower: Array, upper: Array, layout: Layout) -> "pd.DataFrame":
    """A row for each entry of Θ, with its interval."""
    import pandas as pd

    labels = [layout.row_labels, layout.column_labels]
    index = pd.MultiIndex.from_product(labels, names=["output", "regressor"])
    entries = {"lower": lower.ravel(), "estimate": theta.ravel(), "upper": upper.ravel()}
    return pd.DataFrame(entries, index, copy=True)
