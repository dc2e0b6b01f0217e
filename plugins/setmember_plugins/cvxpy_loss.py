"""Brings a user's loss to a size that solvers handle, without moving its minimiser.

cvxpy gives each nonlinear term variables of its own, in the user's units, and solvers' tolerances
are absolute: with residuals near 1e8, they report "optimal" far from the minimiser.
"""

from typing import Any

import numpy as np

import setmember as sm

# Numbers within the first factor of one are left alone. Beyond the second, a term that cannot be
# rescaled is refused.
_EASY, _SAFE = 1e2, 1e5
_LEVEL = 1e-13


def normalised(cost: Any, x: Any) -> Any:
    import cvxpy as cp

    if not (isinstance(cost, cp.Expression) and cost.is_scalar() and cost.is_convex()):
        raise sm.InputError("The loss must be a scalar expression that cvxpy knows to be convex.")
    values = []
    for level in (-1.0, 0.0, 1.0):
        x.value = np.full(x.size, level)
        values.append(np.asarray(cost.value).item())
    change = float(np.abs(np.diff(values)).sum())
    # An absolute loss can be level over these points, and its change is then only rounding.
    if change < _LEVEL * abs(values[1]):
        change = abs(values[1])
    return _with_unit_arguments(cost) / (change if 0 < change < np.inf else 1.0)


def _with_unit_arguments(term: Any) -> Any:
    """Writes each homogeneous f(a) as sᵏ f(a / s), with s the size of a."""
    if term.is_affine():
        return term
    arguments = [_with_unit_arguments(argument) for argument in term.args]
    term = term.copy(arguments)
    size = max(float(np.abs(a.value).max()) for a in arguments if not a.is_constant())
    if term.is_atom_affine() or not 0 < size < np.inf or 1 / _EASY < size < _EASY:
        return term
    for degree in (1, 2, 3, 4):
        # Trying sizes on both sides keeps a term that only starts out homogeneous from passing.
        if all(
            np.allclose(
                _divided(term, size * factor).value * (size * factor) ** degree,
                term.value,
                rtol=1e-9,
                atol=0,
            )
            for factor in (1.0, 1e-15, 1e15)
        ):
            return size**degree * _divided(term, size)
    if not 1 / _SAFE < size < _SAFE:
        raise sm.InputError(
            f"The loss takes {type(term).__name__} of numbers near {size:.0e}, which no solver "
            "resolves; divide them by their size inside the loss."
        )
    return term


def _divided(term: Any, size: float) -> Any:
    return term.copy([a if a.is_constant() else a / size for a in term.args])
