"""What must be said plainly of an estimate, wherever it is shown, as it limits its meaning."""

import math
from collections.abc import Callable, Iterator, Sequence

from setmember.estimation.noise_estimate import NoiseEstimate
from setmember.model.layout import Layout
from setmember.model.text import counted, rounded_up

RowNamer = Callable[[Sequence[int]], tuple[str, str]]
"""Gives the reader's name for some rows, and the way to leave them out."""
_MOST_ROWS = 20


def rows_in_python(rows: Sequence[int]) -> tuple[str, str]:
    numbers = ", ".join(map(str, rows))
    return f"row{'s' * (len(rows) > 1)} {numbers}", f"problem.without([{numbers}])"


def refuted(refutation: str) -> str:
    return f"{refutation} Nothing said of its Θ is guaranteed."


def noise_in_use(name: str, value: str, estimated: bool) -> str:
    source = "estimated from the data, so every guarantee is conditional"
    return f"{name}, {source if estimated else 'as given'}: {' '.join(value.split())}"


def room(factor: float, checked: bool, sensor: bool = False) -> str:
    if factor == math.inf and sensor:
        text = "The readings say nothing of how much smaller the bounds could be."
    elif factor == math.inf:
        text = "W has room to spare: some Θ fits with no noise at all."
    else:
        # Enough digits to show two of the excess over one.
        digits = 3 - min(math.floor(math.log10(max(abs(factor - 1), 1e-7))), 0)
        text = f"W is {factor:.{digits}g} times the smallest that fits."
        if sensor:
            text = f"The two bounds are about {factor:.3g} times the smallest that fit."
    return text + " The model and W were not checked." * (not checked)


def undetermined(rank: int, regressors: int) -> str:
    return (
        f"The data do not determine Θ: their rank is {rank}, and each row has "
        f"{regressors} unknowns. Very different matrices fit as well as these; "
        "record more varied data, or leave out constant or repeated columns."
    )


def not_a_member(violation: float) -> str:
    return (
        "This Θ is outside the feasible set: its backend does not promise a member, and a "
        f"residual leaves W by {violation:.3g} of its width."
    )


def rounding_matters(allowance: float, down_weighted: int) -> str:
    less = f", and the loss gives less weight to {counted(down_weighted, 'sample')}"
    return (
        "The data's own rounding matters beside W: a rounding allowance widened W by up to "
        f"{allowance:.2g} times its width{less * bool(down_weighted)}."
    )


def set_aside(rows: Sequence[int], budget: int | str, name_rows: RowNamer) -> str:
    shown = f"{name_rows(rows[:_MOST_ROWS])[0]}" if rows else ""
    more = f" and {len(rows) - _MOST_ROWS:,} more" * (len(rows) > _MOST_ROWS)
    found = f"Set aside as wrong: {shown}{more}." if rows else "No row was set aside as wrong."
    if isinstance(budget, str):
        return f"{found} Every guarantee is conditional on there being no other wrong row."
    return f"{found} The set allows for any {counted(budget, 'row')} being wrong."


def outliers(estimated: NoiseEstimate, layout: Layout, name_rows: RowNamer) -> Iterator[str]:
    for output, rows, smallest in estimated.outliers:
        place, remedy = name_rows(rows)
        yield (
            f"The bound of {layout.row_labels[output]} rests on {place}: with {remedy} "
            f"the smallest falls from {rounded_up(estimated.smallest[output])} to "
            f"{rounded_up(smallest)}. An outlier can shift the intervals, so check the data there."
        )
