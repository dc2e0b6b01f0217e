"""What must be said plainly of an estimate, wherever it is shown, as it limits its meaning."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from setmember.model.text import counted, rounded_up

if TYPE_CHECKING:
    from setmember.estimation.results import ModeEstimate


def refuted(refutation: str) -> str:
    return f"{refutation} Nothing said of this model is guaranteed."


def _in_python(rows: Sequence[int]) -> tuple[str, str]:
    numbers = ", ".join(map(str, rows))
    return f"row{'s' * (len(rows) > 1)} {numbers}", f"problem.without([{numbers}])"


def cautions(
    mode: "ModeEstimate", name_rows: Callable[[Sequence[int]], tuple[str, str]] = _in_python
) -> Iterator[str]:
    """`name_rows` gives the reader's name for some rows, and the way to leave them out."""
    if not mode.determined:
        yield (
            f"The data do not determine Θ: their rank is {mode.rank}, and each row has "
            f"{mode.layout.regressors} unknowns. Very different matrices fit as well as these; "
            "record more varied data, or leave out constant or repeated columns."
        )
    if not mode.violation <= mode.region.tolerance:
        yield (
            "This Θ is outside the feasible set: its backend does not promise a member, and a "
            f"residual leaves W by {mode.violation:.3g} of its width."
        )
    if mode.allowance_used or mode.down_weighted:
        less = f", and the loss gives less weight to {counted(mode.down_weighted, 'sample')}"
        yield (
            "The data's own rounding matters beside W: a rounding allowance widened W by up to "
            f"{mode.allowance:.2g} times its width{less * bool(mode.down_weighted)}."
        )
    if (estimated := mode.noise_estimate) is not None:
        for output, rows, smallest in estimated.outliers:
            place, remedy = name_rows(rows)
            yield (
                f"The bound of {mode.layout.row_labels[output]} rests on {place}: with {remedy} "
                f"the smallest falls from {rounded_up(estimated.smallest[output])} to "
                f"{rounded_up(smallest)}. An outlier can shift the intervals, so check the data "
                "there."
            )
