"""The user's view of a set of Θ: it checks the arguments, and passes each query on."""

import functools
import warnings
from collections.abc import Callable, Mapping
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from setmember.arrays import Array
from setmember.backends.interface import Backend, Effort
from setmember.backends.registry import registry
from setmember.engine.solving.backend_solver import BackendSolver
from setmember.engine.tolerances import TOLERANCE
from setmember.model import checks
from setmember.model.box import interval
from setmember.model.errors import InputError, RefutedModelWarning, Unsupported
from setmember.model.layout import Layout
from setmember.model.limits import require_room
from setmember.model.noise import NoiseSet
from setmember.model.pairs import sample_scale
from setmember.model.storable import StoredDifferentlyBefore
from setmember.model.text import for_console
from setmember.sets.diameter import diameter
from setmember.sets.dynamics.frequency import frequency_response
from setmember.sets.dynamics.plants import Plants
from setmember.sets.dynamics.poles import Poles, Verdict
from setmember.sets.dynamics.steady_state import dc_gain
from setmember.sets.theta_set import ThetaSet

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _query(
    method: Callable[Concatenate["FeasibleSet", _Arguments], _Result],
) -> Callable[Concatenate["FeasibleSet", _Arguments], _Result]:
    @functools.wraps(method)
    def query(
        self: "FeasibleSet", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs
    ) -> _Result:
        self.warn_if_refuted()
        with np.errstate(all="ignore"):
            return method(self, *args, **kwargs)

    return query


