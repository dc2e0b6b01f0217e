"""The members of a set, seen as linear systems through the set's support function."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms
from setmember.model.layout import Layout
from setmember.sets.theta_set import ThetaSet

ROUNDING = 1e-14
"""The relative error allowed for each term of a sum or a solve: about 100 roundings."""


class AxesBox(NamedTuple):
    """A box round some columns of Θ: each member has |(Θ − centre) @ axes| <= reach."""

    centre: Array
    axes: Array
    """Square and invertible."""
    reach: Array


class Plants:
    """The set in units of its own, so that no answer depends on the user's units.

    A state is measured in half-widths of W, and an input so that its coefficients are about as
    uncertain as the states' are. Every Θ and every direction here is in those units, and has no
    column for the offset, which plays no part in the dynamics.
    """

    def __init__(self, members: ThetaSet, layout: Layout, half_widths: Array) -> None:
        self._members, self.layout = members, layout
        self.outputs, self.order = layout.outputs, layout.order
        self.columns = layout.regressors - layout.offset
        self.output_units = nonzero_or_one(half_widths)
        spread = np.hstack([members.row_axes(j) / unit for j, unit in enumerate(self.output_units)])
        spread = np.nan_to_num(spread[: self.columns], posinf=0.0, neginf=0.0)
        state_units = np.resize(self.output_units, self.order)
        sizes = norms(spread)
        typical = (sizes[: self.order] * state_units).max() or 1.0
        of_inputs = sizes[self.order :].reshape(layout.input_lags, layout.inputs)
        self.input_units = typical / nonzero_or_one(of_inputs.max(axis=0, initial=0.0))
        self.column_units = np.append(state_units, np.tile(self.input_units, layout.input_lags))
        self.spread = spread * self.column_units[:, None]
        """A hint: each row of Θ varies about as this matrix times a vector in a ball."""

    @cached_property
    def independent_rows(self) -> bool:
        return len(self._members.factors()) == self.outputs

    def support(self, directions: Array) -> Array:
        """Proved upper bounds on sum(C * Θ), for a stack of C that may lack the last columns."""
        scaled = self._in_users_columns(directions) / self.output_units[:, None]
        values = self._members.support(scaled.reshape(-1, *self._members.shape))
        return values.reshape(directions.shape[:-2])

    def row_support(self, vectors: Array) -> Array:
        """Upper bounds on Θ @ v for a stack of vectors v; the last axis is then Θ's row."""
        scaled = self._in_users_columns(vectors).reshape(-1, self.layout.regressors)
        values = np.array([self._members.row_support(j, scaled) for j in range(self.outputs)])
        return np.asarray(values.T / self.output_units).reshape(*vectors.shape[:-1], self.outputs)

    def _in_users_columns(self, vectors: Array) -> Array:
        given = vectors.shape[-1]
        scaled = np.zeros((*vectors.shape[:-1], self.layout.regressors))
        scaled[..., :given] = vectors * self.column_units[:given]
        return scaled

    def row_ranges(self, vectors: Array) -> tuple[Array, Array]:
        """The lower and upper bounds on Θ @ v."""
        below, above = self.row_support(np.stack([-vectors, vectors]))
        return -below, above

    def own_axes(self, basis: Array) -> Array:
        """Turns orthonormal columns, within their span, to where the data pin Θ best and worst."""
        spread = basis.T @ self.spread[: len(basis)]
        if not spread.any():
            return basis
        triangle = np.linalg.qr(spread.T / np.abs(spread).max(), mode="r")
        return np.asarray(basis @ np.linalg.svd(triangle)[2].T)

    def box(self, axes: Array) -> AxesBox | None:
        """The least box along `axes` round the first columns; None if they are unbounded."""
        lower, upper = self.row_ranges(axes.T)
        if not np.isfinite([lower, upper]).all():
            return None
        middle, reach = (lower + upper).T / 2, (upper - lower).T / 2
        centre = np.linalg.solve(axes.T, middle.T).T
        size = np.abs(centre) @ np.abs(axes) + np.linalg.cond(axes) * reach.max(1, keepdims=True)
        return AxesBox(centre, axes, reach + np.abs(centre @ axes - middle) + ROUNDING * size)

    @cached_property
    def state_box(self) -> AxesBox | None:
        """Round the columns of the states, along the set's own axes."""
        return self.box(self.own_axes(np.eye(self.order)))

    @cached_property
    def whole_box(self) -> AxesBox | None:
        """Round the columns of the states and the inputs, along the set's own axes."""
        return self.box(self.own_axes(np.eye(self.columns)))


def contracts(gains: Array) -> Array:
    """Flags the nonnegative matrices N of a stack whose spectral radius is proved below one.

    The proof is a positive v with N v < v.
    """
    size = gains.shape[-1]
    v = np.abs(inverses(np.eye(size) - gains).sum(axis=-1, keepdims=True))
    flags: Array = (gains @ v < (1 - 10 * ROUNDING) * v).all(axis=(-2, -1))
    return flags


def inverses(matrices: Array) -> Array:
    """Of a stack, with NaN for each matrix that is singular."""
    try:
        return np.linalg.inv(matrices)
    except np.linalg.LinAlgError:
        if matrices.ndim == 2:
            return np.full_like(matrices, np.nan)
        return np.array([inverses(matrix) for matrix in matrices])
