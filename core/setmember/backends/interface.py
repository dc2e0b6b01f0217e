"""What a backend is given, and what it returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, Protocol, get_args

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from setmember.arrays import EPSILON, Array, one_sided
from setmember.model.errors import InputError
from setmember.model.noise import NoiseSet
from setmember.model.prior import Prior

Objective = Literal["least-squares", "feasibility", "enclosure", "unconstrained"]


class _Program(NamedTuple):
    P: Array
    q: Array
    G: Array
    lower: Array
    upper: Array
    tolerance: float
    """The answer must verify to this share of W's width; solve about 100 times more finely."""
    options: Mapping[str, Any]


class QP(_Program):
    """Minimise x'Px/2 + q'x with lower <= G x <= upper. The arrays are the backend's to keep."""

    start: "QPResult | None" = None
    """The answer to a similar program just before, as a warm start. Its `duals`, if it has any,
    are for the rows of this program. It is only a hint, and no part of the tuple."""

    def one_sided(self) -> tuple[Array, Array]:
        """The constraints as A x <= b, without the infinite ones."""
        if isinstance(self.G, np.ndarray):
            return one_sided(self.G, self.lower, self.upper)
        from scipy.sparse import vstack

        above, below, G = self.upper < np.inf, self.lower > -np.inf, self.G.tocsr()
        limits = np.append(self.upper[above], -self.lower[below])
        return vstack([G[above], -G[below]]).tocsc(), limits

    def two_sided(self, duals: Any) -> Array:
        """Turns the multipliers of `one_sided`'s constraints into the `duals` of a QPResult."""
        above, below = self.upper < np.inf, self.lower > -np.inf
        of_upper, of_lower = np.split(np.asarray(duals, dtype=float), [np.count_nonzero(above)])
        merged = np.zeros(len(above))
        merged[above] = of_upper
        merged[below] -= of_lower
        return merged


@dataclass(eq=False, slots=True)
class QPResult(NDArrayOperatorsMixin):
    """What `solve_qp` may return in place of x.

    It serves as x wherever an array is expected, so a plugin that calls another's `solve_qp` need
    not know which of the two it gets.
    """

    x: Any
    duals: Any = None
    """A multiplier for each row of G, with P x + q + G' duals = 0: positive where the upper limit
    binds, and negative where the lower does."""
    iterations: int | None = None
    info: Mapping[str, Any] | None = None
    """Facts for the user; the latest of each ends up in `mode.info`."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.x, dtype, copy=copy)

    def __getitem__(self, index: Any) -> Any:
        return self.x[index]

    def __setitem__(self, index: Any, value: Any) -> None:
        self.x[index] = value

    def __len__(self) -> int:
        return len(self.x)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        def plain(values: tuple[Any, ...]) -> tuple[Any, ...]:
            return tuple(np.asarray(v) if isinstance(v, QPResult) else v for v in values)

        if "out" in keywords:
            keywords["out"] = plain(keywords["out"])
        return getattr(ufunc, method)(*plain(inputs), **keywords)


@dataclass(slots=True)
class Effort:
    """The work that a backend has done."""

    calls: int = 0
    seconds: float = 0.0
    """Inside the backend's own function."""
    iterations: int | None = None
    """The sum of those that it reported; None if it reported none."""


class Group(NamedTuple):
    """One mode's samples in time order: X is n×p and Y is n×d, both read-only."""

    X: Array
    Y: Array
    noise: NoiseSet
    prior: Prior | None
    tolerance: float
    options: Mapping[str, Any]
    precision: float
    """The machine epsilon of the user's data."""


class Stream(NamedTuple):
    """What an online estimator is told before its first sample; the last five are as in Group."""

    outputs: int
    regressors: int
    noise: NoiseSet
    prior: Prior | None = None
    tolerance: float = 1e-8
    options: Mapping[str, Any] = MappingProxyType({})
    precision: float = EPSILON

    @classmethod
    def of(cls, group: Group) -> "Stream":
        """The stream that would bring the samples of `group`."""
        return cls(group.Y.shape[1], group.X.shape[1], *group[2:])


class OnlineMethod(Protocol):
    """A plugin's online estimator. One that encloses the set also has `bounds()`, giving the lower
    and the upper limits of Θ, or a `set` that has."""

    @property
    def theta(self) -> Array: ...

    def update(self, x: Array, y: Array) -> None:
        """Takes one sample, or raises InconsistentData."""


class Solution(NamedTuple):
    """An answer with more than Θ: an enclosure of the set, or facts for the user."""

    theta: Array
    lower: Array | None = None
    upper: Array | None = None
    info: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Backend:
    """A named method. `solve(group)` returns Θ or a Solution, or None if it finds no Θ."""

    name: str
    solve: Callable[[Group], Any] | None
    objective: Objective = "least-squares"
    description: str = ""
    libraries: tuple[str, ...] = ()
    """The distributions that it calls, whose versions the benchmark records."""
    solve_qp: Callable[[QP], Any] | None = None
    solve_loss: Callable[[QP, Callable[[Any], Any]], Any] | None = None
    """As `solve_qp`, minimising the given function of x in place of P and q."""
    takes_options: bool = True
    rescue: bool = True
    """Whether the core may finish a program on which `solve_qp` stalled near the answer."""
    sparse: bool = False
    """Whether, with presolve=False, P and G come as scipy's `csc_matrix`. Otherwise, and always on
    the prepared path, they are dense."""
    online: Callable[[Stream], OnlineMethod] | None = None
    """Starts an estimator that takes the samples one at a time, if the method has one."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise InputError(f"A backend's name must be text, not {self.name!r}.")
        if self.objective not in get_args(Objective):
            raise InputError(
                f"Backend {self.name!r} has the objective {self.objective!r}; "
                f"choose from {', '.join(get_args(Objective))}."
            )
        if isinstance(self.libraries, str):
            raise InputError(f"Backend {self.name!r} needs a tuple of names for its libraries.")
        if not callable(self.solve or self.solve_qp):
            raise InputError(f"Backend {self.name!r} needs a function to solve with.")
        if self.online is not None and not callable(self.online):
            raise InputError(f"Backend {self.name!r} needs a function or a class for `online`.")
        if self.solve_qp and self.objective not in ("least-squares", "feasibility"):
            raise InputError(
                f"Backend {self.name!r} solves QPs, so it is for least-squares or feasibility."
            )

    @classmethod
    def from_qp(cls, name: str, solve_qp: Callable[[QP], Any], **details: Any) -> "Backend":
        """A backend on the core's prepared path.

        `solve_qp(qp)` gives x or a QPResult, or None if the program is infeasible. `details` are
        the other fields of Backend.
        """
        return cls(name, None, solve_qp=solve_qp, **details)

    def check_options(self, options: Any) -> None:
        """Raises InputError unless `options` are None, or settings that this backend may take."""
        if options is not None and not isinstance(options, Mapping):
            raise InputError(f"options must be a dict of the backend's settings, not {options!r}.")
        if options and not self.takes_options:
            raise InputError(f"Backend {self.name!r} takes no options, but got {dict(options)}.")

    @property
    def promises_membership(self) -> bool:
        return self.objective in ("least-squares", "feasibility")
