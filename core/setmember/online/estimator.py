"""The exact feasible set and its least-squares member, kept up to date sample by sample."""

import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from setmember.arrays import EPSILON, Array, read_only
from setmember.forecasting.tube import Tube
from setmember.model import checks
from setmember.model.errors import InputError
from setmember.model.layout import Layout
from setmember.model.limits import require_room
from setmember.model.noise import noise_set
from setmember.model.outlier_budget import outlier_budget
from setmember.model.pairs import finite_pairs, require_size
from setmember.model.parameters import Parameters
from setmember.model.prior import optional_prior
from setmember.model.storable import StoredDifferentlyBefore
from setmember.model.text import for_console
from setmember.online.ahead import band_ahead
from setmember.online.all_samples import AllSamples
from setmember.online.fading import Drift, Window
from setmember.online.memory import Memory
from setmember.sets.feasible_set import FeasibleSet

# A sample shorter than this is finite, and far from overflow in any product.
_MODERATE = 1e100
_SETTINGS = "outputs", "regressors", "noise", "window", "drift", "prior", "precision", "check"


class OnlineEstimator(StoredDifferentlyBefore):
    """At any time `theta` and `set` are those of `estimate` on all the samples so far.

    Args:
        outputs: d, the length of y.
        regressors: p, the length of x.
        noise: W, as a noise set.
        window: Only so many of the latest samples count.
        drift: A number or a d×p array: each entry of Θ may move that far from one sample to the
            next. `set` then holds the Θ of the latest sample.
        prior: Limits on the entries of Θ.
        precision: The machine epsilon of data that were coarser than their type.
        check: False if you vouch for the model and for W; see `set.refutation`.
        outliers: Must be zero. Any other budget is refused, with the reason.
    """

    def __init__(
        self,
        outputs: int,
        regressors: int,
        noise: Any,
        *,
        window: int | None = None,
        drift: Any = None,
        prior: Any = None,
        precision: float = EPSILON,
        check: bool = True,
        outliers: Any = 0,
    ) -> None:
        d = checks.whole_number(outputs, "outputs", 1)
        p = checks.whole_number(regressors, "regressors", 1)
        require_room(d * p, f"A Θ of {d:,}×{p:,}", "give the sizes of one sample")
        self.layout = Layout(d, p)
        require_size(self.layout)
        if isinstance(prior, Parameters):
            raise InputError("An online estimator takes a Prior, and no Parameters; use estimate.")
        self.noise, self.prior = noise_set(noise, self.layout), optional_prior(prior, self.layout)
        self.window = None if window is None else checks.whole_number(window, "window", 1)
        self.drift = _drift_limits(drift, (d, p))
        self.check = checks.flag(check, "check")
        if outlier_budget(outliers):
            raise InputError(
                "An online estimator takes no budget of outliers: it drops each sample that others "
                "imply, and would need it back if one of those proved wrong. Keep the samples, "
                f"and fit them with sm.estimate(sm.Problem.from_pairs(..., outliers={outliers!r}))."
            )
        self._memory = self._empty_memory(checks.positive_number(precision, "precision", 1))

    @property
    def count(self) -> int:
        """How many samples have been taken."""
        return self._memory.count

    @property
    def stored(self) -> int:
        """How many samples are held now for the set."""
        return self._memory.store.size

    @property
    def theta(self) -> Array:
        """The member with the least squared residuals, d×p and read-only; of least norm while the
        data leave a choice."""
        return self._memory.theta()

    @property
    def set(self) -> FeasibleSet:
        """The feasible set as it is now; later updates do not change this object."""
        return self._memory.feasible_set(self.check)

    def update(self, x: Any, y: Any) -> None:
        """Takes the regressor `x` and the output `y` of one sample, or a row of each per sample.

        If no Θ explains them and the earlier ones, it raises InconsistentData and takes none.
        """
        X, Y, memory = checks.real_array(x, "x"), checks.real_array(y, "y"), self._memory
        d, p = self.layout[:2]
        if X.shape == (p,) and Y.shape == (d,):
            row = np.concatenate((X, Y), dtype=float)
            fine = (X is x and Y is y and X.itemsize == 8 == Y.itemsize) or (
                memory.precision >= _precision(x, X, y, Y)
            )
            if fine and math.hypot(*row.tolist()) < _MODERATE and memory.add_plain_row(row):
                return
        memory.add(self._checked_columns(X, Y), _precision(x, X, y, Y))

    def forecast(self, state: Any, inputs: Any) -> Tube:
        """A proved band for the outputs of the steps to come, each steps×d.

        Args:
            state: The first regressors: the latest outputs, newest first, for each lag.
            inputs: A row for each step, with the other regressors.
        """
        if self.drift is not None:
            raise InputError("A forecast needs a Θ that stays as it is, and this one may drift.")
        band = band_ahead(self.set, self.theta, state, inputs)
        self.set.warn_if_refuted()
        return band

    def state(self) -> dict[str, Any]:
        """The settings, then the memory as arrays and numbers. It shares none that can change."""
        settings = self.noise, self.window, self.drift, self.prior, self._memory.precision
        values = *self.layout[:2], *settings, self.check
        return dict(zip(_SETTINGS, values, strict=True)) | self._memory.state()

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """The estimator whose `state()` this is."""
        estimator = cls(**{name: state[name] for name in _SETTINGS})
        estimator._memory.restore(state)
        return estimator

    def __reduce__(self) -> tuple[Any, ...]:
        """For a subclass: its own attributes go beside the state."""
        others = {name: value for name, value in vars(self).items() if name != "_memory"}
        return type(self).from_state, (self.state(),), others

    def __repr__(self) -> str:
        d, p = self.layout[:2]
        return for_console(
            f"<OnlineEstimator of a {d}×{p} Θ: {self.count} samples taken, {self.stored} stored>"
        )

    def _empty_memory(self, precision: float) -> Memory:
        model = self.layout, self.noise, self.prior, precision
        if self.window is not None:
            return Window(*model, self.drift, self.window)
        return AllSamples(*model) if self.drift is None else Drift(*model, self.drift)

    def _checked_columns(self, X: Array, Y: Array) -> Array:
        d, p = self.layout[:2]
        x, y = _as_rows(X, p), _as_rows(Y, d)
        if x.shape != (len(x), p) or y.shape != (len(x), d):
            raise InputError(
                f"x and y must have shapes ({p},) and ({d},), or (n, {p}) and (n, {d}) "
                f"for a block, not {X.shape} and {Y.shape}."
            )
        return finite_pairs(x, y, self.layout)[0]


def _precision(x: Any, X: Array, y: Any, Y: Array) -> float:
    return max(checks.precision(x, X), checks.precision(y, Y))


def _as_rows(values: Array, width: int) -> Array:
    """A flat array is one sample, unless samples have a single entry."""
    if values.ndim >= 2:
        return values
    return values.reshape(-1, 1) if width == 1 else values.reshape(1, -1)


def _drift_limits(drift: Any, shape: tuple[int, int]) -> Array | None:
    if drift is None:
        return None
    limits = checks.finite_array(drift, "drift")
    limits = checks.shaped_array(limits, "drift", shape) if limits.ndim else np.full(shape, limits)
    if (limits < 0).any():
        raise InputError("drift must not be negative.")
    return read_only(limits) if limits.any() else None
