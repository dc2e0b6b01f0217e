"""The exact feasible set and its least-squares member, kept up to date sample by sample."""

import copy
import math
from typing import Any, Self

import numpy as np

from setmember.arrays import EPSILON, Array, read_only
from setmember.engine.prepare import prepare_together
from setmember.engine.prepared_mode import PreparedMode
from setmember.engine.rounding import allowance, rounding_rate
from setmember.engine.running_fit import RunningFit
from setmember.model import checks
from setmember.model.errors import BackendError, InconsistentData, InputError
from setmember.model.layout import Layout
from setmember.model.limits import require_room
from setmember.model.mode_data import ModeData
from setmember.model.noise import noise_set
from setmember.model.pairs import finite_pairs, require_size, surely_finite
from setmember.model.prior import optional_prior
from setmember.model.text import for_console
from setmember.online.factor import LossFactor
from setmember.online.store import Store
from setmember.sets.exact import exact_set
from setmember.sets.feasible_set import FeasibleSet
from setmember.sets.pruning import FEW_UNKNOWNS, prune, spanning
from setmember.sets.sieve import Sieve

_FIRST_PRUNING = 950
_FIRST_PRUNING_WITH_DRIFT = 250
_FIRST_PRUNING_WHEN_SWAMPED = 20_000
_STRETCH = 256
_SMALL = 1e100


