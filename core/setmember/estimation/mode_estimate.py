"""The estimate of one mode."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from setmember.arrays import Array, spectral_radii
from setmember.backends.interface import Effort
from setmember.engine.prepare import prepare
from setmember.engine.prepared import Prepared
from setmember.engine.verdict import require_consistent
from setmember.estimation import cautions, display
from setmember.estimation.cautions import RowNamer, rows_in_python
from setmember.estimation.dataframes import interval_frame, matrix_frame
from setmember.estimation.display import Block, Matrix, Paragraph, Shown, Table
from setmember.estimation.model_check import ModelCheck
from setmember.estimation.noise_estimate import NoiseEstimate
from setmember.estimation.parameters.shared import Interval, SharedFit
from setmember.estimation.statespace import statespace
from setmember.model.errors import InconsistentData, Label
from setmember.model.layout import Layout
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet
from setmember.model.pairs import NONE_LEFT_OUT, LeftOut
from setmember.model.problem import Problem
from setmember.model.realisation import realise
from setmember.model.storable import Storable
from setmember.model.text import counted
from setmember.sets.exact import exact_set
from setmember.sets.feasible_set import FeasibleSet
from setmember.sets.theta_set import ThetaSet

if TYPE_CHECKING:
    import pandas as pd

Guarantee = Literal["given-noise", "estimated-noise", "none"]


@dataclass(eq=False, repr=False)
class ModeEstimate(Shown, Storable):
    """The estimate of one mode."""

    label: Label
    theta: Array
    """d×p, read-only."""
    layout: Layout
    prepared: Prepared
    """The engine's form of this mode; not part of the public interface."""
    check: ModelCheck
    """Behind `refutation` and `room`; not part of the public interface."""
    lower: Array | None = None
    upper: Array | None = None
    """An enclosure backend's limits on Θ, checked against the exact ones."""
    info: Mapping[str, Any] | None = None
    """Whatever the backend chose to report."""
    noise_estimate: NoiseEstimate | None = None
    """How the noise bound was found, if it was estimated."""
    left_out: LeftOut = NONE_LEFT_OUT
    """How many pairs the whole problem lacks, and why."""
    effort: Effort = field(default_factory=Effort)
    """The backend's calls, seconds and iterations for this Θ."""
    members: ThetaSet | None = None
    """The set, if it is not the exact one of `data`; not part of the public interface."""
    outliers: list[int] = field(default_factory=list)
    """The user's rows that were set aside."""
    outlier_budget: int | str = 0
    """How many rows of the whole problem may be wrong, or "auto"."""
    shared: SharedFit | None = None
    """The joint fit of the `Parameters`, if there are any; not part of the public interface."""
    origin: "tuple[Problem, Mapping[Label, ModeEstimate]] | None" = None
    """The problem, and the modes that were fitted with it; not part of the public interface."""

    @cached_property
    def set(self) -> FeasibleSet:
        """Every Θ that explains this mode's samples."""
        members = self.members or exact_set(self.prepared, self.label, self.theta)
        own = FeasibleSet(members, self.layout, self.noise, self.check.refutation, self.data.scale)
        # A twin, since a circle of references would keep large data alive after their last use.
        own.origin = replace(self), None
        return own

    @property
    def parameters(self) -> dict[str, Interval]:
        """Each of the `Parameters` by name: its lower limit, its estimate and its upper limit."""
        if self.shared is None:
            return {}
        self.set.warn_if_refuted()
        return dict(self.shared.intervals)

    @property
    def A(self) -> Array | None:
        """The state matrix of `to_statespace`; None for pairs whose Θ is not square."""
        return realise(self.theta, self.layout).A if self.layout.order else None

    @property
    def B(self) -> Array | None:
        """The input matrix that goes with A, with a column for each input."""
        return realise(self.theta, self.layout).B if self.layout.order else None

    @property
    def C(self) -> Array | None:
        """With D, it gives the outputs from the state s: x[t] = C s[t] + D u[t]."""
        return realise(self.theta, self.layout).C if self.layout.order else None

    @property
    def D(self) -> Array | None:
        """The direct term, which is zero unless an input has the delay −1."""
        return realise(self.theta, self.layout).D if self.layout.order else None

    @property
    def offset(self) -> Array:
        """The constant term: zeros if the model has none."""
        return self.theta[:, -1].copy() if self.layout.offset else np.zeros(len(self.theta))

    @property
    def spectral_radius(self) -> float | None:
        layout = self.layout
        return float(spectral_radii(layout.state_matrix(self.theta))) if layout.order else None

    @property
    def data(self) -> ModeData:
        """The samples that were fitted, as columns, with the prior."""
        return self.prepared.data

    @property
    def tolerance(self) -> float:
        """How far a residual may leave W and still count as inside, as a share of W's width."""
        return self.prepared.tolerance

    @property
    def samples(self) -> int:
        return self.prepared.count

    @property
    def noise(self) -> NoiseSet:
        return self.prepared.noise

    @property
    def sensor_noise(self) -> Array | None:
        """The bound on the error of each state's readings; None if they are taken as exact."""
        return None

    @property
    def noise_size(self) -> Array:
        """For each output, W's half-width plus the sensor's bound."""
        sensor = self.sensor_noise
        return self.noise.half_width if sensor is None else self.noise.half_width + sensor

    @property
    def noise_source(self) -> str:
        """Whether W was "given" or "estimated"."""
        return "estimated" if self.noise_estimate else "given"

    @property
    def room(self) -> float:
        """W is this many times the smallest that fits, in the output where it is tightest."""
        smallest = float(self.check.edge.smallest.max())
        smallest = max(smallest, self.shared.smallest) if self.shared else smallest
        return 1 / smallest if smallest > self.tolerance else np.inf

    @property
    def refutation(self) -> str | None:
        """Why the data contradict the model or its noise set, if they do."""
        return self.check.refutation()

    @property
    def refuted(self) -> bool:
        return self.refutation is not None

    @property
    def guarantee(self) -> Guarantee:
        """What the set's answers rest on: "given-noise", "estimated-noise", or "none"."""
        if self.refuted:
            return "none"
        return "given-noise" if self.noise_source == "given" else "estimated-noise"

    @property
    def rank(self) -> int:
        """The number of directions of a row of Θ that the data and known entries determine."""
        if self.shared is not None:
            return max(self.layout.regressors - self.shared.undetermined, self.prepared.rank)
        return self.prepared.rank

    @property
    def determined(self) -> bool:
        """False if the data leave some combination of Θ's entries free."""
        return self.rank == self.layout.regressors

    @cached_property
    def violation(self) -> float:
        """How far the worst residual lies outside W and the allowance, as a share of W's width."""
        with np.errstate(all="ignore"):
            return self.prepared.violation(self.theta)

    @property
    def is_member(self) -> bool:
        """Whether Θ is in the feasible set. Only a backend that promises no member can miss it."""
        return self.shared is not None or bool(self.violation <= self.tolerance)

    @property
    def allowance(self) -> float:
        """The largest rounding allowance of any sample, as a share of W's width."""
        return self.prepared.largest_allowance

    @property
    def allowance_used(self) -> bool:
        """Whether rounding widened W by more than the tolerance for some sample."""
        return self.prepared.allowance_used

    @property
    def down_weighted(self) -> int:
        """How many samples count less in the loss, because their allowance exceeds W."""
        return self.prepared.down_weighted

    @property
    def magnitude(self) -> Array:
        """M: the allowance covers the rounding of every Θ with |Θ| <= M."""
        return self.prepared.magnitude

    def survives(self, new: ModeData) -> bool:
        """False if it is proved that no Θ explains both this mode's samples and the `new` ones."""
        both = prepare(self.data.followed_by(new), self.noise, self.tolerance)
        try:
            require_consistent(both, self.label)
        except InconsistentData:
            return False
        return True

    def to_frame(self, *, bounds: bool = False) -> "pd.DataFrame":
        """Θ with its labels; with `bounds`, a row per entry: lower, estimate and upper."""
        if bounds:
            return interval_frame(self.theta, *self.set.bounds(), self.layout)
        return matrix_frame(self.theta, self.layout)

    def to_statespace(self, dt: float) -> Any:
        """The fitted recursion as a python-control system with the sampling period `dt`.

        Its outputs are x[t]. Its state is x[t] − Du[t], x[t−1], … and then the past inputs that
        input lags and delay need. Its inputs are u[t] and, with an offset, a last one named
        "offset", to be held at 1; a model with neither has the noise w as its input.
        """
        return statespace(self.theta, self.layout, dt)

    def cautions(self, name_rows: RowNamer = rows_in_python) -> Iterator[str]:
        """What limits the meaning of this estimate, a sentence or two each.

        `name_rows` gives the reader's name for some rows, and the way to leave them out.
        """
        if self.outlier_budget:
            yield cautions.set_aside(self.outliers, self.outlier_budget, name_rows)
        if self.rank < self.layout.regressors:
            yield cautions.undetermined(self.rank, self.layout.regressors)
        if not self.is_member:
            yield cautions.not_a_member(self.violation)
        if self.info and "reduced_accuracy" in self.info:
            yield str(self.info["reduced_accuracy"])
        if self.allowance_used or self.down_weighted:
            yield cautions.rounding_matters(self.allowance, self.down_weighted)
        if self.noise_estimate is not None:
            yield from cautions.outliers(self.noise_estimate, self.layout, name_rows)

    def summary(self) -> Iterator[Paragraph]:
        """The title, the noise and the cautions, as a prompt shows them above Θ."""
        rows, columns = self.theta.shape
        title = f"Mode {self.label!r}: {counted(self.samples, 'sample')}, Θ is {rows}×{columns}"
        # Square pairs need not be a dynamical system.
        if self.layout.lags:
            title += f", spectral radius {self.spectral_radius:.5g}"
        yield Paragraph("title", title)
        yield from (Paragraph("fact", text) for text in self._noise_facts())
        room = cautions.room(self.room, self.check.enabled, self.sensor_noise is not None)
        yield Paragraph("fact", room)
        yield from (Paragraph("caution", text) for text in self.cautions())

    def _noise_facts(self) -> Iterator[str]:
        yield cautions.noise_in_use("Noise", repr(self.noise), self.noise_estimate is not None)

    def _blocks(self) -> Iterator[Block]:
        if self.refutation:
            yield Paragraph("caution", cautions.refuted(self.refutation))
        title, *qualifications = self.summary()
        yield from [title, *display.lost_pairs(self.left_out), *qualifications]
        yield from self.tables()

    def tables(self) -> Iterator[Block]:
        """Θ and the parameters, as a prompt shows them."""
        yield Matrix(self.theta, self.layout)
        if self.shared is not None:
            values = np.array(list(self.shared.intervals.values()))
            yield Table(values, self.shared.names, list(Interval._fields))