class FeasibleSet(StoredDifferentlyBefore):
    """{Θ : y − Θx ∈ W for every sample, and the prior holds}. Nothing is computed until asked.

    Every interval, disc and verdict is sound: a solver's error can widen it, and never narrows it.
    """

    def __init__(
        self,
        members: ThetaSet,
        layout: Layout,
        noise: NoiseSet,
        doubt: Callable[[], str | None] | None = None,
        scale: Array | None = None,
    ) -> None:
        """`noise` is what `predict` adds. `doubt` says why the model is refuted, if it is.

        `scale` is that of the samples, as in `ModeData`.
        """
        self.members, self.layout, self.noise, self.doubt = members, layout, noise, doubt
        self._scale = scale
        self.effort = Effort()
        """The work of the backend that `using` chose, over all the queries so far."""
        self.origin: tuple[Any, int | None] | None = None
        """The mode or the set that this one is of, and which row; stored in its place."""
        self._is_row = False
        self._bounds: tuple[Array, Array] | None = None

    @property
    def shape(self) -> tuple[int, int]:
        """Of Θ."""
        return self.members.shape

    @property
    def refutation(self) -> str | None:
        """Why the data contradict the model behind this set, if they do."""
        return self.doubt() if self.doubt else None

    def warn_if_refuted(self) -> None:
        """The warning points at the code that called this method's caller."""
        if doubt := self.refutation:
            message = f"This answer is no guarantee. {doubt}"
            warnings.warn(message, RefutedModelWarning, stacklevel=3)

    @_query
    def contains(self, theta: Any) -> bool:
        """Whether the d×p `theta` explains every sample, to the tolerance given to `estimate`."""
        self.layout.require_order(theta, "theta")
        return self.members.contains(checks.shaped_array(theta, "theta", self.shape))

    @_query
    def bounds(self) -> tuple[Array, Array]:
        """The least and the largest value of each entry; ±inf where the data say nothing."""
        self._bounds = lower, upper = self._bounds or self.members.bounds()
        return lower.copy(), upper.copy()

    @_query
    def support(self, C: Any) -> Any:
        """The largest sum(C * Θ), for a d×p matrix `C`. A stack of matrices gives an array."""
        self.layout.require_order(C, "C")
        given = checks.finite_array(C, "C")
        if given.ndim == 3 and given.shape[1:] == self.shape:
            return self.members.support(given)
        return float(self.members.support(checks.shaped_array(given, "C", self.shape)[None])[0])

    @_query
    def predict(self, x: Any, *, scale: Any = None) -> tuple[Array, Array]:
        """Limits on y = Θx + w, for one regressor `x` or for a row of `x` per sample.

        With sensor noise, `x` and y are both readings. `scale` has a factor on W for each row of
        `x`; without it, w may have any scale that the fitted samples had.
        """
        outputs, regressors = self.shape
        self.layout.require_order(x, "x")
        given = checks.finite_array(x, "x")
        if given.ndim > 2 or np.atleast_1d(given).shape[-1] != regressors:
            raise InputError(
                f"x must have {regressors} entries ({', '.join(self.layout.column_labels[:12])}), "
                f"or a row of them per sample, not shape {given.shape}."
            )
        X = given.reshape(-1, regressors)
        both_ways = np.vstack([X, -X])
        limits = np.array([self.members.row_support(row, both_ways) for row in range(outputs)])
        added = self.members.rounding(X.T) + self.members.reading_error()[:, None]
        scales = np.ones((1, 1, 1))
        if scale is not None:
            scales = sample_scale(
                np.full(len(X), scale) if np.isscalar(scale) else scale, len(X), self.layout
            ).T[None]
        elif self._scale is not None:
            scales = np.array([self._scale.min(axis=1), self._scale.max(axis=1)])[:, None]
        lower = (scales * self.noise.lower).min(axis=0) - (limits[:, len(X) :] + added).T
        upper = (scales * self.noise.upper).max(axis=0) + (limits[:, : len(X)] + added).T
        return (lower, upper) if given.ndim == 2 else (lower[0], upper[0])

    @_query
    def diameter(self) -> tuple[float, float]:
        """The largest Frobenius distance between members is at least and at most this."""
        return diameter(self.members)

    @_query
    def halfspaces(self) -> tuple[Array, Array]:
        """G and g with G @ theta.ravel() <= g, and no redundant row."""
        return self.members.halfspaces()

    @_query
    def vertices(self) -> Array:
        """The vertices, as an array of shape (count, d, p)."""
        return self.members.vertices()

    @_query
    def sample(self, count: int, *, seed: Any = 0) -> Array:
        """`count` members drawn about uniformly by a random walk, with the shape (count, d, p).

        `seed` is a number or a numpy Generator.
        """
        count = checks.whole_number(count, "count", 1)
        require_room(count * self.shape[0] * self.shape[1], f"{count:,} members", "draw fewer")
        return self.members.sample(count, checks.generator(seed))

    @_query
    def stability(self) -> Verdict:
        """Says "stable" or "unstable" when proved for every member's A, else "undecided".

        A refuted model is always "undecided".
        """
        poles = self._poles
        return "undecided" if self.refutation else poles.stability()

    @_query
    def spectral_radius(self) -> tuple[float, float]:
        """Limits on the modulus of each member's slowest pole."""
        return self._poles.spectral_radius()

    @_query
    def dc_gain(self) -> tuple[Array, Array]:
        """Limits on each member's steady-state gain C (I − A)⁻¹ B + D, both d×inputs.

        They are exact for one output, and infinite if a member may have a pole at 1. An unstable
        member has such a gain too, though it never settles.
        """
        return dc_gain(self.plants)

    @_query
    def frequency_response(self, omega: Any) -> tuple[Array, Array]:
        """Discs that hold each member's C (zI − A)⁻¹ B + D at z = exp(i·omega).

        `omega` lists frequencies in radians a sample. The complex centres and the radii are each
        len(omega)×d×inputs. A radius is infinite if a member may have a pole at that frequency.
        """
        frequencies = np.atleast_1d(checks.finite_array(omega, "omega"))
        if frequencies.ndim > 1:
            raise InputError(f"omega must be a list of frequencies, not shape {frequencies.shape}.")
        return frequency_response(self.plants, frequencies)

    @functools.cached_property
    def plants(self) -> Plants:
        """The members as linear systems; not part of the public interface."""
        if self._is_row:
            raise InputError("One row of Θ is no state matrix; ask the whole set.")
        if not self.layout.order:
            raise InputError(
                f"Poles and gains need a state matrix, and Θ is {self.shape[0]}×{self.shape[1]}; "
                "build the problem with from_trajectory."
            )
        return Plants(self.members, self.layout, self.noise.half_width)

    @functools.cached_property
    def _poles(self) -> Poles:
        return Poles(self.plants)

    def using(
        self,
        backend: str | Backend,
        *,
        options: Mapping[str, Any] | None = None,
        tolerance: float = TOLERANCE,
    ) -> "FeasibleSet":
        """The same set, with its linear programs solved by a backend that gives multipliers.

        A pickle or a copy of it is the set alone, without that backend.

        Args:
            backend: A QP backend or its name. The core proves each bound from its multipliers.
            options: The backend's own settings.
            tolerance: The accuracy asked of it, as in `estimate`. The bounds hold regardless.
        """
        method = registry.backend(backend)
        if method.solve_qp is None:
            raise Unsupported(f"Backend {method.name!r} solves no programs; choose a QP backend.")
        method.check_options(options)
        tolerance = checks.positive_number(tolerance, "tolerance", below=1)
        solver = BackendSolver(method, tolerance, dict(options or ()))
        other = FeasibleSet(
            self.members.using(solver), self.layout, self.noise, self.doubt, self._scale
        )
        other.effort, other._is_row = solver.effort, self._is_row
        other.origin = self, None
        return other

    def row(self, i: int) -> "FeasibleSet":
        """The set of row `i` of Θ, as 1×p matrices."""
        outputs, regressors = self.shape
        if checks.whole_number(i, "The row", 0) >= outputs:
            raise InputError(f"There is no row {i}: Θ has {outputs} rows.")
        if outputs == 1:
            return self
        with np.errstate(all="ignore"):
            members = self.members.row(i)
        name, columns = self.layout.row_labels[i], tuple(self.layout.column_labels)
        layout = Layout(1, regressors, output_names=(name,), input_names=columns)
        scale = self._scale if self._scale is None or len(self._scale) == 1 else self._scale[[i]]
        row = FeasibleSet(members, layout, interval(self.noise, i), self.doubt, scale)
        row.effort, row._is_row, row.origin = self.effort, True, (self, i)
        return row

    def __repr__(self) -> str:
        return for_console(f"<FeasibleSet of {self.shape[0]}×{self.shape[1]} matrices>")