class OnlineEstimator:
    """At any time `theta` and `set` are those of `estimate` on all the samples so far.

    With `window`, they are those of the last so many samples. With `drift`, a number or a d×p
    array, each entry of Θ may move that far from one sample to the next, and `set` holds the Θ of
    the latest sample. `precision` is the machine epsilon of data that were coarser than their type.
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
    ) -> None:
        d, p = (
            checks.whole_number(outputs, "outputs", 1),
            checks.whole_number(regressors, "regressors", 1),
        )
        require_room(d * p, f"A Θ of {d:,}×{p:,}", "give the sizes of one sample")
        self.layout = Layout(d, p)
        self.noise, self.prior = noise_set(noise, self.layout), optional_prior(prior, self.layout)
        self.window = None if window is None else checks.whole_number(window, "window", 1)
        self.drift = _drift_limits(drift, (d, p))
        self.count = 0
        """How many samples have been taken."""
        self._store, self._precision = (
            Store.empty(p + d),
            checks.positive_number(precision, "precision", 1),
        )
        require_size(self.layout)
        self._factor = LossFactor(p, d) if self.window is None and self.drift is None else None
        self._sieve: Sieve | None = None
        self._magnitude: Array | None = None
        self._most_stored = self._least_room()
        self._prepared: PreparedMode | None = None
        self._fit: RunningFit | None = None
        self._theta: Array | None = None
        self._set: FeasibleSet | None = None
        self._witness = np.zeros((d, p))
        """Some member. Only a sample that it fails to explain can empty the set."""
        if self.prior is not None:
            self._witness = self._witness.clip(self.prior.lower, self.prior.upper)

    @property
    def stored(self) -> int:
        """How many samples are held now."""
        return self._store.size

    @property
    def theta(self) -> Array:
        """The minimiser of (4), d×p and read-only; of least norm while the data leave a choice."""
        if self._theta is None:
            with np.errstate(all="ignore"):
                self._theta = self._witness = self._solve(self._factor)
        return self._theta

    @property
    def set(self) -> FeasibleSet:
        """The feasible set as it is now; later updates do not change this object."""
        if self._set is None:
            with np.errstate(all="ignore"):
                members = exact_set(self._current_problem(), member=self._witness)
                self._set = FeasibleSet(members, self.layout, self.noise)
        return self._set

    def update(self, x: Any, y: Any) -> None:
        """Takes one sample, or a block with a row per sample.

        If no Θ explains them and the earlier ones, it raises InconsistentData and takes none.
        """
        X, Y = checks.real_array(x, "x"), checks.real_array(y, "y")
        d, p = self.layout[:2]
        if self._sieve and self._factor and X.shape == (p,) and Y.shape == (d,):
            row = np.concatenate((X, Y))
            exact = X.itemsize == 8 == Y.itemsize or self._precision >= _precision(x, X, y, Y)
            if exact and math.hypot(*row.tolist()) < _SMALL and self._sieve.passes(row):
                self._factor.add_row(row)
                self.count += 1
                self._theta = None
                return
        columns = self._checked_columns(X, Y)
        before = dict(vars(self))
        try:
            with np.errstate(all="ignore"):
                self._precision = max(self._precision, _precision(x, X, y, Y))
                if self._precision > before["_precision"]:
                    self._hold(self._store)
                if self._factor:
                    self._take_together(columns, self._factor)
                else:
                    self._take_in_turn(columns)
        except BaseException:
            vars(self).update(before)
            raise

    def _checked_columns(self, X: Array, Y: Array) -> Array:
        d, p = self.layout[:2]
        x, y = _as_rows(X, p), _as_rows(Y, d)
        if x.shape != (len(x), p) or y.shape != (len(x), d):
            raise InputError(
                f"x and y must have shapes ({p},) and ({d},), or (n, {p}) and (n, {d}) "
                f"for a block, not {X.shape} and {Y.shape}."
            )
        return finite_pairs(x, y, self.layout)[0]

    def _take_together(self, columns: Array, factor: LossFactor) -> None:
        count = columns.shape[1]
        kept = np.flatnonzero(~self._sieve.passes(columns)) if self._sieve else np.arange(count)
        if len(kept):
            cutting = columns if len(kept) == count else columns.take(kept, 1)
            self._hold(self._store.appended(cutting, kept + self.count))
            if len(kept) > _STRETCH or self._unexplained(cutting).any():
                self._witness = self._solve()
            self._prune_if_full()
        if count == 1:
            factor.add_row(columns[:, 0])
        else:
            factor.add_columns(columns)
        self.count += count
        self._theta = None

    def _take_in_turn(self, columns: Array) -> None:
        """Where the past fades, a block must be consistent at each of its samples."""
        while columns.size:
            unexplained = np.flatnonzero(self._unexplained(columns[:, :_STRETCH]))
            count = int(unexplained[0]) + 1 if len(unexplained) else min(len(columns.T), _STRETCH)
            store = self._store.appended(columns[:, :count], self.count + np.arange(count))
            columns, self.count = columns[:, count:], self.count + count
            self._hold(store if self.window is None else store.since(self.count - self.window))
            if len(unexplained):
                self._theta = self._witness = self._solve()
            if self.window is None:
                self._prune_if_full()

    def _unexplained(self, columns: Array) -> Array:
        p = self.layout.regressors
        X, Y, centre = columns[:p], columns[p:], self.noise.centre[:, None]
        residuals = Y - self._witness @ X - centre
        room = allowance(rounding_rate(p, self._precision), np.abs(self._witness), X, Y)
        residuals -= residuals.clip(-room, room)
        flags: Array = ~(self.noise.gauge((residuals + centre).T) <= 1)
        return flags

    def _hold(self, store: Store) -> None:
        self._store = store
        self._prepared = self._fit = self._theta = self._set = None

    def _least_room(self) -> int:
        d, p = self.layout[:2]
        blocks, unknowns = (d, p) if self.noise.independent_outputs else (1, d * p)
        if unknowns > FEW_UNKNOWNS:
            # So many samples bound such a set that an earlier search would drop none.
            return 3 * blocks * unknowns**2
        return _FIRST_PRUNING if self.drift is None else _FIRST_PRUNING_WITH_DRIFT

    def _prune_if_full(self) -> None:
        if self.stored <= self._most_stored:
            return
        prepared = self._current_problem()
        if (
            self._factor
            and prepared.allowance.swamped
            and self.stored < _FIRST_PRUNING_WHEN_SWAMPED
        ):
            # The factor is of no use now, so the samples themselves must carry the loss.
            self._most_stored = _FIRST_PRUNING_WHEN_SWAMPED
            return
        try:
            kept, boxes = prune(prepared, self._witness, enough=int(0.6 * self._most_stored))
        except BackendError:
            # Keeping every sample is always right, and the next attempt has other data.
            kept = np.arange(self.stored)
        else:
            if self.prior is not None:
                # A prior can make every sample needless, but the loss acts only where samples see.
                kept = np.union1d(kept, spanning(prepared))
            if self._factor and not prepared.data.huge:
                self._sieve = Sieve.around(prepared, boxes)
            if self._factor and prepared.rank == self.layout.regressors:
                self._magnitude = prepared.magnitude
        growth = 2.0 if len(kept) > 0.8 * self.stored else 1.5
        self._most_stored = max(self._least_room(), int(growth * len(kept)))
        self._hold(self._store.only(kept))

    def _current_problem(self) -> PreparedMode:
        if self._prepared is None:
            p, columns, places = self.layout.regressors, self._store.columns, self._store.places
            if not len(places):
                # A sample that says nothing stands in for none.
                columns, places = np.append(np.zeros(p), self.noise.centre)[:, None], np.array([0])
            widening = None
            if self.drift is not None:
                widening = self.drift @ np.abs(columns[:p]) * (max(self.count - 1, 0) - places)
            huge = not surely_finite(columns)
            data = ModeData(
                columns[:p], columns[p:], self.prior, self._precision, places, huge, widening
            )
            self._prepared = prepare_together(data, self.noise)
            if self._magnitude is not None:
                # An allowance that grew would let back in what the dropped samples ruled out.
                self._prepared.limit_magnitude(self._magnitude)
        return self._prepared

    def _solve(self, factor: LossFactor | None = None) -> Array:
        """The minimiser of the loss in `factor`, or else of that of the stored samples."""
        self._fit = self._fit or RunningFit(self._current_problem())
        # Once there is a sieve, the minimiser moves little between samples.
        near = self._witness if self._sieve else None
        loss = None if factor is None else factor.rows(self.noise.half_width)
        try:
            return read_only(self._fit.minimiser(loss, near))
        except InconsistentData as conflict:
            raise InconsistentData(0, conflict.samples, conflict.scale, True) from None

    def __copy__(self) -> Self:
        """An estimator of its own: updates write into buffers, so none may be shared."""
        return copy.deepcopy(self)

    def __getstate__(self) -> dict[str, Any]:
        store = self._store.only(np.arange(self.stored))
        return vars(self) | {
            "_store": store,
            "_prepared": None,
            "_fit": None,
            "_set": None,
            "_theta": None,
        }

    def __repr__(self) -> str:
        d, p = self.layout[:2]
        return for_console(
            f"<OnlineEstimator of a {d}×{p} Θ: {self.count} samples taken, {self.stored} stored>"
        )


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
