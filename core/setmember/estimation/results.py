"""What `estimate` returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from setmember.arrays import Array, read_only, spectral_radii
from setmember.engine.region import Region
from setmember.estimation.noise_estimate import NoiseEstimate
from setmember.estimation.statespace import statespace
from setmember.estimation.validation import Validation, validate
from setmember.model.errors import Label
from setmember.model.layout import Layout
from setmember.model.noise import NoiseSet
from setmember.model.problem import Problem, require_problem
from setmember.sets.feasible_set import FeasibleSet

if TYPE_CHECKING:
    import pandas as pd

    from setmember.estimation.display import Block


class _Shown:
    """At a prompt and in a notebook. The tables need pandas, so it is loaded only here."""

    def _blocks(self) -> "Iterator[Block]":
        raise NotImplementedError

    def __repr__(self) -> str:
        from setmember.estimation.display import as_text

        return as_text(self._blocks())

    def _repr_html_(self) -> str:
        from setmember.estimation.display import as_html

        return as_html(self._blocks())


@dataclass(eq=False, repr=False)
class ModeEstimate(_Shown):
    """The estimate of one mode."""

    label: Label
    theta: Array
    """d×p, read-only."""
    layout: Layout
    region: Region
    """The engine's form of this mode; not part of the public interface."""
    lower: Array | None = None
    upper: Array | None = None
    """An enclosure backend's limits on Θ, checked against the exact ones."""
    info: Mapping[str, Any] | None = None
    """Whatever the backend chose to report."""
    noise_estimate: NoiseEstimate | None = None
    """How the noise bound was found, if it was estimated."""
    missing: int = 0
    """How many pairs of the whole problem were left out because they touch a missing value."""

    @cached_property
    def set(self) -> FeasibleSet:
        """Every Θ that explains this mode's samples."""
        doubt = self.noise_estimate.refutation if self.noise_estimate else None
        return FeasibleSet(self.region, self.layout, self.label, self.theta, doubt)

    @property
    def A(self) -> Array | None:
        """The state matrix, in companion form with lags; None for pairs whose Θ is not square."""
        return self.layout.state_matrix(self.theta) if self.layout.order else None

    @property
    def B(self) -> Array | None:
        """The input matrix that goes with A; it has no columns if there are no inputs."""
        return self.layout.input_matrix(self.theta) if self.layout.order else None

    @property
    def offset(self) -> Array:
        """The constant term: zeros if the model has none."""
        return self.theta[:, -1].copy() if self.layout.offset else np.zeros(len(self.theta))

    @property
    def spectral_radius(self) -> float | None:
        A = self.A
        return None if A is None else float(spectral_radii(A))

    @property
    def samples(self) -> int:
        return self.region.count

    @property
    def noise(self) -> NoiseSet:
        return self.region.noise

    @property
    def noise_source(self) -> str:
        """ "given" or "estimated"."""
        return "estimated" if self.noise_estimate else "given"

    @property
    def refutation(self) -> str | None:
        """With an estimated bound: why the data contradict the model, if they do."""
        return self.noise_estimate.refutation() if self.noise_estimate else None

    @property
    def refuted(self) -> bool:
        return self.refutation is not None

    @property
    def rank(self) -> int:
        """The number of directions of a row of Θ that the data and known entries determine."""
        return self.layout.regressors - max(len(frame.null.T) for frame in self.region.frames)

    @property
    def determined(self) -> bool:
        """False if the data leave some combination of Θ's entries free."""
        return self.rank == self.layout.regressors

    @cached_property
    def violation(self) -> float:
        """How far the worst residual lies outside W and the allowance, as a share of W's width."""
        with np.errstate(all="ignore"):
            return self.region.violation(self.theta)

    @property
    def allowance(self) -> float:
        """The largest rounding allowance of any sample, as a share of W's width."""
        return self.region.largest_allowance

    @property
    def allowance_used(self) -> bool:
        """Whether rounding widened W by more than the tolerance for some sample."""
        region = self.region
        return bool(region.effective(region.allowance_rate)) and self.allowance > region.tolerance

    @property
    def down_weighted(self) -> int:
        """How many samples count less in the loss, because their allowance exceeds W."""
        return max(frame.down_weighted for frame in self.region.frames)

    @property
    def magnitude(self) -> Array:
        """M: the allowance covers the rounding of every Θ with |Θ| <= M."""
        return self.region.magnitude.copy()

    def to_frame(self, *, bounds: bool = False) -> "pd.DataFrame":
        """Θ with its labels; with `bounds`, a row per entry: lower, estimate and upper."""
        from setmember.estimation.dataframes import mode_frame

        return mode_frame(self, bounds)

    def to_statespace(self, dt: float) -> Any:
        """The fitted recursion as a python-control system with the sampling period `dt`.

        Its outputs are x[t]. Its state is x[t], x[t−1], … and then the past inputs u[t−1], … that
        input lags and delay need. Its inputs are u[t] and, with an offset, a last one named
        "offset", to be held at 1; a model with neither has the noise w as its input.
        """
        return statespace(self.theta, self.layout, dt)

    def _blocks(self) -> "Iterator[Block]":
        from setmember.estimation.display import mode_blocks

        return mode_blocks(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, theta=read_only(state["theta"]))


@dataclass(eq=False, repr=False)
class Estimate(_Shown, Mapping[Label, ModeEstimate]):
    """A mapping from each mode's label to its estimate; without modes the label is 0."""

    problem: Problem
    backend: str
    point: str
    _modes: dict[Label, ModeEstimate]

    def validate(self, other: Problem) -> Validation:
        """Tries the fit, with its own noise sets, on fresh data."""
        return validate(self, require_problem(other))

    def to_frame(self, *, bounds: bool = False) -> "pd.DataFrame":
        """The modes' frames stacked, with the mode as the first level of the index."""
        from setmember.estimation.dataframes import fit_frame

        return fit_frame(self, bounds)

    def _blocks(self) -> "Iterator[Block]":
        from setmember.estimation.display import fit_blocks

        return fit_blocks(self)

    def __getitem__(self, label: Label) -> ModeEstimate:
        try:
            return self._modes[label]
        except KeyError:
            raise KeyError(f"{label!r} is not a mode; the modes are {list(self)}") from None

    def __iter__(self) -> Iterator[Label]:
        return iter(self._modes)

    def __len__(self) -> int:
        return len(self._modes)
