"""How many of the user's rows may be wrong in any way."""

import numbers
from collections.abc import Sequence
from typing import Any, Literal

from setmember.model.errors import InputError

OutlierBudget = int | Literal["auto"]
""""auto" asks for the gross ones to be found."""


def outlier_budget(given: Any) -> OutlierBudget:
    if isinstance(given, str) and given == "auto":
        return "auto"
    if isinstance(given, bool) or not isinstance(given, numbers.Integral) or int(given) < 0:
        raise InputError(f'outliers must be a whole number of rows, or "auto", not {given!r}.')
    return int(given)


def joint_budget(budgets: Sequence[OutlierBudget]) -> OutlierBudget:
    """Of several recordings together."""
    counts = [budget for budget in budgets if isinstance(budget, int)]
    if len(counts) == len(budgets):
        return sum(counts)
    if any(counts):
        raise InputError('Recordings with outliers="auto" cannot join those with a number.')
    return "auto"
