"""The set of all Θ that explain a mode's samples."""

import functools
import warnings
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from setmember.arrays import Array
from setmember.engine.region import Region
from setmember.engine.rounding import allowance
from setmember.engine.split_region import SplitRegion
from setmember.model import checks
from setmember.model.errors import InputError, Label, RefutedModelWarning
from setmember.model.layout import Layout
from setmember.sets import facets, interior
from setmember.sets.diameter import diameter
from setmember.sets.stability import Verdict, stability
from setmember.sets.support import Support

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _query(
    method: Callable[Concatenate["FeasibleSet", _Arguments], _Result],
) -> Callable[Concatenate["FeasibleSet", _Arguments], _Result]:
    @functools.wraps(method)
    def query(
        self: "FeasibleSet", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs
    ) -> _Result:
        if self._doubt and (doubt := self._doubt()):
            warnings.warn(
                f"This answer is no guarantee. {doubt}", RefutedModelWarning, stacklevel=2
            )
        with np.errstate(all="ignore"):
            return method(self, *args, **kwargs)

    return query


class FeasibleSet:
    """{Θ : y − Θx ∈ W for every sample, and the prior holds}. Nothing is computed until asked.

    `bounds`, `support`, `predict`, `diameter` and `stability` are sound: a solver's error can
    widen them, and never narrows them.
    """

    def __init__(
        self,
        region: Region,
        layout: Layout,
        label: Label = 0,
        member: Array | None = None,
        doubt: Callable[[], str | None] | None = None,
    ) -> None:
        """`member` only speeds the search up. `doubt` says why the model is refuted, if it is."""
        self.layout = layout
        self._region, self._doubt = region, doubt
        self._support = Support(region, label, member)
        self._is_row = False
        self._entry_bounds: tuple[Array, Array] | None = None

    @property
    def shape(self) -> tuple[int, int]:
        """Of Θ."""
        return self.layout.outputs, self.layout.regressors

    @_query
    def contains(self, theta: Any) -> bool:
        """Whether `theta` explains every sample, to the tolerance given to `estimate`."""
        self.layout.require_order(theta, "theta")
        region, theta = self._region, checks.shaped_array(theta, "theta", self.shape)
        return region.obeys_prior(theta) and region.violation(theta) <= region.tolerance

    @_query
    def bounds(self) -> tuple[Array, Array]:
        """The least and the largest value of each entry; ±inf where the data say nothing."""
        lower, upper = self._bounds()
        return lower.copy(), upper.copy()

    @_query
    def support(self, C: Any) -> Any:
        """The largest sum(C * Θ). A stack of matrices gives an array."""
        self.layout.require_order(C, "C")
        given = checks.finite_array(C, "C")
        stacked = given.ndim == 3 and given.shape[1:] == self.shape
        stack = given if stacked else checks.shaped_array(given, "C", self.shape)[None]
        total = np.zeros(len(stack))
        for part in self._region.parts:
            own = stack[:, self._region.outputs(part)]
            total += self._support.of_theta(
                part, own.reshape(len(own), own.shape[1] * self.shape[1])
            ).values
        return total if stacked else float(total[0])

    @_query
    def predict(self, x: Any) -> tuple[Array, Array]:
        """Limits on y = Θx + w, for one regressor x or for a row of `x` per sample."""
        region, (outputs, regressors) = self._region, self.shape
        self.layout.require_order(x, "x")
        given = checks.finite_array(x, "x")
        if given.ndim > 2 or np.atleast_1d(given).shape[-1] != regressors:
            raise InputError(
                f"x must have {regressors} entries ({', '.join(self.layout.column_labels[:12])}), "
                f"or a row of them per sample, not shape {given.shape}."
            )
        X = given.reshape(-1, regressors)
        limits = np.empty((2 * len(X), outputs))
        for part in region.parts:
            for position, j in enumerate(region.outputs(part)):
                directions = np.zeros((2 * len(X), len(region.outputs(part)) * regressors))
                directions[:, position * regressors : (position + 1) * regressors] = np.vstack(
                    [X, -X]
                )
                limits[:, j] = self._support.of_theta(part, directions).values
        noise = region.noise
        # The next y is rounded as the earlier ones were, and is at most M|x| + |w| in size.
        largest_noise = np.maximum(np.abs(noise.lower), np.abs(noise.upper))[:, None]
        margins = allowance(region.allowance_rate, 2 * region.magnitude, X.T, largest_noise).T
        lower = noise.lower - limits[len(X) :] - margins
        upper = noise.upper + limits[: len(X)] + margins
        return (lower, upper) if given.ndim == 2 else (lower[0], upper[0])

    @_query
    def diameter(self) -> tuple[float, float]:
        """The largest Frobenius distance between members is at least and at most this."""
        return diameter(self._support)

    @_query
    def halfspaces(self) -> tuple[Array, Array]:
        """G and g with G @ theta.ravel() <= g, and no redundant row."""
        return facets.halfspaces(self._support)

    @_query
    def vertices(self) -> Array:
        """The vertices, as an array of shape (count, d, p)."""
        self._require_bounded("list of vertices")
        return facets.vertices(self._support)

    @_query
    def sample(self, count: int, *, seed: Any = 0) -> Array:
        """Members drawn about uniformly by a random walk, as an array of shape (count, d, p)."""
        count = checks.whole_number(count, "count", 1)
        self._require_bounded("uniform sample")
        return interior.uniform_members(self._support, count, checks.generator(seed))

    @_query
    def stability(self) -> Verdict:
        """ "stable" or "unstable" when proved for every member's A, else "undecided"."""
        if self._is_row:
            raise InputError("One row of Θ is no state matrix; ask the whole set for stability.")
        if not self.layout.order:
            raise InputError(
                f"Stability needs a state matrix, and Θ is {self.shape[0]}×{self.shape[1]}; "
                "build the problem with from_trajectory."
            )
        return stability(self._support, self.layout)

    def row(self, i: int) -> "FeasibleSet":
        """The set of row `i` of Θ, as 1×p matrices."""
        region, (outputs, regressors) = self._region, self.shape
        if checks.whole_number(i, "The row", 0) >= outputs:
            raise InputError(f"There is no row {i}: Θ has {outputs} rows.")
        if outputs == 1:
            return self
        if not isinstance(region, SplitRegion):
            raise InputError(
                "This noise set ties the rows of Θ together, so they have no sets of their own; "
                "use support() or bounds()."
            )
        names = (self.layout.row_labels[i],), tuple(self.layout.column_labels)
        layout = Layout(1, regressors, output_names=names[0], input_names=names[1])
        with np.errstate(all="ignore"):
            row = FeasibleSet(region.row(i), layout, self._support.label, doubt=self._doubt)
        row._is_row = True
        return row

    def _bounds(self) -> tuple[Array, Array]:
        if self._entry_bounds is None:
            region = self._region
            limits = np.empty((2, *self.shape))
            for part in region.parts:
                outputs = region.outputs(part)
                entries = np.eye(len(outputs) * self.shape[1])
                values = self._support.of_theta(part, np.vstack([-entries, entries])).values
                limits[:, outputs] = values.reshape(2, len(outputs), -1)
            limits[0] *= -1
            if region.prior is not None:
                limits = limits.clip(region.prior.lower, region.prior.upper)
            self._entry_bounds = limits[0], limits[1]
        return self._entry_bounds

    def _require_bounded(self, wanted: str) -> None:
        free = any(frame.null.size for frame in self._region.frames)
        if free and np.isinf(self._bounds()).any():
            raise InputError(
                f"The set is unbounded, as the data do not determine Θ, so it has no {wanted}; "
                "use bounds() or halfspaces(), or add a prior."
            )

    def __repr__(self) -> str:
        rows, columns = self.shape
        return f"<FeasibleSet of {rows}×{columns} matrices, from {self._region.count} samples>"
