"""Samples y = Θ x + w, grouped by mode, with what is known of w and Θ."""

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from setmember.arrays import Array, read_only
from setmember.model import checks
from setmember.model.by_mode import knowledge_by_mode, modes_in_use
from setmember.model.errors import InputError, Label
from setmember.model.labels import column_names
from setmember.model.layout import Layout
from setmember.model.mode_data import ModeData, joined_scales
from setmember.model.modes import encode_modes, sorted_labels
from setmember.model.noise import Auto, NoiseSet
from setmember.model.outlier_budget import OutlierBudget, joint_budget, outlier_budget
from setmember.model.pairs import (
    NONE_LEFT_OUT,
    LeftOut,
    finite_pairs,
    pairs_across_gaps,
    sample_scale,
)
from setmember.model.prior import Prior
from setmember.model.record import Record, require_row_per_sample
from setmember.model.sensor_noise import SensorNoise, same_sensor, sensor_bounds
from setmember.model.steps import usable_pairs
from setmember.model.storable import StoredDifferentlyBefore
from setmember.model.text import for_console
from setmember.model.timeline import require_one_period


@dataclass(eq=False, repr=False)
class Problem(StoredDifferentlyBefore):
    """Build one with `from_pairs`, `from_trajectory` or `concat`. It keeps a copy of the data."""

    layout: Layout
    noise: dict[Label, NoiseSet | Auto]
    """By mode, for every mode that has samples."""
    prior: dict[Label, Prior | None]
    precision: float
    lengths: tuple[int, ...]
    """The number of rows in each recording."""
    _data: Array
    _huge: bool
    _codes: Array | None = None
    _rows: Array | None = None
    left_out: LeftOut = NONE_LEFT_OUT
    sensor_noise: SensorNoise = None
    """A bound on the error of each state's readings, or `Auto`; None if they are exact."""
    period: float | None = None
    """The time of one step, in the units of the time column or index; None if there is none."""
    outliers: OutlierBudget = 0
    """How many rows may be wrong in any way, or "auto"."""
    _scale: Array | None = None

    @classmethod
    def from_pairs(
        cls,
        X: Any,
        Y: Any,
        noise: Any,
        *,
        modes: Any = None,
        prior: Any = None,
        outliers: Any = 0,
        scale: Any = None,
    ) -> "Problem":
        """Y[i] = Θ X[i] + w.

        Args:
            X: The regressors, n×p.
            Y: The outputs, n×d. A pandas index must be that of X, or the same some rows later.
            noise: A noise set or "auto", or a dict of them by mode.
            modes: A label for each sample, which says which Θ it obeys.
            prior: A Prior, or a dict of them by mode.
            outliers: At most this many samples are wrong in any way; "auto" finds gross ones.
            scale: Sample i has the noise set scale[i]·W. With a box, also a column for each output.
        """
        x, y = checks.sample_table(X, "X"), checks.sample_table(Y, "Y")
        if len(x) != len(y) or not len(x):
            raise InputError(
                "X and Y need the same number of rows, one per sample and at least one; "
                f"their shapes are {x.shape} and {y.shape}."
            )
        layout = Layout(y.shape[1], x.shape[1])
        across_gaps = None
        if x is not X or y is not Y:
            across_gaps = pairs_across_gaps(X, Y, modes=modes, scale=scale)
            layout = layout._replace(output_names=column_names(Y), input_names=column_names(X))
        data, huge = finite_pairs(x, y, layout)
        labels, codes = ([0], None) if modes is None else encode_modes(modes, (len(x),))
        if codes is not None and codes.min() < 0:
            raise InputError(f"modes has no label in row {codes.argmin()}.")
        precision = max(checks.precision(X, x), checks.precision(Y, y))
        known = knowledge_by_mode(labels, labels, noise, prior, layout)
        problem = cls(layout, *known, precision, (len(x),), read_only(data), huge, codes)
        problem.outliers = outlier_budget(outliers)
        if scale is not None:
            problem._scale = sample_scale(scale, len(x), layout)
            if len(problem._scale) > 1 and not all(
                isinstance(W, Auto) or W.independent_outputs for W in known[0].values()
            ):
                raise InputError("A scale for each output needs a Box; give one for each sample.")
        if across_gaps is None:
            return problem
        return replace(problem.select(~across_gaps), left_out=LeftOut(gaps=int(across_gaps.sum())))

    @classmethod
    def from_trajectory(
        cls,
        states: Any,
        noise: Any,
        *,
        modes: Any = None,
        inputs: Any = None,
        offset: bool = False,
        lags: int = 1,
        input_lags: int | None = None,
        delay: Any = 0,
        prior: Any = None,
        sensor_noise: Any = None,
        outliers: Any = 0,
    ) -> "Problem":
        """x[t+1] = Θ (x[t], …, u[t − delay], …, 1) + w, with Θ chosen by `modes[t]`.

        Args:
            states: A row for each of T+1 time steps. NaN is a missing value, and no pair spans a
                gap in a pandas index.
            noise: A noise set or "auto", or a dict of them by mode.
            modes: T or T+1 labels.
            inputs: T or T+1 rows.
            offset: Whether the model has a constant term.
            lags: How many past states it reads.
            input_lags: How many values of each input it reads; by default `lags`.
            delay: One number, or one for each input. −1 lets an input act on its own row.
            prior: A Prior, or a dict of them by mode.
            sensor_noise: If `states` are readings of x with an error: a bound on that, one for
                each state, or "auto". Then `noise=None` says that there is no w.
            outliers: At most this many rows are wrong in any way; "auto" finds gross ones.
        """
        record = Record.of(states, inputs, modes)
        structure = {"offset": offset, "lags": lags, "input_lags": input_lags, "delay": delay}
        try:
            return cls.from_record(
                record,
                noise,
                prior=prior,
                sensor_noise=sensor_noise,
                outliers=outliers,
                **structure,
            )
        except InputError:
            # A transposed table fails in many ways, and none of them names the cause.
            require_row_per_sample(record.states.shape, "states")
            raise

    @classmethod
    def from_record(
        cls,
        record: Record,
        noise: Any,
        *,
        offset: Any = False,
        lags: Any = 1,
        input_lags: Any = None,
        delay: Any = 0,
        prior: Any = None,
        sensor_noise: Any = None,
        outliers: Any = 0,
    ) -> "Problem":
        """As `from_trajectory`, for a recording that has been read already."""
        layout = Layout.of_trajectory(record, lags, input_lags, delay, offset)
        pairs = usable_pairs(record, layout)
        sensor = sensor_bounds(sensor_noise, layout)
        return cls(
            layout,
            *knowledge_by_mode(pairs.labels, record.labels, noise, prior, layout, sensor),
            record.precision,
            (len(record),),
            read_only(pairs.data),
            pairs.huge,
            pairs.codes,
            pairs.steps,
            pairs.left_out,
            sensor,
            record.period,
            outlier_budget(outliers),
        )

    @classmethod
    def concat(cls, problems: Iterable["Problem"]) -> "Problem":
        """Several recordings of one system. Rows count on through them; see `locate`.

        Their budgets of outliers add up.
        """
        parts = list(problems) if isinstance(problems, Iterable) else []
        if not parts or not all(isinstance(part, Problem) for part in parts):
            raise InputError("concat needs a list of one or more Problems.")
        require_one_period((part.period, f"recording {k}") for k, part in enumerate(parts))
        layout = parts[0].layout
        noise: dict[Label, NoiseSet | Auto] = {}
        prior: dict[Label, Prior | None] = {}
        for index, part in enumerate(parts):
            layout.require_same(part.layout, f"Recording {index}")
            layout = layout.named_like(part.layout)
            if not same_sensor(part.sensor_noise, parts[0].sensor_noise):
                raise InputError(f"Recording {index} has another sensor_noise than the first.")
            for label, own in part.noise.items():
                agreed = noise.setdefault(label, own), prior.setdefault(label, part.prior[label])
                if agreed != (own, part.prior[label]):
                    raise InputError(
                        f"Recording {index} has another noise set or prior for mode {label!r}."
                    )
        labels = sorted_labels(set(noise))
        starts = np.cumsum([0, *(sum(part.lengths) for part in parts[:-1])])
        codes = [
            np.array([labels.index(label) for label in part.noise])[part._mode_codes()]
            for part in parts
        ]
        return cls(
            layout,
            {label: noise[label] for label in labels},
            {label: prior[label] for label in labels},
            max(part.precision for part in parts),
            tuple(length for part in parts for length in part.lengths),
            read_only(np.concatenate([part._data for part in parts], axis=1)),
            any(part._huge for part in parts),
            np.concatenate(codes),
            np.concatenate([part.rows + start for part, start in zip(parts, starts, strict=True)]),
            LeftOut(*map(sum, zip(*(part.left_out for part in parts), strict=True))),
            parts[0].sensor_noise,
            next((part.period for part in parts if part.period), None),
            joint_budget([part.outliers for part in parts]),
            joined_scales([(part._scale, len(part)) for part in parts]),
        )

    @property
    def missing(self) -> int:
        """How many pairs were left out because they touch a missing value."""
        return self.left_out.missing

    @property
    def X(self) -> Array:
        """The regressors, n×p and read-only."""
        return read_only(self._data[: self.layout.regressors].T)

    @property
    def Y(self) -> Array:
        """The outputs, n×d and read-only."""
        return read_only(self._data[self.layout.regressors :].T)

    @property
    def modes(self) -> Array:
        """The label of each pair."""
        labels = list(self.noise)
        mixed = len({type(label) for label in labels}) > 1
        return np.array(labels, dtype=object if mixed else None)[self._mode_codes()]

    @property
    def rows(self) -> Array:
        """The user's row of each pair; in a trajectory, the row t of the step from t to t+1."""
        return np.arange(len(self)) if self._rows is None else self._rows.copy()

    def locate(self, row: int) -> tuple[int, int]:
        """The recording that holds `row`, and the row's number within it."""
        if checks.whole_number(row, "row", 0) >= sum(self.lengths):
            raise InputError(f"There is no row {row}: the recordings have {sum(self.lengths)}.")
        recording = int(np.searchsorted(np.cumsum(self.lengths), row, side="right"))
        return recording, int(row) - sum(self.lengths[:recording])

    def without(self, rows: Any) -> "Problem":
        """A copy less every pair that reads one of these rows; the others keep their numbers."""
        dropped = checks.as_array(list(rows) if isinstance(rows, Set | Iterator) else rows, "rows")
        total = sum(self.lengths)
        if dropped.size and (
            dropped.dtype.kind not in "iu" or dropped.min() < 0 or dropped.max() >= total
        ):
            raise InputError(f"rows must be whole numbers from 0 to {total - 1}, not {rows!r}.")
        readers = dropped.astype(int).reshape(-1, 1) - np.array(self.layout.reads)
        return self.select(~np.isin(self.rows, readers))

    def select(self, keep: Any) -> "Problem":
        """A copy with the pairs that the flags in `keep` mark."""
        keep = checks.as_array(keep, "keep")
        if keep.dtype != bool or keep.shape != (len(self),):
            raise InputError(f"select needs True or False for each of the {len(self)} pairs.")
        if not keep.any():
            raise InputError("No sample would be left.")
        labels, codes = modes_in_use(list(self.noise), self._mode_codes()[keep])
        return replace(
            self,
            noise={label: self.noise[label] for label in labels},
            prior={label: self.prior[label] for label in labels},
            _data=read_only(self._data.compress(keep, axis=1)),
            _codes=codes,
            _rows=self.rows[keep],
            _scale=None if self._scale is None else self._scale.compress(keep, axis=1),
        )

    def by_mode(self) -> dict[Label, ModeData]:
        p = self.layout.regressors
        whole = ModeData(
            self._data[:p],
            self._data[p:],
            None,
            self.precision,
            self._rows,
            self._huge,
            scale=self._scale,
        )
        if self._codes is None or len(self.prior) == 1:
            ((label, prior),) = self.prior.items()
            return {label: whole if prior is None else whole._replace(prior=prior)}
        return dict(
            zip(self.prior, whole.grouped(self._codes, list(self.prior.values())), strict=True)
        )

    def _mode_codes(self) -> Array:
        return np.zeros(len(self), dtype=int) if self._codes is None else self._codes

    def __len__(self) -> int:
        return int(self._data.shape[1])

    def __repr__(self) -> str:
        gaps = f", {self.missing} left out for missing values" if self.missing else ""
        gaps += f", {self.left_out.gaps} left out for gaps in time" if self.left_out.gaps else ""
        return for_console(
            f"<Problem: {len(self)} samples{gaps}, "
            f"Θ is {self.layout.outputs}×{self.layout.regressors}, modes {list(self.noise)}>"
        )


def require_problem(problem: Any) -> Problem:
    if not isinstance(problem, Problem):
        raise InputError(
            f"A sm.Problem is needed, not {type(problem).__name__}; "
            "build one with Problem.from_pairs or Problem.from_trajectory."
        )
    return problem


def require_fittable(problem: Any) -> Problem:
    """A short recording of many signals may be joined to others, but by itself it is a slip."""
    layout = require_problem(problem).layout
    if layout.lags:
        require_row_per_sample((sum(problem.lengths), layout.outputs), "states")
    return require_problem(problem)
