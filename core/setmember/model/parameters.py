"""A few named constants that Θ is linear in."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from setmember.arrays import Array, read_only
from setmember.model.checks import finite_array
from setmember.model.errors import InputError
from setmember.model.layout import Layout
from setmember.model.prior import Prior
from setmember.model.text import for_console, listed


class Parameters(Prior):
    """Θ = base + Σ θₖ·Eₖ. In a dict of priors by mode, one name is one constant in all of them.

    As a Prior, it holds the limits on each entry of Θ that follow from this.

    Args:
        base: The known part of Θ: d×p, or one number for every entry.
        parameters: The d×p matrix Eₖ of each name. Data frames go by label, with zeros elsewhere.
        lower: Limits on some of the constants, by name.
        upper: Likewise.
    """

    def __init__(
        self,
        base: Any,
        parameters: Mapping[str, Any],
        lower: Mapping[str, float] | None = None,
        upper: Mapping[str, float] | None = None,
    ) -> None:
        names = list(parameters) if isinstance(parameters, Mapping) else []
        if not names or not all(isinstance(name, str) for name in names):
            raise InputError('Parameters needs a matrix for each name, as in {"loss": E}.')
        super().__init__()
        self.base = _known(base, "base")
        self.matrices = {name: _known(parameters[name], repr(name)) for name in names}
        """Like `base`, each is a Prior that knows every entry, for the sake of its labels."""
        self.least, self.most = _limits(lower, names, -np.inf), _limits(upper, names, np.inf)
        for name in names:
            low, high = self.least[name], self.most[name]
            if not (low <= high and low < np.inf and high > -np.inf):
                raise InputError(f"The limits of {name!r}, {low} and {high}, allow it no value.")
            if not self.matrices[name].lower.ndim:
                raise InputError(f"The parameter {name!r} needs a matrix with the shape of Θ.")

    def arranged(self, layout: Layout) -> "Parameters":
        base = _values(self.base, layout, "base")
        matrices = {name: _values(E, layout, repr(name)) for name, E in self.matrices.items()}
        arranged = Parameters(base, matrices, self.least, self.most)
        lower, upper = base.copy(), base.copy()
        for name, E in matrices.items():
            ends = np.outer([self.least[name], self.most[name]], E[E != 0])
            lower[E != 0] += ends.min(axis=0)
            upper[E != 0] += ends.max(axis=0)
        arranged.lower, arranged.upper = read_only(lower), read_only(upper)
        return arranged

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Parameters) and self._definition() == other._definition()

    def _definition(self) -> tuple[Any, ...]:
        return self.base, self.matrices, self.least, self.most

    def __repr__(self) -> str:
        return for_console(f"<Parameters of Θ: {listed(list(self.matrices))}>")


def _known(values: Any, name: str) -> Prior:
    finite_array(values, f"The matrix of {name}")
    return Prior(values, values)


def _values(known: Prior, layout: Layout, name: str) -> Array:
    try:
        return np.nan_to_num(known.arranged(layout).lower, neginf=0.0)
    except InputError as error:
        raise InputError(f"The matrix of {name} does not suit the model: {error}") from None


def _limits(given: Any, names: list[str], default: float) -> dict[str, float]:
    limits = dict(given.items()) if hasattr(given, "items") else {}
    if given is not None and not hasattr(given, "items"):
        raise InputError(f'Limits on parameters go by name, as in {{"loss": 0}}, not {given!r}.')
    for name, limit in limits.items():
        if name not in names or not isinstance(limit, numbers.Real):
            raise InputError(
                f"A limit is a number for one of {listed(names)}, not {limit!r} for {name!r}."
            )
    return {name: float(limits.get(name, default)) for name in names}
