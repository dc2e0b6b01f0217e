"""Decides whether the data refute a fit. Nothing is computed until somebody asks."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from setmember.arrays import Array
from setmember.engine.points.least_squares import least_squares
from setmember.engine.prepared import Prepared
from setmember.engine.smallest_scale import smallest_scale
from setmember.engine.variant import Variant
from setmember.estimation import tightness
from setmember.estimation.edge import (
    Edge,
    covering_scale,
    default_solver,
    edge_gap,
    find_edge,
    gauges,
    unknowns_per_part,
)
from setmember.estimation.model_tests import failed_model_tests, whitened_regressors
from setmember.estimation.noise_bound import informative, samples_needed
from setmember.estimation.residual_tests import Finding
from setmember.estimation.visible_rounding import visible_steps
from setmember.model.errors import SetMemberError
from setmember.model.layout import Layout
from setmember.model.noise import DEFAULT_MARGIN, Auto
from setmember.model.text import listed, rounded_up

CLEARANCE = 1.001
"""Keeps a recommended W clear of the limits that it was computed from."""
_TYPICAL_LEVERAGE = 0.25
"""The quantile of the samples' leverage that counts as typical; a low one errs towards trust."""


@dataclass(eq=False, repr=False)
class ModelCheck:
    """The checks of one mode's model and noise set."""

    prepared: Prepared
    layout: Layout
    theta: Array
    auto: Auto | None = None
    """How W was estimated; None if it was given."""
    enabled: bool = True
    """False if the user vouches for the model and for W."""
    contradiction: str | None = None
    """What other data have since proved against the fit."""
    objections: Callable[[], list[str]] = list
    """Gives what the checks of shared parameters have against it."""

    def refutation(self) -> str | None:
        """Why the data refute the fit, with the likely causes; None if they do not."""
        objections = self.objections() if self.enabled else []
        reasons = [*self._reasons, *objections, *filter(None, [self.contradiction])]
        return " ".join(["The data refute the model.", *reasons]) if reasons else None

    @property
    def fails_by_itself(self) -> bool:
        """Whether this mode's own samples refute it."""
        return bool(self._reasons or self.contradiction)

    @cached_property
    def edge(self) -> Edge:
        with np.errstate(all="ignore"):
            return find_edge(smallest_scale(self.prepared), self.layout)

    @property
    def recommended(self) -> Array:
        """For each part, a factor on W that fits with a margin, and is not refuted as too tight."""
        edge = self.edge
        least: Array = np.maximum(
            edge.with_margin(DEFAULT_MARGIN), edge.smallest + self._rounding_to_cover()
        )
        return CLEARANCE * least

    @cached_property
    def _reasons(self) -> list[str]:
        if not self.enabled:
            return []
        with np.errstate(all="ignore"):
            if self.auto is not None:
                return self._sentences(self._model_findings(self.auto.margin))
            reasons = self._sentences(self._given_findings())
            if reasons:
                factor = rounded_up(self.recommended.max())
                reasons.append(f"Mend the model, or take at least {factor} times this W.")
            return reasons

    def _model_findings(self, margin: float) -> Iterator[Finding]:
        return failed_model_tests(self.prepared, self.layout, margin, lambda: self.edge.smallest)

    def _given_findings(self) -> Iterator[Finding]:
        """The minimax fit is costly, so the residuals at hand settle what they can."""
        found = gauges(self.prepared, self.theta)
        largest, unknowns = found.max(axis=1), unknowns_per_part(self.prepared, len(found))
        gap = edge_gap(largest, found, unknowns)
        generous = (
            np.maximum(
                largest + DEFAULT_MARGIN * gap, covering_scale(found, unknowns, DEFAULT_MARGIN)
            )
            < 1
        )
        wanted = tightness.FAR_LESS * gap / tightness.GAPS
        if self._steps.any():
            noise = self.prepared.noise
            added = tightness.rounding_gauge(
                self._steps, self.theta, self.layout, noise, len(found)
            )
            wanted = np.maximum(wanted, added)
        if not ((largest < 1 - wanted).all() or self._fits_within(1 - wanted)):
            yield from self._too_little_room()
        if not generous.all():
            for failed, text in self._model_findings(DEFAULT_MARGIN):
                # Nothing is assumed of the noise inside a W with room to spare.
                yield Finding(failed & (self.edge.with_margin(DEFAULT_MARGIN) > 1), text)

    def _fits_within(self, scales: Array) -> bool:
        """True if some Θ is found that fits each part with W so scaled."""
        prepared = self.prepared
        if not (scales > 0).all():
            return False
        shrunk = prepared.varied(Variant(prepared.allowance.swamped, scales.tolist()))
        try:
            least_squares(shrunk, default_solver(prepared))
        except SetMemberError:
            return False
        return True

    def _too_little_room(self) -> Iterator[Finding]:
        room = 1 - self.edge.smallest
        empty = room < -self.prepared.noise.width * self.prepared.tolerance
        yield Finding(empty, "No Θ explains {} within W.")
        only = "For {}, W exceeds the smallest that fits by"
        effect = "which shrinks the set round a Θ that need not be the true one."
        yield Finding(
            tightness.within_the_gaps(self.edge, self._pinned_directions) & ~empty,
            f"{only} far less than the gaps between the largest residuals, {effect}",
        )
        yield Finding(
            (np.maximum(room, 0) < self._rounding_to_cover() - self.prepared.tolerance) & ~empty,
            f"{only} less than the rounding of the readings could add.",
        )

    @cached_property
    def _steps(self) -> Array:
        """A few readings, as in an example worked by hand, are round without being rounded."""
        data = self.prepared.data
        if self.prepared.count < samples_needed(self.layout.regressors):
            return np.zeros(len(data.Y))
        return visible_steps(data.Y, data.precision)

    def _rounding_to_cover(self) -> Array:
        data, noise = self.prepared.data, self.prepared.noise
        return tightness.rounding_to_cover(self.edge, self._steps, data, self.layout, noise)

    def _pinned_directions(self) -> float:
        """A prior, or the few last samples of an explosion, may pin Θ and leave the rest none."""
        if self.prepared.data.prior is not None:
            return 0.0
        samples = np.flatnonzero(informative(self.prepared))
        leverage = np.square(whitened_regressors(self.prepared, samples)).sum(axis=0)
        return (
            len(samples) * float(np.quantile(leverage, _TYPICAL_LEVERAGE)) if len(samples) else 0.0
        )

    def _sentences(self, findings: Iterable[Finding]) -> list[str]:
        labels = np.array(self.layout.row_labels)
        return [
            text.format(listed(labels[np.broadcast_to(flags, len(labels))].tolist(), 6))
            for flags, text in findings
            if flags.any()
        ]
